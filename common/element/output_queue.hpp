// Pushes finished frames on a thread of its own. A sink's map would otherwise block the only
// thread, and one frame's download could not overlap with the next one's upload. A frame leaves as
// soon as it is ready, so this adds no latency.
//
// set_flushing() and abandon() are thread-safe; the rest is for the streaming thread.
#pragma once

#include "base/handles.hpp"
#include "device/context.hpp"

#include <condition_variable>
#include <deque>
#include <thread>

namespace ocl {

struct PendingOutput {
    std::vector<SharedFence> fences;
    std::vector<std::shared_ptr<void>> held; // Let go once the fences have passed.
    Owned<GstBuffer> buffer;                 // Pushed then, if there is one.
};

class OutputQueue : public std::enable_shared_from_this<OutputQueue> {
public:
    /// Frames between submission and the next element. Three stages overlap from 3 on.
    static constexpr std::size_t depth = 4;

    OutputQueue(GstPad* pad, std::shared_ptr<Context> context)
        : pad_(pad), context_(std::move(context))
    {
    }

    /// Whether the caller runs on the thread of one of these, as a pad probe may.
    static bool is_own_thread();

    /// Drops everything from now on, and waits for nothing: the element is about to stop.
    void abandon();

    /// Ends the thread. If that is the caller's own, it ends after the push that it is in.
    void close();

    /// Pushes at once where nothing need be waited for. Blocks while `depth` outputs are under way.
    void post(PendingOutput output);

    /// Waits until everything posted has been pushed.
    void drain();

    /// Posts the error on the bus unless one was posted already, and drops what is under way.
    void fail(const Error& error);

    /// What the latest push gave, once.
    GstFlowReturn take_flow();

    /// Whether take_flow() would give GST_FLOW_OK.
    bool is_flowing();

    /// While flushing, buffers are dropped and nothing blocks.
    void set_flushing(bool flushing);

private:
    void work() noexcept;
    void push(PendingOutput output);

    bool is_dropping() const { return flushing_ || stopping_; }

    GstPad* pad_;
    Owned<GstElement> element_; // Kept by a thread that outlives close().
    std::shared_ptr<Context> context_;
    std::timed_mutex failure_mutex_; // Taken before mutex_.
    std::mutex mutex_;
    std::condition_variable has_work_;
    std::condition_variable has_room_;
    std::deque<PendingOutput> waiting_;
    std::size_t unfinished_ = 0;       // Waiting, or in the worker's hands,
    std::size_t unpushed_buffers_ = 0; // and how many of those hold a buffer.
    GstFlowReturn flow_ = GST_FLOW_OK;
    bool flushing_ = false;
    bool stopping_ = false;
    std::thread worker_;
};

} // namespace ocl
