// Makes a picture at any moment between two frames.
#pragma once

#include "shared/flow/flow.hpp"

namespace ocl {

/// Holds working memory and nothing else. For one thread at a time, with one recorder.
class Interpolator {
public:
    /// One of the two frames. measure() adds the pyramid, which then serves the next pair too.
    struct End {
        Frame frame;
        std::optional<FlowPyramid> pyramid;
    };

    /// Across a cut, `forward` says so and there is no `backward`.
    struct Motion {
        Flow forward;
        Flow backward;
    };

    /// `known` is the forward flow, where the caller has it.
    Motion measure(Recorder& run, End& first, End& second, const std::optional<Flow>& known);

    /// `phase` is 0 at the first frame and 1 at the second.
    static void draw(Recorder& run, const End& first, const End& second, const Motion& motion,
                     double phase, const Frame& out);

private:
    FlowEstimator estimator_;
};

} // namespace ocl
