// The filter's events and queries, and their order among the frames.
#include "filter/filter.hpp"
#include "filter/time_scaling.hpp"

#include <utility>

namespace ocl {
namespace {

/// Whether no frame may be held past this event. set_caps() releases the frames for new caps.
bool releases_held_frames(GstEventType type)
{
    return type == GST_EVENT_SEGMENT || type == GST_EVENT_GAP || type == GST_EVENT_STREAM_START ||
           type == GST_EVENT_STREAM_GROUP_DONE;
}

/// Whether this is the new segment of a seek, which need not flush.
bool is_jump(GstEvent* event, const GstSegment& current)
{
    const GstSegment* next = &current;
    if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT)
        gst_event_parse_segment(event, &next);
    return next->start != current.start || next->time != current.time || next->base != current.base;
}

} // namespace

void Filter::release_events()
{
    while (Owned<GstEvent> event = waiting_.take_due()) {
        session().output_queue().drain();
        pass_on(std::move(event));
    }
}

void Filter::release_frames()
{
    window_.finish_analysis(*effect_);
    while (window_.render_oldest(*effect_))
        release_events();
    if (declared_.finfo)
        effect_->drain(*this);
    release_events();
}

/// Sends what the effect holds, and has it forget those frames.
void Filter::end_run()
{
    release_frames();
    window_.clear();
    effect_->reset();
}

void Filter::forget_at_flush()
{
    window_.clear();
    effect_->reset();
    // Tags and the like outlive a flush, and upstream does not send them again.
    while (const Owned<GstEvent> event = waiting_.take_due())
        if (GST_EVENT_IS_STICKY(event.get()))
            gst_pad_store_sticky_event(base()->srcpad, event.get());
    cancel_deadline();
    watched_read_back_ = nullptr;
    rhythm_ = {};
    late_before_ = 0;
    has_dropped_ = false;
}

void Filter::send_event(Owned<GstEvent> event)
{
    if (is_warming_up())
        return;
    release_events();
    session().output_queue().drain();
    gst_pad_push_event(base()->srcpad, event.release());
}

bool Filter::pass_on(Owned<GstEvent> event)
{
    if (GST_EVENT_TYPE(event.get()) != GST_EVENT_SEGMENT || speed_ == 1)
        return base_class().sink_event(base(), time_scaled(std::move(event), 1 / speed_).release());
    // The base class would keep the segment that it passes on, and we need the input's.
    gst_event_copy_segment(event.get(), &base()->segment);
    base()->have_segment = TRUE;
    return gst_pad_push_event(base()->srcpad, time_scaled(std::move(event), 1 / speed_).release());
}

bool Filter::sink_event(GstEvent* event)
{
    // Upstream would take a refusal for an error, and never send its caps to the new element.
    return handle_sink_event(event) || is_being_replaced_;
}

bool Filter::handle_sink_event(GstEvent* event)
{
    Owned<GstEvent> owned(event);
    const GstEventType type = GST_EVENT_TYPE(event);
    std::optional<StreamingCall> call;
    if (GST_EVENT_IS_SERIALIZED(event))
        call.emplace(*this);
    if (type == GST_EVENT_FLUSH_START) {
        set_flushing(true);
    } else if (type == GST_EVENT_FLUSH_STOP) {
        set_flushing(true);
        session().output_queue().drain();
        set_flushing(false);
        const bool is_passed = pass_on(std::move(owned));
        forget_at_flush();
        return is_passed;
    } else if (GST_EVENT_IS_SERIALIZED(event)) {
        const bool is_end = type == GST_EVENT_EOS || type == GST_EVENT_SEGMENT_DONE;
        const bool may_wait =
            !is_end && !releases_held_frames(type) && type != GST_EVENT_CAPS && waiting_.has_room();
        session().attempt([&] {
            if (is_end || is_jump(event, segment())) {
                end_run();
                rhythm_ = {};
            } else if (!may_wait && type != GST_EVENT_CAPS) {
                release_frames();
            }
            effect_->observe(*this, event);
            if (Owned<GstEvent> other = effect_->substitute(event))
                owned = std::move(other);
        });
        if (may_wait && waiting_.has_frames()) {
            waiting_.add(std::move(owned));
            return true;
        }
        session().output_queue().drain();
        // Downstream's flow return for the last segment, such as EOS, does not hold for the next.
        if (type == GST_EVENT_SEGMENT)
            session().output_queue().take_flow();
        if (type == GST_EVENT_CAPS)
            crop_ = Size{};
        if (type == GST_EVENT_EOS)
            session().finish_stream();
    }
    // The source pad stops first, and upstream would take a refusal then for an error.
    return pass_on(std::move(owned)) || !gst_pad_is_active(base()->srcpad);
}

bool Filter::src_event(GstEvent* event)
{
    event = time_scaled(Owned<GstEvent>(event), speed_).release();
    if (GST_EVENT_TYPE(event) == GST_EVENT_NAVIGATION) {
        const std::scoped_lock lock(placement_mutex_);
        event = pointing_at_input(Owned<GstEvent>(event), placement_).release();
    }
    if (GST_EVENT_TYPE(event) == GST_EVENT_QOS) {
        GstClockTimeDiff lateness = 0;
        GstClockTime time = 0;
        gst_event_parse_qos(event, nullptr, nullptr, &lateness, &time);
        // The lateness counts twice, because the next frame takes time to make too.
        late_before_ = lateness > 0 && GST_CLOCK_TIME_IS_VALID(time) ? time + 2 * lateness : 0;
    }
    return base_class().src_event(base(), event);
}

bool Filter::skips_as_late(GstClockTime timestamp)
{
    const bool is_late = !is_warming_up() && gst_base_transform_is_qos_enabled(base()) &&
                         times_of(segment(), timestamp).running_time < late_before_;
    has_dropped_ |= is_late;
    return is_late;
}

bool Filter::query(GstPadDirection direction, GstQuery* query)
{
    if (answer(query))
        return true;
    if (GST_QUERY_TYPE(query) == GST_QUERY_SCHEDULING) {
        gst_query_add_scheduling_mode(query, GST_PAD_MODE_PUSH);
        return true;
    }
    if (direction == GST_PAD_SINK && GST_QUERY_IS_SERIALIZED(query)) {
        // Unlike an event, a query also reaches an element that has stopped.
        if (GST_PAD_IS_FLUSHING(base()->sinkpad))
            return false;
        const StreamingCall call(*this);
        // An allocation query is answered here, so it overtakes nothing.
        if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
            session().attempt([&] { release_frames(); });
        session().output_queue().drain();
    }
    if (!base_class().query(base(), direction, query))
        return false;

    scale_times(query, direction == GST_PAD_SRC ? 1 / speed_ : speed_.load());
    if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY && direction == GST_PAD_SRC) {
        gboolean is_live = FALSE;
        GstClockTime least = 0;
        GstClockTime most = 0;
        gst_query_parse_latency(query, &is_live, &least, &most);
        gst_query_set_latency(query, is_live, least + latency_,
                              GST_CLOCK_TIME_IS_VALID(most) ? most + latency_ : most);
    }
    return true;
}

} // namespace ocl
