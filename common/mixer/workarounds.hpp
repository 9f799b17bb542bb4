// Everything that the mixer base does to get round GstAggregator and GstVideoAggregator. Each item
// gives its reason, and the version of GStreamer in which that was seen.
#pragma once

#include "base/handles.hpp"

#include <gst/video/gstvideoaggregator.h>

#include <functional>
#include <mutex>
#include <vector>

namespace ocl {

/// 1.22.0 parses a pad's caps with gst_video_info_from_caps(), which discards a colorimetry that
/// names no matrix. This gives a caps event in which it is complete.
Owned<GstEvent> with_complete_colorimetry(Owned<GstEvent> caps_event);

/// 1.22.0 refuses caps whose interlace mode differs from the output's or another pad's, and so
/// refuses a logo over interlaced video. During `accept`, they all seem to have `mode`.
bool with_one_interlace_mode(GstVideoAggregator* mixer, const std::vector<Owned<GstPad>>& others,
                             GstVideoInterlaceMode mode, const std::function<bool()>& accept);

/// A live appsrc queues its frames, but reports a maximum latency of 0. Beside a source with any
/// latency, 1.22.0 then stops being live and waits for every input. This removes that maximum.
void lift_empty_latency_limit(GstPad* sink_pad);

/// With `ignore-inactive-pads`, 1.22.0 ends the stream when every active pad has ended, even if
/// none is active yet. So that is switched on only once this is false: some moving input is linked,
/// and none has started.
bool awaits_first_movement(std::vector<Owned<GstPad>> pads);

/// After a seek, 1.22.0 waits until every pad has been flushed, but an image decoder seldom seeks.
/// While the result is kept, a seek stops short of this pad's source, and flushes and ends the pad.
std::shared_ptr<void> answer_seeks_for_source(GstPad* sink_pad);

/// At a flush, 1.22.0 lets the thread that sent a serialized query return and free it, even while
/// the aggregator's thread is answering it. So a token is queued in the query's place.
class QueuedQuery {
public:
    using Handler = std::function<bool(GstQuery*)>;

    /// `enqueue` takes the token, and waits for the answer or a flush.
    bool ask(GstQuery* query, const Handler& enqueue)
    {
        g_autoptr(GstQuery) token = gst_query_new_drain();
        hold(token, query);
        const bool is_answered = enqueue(token);
        hold(nullptr, nullptr);
        return is_answered;
    }

    /// `respond` takes the query, unless the thread that asked has left.
    bool answer(const GstQuery* token, const Handler& respond)
    {
        const std::scoped_lock lock(mutex_);
        return token == token_ && respond(query_);
    }

private:
    void hold(const GstQuery* token, GstQuery* query)
    {
        const std::scoped_lock lock(mutex_);
        token_ = token;
        query_ = query;
    }

    std::mutex mutex_;
    const GstQuery* token_ = nullptr;
    GstQuery* query_ = nullptr;
};

} // namespace ocl
