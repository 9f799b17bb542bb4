// Collects what is logged in one debug category, for as long as this object lives.
#pragma once

#include "support/rig.hpp"

#include <mutex>
#include <optional>
#include <thread>

namespace test {

class ElementLog {
public:
    explicit ElementLog(std::string category) : category_(std::move(category))
    {
        gst_debug_remove_log_function(gst_debug_log_default);
        gst_debug_add_log_function(collect, this, nullptr);
        gst_debug_set_active(TRUE);
        gst_debug_set_threshold_for_name(category_.c_str(), GST_LEVEL_DEBUG);
    }
    ElementLog(const ElementLog&) = delete;
    ElementLog& operator=(const ElementLog&) = delete;
    ~ElementLog() { gst_debug_remove_log_function_by_data(this); }

    /// With a `thread`, only the lines that it logged.
    std::vector<std::string> lines_with(const std::string& part,
                                        std::optional<std::thread::id> thread = {}) const
    {
        const std::scoped_lock lock(mutex_);
        std::vector<std::string> found;
        for (const auto& [line, writer] : lines_)
            if (contains(line, part) && thread.value_or(writer) == writer)
                found.push_back(line);
        return found;
    }

private:
    static void collect(GstDebugCategory* category, GstDebugLevel /*level*/, const char* /*file*/,
                        const char* /*function*/, int /*line*/, GObject* /*object*/,
                        GstDebugMessage* message, gpointer data)
    {
        ElementLog& log = *static_cast<ElementLog*>(data);
        const std::scoped_lock lock(log.mutex_);
        if (log.category_ == gst_debug_category_get_name(category))
            log.lines_.emplace_back(gst_debug_message_get(message), std::this_thread::get_id());
    }

    std::string category_;
    mutable std::mutex mutex_;
    std::vector<std::pair<std::string, std::thread::id>> lines_;
};

} // namespace test
