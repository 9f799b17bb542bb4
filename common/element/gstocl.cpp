#include "element/gstocl.h"

#include "device/opencl.hpp"
#include "element/sharing.hpp"

GstContext* gst_ocl_context_new(cl_context context, cl_device_id device, GError** error)
{
    g_return_val_if_fail(context && device, nullptr);
    try {
        return ocl::to_gst_context(
                   std::make_shared<ocl::Context>(ocl::describe_device(device), context))
            .release();
    } catch (...) {
        g_set_error_literal(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED,
                            ocl::current_error().what());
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
