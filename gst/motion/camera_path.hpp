// A camera's moves from frame to frame, and a steady path through them. Plain host code.
#pragma once

#include "shared/flow/move.hpp"

#include <deque>

namespace ocl {

/// A small move in terms that can be added and averaged: the Cayley transform of its homography,
/// which is near the logarithm, and then the shifts of its rows.
struct Pose {
    static Pose of(const Move& move);
    Move move() const;

    /// Adds `other * scale`. It takes a copy, which cannot alias, so that its loop is vectorised.
    Pose& add(Pose other, double scale);

    Pose operator+(const Pose& other) const { return Pose(*this).add(other, 1); }
    Pose operator-(const Pose& other) const { return Pose(*this).add(other, -1); }
    Pose operator*(double scale) const { return Pose().add(*this, scale); }

    std::array<double, 9 + 3 * (Move::bands + 1)> terms{};
};

/// Follows a pan with no lag, whether or not it can see ahead. It keeps only the moves around the
/// current frame, so nothing grows with the length of the stream.
class CameraPath {
public:
    struct Style {
        int radius;     // Frames on either side that are averaged.
        bool is_locked; // The view stays put for as long as `reach` allows.
        double right_edge;
        double reach; // How far the view may trail the camera, as a share of half the frame.
    };

    /// Adds a frame, by the move from the one before it. The first frame's is ignored.
    void add(const Move& step) { ahead_.push_back(Pose::of(step)); }

    /// Steadies the oldest frame that has not had its turn. The move leads from the steady view to
    /// that frame.
    Move next_view(const Style& style);

    /// That view is for the frame's top field. This gives the one for its bottom field, which is
    /// `step` away. Only the steady part of that step, which is the pan, is left in the picture.
    Move bottom_view(const Move& step, const Style& style);

private:
    std::deque<Pose> behind_; // The steps into the current frame and those before it, latest first.
    std::deque<Pose> ahead_;
    bool has_begun_ = false;
    Move view_;
    Pose usual_field_step_;
};

} // namespace ocl
