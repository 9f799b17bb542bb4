// Finds the places where two frames differ by more than noise, light and the camera's move.
#pragma once

#include "motion/camera_path.hpp"
#include "shared/flow/flow.hpp"

namespace ocl {

/// Its first and last pixels.
struct Box {
    int left, top, right, bottom;

    int width() const { return right - left + 1; }
    int height() const { return bottom - top + 1; }
};

constexpr std::size_t most_regions = 64;

struct RegionLimits {
    double threshold;  // Of luma, from 0 to 1.
    double least_area; // A share of the frame.
};

/// Boxes in `now`, the largest first. `camera` leads from `earlier` to it. Submits, and reads
/// back a few kilobytes.
ReadBack<std::vector<Box>> moving_regions(Recorder& run, const FlowPyramid& earlier,
                                          const FlowPyramid& now, const Move& camera,
                                          const RegionLimits& limits);

} // namespace ocl
