// The thread that keeps a mixer from waiting for ever before its first frame. No streaming thread
// can do this, since it may be the one that would make a link.
#include "mixer/mixer.hpp"

#include <algorithm>

namespace ocl {
namespace {

using namespace std::chrono_literals;

/// Whether the pipeline of `element` has a decoder, or the like, that has yet to add any pad.
bool expects_new_pads(GstElement* element)
{
    const Owned<GstObject> top = pipeline_of(element);
    if (!GST_IS_BIN(top.get()))
        return false;

    const GCompareFunc zero_if_pending = [](gconstpointer item, gconstpointer) {
        auto* child = GST_ELEMENT(g_value_get_object(static_cast<const GValue*>(item)));
        bool adds_pads = false;
        for (GList* kind = gst_element_get_pad_template_list(child); kind; kind = kind->next)
            adds_pads |= GST_PAD_TEMPLATE_PRESENCE(kind->data) == GST_PAD_SOMETIMES;
        GST_OBJECT_LOCK(child);
        const bool has_none = child->numsrcpads == 0;
        GST_OBJECT_UNLOCK(child);
        return adds_pads && has_none ? 0 : 1;
    };
    g_autoptr(GstIterator) children = gst_bin_iterate_recurse(GST_BIN(top.get()));
    g_auto(GValue) found = G_VALUE_INIT;
    return gst_iterator_find_custom(children, zero_if_pending, &found, nullptr);
}

/// False if a stop cut the sleep short.
bool sleep_through(std::chrono::milliseconds time, const std::stop_token& stop)
{
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
    return !stop.stop_requested();
}

} // namespace

/// A fixed pad that has no link while another has a stream, and that no decoder may yet take.
Owned<GstPad> Mixer::forgotten_pad() const
{
    std::vector<Owned<GstPad>> pads = sink_pads();
    const auto is_fed = [](const Owned<GstPad>& pad) {
        return gst_pad_has_current_caps(pad.get()) != 0;
    };
    const auto unlinked = std::ranges::find_if(pads, [](const Owned<GstPad>& pad) {
        return GST_PAD_PAD_TEMPLATE(pad.get())->presence == GST_PAD_ALWAYS &&
               !MixerPad::of(pad.get()).was_used();
    });
    if (unlinked == pads.end() || std::ranges::none_of(pads, is_fed) || expects_new_pads(self()))
        return nullptr;
    return std::move(*unlinked);
}

/// Unless it is live, the aggregator waits for every pad. It is not live until every source has
/// told its latency, and it asks again only when data comes, so this asks too.
void Mixer::watch_start(const std::stop_token& stop)
{
    constexpr auto step = 100ms;
    constexpr auto patience = 3s;
    auto waited = 0ms;
    while (sleep_through(step, stop) && !gst_pad_has_current_caps(base()->srcpad)) {
        const bool is_live = GST_CLOCK_TIME_IS_VALID(gst_aggregator_get_latency(base()));
        const Owned<GstPad> forgotten = is_live ? nullptr : forgotten_pad();
        waited = forgotten ? waited + step : 0ms;
        if (waited >= patience) {
            const char* name = GST_PAD_NAME(forgotten.get());
            GST_ELEMENT_ERROR(self(), CORE, PAD,
                              ("The `%s` pad is not linked. Feed it with `... ! %s.%s`.", name,
                               GST_OBJECT_NAME(self()), name),
                              (nullptr));
            return;
        }
    }
}

} // namespace ocl
