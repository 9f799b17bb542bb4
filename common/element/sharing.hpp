// How an element finds its OpenCL context: from a neighbour, from the application, or the process's
// own for the device. Thread-safe.
#pragma once

#include "base/handles.hpp"
#include "device/context.hpp"

namespace ocl {

Owned<GstContext> to_gst_context(std::shared_ptr<Context> context);

/// Null for any other kind of GstContext.
std::shared_ptr<Context> from_gst_context(const GstContext* shared);

class ContextLink {
public:
    explicit ContextLink(GstElement* element) : element_(element) {}

    /// Finds a context for the `device` property's value, unless the current one still serves.
    /// It queries peers and posts messages, so hold no lock.
    std::shared_ptr<Context> open(const std::string& device);
    void close();

    /// Null while closed.
    std::shared_ptr<Context> current() const;

    /// For GstElement::set_context.
    void offer(GstContext* shared);

    /// Whether this was a context query, now answered.
    bool answer(GstQuery* query) const;

private:
    std::shared_ptr<Context> offered() const;
    std::shared_ptr<Context> ask_peers(GstPadDirection direction) const;

    GstElement* element_;
    mutable std::mutex mutex_;
    std::shared_ptr<Context> offered_;
    std::shared_ptr<Context> current_;
    std::string wish_;
    bool has_new_offer_ = false;
};

} // namespace ocl
