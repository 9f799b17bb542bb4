// Tells the application that an element is compiling kernels, and lets a state change cut that
// short. cancel() is thread-safe; the rest is for the streaming thread.
#pragma once

#include <gst/gst.h>

#include <atomic>
#include <future>

namespace ocl {

class BuildProgress {
public:
    /// Thrown by before_build(). It is not an Error, so that no effect takes it for a failed build.
    struct Cancelled {};

    explicit BuildProgress(GstElement* element) : element_(element) {}
    ~BuildProgress() { finish(GST_PROGRESS_TYPE_CANCELED); }

    /// Posts a progress message unless the program is cached or finish() follows quickly.
    void before_build(bool is_cached);

    /// Ends the progress that was posted, if any.
    void finish(GstProgressType outcome);

    /// No further program is built.
    void cancel() { is_cancelled_ = true; }
    bool is_cancelled() const { return is_cancelled_; }

private:
    void post(GstProgressType type, const char* text) const;

    GstElement* element_;
    std::atomic<bool> is_cancelled_ = false;
    std::promise<void> finished_;
    std::future<bool> has_posted_;
};

} // namespace ocl
