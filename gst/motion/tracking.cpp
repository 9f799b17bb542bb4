#include "motion/tracking.hpp"

#include "element/timing.hpp"
#include "shared/flow/meta.hpp"

#include <utility>

namespace ocl {
namespace {

/// An application may have written the meta, and a fit may rest on next to nothing.
bool is_plausible(const Flow& flow)
{
    const GlobalMotion& motion = flow.global;
    return std::abs(motion.u) <= flow.width && std::abs(motion.v) <= flow.height &&
           std::abs(motion.rotation) < 1 && motion.zoom > 0.5 && motion.zoom < 2;
}

/// Whether most of what was matched with confidence moved as the background did.
bool is_rigid(const Flow& flow)
{
    const Move move = Move::of(flow.global);
    const std::complex centre(0.5 * (flow.width - 1), 0.5 * (flow.height - 1));
    const double tolerance = std::max(1.5, flow.width / 640.0);
    double agreeing = 0;
    double shown = 0;
    for (const FlowSample& sample : flow.samples) {
        const std::complex<double> place = std::complex<double>(sample.x, sample.y) - centre;
        const std::complex<double> error =
            (move.factor - 1.0) * place + move.shift - std::complex<double>(sample.u, sample.v);
        agreeing += std::norm(error) < tolerance * tolerance ? sample.confidence : 0;
        shown += sample.coarse_confidence < 0 ? 0 : 1;
    }
    return agreeing > 0.3 * shown;
}

std::optional<Move> step_in(const Flow& flow)
{
    if (flow.is_cut)
        return std::nullopt;
    return is_plausible(flow) ? Move::of(flow.global) : Move{};
}

} // namespace

std::optional<Flow> CarriedFlow::next(Recorder& run, GstBuffer* input, const GstVideoInfo& info)
{
    const GstClockTime before = std::exchange(last_time_, GST_BUFFER_PTS(input));
    const GstClockTime duration = std::exchange(
        last_duration_, has_duration(input) ? GST_BUFFER_DURATION(input) : GST_CLOCK_TIME_NONE);
    if (GST_CLOCK_TIME_IS_VALID(before) && GST_CLOCK_TIME_IS_VALID(duration) &&
        GstClockTime(std::abs(GST_CLOCK_DIFF(before, last_time_))) > duration * 3 / 2)
        return std::nullopt;
    std::optional<Flow> flow = flow_on(run, input);
    if (!flow || flow->width != info.width || flow->height != info.height ||
        (flow->is_reset && !flow->is_cut))
        return std::nullopt;
    return flow;
}

std::optional<Move> CameraTracker::step_by_anchor(Recorder& run, const FlowPyramid& picture)
{
    const Flow flow = estimator_.estimate(run, *anchor_, picture).get();
    const Move move = Move::of(flow.global);
    if (flow.is_cut || !is_plausible(flow) || !is_rigid(flow) ||
        std::abs(move.shift) > 0.08 * flow.width)
        return std::nullopt;
    return std::exchange(from_anchor_, move).inverse().then(move);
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
    return (flow ? already_read(*flow) : estimator_.estimate(run, *previous, picture))
        .then(step_in);
}

void CameraTracker::reset()
{
    carried_ = {};
    previous_.reset();
    anchor_.reset();
}

} // namespace ocl
