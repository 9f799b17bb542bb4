#include "gst/ocl/gstocl.h"

#include "element/sharing.hpp"
#include "gst/ocl/gstoclcuda.h"
#include "memory/cuda_copier.hpp"
#include "memory/import.hpp"
#include "memory/memory.hpp"
#include "video/images.hpp"
#include "video/packing.hpp"

namespace {

void set_current_error(GError** error)
{
    g_set_error_literal(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED,
                        ocl::current_error().what());
}

struct MappedFrame {
    explicit MappedFrame(ocl::Frame imported)
        : frame(std::move(imported)), queues(context(), false), images(context(), queues)
    {
    }
    ~MappedFrame() { queues.settle(); }

    ocl::Context& context() const { return frame.planes[0].storage->context(); }

    ocl::Frame frame;
    ocl::Queues queues;
    ocl::Images images;
};

ocl::Frame frame_of(GstSample* sample)
{
    GstBuffer* buffer = gst_sample_get_buffer(sample);
    GstCaps* caps = gst_sample_get_caps(sample);
    const bool has_memory = buffer && gst_buffer_n_memory(buffer) > 0;
    const ocl::StorageRef storage =
        has_memory ? ocl::storage_of(gst_buffer_peek_memory(buffer, 0)) : nullptr;
    GstVideoInfo info;
    if (!storage || !caps || !gst_video_info_from_caps(&info, caps))
        throw ocl::Error(ocl::Error::Kind::format, "The sample is not video in OpenCL memory. Ask "
                                                   "for the caps video/x-raw(memory:OpenCL).");
    if (ocl::packing_of(*info.finfo) && gst_buffer_get_video_crop_meta(buffer))
        throw ocl::Error(
            ocl::Error::Kind::format,
            "A crop cannot be applied to this format's packed samples. Ask for another format.");
    return ocl::import_frame(storage->context(), buffer, info).frame;
}

} // namespace

GstContext* gst_ocl_context_new(cl_context context, cl_device_id device, GError** error)
{
    g_return_val_if_fail(context && device, nullptr);
    try {
        return ocl::to_gst_context(
                   std::make_shared<ocl::Context>(ocl::describe_device(device), context))
            .release();
    } catch (...) {
        set_current_error(error);
        return nullptr;
    }
}

gboolean gst_ocl_context_get_handles(GstContext* shared, cl_context* context, cl_device_id* device)
{
    const std::shared_ptr<ocl::Context> found = ocl::from_gst_context(shared);
    if (found) {
        *context = found->handle()();
        *device = found->device().id;
    }
    return found != nullptr;
}

gboolean gst_ocl_frame_map(GstOclFrame* frame, GstSample* sample, gboolean with_images,
                           GError** error)
{
    g_return_val_if_fail(frame && sample, FALSE);
    *frame = {};
    try {
        auto mapped = std::make_unique<MappedFrame>(frame_of(sample));
        if (with_images && !mapped->images.can_view(mapped->frame))
            throw ocl::Error(ocl::Error::Kind::format,
                             "The device has no images of this size and format.");
        frame->context = mapped->context().handle()();
        frame->n_planes = mapped->frame.info.finfo->n_planes;
        ocl::WaitList waits;
        for (int index = 0; index < int(frame->n_planes); ++index) {
            const ocl::Plane& plane = mapped->frame.planes[index];
            plane.storage->prepare(ocl::Use::read, mapped->queues, waits);
            frame->planes[index] = {plane.storage->handle()(),
                                    gsize(plane.offset),
                                    plane.stride,
                                    with_images ? mapped->images.view(mapped->frame, index, waits)()
                                                : nullptr,
                                    {}};
        }
        cl::Event ready;
        mapped->queues[ocl::Stage::kernel].enqueueMarkerWithWaitList(&waits, &ready);
        mapped->queues.fence(ocl::Stage::kernel, std::move(ready))->wait();
        frame->internal = mapped.release();
        return TRUE;
    } catch (...) {
        set_current_error(error);
        return FALSE;
    }
}

void gst_ocl_frame_unmap(GstOclFrame* frame)
{
    delete static_cast<MappedFrame*>(frame->internal);
    *frame = {};
}

struct _GstOclCudaCopier : ocl::CudaCopier {};

GstOclCudaCopier* gst_ocl_cuda_copier_new() { return new GstOclCudaCopier; }

gboolean gst_ocl_cuda_copier_copy(GstOclCudaCopier* copier, GstBuffer* buffer, gpointer target,
                                  gsize size, gpointer stream, GError** error)
{
    g_return_val_if_fail(copier && buffer, FALSE);
    try {
        copier->copy(buffer, target, size, stream);
        return TRUE;
    } catch (...) {
        set_current_error(error);
        return FALSE;
    }
}

void gst_ocl_cuda_copier_free(GstOclCudaCopier* copier) { delete copier; }
