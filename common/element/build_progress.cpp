#include "element/build_progress.hpp"

#include <chrono>

namespace ocl {

void BuildProgress::before_build(bool is_cached)
{
    if (is_cancelled_)
        throw Cancelled{};
    if (is_cached || has_posted_.valid())
        return;
    // A driver does not say whether its own cache holds a program, so only the time can tell.
    finished_ = {};
    has_posted_ = std::async(std::launch::async, [this, finished = finished_.get_future()] {
        if (finished.wait_for(std::chrono::milliseconds(250)) == std::future_status::ready)
            return false;
        post(GST_PROGRESS_TYPE_START, "is compiling its kernels, which later starts will reuse");
        return true;
    });
}

void BuildProgress::finish(GstProgressType outcome)
{
    if (!has_posted_.valid())
        return;
    finished_.set_value();
    if (has_posted_.get())
        post(outcome,
             outcome == GST_PROGRESS_TYPE_COMPLETE ? "has its kernels" : "stopped compiling");
}

void BuildProgress::post(GstProgressType type, const char* text) const
{
    g_autofree char* name = gst_element_get_name(element_);
    g_autofree char* sentence = g_strjoin(" ", name, text, nullptr);
    gst_element_post_message(
        element_, gst_message_new_progress(GST_OBJECT(element_), type, "build", sentence));
}

} // namespace ocl
