// Posts a message when motion starts in a zone, and when it ends. For the streaming thread.
#pragma once

#include "element/timing.hpp"
#include "motion/tracks.hpp"

#include <map>

namespace ocl {

/// What the messages say of their frame.
struct FrameTimes {
    GstClockTime timestamp = GST_CLOCK_TIME_NONE;
    SegmentTimes in_segment;
};

class MotionEvents {
public:
    bool is_any_open() const { return !moved_at_.empty(); }

    /// `now` and `hold` are in seconds.
    void next(GstElement* element, const std::vector<Mover>& movers, const FrameTimes& times,
              double now, double hold);

    /// Ends the open events at the last frame.
    void end_all();

private:
    void post(const char* name, const std::string& zone) const;

    GstElement* element_ = nullptr;
    FrameTimes times_;
    std::map<std::string, double> moved_at_; // For each zone with an open event.
};

} // namespace ocl
