// What detectors upstream have marked on a frame.
#pragma once

#include "shared/rectangle.hpp"

#include <gst/video/video.h>

#include <string>
#include <vector>

namespace ocl {

struct Region {
    Rectangle box; // In pixels of the visible picture, and cut to it.
    std::string label;
    int id;
};

/// The frame's regions of interest, and from GStreamer 1.24 on its analytics detections. `labels`
/// lists those that are wanted, with commas or semicolons between them, or is empty for all.
std::vector<Region> regions_on(GstBuffer* frame, const GstVideoInfo& info, std::string_view labels);

} // namespace ocl
