// A camera's moves from frame to frame, and a steady path through them. Plain host code.
#pragma once

#include "shared/flow/summary.hpp"

#include <complex>
#include <deque>

namespace ocl {

/// Takes a point p, measured in pixels from the frame's centre, to factor * p + shift. The complex
/// factor is a rotation and a zoom.
struct Move {
    static Move of(const GlobalMotion& motion);

    Move then(const Move& next) const;
    Move inverse() const;

    /// For kernels/motion/move.cl.
    std::array<float, 4> displacement() const;

    std::complex<double> factor = 1;
    std::complex<double> shift;
};

/// Follows a pan with no lag, whether or not it can see ahead. It keeps only the moves around the
/// current frame, so nothing grows with the length of the stream.
class CameraPath {
public:
    struct Style {
        int radius;     // Frames on either side that are averaged.
        bool is_locked; // The view stays put for as long as `reach` allows.
        double half_width;
        double half_height;
        double reach; // How far the view may trail the camera, as a share of those two.
    };

    /// Adds a frame, by the move from the one before it. The first frame's is ignored.
    void add(const Move& step) { ahead_.push_back(step); }

    /// The move that steadies the oldest frame that has not had one.
    Move next_correction(const Style& style);

private:
    std::deque<Move> behind_; // The steps into the current frame and those before it, latest first.
    std::deque<Move> ahead_;
    bool has_begun_ = false;
    Move correction_;
};

} // namespace ocl
