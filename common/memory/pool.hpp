// A video buffer pool of our memory. It takes the VIDEO_META and VIDEO_ALIGNMENT options.
#pragma once

#include "base/handles.hpp"
#include "device/context.hpp"

#include <gst/video/video.h>

namespace ocl {

/// For upstream to configure and fill through maps. Upstream would say only that its pool failed,
/// so `report` is given the cause, for `owner` to post.
Owned<GstBufferPool> new_pool(GstElement* owner, std::shared_ptr<Context> context, GstCaps* caps,
                              void (*report)(GstElement*, const Error&));

/// Already active, for kernels to fill. Its buffers have exactly the layout of `info`, a video meta
/// that says so, and zeros in their padding.
Owned<GstBufferPool> new_output_pool(std::shared_ptr<Context> context, const GstVideoInfo& info);

/// Throws if there is no memory.
Owned<GstBuffer> acquire(GstBufferPool* pool);

/// From anybody's pool, without waiting. Null if it has none to spare.
Owned<GstBuffer> acquire_if_spare(GstBufferPool* pool);

/// Whether a frame has bytes that belong to no pixel.
bool has_padding(const GstVideoInfo& info);

} // namespace ocl
