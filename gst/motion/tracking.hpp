// Motion between the frames of a stream: from their flow meta where that holds, else estimated.
// For the streaming thread.
#pragma once

#include "motion/camera_path.hpp"
#include "shared/flow/carried.hpp"

namespace ocl {

class CameraTracker {
public:
    /// The background's move since the last frame: none for the first, and after a cut. Errors add
    /// up from step to step, unless `is_anchored`: one early frame then serves while it matches.
    ReadBack<std::optional<Move>> next(Recorder& run, GstBuffer* input, const GstVideoInfo& info,
                                       const FlowPyramid& picture, bool is_anchored = false);

    /// The background's move from a frame's top field to its bottom field.
    ReadBack<Move> between_fields(Recorder& run, const FlowPyramid& top, const FlowPyramid& bottom);

    void reset();

private:
    std::optional<Move> step_in(Flow flow);
    std::optional<Move> step_by_anchor(Recorder& run, const FlowPyramid& picture);

    CarriedFlow carried_;
    FlowEstimator estimator_;
    GlobalMotionFitter fitter_;
    std::optional<FlowPyramid> previous_;
    std::optional<FlowPyramid> anchor_;
    Move from_anchor_; // To the previous frame.
};

} // namespace ocl
