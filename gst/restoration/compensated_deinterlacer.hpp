// Deinterlacing that follows the motion. It improves on a draft of each frame by moving the
// finished frame before it, and the draft of the frame after it, along the optical flow.
#pragma once

#include "shared/flow/flow.hpp"

namespace ocl {

/// For one thread at a time, with one recorder.
class CompensatedDeinterlacer {
public:
    /// A frame under way. Copies share its planes.
    struct Draft {
        /// `frame` is what deinterlace_adaptively() made of a field, and is not kept.
        Draft(Recorder& run, const Frame& frame);

        FlowPyramid pyramid;
        std::vector<StorageRef> components; // Alpha is not among them.
    };

    /// Makes the rows that the field lacks anew, in `own` and in `out`, unless `film` says that
    /// they were woven. The other samples of `out` stay. `previous` or `next` may be null, but not
    /// both. `previous` is used best if it was the last call's `own`.
    void finish(Recorder& run, const Draft* previous, Draft& own, const Draft* next, int parity,
                const StorageRef& film, const Frame& out);

private:
    FlowEstimator estimator_;

    // The last call's flow to `next`, and the luma of the draft that it leads from.
    std::optional<Flow> last_flow_;
    StorageRef last_luma_;
};

} // namespace ocl
