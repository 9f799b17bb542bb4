// Frames that repeat the one before, as in animation, or in film that a faster stream carries.
#pragma once

#include "shared/flow/flow.hpp"

#include <deque>

namespace ocl {

/// How much two frames differ where they differ most: the root mean square of the change in luma
/// over 4x16 pixels, from 0 to 1. Submits, and waits.
float largest_change(Recorder& run, const FlowPyramid& first, const FlowPyramid& second);

/// Whether a frame's `change` is only the noise of compression. An encoder goes on refining a
/// picture while it is repeated, so the limit rises with `change_before`, which brought that
/// picture.
bool is_repeat(float change, float change_before);

/// Film in a faster stream shows its pictures for uneven times, such as three frames and two in
/// turn, though they were taken at even intervals. This finds when they were taken. Plain host
/// code.
class Cadence {
public:
    /// Takes a new picture, which is first shown `interval` after the last one, and the `flow` that
    /// leads to it. Returns what to add to its time. `frame` is the time between the stream's
    /// frames, and all three times have the same unit.
    double next(double interval, double frame, const Flow& flow);

private:
    struct Step {
        double interval;
        double travel; // The mean length of its vectors.
    };

    bool has_period(int period, double frame) const;

    std::deque<Step> steps_; // The latest first.
};

} // namespace ocl
