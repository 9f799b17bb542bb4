// Carries timestamps, flags and metas from an input buffer to the output made from it.
#pragma once

#include <gst/video/video.h>

namespace ocl {

/// Metas that describe the old memory are left behind. Those that name places in the picture are
/// scaled with it, or left behind if the effect `moves_things`.
void carry_over(GstBuffer* from, const GstVideoInfo& from_info, GstBuffer* to,
                const GstVideoInfo& to_info, bool moves_things);

} // namespace ocl
