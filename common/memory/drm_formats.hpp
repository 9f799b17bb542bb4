// How caps name a dma-buf's format from GStreamer 1.24 on: `format=DMA_DRM`, with a `drm-format`
// that is a DRM fourcc and, for a tiled layout, a modifier. Thread-safe.
#pragma once

#include <gst/video/video.h>

namespace ocl {

/// GST_VIDEO_FORMAT_DMA_DRM, or "unknown" where the GStreamer that is running is older.
GstVideoFormat dma_drm_format();

/// Rewrites `format` as the linear DRM formats that mean the same. False if there are none, as
/// before 1.24, when caps could not say whether a dma-buf is tiled.
bool to_drm_fields(GstStructure* fields);

/// The reverse. Tiled formats, and those that we lack, are left out.
void from_drm_fields(GstStructure* fields);

} // namespace ocl
