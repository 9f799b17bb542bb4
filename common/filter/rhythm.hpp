// The time between a stream's frames. Caps and durations often misstate it, or leave it out.
#pragma once

#include <gst/gst.h>

#include <array>
#include <optional>

namespace ocl {

class Rhythm {
public:
    /// Notes a frame, and says whether it comes after a break: it is over a second from when it was
    /// due, and the frames before it were much closer together. `duration` is 0 if unknown.
    bool breaks_at(GstClockTime running_time, GstClockTime duration);

    /// The shorter of the last two steps, so that one pause or lost frame does not count.
    std::optional<GstClockTime> interval() const;

private:
    GstClockTime last_time_ = GST_CLOCK_TIME_NONE;
    GstClockTimeDiff last_duration_ = 0;
    std::array<GstClockTimeDiff, 2> steps_{}; // The latest first, and 0 where there has been none.
};

} // namespace ocl
