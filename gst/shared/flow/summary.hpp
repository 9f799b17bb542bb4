// What a sparse sample of a flow says about the whole frame. Plain host code, with no randomness.
#pragma once

#include <array>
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

/// The motion that most of the picture shares. A point p, measured from the frame's centre, moves
/// to zoom * rotated(p, rotation) + (u, v).
struct GlobalMotion {
    double u = 0;
    double v = 0;
    double rotation = 0; // Radians, clockwise on the screen.
    double zoom = 1;
};

/// Ignores things that move through the picture. Where it is mostly blank, the camera is still.
GlobalMotion fit_global_motion(std::span<const FlowSample> samples, int width, int height);

/// Whether the frames show something, and next to nothing of it is in both.
bool is_cut(std::span<const FlowSample> samples);

} // namespace ocl
