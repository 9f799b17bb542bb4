#include "filter/rhythm.hpp"

#include <algorithm>
#include <utility>

namespace ocl {

bool Rhythm::breaks_at(GstClockTime running_time, GstClockTime duration)
{
    const GstClockTime before = std::exchange(last_time_, running_time);
    const GstClockTimeDiff stated = std::exchange(last_duration_, GstClockTimeDiff(duration));
    if (!GST_CLOCK_TIME_IS_VALID(before))
        return false;

    const GstClockTimeDiff step = GST_CLOCK_DIFF(before, running_time);
    const GstClockTimeDiff usual = std::ranges::max(steps_);
    if (step > 0)
        steps_ = {step, steps_[0]};
    const bool is_expected = stated != 0 || usual != 0;
    return step < -GST_SECOND || (is_expected && step - stated > GST_SECOND && step / 4 > usual);
}

std::optional<GstClockTime> Rhythm::interval() const
{
    if (steps_[0] == 0)
        return std::nullopt;
    return steps_[1] == 0 ? steps_[0] : std::ranges::min(steps_);
}

} // namespace ocl
