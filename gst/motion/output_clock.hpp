// The ticks of a constant frame rate, laid over input at any rate. Plain host code.
#pragma once

#include <gst/video/video.h>

#include <cstdint>

namespace ocl {

/// Its times are nanoseconds of output since the first tick. They rise in reverse playback too.
class OutputClock {
public:
    /// The first tick falls on the input's timestamp `origin`.
    OutputClock(GstClockTime origin, const GstVideoInfo& output, double speed, bool is_reversed);

    double time_of(GstClockTime input_timestamp) const;
    double next_tick() const { return double(tick(count_)); }
    double period() const { return double(tick(1)); }

    /// The moment of the input that the next tick shows.
    GstClockTime next_input_timestamp() const;

    void skip() { ++count_; }

    /// Gives a writable frame the next tick's times, and moves on.
    void stamp(GstBuffer* frame);

private:
    GstClockTime tick(std::uint64_t index) const;

    GstClockTime origin_;
    int frames_;
    int seconds_;
    double speed_;
    bool is_reversed_;
    std::uint64_t count_ = 0;
};

} // namespace ocl
