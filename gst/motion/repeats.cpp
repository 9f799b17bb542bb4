#include "motion/repeats.hpp"

#include <algorithm>
#include <cmath>

namespace ocl {
namespace {

constexpr int band_rows = 4;      // As in the kernel.
constexpr int longest_period = 6; // Pictures. 25 a second in 30 or 60 takes five.

} // namespace

float largest_change(Recorder& run, const FlowPyramid& first, const FlowPyramid& second)
{
    const Grid& cells = first.levels.front().cells;
    const int bands = (cells.height + band_rows - 1) / band_rows;
    const StorageRef changes = run.scratch(sizeof(float) * bands);
    run.launch({"motion/repeat_change"}, {bands}, into(changes), first.levels.front().luma,
               second.levels.front().luma, cells);
    return std::sqrt(read_back<float>(run, changes, std::ranges::max).get());
}

bool is_repeat(float change, float change_before)
{
    return change < std::clamp(0.15F * change_before, 0.016F, 0.05F);
}

bool Cadence::has_period(int period, double frame) const
{
    if (std::ssize(steps_) < 2 * period)
        return false;
    for (int index = 0; index < period; ++index)
        if (std::abs(steps_[index].interval - steps_[index + period].interval) > frame / 4 ||
            std::abs(steps_[index].interval - steps_[0].interval) > 1.25 * frame)
            return false;
    return true;
}

double Cadence::next(double interval, double frame, const Flow& flow)
{
    double travel = 0;
    for (const FlowSample& sample : flow.samples)
        travel += (std::abs(sample.u) + std::abs(sample.v)) / double(flow.samples.size());
    steps_.push_front({interval, travel});
    steps_.resize(std::min<std::size_t>(steps_.size(), 2 * std::size_t{longest_period}));

    int period = longest_period;
    while (period > 1 && !has_period(period, frame))
        --period;
    double mean = 0;
    for (int index = 0; index < period; ++index)
        mean += steps_[index].interval / period;

    // A stream that has lost frames has such a pattern too, but its pictures are on time: it then
    // moves further in its longer steps.
    double lateness = 0;
    double correction = 0;
    double by_travel = 0;
    double by_time = 0;
    double whole_travel = 0;
    for (int index = 0; index < period; ++index) {
        const Step& step = steps_[index];
        const double excess = step.interval - mean;
        correction -= lateness / period;
        lateness += excess;
        by_travel += excess * step.travel;
        by_time += excess * step.interval;
        whole_travel += step.travel;
    }
    return by_travel * mean * period > 0.5 * by_time * whole_travel ? 0 : correction;
}

} // namespace ocl
