// What caps say about colour, and what the output's caps should say.
#pragma once

#include "base/handles.hpp"

#include <gst/video/video.h>

#include <optional>

namespace ocl {

/// Use it in place of gst_video_info_from_caps(), which discards the whole colorimetry of YUV that
/// names no matrix. Here what is stated stays, and only an unknown matrix or range gets a default.
std::optional<GstVideoInfo> video_info_of(const GstCaps* caps);

/// Video caps with those defaults and a plain `format` written out, for code that parses them with
/// GStreamer's function.
Owned<GstCaps> with_complete_colorimetry(GstCaps* caps);

/// The colorimetry of `picture` once it is converted to `format`. The transfer function and
/// primaries stay. The matrix and range stay within a colour model, and else are the format's
/// usual.
GstVideoColorimetry colorimetry_in(GstVideoFormat format, int width, int height,
                                   const GstVideoInfo& picture);

} // namespace ocl
