// What a filter needs in order to hold frames back. For the streaming thread.
#pragma once

#include "element/stream.hpp"

#include <deque>
#include <optional>

namespace ocl {

/// Whether keeping this buffer can never leave its producer short of memory.
bool is_safe_to_hold(GstBuffer* buffer);

/// Serialized events, in line behind held frames.
class WaitingEvents {
public:
    HeldFrame hold(Owned<GstBuffer> frame);

    /// Whether an event that came now could wait. At most 256 wait, which bounds the memory.
    bool has_room() const { return events_.size() < 256; }
    bool has_frames() { return oldest_arrival().has_value(); }

    /// When the oldest frame that is still held came, by gst_util_get_timestamp().
    std::optional<GstClockTime> oldest_arrival();

    /// For when has_frames() has just said yes.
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
