// A serialized query that waits its turn in a mixer's pad.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <mutex>

namespace ocl {

/// At a flush, GStreamer 1.22.0 lets the thread that asked go on and free its query, even while the
/// aggregator's thread is answering it. So a token is queued in its place.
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
