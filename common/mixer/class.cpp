// The mixer base as a GObject: its type, its children and its request pads.
#include "element/caps.hpp"
#include "mixer/mixer.hpp"

#include <algorithm>

namespace ocl {
namespace {

GstElementClass& element_class()
{
    return *static_cast<GstElementClass*>(g_type_class_peek(GST_TYPE_VIDEO_AGGREGATOR));
}

bool is_request(std::string_view name) { return name.ends_with("_%u"); }

/// The sink pads are children, so that `sink_0::alpha=0.5` works.
void set_up_children(gpointer methods, gpointer /*data*/)
{
    auto& proxy = *static_cast<GstChildProxyInterface*>(methods);
    proxy.get_child_by_index = [](GstChildProxy* self, guint index) {
        GST_OBJECT_LOCK(self);
        gpointer pad = g_list_nth_data(GST_ELEMENT_CAST(self)->sinkpads, index);
        if (pad)
            gst_object_ref(pad);
        GST_OBJECT_UNLOCK(self);
        return static_cast<GObject*>(pad);
    };
    proxy.get_children_count = [](GstChildProxy* self) {
        GST_OBJECT_LOCK(self);
        const guint count = GST_ELEMENT_CAST(self)->numsinkpads;
        GST_OBJECT_UNLOCK(self);
        return count;
    };
}

GType mixer_type()
{
    static const GType type = [] {
        const GType made = g_type_register_static_simple(
            GST_TYPE_VIDEO_AGGREGATOR, "GstOclMixer", sizeof(GstVideoAggregatorClass), nullptr,
            sizeof(GstVideoAggregator), nullptr, G_TYPE_FLAG_ABSTRACT);
        const GInterfaceInfo children{set_up_children, nullptr, nullptr};
        g_type_add_interface_static(made, GST_TYPE_CHILD_PROXY, &children);
        gst_type_mark_as_plugin_api(made, {});
        return made;
    }();
    return type;
}

} // namespace

bool register_mixer(GstPlugin* plugin, ElementInfo info, Pads pads, std::any defaults,
                    Mixer::Factory create)
{
    const auto kept = std::make_shared<Pads>(std::move(pads));
    return Element::register_type(
        plugin, mixer_type(), std::move(info),
        [kept](GstElementClass* type) {
            Mixer::set_up_class(type, G_OBJECT_CLASS_NAME(type), *kept);
        },
        [kept, defaults = std::move(defaults),
         create = std::move(create)](GstElement* self, const ElementInfo& about) {
            return new Mixer(self, about, *kept, defaults, create);
        });
}

Mixer::Mixer(GstElement* self, const ElementInfo& info, const Pads& pads, std::any defaults,
             Factory create)
    : Element(self, info, std::move(defaults)), pads_(pads), create_(std::move(create))
{
}

void Mixer::set_up_class(GstElementClass* type, const std::string& name, const Pads& pads)
{
    const auto add = [&](const char* pad, GstPadDirection direction, GType pad_type) {
        gst_element_class_add_pad_template(
            type, gst_pad_template_new_with_gtype(
                      pad, direction, is_request(pad) ? GST_PAD_REQUEST : GST_PAD_ALWAYS,
                      template_caps(direction).get(), pad_type));
    };
    // A link that names no pad takes the first template, so the main input comes first.
    add(pads.input, GST_PAD_SINK, MixerPad::register_type(name + "Pad", pads, false));
    add(pads.auxiliary, GST_PAD_SINK, MixerPad::register_type(name + "AuxiliaryPad", pads, true));
    add("src", GST_PAD_SRC, GST_TYPE_AGGREGATOR_PAD);

    G_OBJECT_CLASS(type)->constructed = [](GObject* object) {
        G_OBJECT_CLASS(&element_class())->constructed(object);
        GstElement* self = GST_ELEMENT(object);
        const Pads& own = of<Mixer>(self).pads_;
        for (const char* pad : {own.input, own.auxiliary})
            if (!is_request(pad))
                element_class().request_new_pad(self, gst_element_get_pad_template(self, pad), pad,
                                                nullptr);
    };
    type->request_new_pad = virtual_method<&Mixer::request_new_pad>;
    type->release_pad = [](GstElement* self, GstPad* pad) {
        if (!MixerPad::of(pad).was_used() && GST_STATE(self) == GST_STATE_NULL) {
            Mixer& mixer = of<Mixer>(self);
            const std::scoped_lock lock(mixer.unused_mutex_);
            mixer.unused_[GST_PAD_NAME(pad)].reset(GST_PAD(gst_object_ref(pad)));
            if (mixer.unused_.size() > 2 * std::size_t{Pads::most})
                mixer.unused_.erase(mixer.unused_.begin());
        }
        gst_child_proxy_child_removed(GST_CHILD_PROXY(self), G_OBJECT(pad), GST_PAD_NAME(pad));
        element_class().release_pad(self, pad);
    };

    GstAggregatorClass& methods = *GST_AGGREGATOR_CLASS(type);
    methods.create_new_pad = virtual_method<&Mixer::create_new_pad>;
    methods.start = virtual_method<&Mixer::start>;
    methods.stop = virtual_method<&Mixer::stop>;
    methods.flush = virtual_method<&Mixer::flush>;
    methods.clip = [](GstAggregator*, GstAggregatorPad* pad, GstBuffer* buffer) {
        return MixerPad::of(pad).note_buffer(buffer);
    };
    methods.sink_event = virtual_method<&Mixer::sink_event>;
    methods.sink_query_pre_queue = virtual_method<&Mixer::sink_query_pre_queue>;
    methods.sink_query = virtual_method<&Mixer::sink_query>;
    methods.src_event = virtual_method<&Mixer::src_event>;
    methods.src_query = virtual_method<&Mixer::src_query>;
    methods.update_src_caps = virtual_method<&Mixer::update_src_caps>;
    methods.negotiated_src_caps = virtual_method<&Mixer::negotiated_src_caps>;
    methods.decide_allocation = virtual_method<&Mixer::decide_allocation>;
    methods.aggregate = virtual_method<&Mixer::aggregate>;
    methods.finish_buffer = virtual_method<&Mixer::finish_buffer>;

    GstVideoAggregatorClass& video = *GST_VIDEO_AGGREGATOR_CLASS(type);
    video.create_output_buffer = virtual_method<&Mixer::create_output_buffer>;
    video.aggregate_frames = virtual_method<&Mixer::aggregate_frames>;
}

std::vector<Owned<GstPad>> Mixer::sink_pads() const
{
    std::vector<Owned<GstPad>> pads;
    GST_OBJECT_LOCK(self());
    pads.reserve(self()->numsinkpads);
    for (const GList* pad = self()->sinkpads; pad; pad = pad->next)
        pads.emplace_back(GST_PAD_CAST(gst_object_ref(pad->data)));
    GST_OBJECT_UNLOCK(self());
    return pads;
}

GstPad* Mixer::request_new_pad(GstPadTemplate* kind, const char* name, const GstCaps* caps)
{
    GstPad* pad = element_class().request_new_pad(self(), kind, name, caps);
    if (!pad)
        return nullptr;
    // For `decodebin ! mix.sink_1`, gst-launch-1.0 requests the pad, sets its properties, fails to
    // link and releases it. When the decoder is ready it requests the pad again, and sets nothing.
    std::unique_lock lock(unused_mutex_);
    const auto earlier = unused_.extract(GST_PAD_NAME(pad));
    if (earlier)
        MixerPad::of(pad).take_over_from(MixerPad::of(earlier.mapped().get()));
    else
        stack_among_unused(pad);
    lock.unlock();
    pad_returned_.notify_all();
    gst_child_proxy_child_added(GST_CHILD_PROXY(self()), G_OBJECT(pad), GST_PAD_NAME(pad));
    return pad;
}

/// Pads that decoders link late are stacked by their numbers, whichever decoder is quickest.
void Mixer::stack_among_unused(GstPad* pad)
{
    guint zorder = self()->numsinkpads;
    for (const auto& [name, other] : unused_) {
        MixerPad& unused = MixerPad::of(other.get());
        if (unused.number() <= MixerPad::of(pad).number())
            ++zorder;
        else
            unused.raise_default_zorder();
    }
    MixerPad::of(pad).set_default_zorder(zorder);
}

/// Whether to look at the pads again. The first decoder must not start, or end, the output before
/// the others have their pads. The wait is bounded, since a released pad need never come back.
bool Mixer::await_returning_pads()
{
    if (!std::exchange(is_starting_, false) ||
        GST_CLOCK_TIME_IS_VALID(gst_aggregator_get_latency(base())))
        return false;
    std::unique_lock lock(unused_mutex_);
    pad_returned_.wait_for(lock, std::chrono::seconds(5), [&] { return unused_.empty(); });
    return true;
}

// The base class numbers all its pads in one series, and here each kind has its own.
GstAggregatorPad* Mixer::create_new_pad(GstPadTemplate* kind, const char* name,
                                        const GstCaps* /*caps*/)
{
    std::string chosen = kind->name_template;
    if (is_request(chosen)) {
        std::vector<guint> taken;
        for (const Owned<GstPad>& pad : sink_pads())
            if (GST_PAD_PAD_TEMPLATE(pad.get()) == kind)
                taken.push_back(MixerPad::of(pad.get()).number());
        if (taken.size() >= Pads::most) {
            // Also on the terminal: gst-launch-1.0 gives up at a failed link, and reads no bus.
            const std::string text = "There can be at most " + std::to_string(Pads::most) + " " +
                                     chosen + " pads. Mix the rest in a second element.";
            g_message("%s: %s", GST_OBJECT_NAME(self()), text.c_str());
            GST_ELEMENT_WARNING(self(), CORE, PAD, ("%s", text.c_str()), (nullptr));
            return nullptr;
        }

        guint64 number = taken.empty() ? 0 : guint64{std::ranges::max(taken)} + 1;
        const std::size_t prefix = chosen.size() - 2;
        if (name && chosen != name &&
            (chosen.compare(0, prefix, name, prefix) != 0 ||
             !g_ascii_string_to_unsigned(name + prefix, 10, 0, G_MAXINT, &number, nullptr) ||
             std::ranges::count(taken, number) != 0))
            return nullptr;
        chosen.replace(prefix, 2, std::to_string(number));
    }
    return GST_AGGREGATOR_PAD(g_object_new(GST_PAD_TEMPLATE_GTYPE(kind), "name", chosen.c_str(),
                                           "direction", GST_PAD_SINK, "template", kind, nullptr));
}

} // namespace ocl
