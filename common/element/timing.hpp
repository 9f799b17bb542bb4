// Times of frames, for elements that must go on where a stream leaves them unsaid.
#pragma once

#include <gst/video/video.h>

#include <algorithm>

namespace ocl {

/// Whether the caps give a frame rate. One such as 90000/1 is the rate of the timestamps' clock.
inline bool has_frame_rate(const GstVideoInfo& info)
{
    return info.fps_n > 0 && info.fps_n <= std::int64_t{1000} * info.fps_d;
}

/// Whether the buffer has a duration, other than one that was made up from such a rate.
inline bool has_duration(const GstBuffer* buffer)
{
    return GST_BUFFER_DURATION_IS_VALID(buffer) && GST_BUFFER_DURATION(buffer) > GST_MSECOND / 2;
}

/// By the buffer, if one is given and knows, else by the frame rate, else a thirtieth of a second.
inline GstClockTime frame_duration(const GstVideoInfo& info, const GstBuffer* buffer = nullptr)
{
    if (buffer && has_duration(buffer))
        return GST_BUFFER_DURATION(buffer);
    return has_frame_rate(info) ? gst_util_uint64_scale_int_ceil(GST_SECOND, info.fps_d, info.fps_n)
                                : GST_SECOND / 30;
}

/// An unknown time stays unknown.
inline GstClockTime time_scaled(GstClockTime time, double factor)
{
    if (!GST_CLOCK_TIME_IS_VALID(time))
        return time;
    return GstClockTime(std::min<long double>(0.5L + time * (long double)factor, G_MAXINT64));
}

struct SegmentTimes {
    GstClockTime stream_time = GST_CLOCK_TIME_NONE;
    GstClockTime running_time = GST_CLOCK_TIME_NONE;
};

inline SegmentTimes times_of(const GstSegment& segment, GstClockTime timestamp)
{
    if (segment.format != GST_FORMAT_TIME)
        return {};
    return {gst_segment_to_stream_time(&segment, GST_FORMAT_TIME, timestamp),
            gst_segment_to_running_time(&segment, GST_FORMAT_TIME, timestamp)};
}

} // namespace ocl
