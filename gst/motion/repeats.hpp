// Frames that repeat the one before, as in animation, or in film that a faster stream carries.
#pragma once

#include "shared/flow/flow.hpp"

#include <deque>

namespace ocl {

/// Whether two frames differ nowhere by more than compression's noise. Submits, and waits.
bool is_repeat(Recorder& run, const FlowPyramid& first, const FlowPyramid& second);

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
