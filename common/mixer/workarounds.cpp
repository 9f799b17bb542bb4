#include "mixer/workarounds.hpp"

#include "element/colorimetry.hpp"
#include "mixer/pad.hpp"

#include <algorithm>

namespace ocl {
namespace {

GstPadProbeReturn lift_empty_limit(GstPad* /*pad*/, GstPadProbeInfo* probe, gpointer /*data*/)
{
    GstQuery* query = GST_PAD_PROBE_INFO_QUERY(probe);
    if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
        return GST_PAD_PROBE_OK;
    gboolean is_live = FALSE;
    GstClockTime least = 0;
    GstClockTime most = 0;
    gst_query_parse_latency(query, &is_live, &least, &most);
    if (most == 0)
        gst_query_set_latency(query, is_live, least, GST_CLOCK_TIME_NONE);
    return GST_PAD_PROBE_OK;
}

} // namespace

Owned<GstEvent> with_complete_colorimetry(Owned<GstEvent> caps_event)
{
    GstCaps* caps = nullptr;
    gst_event_parse_caps(caps_event.get(), &caps);
    return Owned<GstEvent>(gst_event_new_caps(with_complete_colorimetry(caps).get()));
}

bool with_one_interlace_mode(GstVideoAggregator* mixer, const std::vector<Owned<GstPad>>& others,
                             GstVideoInterlaceMode mode, const std::function<bool()>& accept)
{
    std::vector<std::pair<GstVideoInfo*, GstVideoInterlaceMode>> changed;
    const auto change = [&](GstVideoInfo& info) {
        if (info.interlace_mode != mode)
            changed.emplace_back(&info, std::exchange(info.interlace_mode, mode));
    };
    change(mixer->info);
    for (const Owned<GstPad>& other : others)
        change(GST_VIDEO_AGGREGATOR_PAD(other.get())->info);
    const bool is_accepted = accept();
    for (const auto& [info, own_mode] : changed)
        info->interlace_mode = own_mode;
    return is_accepted;
}

void lift_empty_latency_limit(GstPad* sink_pad)
{
    const auto answers =
        GstPadProbeType(GST_PAD_PROBE_TYPE_QUERY_UPSTREAM | GST_PAD_PROBE_TYPE_PULL);
    gst_pad_add_probe(sink_pad, answers, lift_empty_limit, nullptr, nullptr);
}

bool awaits_first_movement(std::vector<Owned<GstPad>> pads)
{
    std::erase_if(pads, std::not_fn(MixerPad::moves));
    const auto is_linked = [](const Owned<GstPad>& pad) { return gst_pad_is_linked(pad.get()); };
    const auto has_begun = [](const Owned<GstPad>& pad) {
        return MixerPad::of(pad.get()).has_begun();
    };
    return std::ranges::any_of(pads, is_linked) && std::ranges::none_of(pads, has_begun);
}

std::shared_ptr<void> answer_seeks_for_source(GstPad* sink_pad)
{
    GstPad* peer = gst_pad_get_peer(sink_pad);
    if (!peer)
        return nullptr;
    const auto answer = [](GstPad*, GstPadProbeInfo* probe, gpointer own) {
        if (GST_EVENT_TYPE(probe->data) != GST_EVENT_SEEK)
            return GST_PAD_PROBE_OK;
        const Owned<GstEvent> seek(GST_PAD_PROBE_INFO_EVENT(probe));
        GstSeekFlags flags{};
        gst_event_parse_seek(seek.get(), nullptr, nullptr, &flags, nullptr, nullptr, nullptr,
                             nullptr);
        if (flags & GST_SEEK_FLAG_FLUSH) {
            for (GstEvent* event : {gst_event_new_flush_start(), gst_event_new_flush_stop(TRUE),
                                    gst_event_new_eos()}) {
                gst_event_set_seqnum(event, gst_event_get_seqnum(seek.get()));
                gst_pad_send_event(GST_PAD(own), event);
            }
        }
        return GST_PAD_PROBE_HANDLED;
    };
    const gulong id = gst_pad_add_probe(peer, GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, answer,
                                        gst_object_ref(sink_pad), gst_object_unref);
    return {nullptr, [peer, id](void*) { gst_pad_remove_probe(Owned<GstPad>(peer).get(), id); }};
}

} // namespace ocl
