// Carries timestamps, flags and metas from an input buffer to the output made from it.
#pragma once

#include "element/placement.hpp"

#include <functional>

namespace ocl {

/// Metas that describe the old memory are left behind. Those that name places in the picture are
/// scaled with it, or left behind if the effect `moves_things`.
void carry_over(GstBuffer* from, const GstVideoInfo& from_info, GstBuffer* to,
                const GstVideoInfo& to_info, bool moves_things);

/// Gives `to` the regions of interest of `from`, in place of its own. Each becomes the box around
/// its corners where `place` puts them, and is left out if that misses the frame.
void move_regions(GstBuffer* from, GstBuffer* to, const GstVideoInfo& to_info,
                  const std::function<Point(Point)>& place);

} // namespace ocl
