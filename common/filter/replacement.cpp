// Lets an application replace a filter from a probe on the filter's own source pad.
//
// With a stock filter, such a probe runs on upstream's thread, which therefore pushes nothing until
// the new element is linked. Ours pushes on a thread of its own, so upstream has to be held.
#include "filter/filter.hpp"

#include <thread>

namespace ocl {
namespace {

struct Hold {
    Owned<GstPad> probed_pad;
    std::thread::id application;
};

/// Gives the new element its caps and segment now. The pad would send them after its last probe,
/// where nothing could hold it if that element were replaced in turn during its warm-up.
void resend_sticky_events(GstPad* pad)
{
    // An event that the old element took late may be marked as received by the new one. A change of
    // offset is the only public way to mark them all as pending.
    const gint64 offset = gst_pad_get_offset(pad);
    gst_pad_set_offset(pad, offset + 1);
    gst_pad_set_offset(pad, offset);
    if (GstEvent* segment = gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0))
        gst_pad_push_event(pad, segment);
}

GstPadProbeReturn wait_for_the_probe(GstPad* upstream, GstPadProbeInfo* info, gpointer data)
{
    const Hold& hold = *static_cast<Hold*>(data);
    const auto is_probed = [&] { return GST_PAD_IS_BLOCKED(hold.probed_pad.get()); };
    if (std::this_thread::get_id() == hold.application && is_probed())
        return GST_PAD_PROBE_OK;
    constexpr int most_milliseconds = 2000; // The probe may never be removed.
    for (int waited = 0; is_probed() && waited < most_milliseconds; ++waited)
        g_usleep(1000);
    gst_pad_remove_probe(upstream, info->id);
    resend_sticky_events(upstream);
    return GST_PAD_PROBE_OK;
}

} // namespace

void Filter::allow_for_replacement()
{
    const auto on_unlinked = +[](GstPad*, GstPad* upstream, gpointer element) {
        Filter& filter = of<Filter>(element);
        if (gst_pad_is_active(filter.base()->sinkpad))
            filter.hold_during_probe(upstream);
    };
    g_signal_connect(base()->sinkpad, "unlinked", G_CALLBACK(on_unlinked), self());

    // Upstream would stop for good if it heard that this element is flushing.
    base_chain_ = GST_PAD_CHAINFUNC(base()->sinkpad);
    const auto chain = [](GstPad* pad, GstObject* element, GstBuffer* buffer) {
        Filter& filter = of<Filter>(element);
        const GstFlowReturn flow = filter.base_chain_(pad, element, buffer);
        return filter.is_being_replaced_.exchange(false) ? GST_FLOW_OK : flow;
    };
    gst_pad_set_chain_function(base()->sinkpad, chain);
}

void Filter::hold_during_probe(GstPad* upstream)
{
    if (!upstream || !GST_PAD_IS_BLOCKED(base()->srcpad))
        return;
    // A blocking probe would miss a push that has just been let through another.
    gst_pad_add_probe(upstream, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, wait_for_the_probe,
                      new Hold{Owned<GstPad>(GST_PAD(gst_object_ref(base()->srcpad))),
                               std::this_thread::get_id()},
                      [](gpointer hold) { delete static_cast<Hold*>(hold); });
}

void Filter::prepare_to_stop()
{
    const Owned<GstPad> upstream(gst_pad_get_peer(base()->sinkpad));
    is_being_replaced_ =
        GST_PAD_IS_BLOCKED(base()->srcpad) && (OutputQueue::is_own_thread() || !upstream);
    if (is_being_replaced_)
        hold_during_probe(upstream.get());
    abandon_output();
    if (!is_being_replaced_ || GST_PAD_IS_BLOCKED(base()->sinkpad))
        return;

    // Upstream may be here with a sticky event, such as the caps during a warm-up. It has to leave
    // before the sink pad flushes, since the pad itself would then report that.
    gst_pad_set_active(base()->srcpad, FALSE);
    GST_PAD_STREAM_LOCK(base()->sinkpad);
    GST_PAD_STREAM_UNLOCK(base()->sinkpad);
}

} // namespace ocl
