#include "filter/waiting_events.hpp"

#include "memory/memory.hpp"

namespace ocl {

bool is_safe_to_hold(GstBuffer* buffer)
{
    // Other memory may be one of a camera's or a decoder's few buffers, even with no pool to say
    // so.
    if (!storage_of(gst_buffer_peek_memory(buffer, 0)))
        return false;
    guint most = 0;
    if (buffer->pool) {
        const Owned<GstStructure> config(gst_buffer_pool_get_config(buffer->pool));
        gst_buffer_pool_config_get_params(config.get(), nullptr, nullptr, nullptr, &most);
    }
    return most == 0 && !gst_buffer_get_parent_buffer_meta(buffer);
}

HeldFrame WaitingEvents::hold(Owned<GstBuffer> frame)
{
    HeldFrame held{std::move(frame), std::make_shared<char>()};
    forget_released();
    frames_.push_back({held.place_in_line, gst_util_get_timestamp()});
    return held;
}

void WaitingEvents::forget_released()
{
    std::erase_if(frames_, [](const Arrival& frame) { return frame.place.expired(); });
}

std::optional<GstClockTime> WaitingEvents::oldest_arrival()
{
    forget_released();
    return frames_.empty() ? std::nullopt : std::optional(frames_.front().time);
}

Owned<GstEvent> WaitingEvents::take_due()
{
    if (events_.empty() || !events_.front().behind.expired())
        return nullptr;
    Owned<GstEvent> event = std::move(events_.front().event);
    events_.pop_front();
    return event;
}

} // namespace ocl
