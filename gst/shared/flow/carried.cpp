#include "shared/flow/carried.hpp"

#include "element/timing.hpp"
#include "shared/flow/meta.hpp"

#include <utility>

namespace ocl {

std::optional<Flow> CarriedFlow::next(Recorder& run, GstBuffer* input, const GstVideoInfo& info)
{
    const GstClockTime before = std::exchange(last_time_, GST_BUFFER_PTS(input));
    const GstClockTime duration = std::exchange(
        last_duration_, has_duration(input) ? GST_BUFFER_DURATION(input) : GST_CLOCK_TIME_NONE);
    if (GST_CLOCK_TIME_IS_VALID(before) && GST_CLOCK_TIME_IS_VALID(duration) &&
        GstClockTime(std::abs(GST_CLOCK_DIFF(before, last_time_))) > duration * 3 / 2)
        return std::nullopt;
    std::optional<Flow> flow = flow_on(run, input, FrameShape::of(info).pixel_aspect);
    if (!flow || flow->width != info.width || flow->height != info.height ||
        (flow->is_reset && !flow->is_cut))
        return std::nullopt;
    return flow;
}

} // namespace ocl
