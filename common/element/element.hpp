// What filters and mixers share as GstElements: the properties `device`, `device-name` and
// `access`, the element's own settings, the context, and a session while it runs.
#pragma once

#include "element/description.hpp"
#include "element/messages.hpp"
#include "element/session.hpp"
#include "element/sharing.hpp"

namespace ocl {

class Element {
public:
    Element(GstElement* self, const ElementInfo& info, std::any defaults);
    virtual ~Element() = default;

    /// Registers a subclass of `parent` whose instances each own what `create` returns.
    /// `set_up_class` adds the pad templates and the parent's own virtual methods.
    static bool register_type(GstPlugin* plugin, GType parent, ElementInfo info,
                              std::function<void(GstElementClass*)> set_up_class,
                              std::function<Element*(GstElement*, const ElementInfo&)> create);

    template <class Derived> static Derived& of(gpointer instance)
    {
        return static_cast<Derived&>(*slot(instance));
    }

    GstElement* self() const { return self_; }
    ContextLink& link() { return link_; }
    const SettingsStore& settings() const { return settings_; }

    /// Both are for the base class's start and stop. start_session() throws.
    void start_session(GstPad* source_pad);
    void stop_session();

    /// For the streaming thread, which runs only while there is one.
    Session& session() const { return *session_; }

    /// Whether the query is now answered. One that offers frames past the size limit is left to
    /// fail, with a warning, since upstream will say only "not negotiated".
    bool answer(GstQuery* query);

    /// For any thread.
    void set_flushing(bool flushing);

    /// Brings controlled properties to the stream time of `timestamp`, and applies `access`.
    void sync_properties(const GstSegment& segment, GstClockTime timestamp);

protected:
    /// A property marked renegotiates() has changed. Called on the thread that set it.
    virtual void renegotiate() = 0;

    /// Called on the way to PAUSED, before the pads are activated. It may throw.
    virtual void prepare_to_stream() {}

    /// Called on the way from PAUSED to READY, before the pads are deactivated.
    virtual void prepare_to_stop() { abandon_output(); }

    /// Cancels builds and drops what is under way, so that the streaming thread soon returns.
    void abandon_output();

private:
    struct Class;

    static Element*& slot(gpointer instance);
    std::shared_ptr<Context> open_context();

    GstElement* self_;
    const ElementInfo& info_;
    SettingsStore common_;
    SettingsStore settings_;
    std::uint64_t common_version_ = 0;
    ContextLink link_;
    std::atomic<bool> has_warned_of_size_ = false;
    std::mutex session_mutex_;
    std::unique_ptr<Session> session_;
};

namespace detail {

template <auto method> struct VirtualMethod;

template <class Derived, class Result, class... Arguments, Result (Derived::*method)(Arguments...)>
struct VirtualMethod<method> {
    using Plain = std::conditional_t<std::is_same_v<Result, bool>, gboolean, Result>;

    template <class Instance> using Pointer = Plain (*)(Instance*, Arguments...);
    template <class Instance> operator Pointer<Instance>() const { return call<Instance>; }

    template <class Instance> static Plain call(Instance* self, Arguments... arguments) noexcept
    {
        Result failure{};
        if constexpr (std::is_same_v<Result, GstFlowReturn>)
            failure = GST_FLOW_ERROR;
        return guarded(GST_ELEMENT_CAST(self), failure,
                       [&] { return (Element::of<Derived>(self).*method)(arguments...); });
    }
};

} // namespace detail

/// A member function of an Element as a virtual method in C. What it throws goes on the bus.
template <auto method> constexpr detail::VirtualMethod<method> virtual_method;

} // namespace ocl
