/* What an application needs to share its OpenCL context with the elements, and to reach frames on
 * the device. Every function is thread-safe. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

#define GST_OCL_CONTEXT_TYPE "gst.opencl.context"
#define GST_OCL_MEMORY_TYPE "OpenCL"
#define GST_CAPS_FEATURE_MEMORY_OPENCL "memory:OpenCL"

/* OpenCL's own types, so that this header leaves the choice of its version to the application. */
struct _cl_context;
struct _cl_device_id;

/* A GstContext for gst_element_set_context() that makes elements run on this cl_context and
 * cl_device_id. It retains both. Returns NULL, and sets `error`, if they cannot be used. */
GstContext* gst_ocl_context_new(struct _cl_context* context, struct _cl_device_id* device,
                                GError** error);

/* The handles in a GstContext of type GST_OCL_CONTEXT_TYPE, valid for as long as it is. */
gboolean gst_ocl_context_get_handles(GstContext* shared, struct _cl_context** context,
                                     struct _cl_device_id** device);

G_END_DECLS
