#include "motion/interpolator.hpp"

namespace ocl {
namespace {

constexpr int plan_planes = 4; // As in kernels/motion/plan_planes.cl.

} // namespace

Interpolator::Motion Interpolator::measure(Recorder& run, End& first, End& second,
                                           const std::optional<Flow>& known)
{
    const auto pyramid_of = [&](End& end) -> const FlowPyramid& {
        return end.pyramid ? *end.pyramid : end.pyramid.emplace(run, end.frame, FlowPreset::fast);
    };
    const FlowPyramid& from = pyramid_of(first);
    const FlowPyramid& to = pyramid_of(second);
    Motion motion{known ? *known : estimator_.estimate(run, from, to).get(), {}};
    if (!motion.forward.is_cut)
        motion.backward = estimator_.estimate_vectors(run, to, from);
    return motion;
}

void Interpolator::draw(Recorder& run, const End& first, const End& second, const Motion& motion,
                        double phase, const Frame& out)
{
    const FlowPyramid& from = first.pyramid.value();
    const Grid& cells = from.levels.front().cells;
    const StorageRef plan = run.scratch(cells.bytes(plan_planes));
    const auto& [forward, backward] = motion;
    run.launch({.file = "motion/interpolate_plan", .most_lanes = 8, .least_lanes = 8},
               {run.traits().is_cpu ? 1 : cells.width, cells.height}, into(plan), cells, from.shift,
               from.levels.front().luma, second.pyramid.value().levels.front().luma, forward.layout,
               forward.vectors, backward.layout, backward.vectors, phase);

    // With mixed interlacing the three frames may differ, and the output decides.
    const auto fields_of = [&](Frame frame) {
        frame.interlaced = out.interlaced;
        return frame.fields();
    };
    const std::vector<Frame> targets = out.fields();
    const std::vector<Frame> firsts = fields_of(first.frame);
    const std::vector<Frame> seconds = fields_of(second.frame);
    for (std::size_t field = 0; field < targets.size(); ++field)
        run.draw({.file = "motion/interpolate", .most_lanes = 8}, targets[field], firsts.at(field),
                 seconds.at(field), plan, cells, from.shift, phase, field, targets.size());
}

} // namespace ocl
