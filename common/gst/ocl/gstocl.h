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
struct _cl_mem;

/* A GstContext for gst_element_set_context() that makes elements run on this cl_context and
 * cl_device_id. It retains both. Returns NULL, and sets `error`, if they cannot be used. */
GstContext* gst_ocl_context_new(struct _cl_context* context, struct _cl_device_id* device,
                                GError** error);

/* The handles in a GstContext of type GST_OCL_CONTEXT_TYPE, valid for as long as it is. */
gboolean gst_ocl_context_get_handles(GstContext* shared, struct _cl_context** context,
                                     struct _cl_device_id** device);

/* A frame on the device, for reading. */
typedef struct {
    struct _cl_context* context;
    guint n_planes;
    struct {
        struct _cl_mem* buffer; /* Row y starts at offset + y * stride, with any crop applied. */
        gsize offset;
        gint stride;
        /* NULL unless asked for. CL_RGBA where a pixel has four samples, else CL_R with a texel for
         * each sample; CL_UNORM_INT8 or CL_UNORM_INT16. v210, NV12_10LE40, Y41B and Y410 have none.
         */
        struct _cl_mem* image;
        gpointer padding[2];
    } planes[4];
    gpointer internal;
    gpointer padding[GST_PADDING];
} GstOclFrame;

/* Waits until the sample's pixels are on the device, and fills `frame`. Nothing is downloaded. The
 * sample must be in OpenCL memory. `with_images` also copies each plane to an image there. */
gboolean gst_ocl_frame_map(GstOclFrame* frame, GstSample* sample, gboolean with_images,
                           GError** error);

/* Call it once your commands that read the frame have finished. */
void gst_ocl_frame_unmap(GstOclFrame* frame);

G_END_DECLS
