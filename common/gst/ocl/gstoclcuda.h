/* Gives a buffer in OpenCL memory, such as ocltensor's tensor, to CUDA with no download. It needs
 * NVIDIA's driver, but not GStreamer's CUDA library. A copier is for one thread at a time. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

/* Keeps the memory that OpenCL and CUDA share, as making that takes about a millisecond. */
typedef struct _GstOclCudaCopier GstOclCudaCopier;

GstOclCudaCopier* gst_ocl_cuda_copier_new(void);

/* Copies `buffer`, which must have `size` bytes, to the CUDA device address `target`. The copy is
 * made on `stream`, a CUstream of the device's primary context or NULL, and has ended when this
 * returns. Returns FALSE, and sets `error`, if the buffer is not on an NVIDIA GPU. */
gboolean gst_ocl_cuda_copier_copy(GstOclCudaCopier* copier, GstBuffer* buffer, gpointer target,
                                  gsize size, gpointer stream, GError** error);

void gst_ocl_cuda_copier_free(GstOclCudaCopier* copier);

G_END_DECLS
