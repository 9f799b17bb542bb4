#include "motion/output_clock.hpp"

#include "element/timing.hpp"

#include <algorithm>

namespace ocl {

OutputClock::OutputClock(GstClockTime origin, const GstVideoInfo& output, double speed,
                         bool is_reversed)
    : origin_(origin), frames_(output.fps_n), seconds_(output.fps_d), speed_(speed),
      is_reversed_(is_reversed)
{
}

GstClockTime OutputClock::tick(std::uint64_t index) const
{
    return gst_util_uint64_scale(index, GST_SECOND * seconds_, frames_);
}

double OutputClock::time_of(GstClockTime input_timestamp) const
{
    return double(GST_CLOCK_DIFF(origin_, input_timestamp)) / (is_reversed_ ? -speed_ : speed_);
}

GstClockTime OutputClock::next_input_timestamp() const
{
    const GstClockTime elapsed = time_scaled(tick(count_), speed_);
    return is_reversed_ ? origin_ - std::min(elapsed, origin_) : origin_ + elapsed;
}

void OutputClock::stamp(GstBuffer* frame)
{
    const GstClockTime start = time_scaled(origin_, 1 / speed_);
    const GstClockTime time = tick(count_++);
    GST_BUFFER_PTS(frame) = is_reversed_ ? start - std::min(time, start) : start + time;
    GST_BUFFER_DTS(frame) = GST_CLOCK_TIME_NONE;
    GST_BUFFER_DURATION(frame) = tick(count_) - time;
    GST_BUFFER_OFFSET(frame) = GST_BUFFER_OFFSET_END(frame) = GST_BUFFER_OFFSET_NONE;
}

} // namespace ocl
