// A sparse sample of a flow, and whether it shows a cut. Plain host code.
#pragma once

#include <span>

namespace ocl {

/// The vector of one patch, in pixels.
struct FlowSample {
    float x, y;
    float u, v;
    float confidence;        // 0 to 1.
    float coarse_confidence; // The same where noise and blur matter less. Negative where blank.
    float structure;         // The larger of the two frames' slopes of luma there.
};

/// Whether the frames show something, and next to nothing of it is in both.
bool is_cut(std::span<const FlowSample> samples);

} // namespace ocl
