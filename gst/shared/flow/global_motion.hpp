// The motion of the background, from the samples of a flow. Plain host code, with no randomness.
#pragma once

#include "shared/flow/move.hpp"
#include "shared/flow/summary.hpp"

#include <vector>

namespace ocl {

struct GlobalMotion {
    static GlobalMotion of(const Move& move, const FrameShape& shape);

    // What `move` does at the frame's centre.
    double u = 0; // Pixels.
    double v = 0;
    double rotation = 0; // Radians, clockwise on the display.
    double zoom = 1;

    Move move;
    double support = 0; // The share of the picture's detail that moves this way with confidence.
};

/// Ignores things that move through the picture, and text and logos that stay put while it moves.
/// Where the picture is mostly blank, the camera is still.
class GlobalMotionFitter {
public:
    /// The richest that is tried. A similarity is quicker.
    enum class Model { similarity, rolling_shutter };

    GlobalMotionFitter() = default;
    explicit GlobalMotionFitter(Model model) : model_(model) {}

    /// `samples` lie on a lattice, row by row. Earlier calls tell which places never move.
    GlobalMotion next(std::span<const FlowSample> samples, const FrameShape& shape);

private:
    std::vector<char> find_overlays(std::span<const FlowSample> samples);

    Model model_ = Model::rolling_shutter;
    std::vector<float> travels_; // How far each sample has moved of late, in pixels.
};

} // namespace ocl
