#include "video/images.hpp"

#include "video/packing.hpp"

#include <algorithm>

namespace ocl {

Images::Images(Context& context, Queues& queues) : context_(context), queues_(queues)
{
    if (context.device_handle().getInfo<CL_DEVICE_IMAGE_SUPPORT>())
        context.handle().getSupportedImageFormats(CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D,
                                                  &formats_);
}

Images::Shape Images::shape_of(const Frame& frame, int plane)
{
    const bool is_deep = frame.info.finfo->bits > 8;
    const int samples = frame.pixel_bytes(plane) / (is_deep ? 2 : 1);
    const std::size_t width = frame.plane_width(plane);
    return {
        .order = cl_channel_order(samples == 4 ? CL_RGBA : CL_R),
        .type = cl_channel_type(is_deep ? CL_UNORM_INT16 : CL_UNORM_INT8),
        .width = samples == 4 ? width : width * samples,
        .height = std::size_t(frame.plane_height(plane)),
        .row_bytes = width * frame.pixel_bytes(plane),
    };
}

bool Images::can_view(const Frame& frame) const
{
    if (packing_of(*frame.info.finfo))
        return false;
    const cl::Device& device = context_.device_handle();
    for (int plane = 0; plane < frame.plane_count(); ++plane) {
        const Shape shape = shape_of(frame, plane);
        const bool has_format = std::ranges::any_of(formats_, [&](const cl::ImageFormat& format) {
            return format.image_channel_order == shape.order &&
                   format.image_channel_data_type == shape.type;
        });
        if (!has_format || frame.planes[plane].stride < 0 ||
            frame.planes[plane].storage->is_for_kernels_only() ||
            shape.width > device.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>() ||
            shape.height > device.getInfo<CL_DEVICE_IMAGE2D_MAX_HEIGHT>())
            return false;
    }
    return true;
}

const cl::Image2D& Images::view(const Frame& frame, int plane, const WaitList& waits)
{
    const Shape shape = shape_of(frame, plane);
    View& view = views_[{shape, in_use_[shape]++}];
    if (!view.image()) {
        ++context_.counters().allocations;
        view.image = cl::Image2D(context_.handle(), CL_MEM_READ_ONLY, {shape.order, shape.type},
                                 shape.width, shape.height);
    }

    const cl::CommandQueue& queue = queues_[Stage::kernel];
    const Plane& source = frame.planes[plane];
    const cl::Buffer* rows = &source.storage->handle();
    auto offset = std::size_t(source.offset);
    // A copy into an image takes no row pitch.
    if (std::size_t(source.stride) != shape.row_bytes) {
        if (!view.packed_rows())
            view.packed_rows =
                cl::Buffer(context_.handle(), CL_MEM_READ_WRITE, shape.row_bytes * shape.height);
        const std::size_t stride = source.stride;
        queue.enqueueCopyBufferRect(*rows, view.packed_rows, {offset % stride, offset / stride, 0},
                                    {0, 0, 0}, {shape.row_bytes, shape.height, 1}, stride, 0,
                                    shape.row_bytes, 0, &waits, queues_.timed_event(Stage::kernel));
        rows = &view.packed_rows;
        offset = 0;
    }
    queue.enqueueCopyBufferToImage(*rows, view.image, offset, {0, 0, 0},
                                   {shape.width, shape.height, 1}, &waits,
                                   queues_.timed_event(Stage::kernel));
    return view.image;
}

} // namespace ocl
