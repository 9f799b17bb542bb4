#include "motion/tracking.hpp"

#include <utility>

namespace ocl {
namespace {

/// An application may have written the meta, and a fit may rest on next to nothing.
bool is_plausible(const Flow& flow)
{
    const GlobalMotion& motion = flow.global;
    const Matrix& h = motion.move.homography;
    const double tilt = std::abs(h[6]) * flow.shape().right_edge() + std::abs(h[7]);
    return tilt < 0.5 && h.determinant() > 0.2 && std::abs(motion.u) <= flow.width &&
           std::abs(motion.v) <= flow.height && std::abs(motion.rotation) < 1 &&
           motion.zoom > 0.5 && motion.zoom < 2;
}

} // namespace

std::optional<Move> CameraTracker::step_in(Flow flow)
{
    if (flow.is_cut) {
        fitter_ = {};
        return std::nullopt;
    }
    if (!flow.samples.empty())
        flow.global = fitter_.next(flow.samples, flow.shape());
    return is_plausible(flow) ? flow.global.move : Move{};
}

std::optional<Move> CameraTracker::step_by_anchor(Recorder& run, const FlowPyramid& picture)
{
    Flow flow = estimator_.estimate_samples(run, *anchor_, picture).get();
    flow.global = fitter_.next(flow.samples, flow.shape());
    if (flow.is_cut || !is_plausible(flow) || flow.global.support < 0.2 ||
        std::hypot(flow.global.u, flow.global.v) > 0.08 * flow.width)
        return std::nullopt;
    return std::exchange(from_anchor_, flow.global.move).inverse().then(flow.global.move);
}

ReadBack<std::optional<Move>> CameraTracker::next(Recorder& run, GstBuffer* input,
                                                  const GstVideoInfo& info,
                                                  const FlowPyramid& picture, bool is_anchored)
{
    std::optional<Flow> flow = carried_.next(run, input, info);
    const std::optional<FlowPyramid> previous = std::exchange(previous_, picture);
    if (is_anchored && anchor_ && !flow)
        if (const std::optional<Move> step = step_by_anchor(run, picture))
            return already_read(step);
    anchor_ = is_anchored ? previous_ : std::nullopt;
    from_anchor_ = {};

    if (!previous)
        return already_read(std::optional<Move>());
    return (flow ? already_read(*flow) : estimator_.estimate_samples(run, *previous, picture))
        .then([this](Flow found) { return step_in(std::move(found)); });
}

ReadBack<Move> CameraTracker::between_fields(Recorder& run, const FlowPyramid& top,
                                             const FlowPyramid& bottom)
{
    return estimator_.estimate_samples(run, top, bottom).then([](Flow flow) {
        if (flow.is_cut)
            return Move{};
        // The bottom field's rows lie one lower, so a still picture seems to move up by one.
        for (FlowSample& sample : flow.samples)
            sample.v += 1;
        flow.global = GlobalMotionFitter().next(flow.samples, flow.shape());
        return is_plausible(flow) ? flow.global.move : Move{};
    });
}

void CameraTracker::reset()
{
    carried_ = {};
    previous_.reset();
    anchor_.reset();
    fitter_ = {};
}

} // namespace ocl
