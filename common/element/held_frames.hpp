// What a filter needs in order to hold frames back. For the streaming thread.
#pragma once

#include "base/handles.hpp"

#include <deque>
#include <optional>

namespace ocl {

/// An input that an effect keeps. Events that came after it wait until it is destroyed, so send
/// what is made of it first, and let such frames go in the order they came.
struct HeldFrame {
    Owned<GstBuffer> buffer;
    std::shared_ptr<void> place_in_line;
};

/// Whether keeping this buffer can never leave its producer short of memory.
bool is_safe_to_hold(GstBuffer* buffer);

/// Serialized events, in line behind held frames.
class WaitingEvents {
public:
    HeldFrame hold(Owned<GstBuffer> frame);

    /// Whether an event that came now could wait. Only so many do.
    bool has_room() const { return events_.size() < 256; }
    bool has_frames() const { return !frames_.empty() && !frames_.back().place.expired(); }

    /// When the oldest frame that is still held came, by gst_util_get_timestamp().
    std::optional<GstClockTime> oldest_arrival();

    void add(Owned<GstEvent> event) { events_.push_back({frames_.back().place, std::move(event)}); }

    /// The first event, if no frame is ahead of it any more.
    Owned<GstEvent> take_due();

private:
    struct Entry {
        std::weak_ptr<void> behind;
        Owned<GstEvent> event;
    };

    struct Arrival {
        std::weak_ptr<void> place;
        GstClockTime time;
    };

    void forget_released();

    std::deque<Arrival> frames_;
    std::deque<Entry> events_;
};

} // namespace ocl
