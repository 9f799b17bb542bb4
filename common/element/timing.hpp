// Times of frames, for elements that must go on where a stream leaves them unsaid.
#pragma once

#include <gst/video/video.h>

namespace ocl {

/// By the buffer, if one is given and knows, else by the frame rate, else a thirtieth of a second.
inline GstClockTime frame_duration(const GstVideoInfo& info, const GstBuffer* buffer = nullptr)
{
    if (buffer && GST_BUFFER_DURATION_IS_VALID(buffer) && GST_BUFFER_DURATION(buffer) > 0)
        return GST_BUFFER_DURATION(buffer);
    return info.fps_n > 0 ? gst_util_uint64_scale_int_ceil(GST_SECOND, info.fps_d, info.fps_n)
                          : GST_SECOND / 30;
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
