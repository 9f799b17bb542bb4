#include "filter/time_scaling.hpp"

#include <algorithm>

namespace ocl {
namespace {

/// Only times are scaled, not bytes or frames.
gint64 time_scaled(GstFormat format, gint64 value, double factor)
{
    return format == GST_FORMAT_TIME && value > 0 ? gint64(ocl::time_scaled(value, factor)) : value;
}

GstEvent* scaled_segment(GstEvent* event, double factor)
{
    GstSegment segment;
    gst_event_copy_segment(event, &segment);
    for (guint64* time : {&segment.base, &segment.offset, &segment.start, &segment.stop,
                          &segment.time, &segment.position, &segment.duration})
        *time = time_scaled(segment.format, gint64(*time), factor);
    return gst_event_new_segment(&segment);
}

GstEvent* scaled_seek(GstEvent* event, double factor)
{
    double rate = 1;
    GstFormat format{};
    GstSeekFlags flags{};
    GstSeekType start_type{};
    GstSeekType stop_type{};
    gint64 start = 0;
    gint64 stop = 0;
    gst_event_parse_seek(event, &rate, &format, &flags, &start_type, &start, &stop_type, &stop);
    return gst_event_new_seek(rate, format, flags, start_type, time_scaled(format, start, factor),
                              stop_type, time_scaled(format, stop, factor));
}

GstEvent* scaled_or_null(GstEvent* event, double factor)
{
    GstClockTime time = 0;
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_SEGMENT:
        return scaled_segment(event, factor);
    case GST_EVENT_SEEK:
        return scaled_seek(event, factor);
    case GST_EVENT_SEGMENT_DONE: {
        GstFormat format{};
        gint64 position = 0;
        gst_event_parse_segment_done(event, &format, &position);
        return gst_event_new_segment_done(format, time_scaled(format, position, factor));
    }
    case GST_EVENT_GAP: {
        GstClockTime duration = 0;
        gst_event_parse_gap(event, &time, &duration);
        return gst_event_new_gap(ocl::time_scaled(time, factor),
                                 ocl::time_scaled(duration, factor));
    }
    case GST_EVENT_QOS: {
        GstQOSType type{};
        double proportion = 1;
        GstClockTimeDiff lateness = 0;
        gst_event_parse_qos(event, &type, &proportion, &lateness, &time);
        time = ocl::time_scaled(time, factor);
        lateness = GstClockTimeDiff(std::max(double(lateness) * factor, 1 - double(time)));
        return gst_event_new_qos(type, proportion, lateness, time);
    }
    default:
        return nullptr;
    }
}

} // namespace

Owned<GstEvent> time_scaled(Owned<GstEvent> event, double factor)
{
    Owned<GstEvent> changed(factor == 1 ? nullptr : scaled_or_null(event.get(), factor));
    if (!changed)
        return event;
    gst_event_set_seqnum(changed.get(), gst_event_get_seqnum(event.get()));
    return changed;
}

void scale_times(GstQuery* query, double factor)
{
    GstFormat format{};
    gint64 time = 0;
    if (GST_QUERY_TYPE(query) == GST_QUERY_POSITION) {
        gst_query_parse_position(query, &format, &time);
        gst_query_set_position(query, format, time_scaled(format, time, factor));
    } else if (GST_QUERY_TYPE(query) == GST_QUERY_DURATION) {
        gst_query_parse_duration(query, &format, &time);
        gst_query_set_duration(query, format, time_scaled(format, time, factor));
    } else if (GST_QUERY_TYPE(query) == GST_QUERY_SEEKING) {
        gboolean can_seek = FALSE;
        gint64 end = 0;
        gst_query_parse_seeking(query, &format, &can_seek, &time, &end);
        gst_query_set_seeking(query, format, can_seek, time_scaled(format, time, factor),
                              time_scaled(format, end, factor));
    }
}

} // namespace ocl
