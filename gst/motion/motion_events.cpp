#include "motion/motion_events.hpp"

namespace ocl {

void MotionEvents::next(GstElement* element, const std::vector<Mover>& movers,
                        const FrameTimes& times, double now, double hold)
{
    element_ = element;
    times_ = times;
    for (const Mover& mover : movers)
        for (const std::string& zone : mover.zones)
            if (mover.is_moving && moved_at_.insert_or_assign(zone, now).second)
                post("motion-start", zone);
    std::erase_if(moved_at_, [&](const auto& event) {
        const bool has_ended = !is_within(now - event.second, hold);
        if (has_ended)
            post("motion-end", event.first);
        return has_ended;
    });
}

void MotionEvents::end_all()
{
    for (const auto& [zone, time] : std::exchange(moved_at_, {}))
        post("motion-end", zone);
}

void MotionEvents::post(const char* name, const std::string& zone) const
{
    GstStructure* fields =
        gst_structure_new(name, "timestamp", G_TYPE_UINT64, times_.timestamp, "stream-time",
                          G_TYPE_UINT64, times_.in_segment.stream_time, "running-time",
                          G_TYPE_UINT64, times_.in_segment.running_time, nullptr);
    if (!zone.empty())
        gst_structure_set(fields, "zone", G_TYPE_STRING, zone.c_str(), nullptr);
    gst_element_post_message(element_, gst_message_new_element(GST_OBJECT(element_), fields));
}

} // namespace ocl
