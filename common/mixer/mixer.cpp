#include "mixer/mixer.hpp"

#include "element/caps.hpp"
#include "element/metas.hpp"
#include "element/timing.hpp"

#include <algorithm>

namespace ocl {
namespace {

/// The input with the highest rank sets the output's format: video before still images, then colour
/// before grey, then the largest.
auto rank_of(const Input& input)
{
    const GstVideoInfo& info = input.pad->info();
    return std::tuple(info.fps_n != 0, !GST_VIDEO_INFO_IS_GRAY(&info), info.width * info.height);
}

/// Narrows `caps` to one value of a field, and says whether they allow it.
template <class... Value> bool narrow(Owned<GstCaps>& caps, const char* field, Value... value)
{
    const Owned<GstCaps> wish(gst_caps_new_simple("video/x-raw", field, value..., nullptr));
    gst_caps_set_features(wish.get(), 0, gst_caps_features_new_any());
    Owned<GstCaps> both(gst_caps_intersect_full(caps.get(), wish.get(), GST_CAPS_INTERSECT_FIRST));
    if (gst_caps_is_empty(both.get()))
        return false;
    caps = std::move(both);
    return true;
}

/// A canvas past the limit is of no concern if downstream asks for a part of it.
void limit_canvas(GstCaps* allowed, GstVideoInfo& canvas)
{
    const std::string size = std::to_string(canvas.width) + "x" + std::to_string(canvas.height);
    for (const auto& [field, side] :
         {std::pair{"width", &canvas.width}, {"height", &canvas.height}}) {
        Owned<GstCaps> options(gst_caps_ref(allowed));
        if (*side > largest_side && narrow(options, field, G_TYPE_INT, largest_side))
            throw Error(Error::Kind::settings,
                        "The inputs need a canvas of " + size + " pixels, and a side may be " +
                            std::to_string(largest_side) +
                            " at most. Move or shrink them, or give the output's size in caps.");
        *side = std::min(*side, largest_side);
    }
}

/// The aggregator waits for every pad, but only moving pictures keep the output going.
bool only_stills_remain(const std::vector<Owned<GstPad>>& pads)
{
    bool has_moving = false;
    bool have_stills_ended = true;
    for (const Owned<GstPad>& pad : pads) {
        const MixerPad& own = MixerPad::of(pad.get());
        if (own.is_auxiliary() || gst_aggregator_pad_is_inactive(GST_AGGREGATOR_PAD(pad.get())))
            continue;
        if (!own.is_still() && !own.has_ended())
            return false;
        has_moving |= !own.is_still();
        have_stills_ended &= own.has_ended();
    }
    const auto has_eos = [](const Owned<GstPad>& pad) {
        return !MixerPad::of(pad.get()).is_auxiliary() &&
               gst_aggregator_pad_is_eos(GST_AGGREGATOR_PAD(pad.get()));
    };
    return (has_moving || have_stills_ended) && std::ranges::any_of(pads, has_eos);
}

void compare_field_orders(std::span<Input> inputs, bool is_output_top_first)
{
    for (Input& input : inputs) {
        const auto& pad = *static_cast<const MixerPad*>(input.pad);
        input.has_other_field_order =
            pad.has_picture() && is_interlaced(pad.info(), pad.buffer()) &&
            is_top_field_first(pad.info(), pad.buffer()) != is_output_top_first;
    }
}

} // namespace

GstAggregatorClass& Mixer::aggregator_class()
{
    return *static_cast<GstAggregatorClass*>(g_type_class_peek(GST_TYPE_VIDEO_AGGREGATOR));
}

Mixer::PadSnapshot Mixer::snapshot_of(std::vector<Owned<GstPad>> pads, bool is_negotiating)
{
    PadSnapshot snapshot{std::move(pads), {}, {}};
    snapshot.inputs.reserve(snapshot.pads.size());
    std::vector<MixerPad*> auxiliaries;
    for (const Owned<GstPad>& pad : snapshot.pads)
        if (MixerPad& own = MixerPad::of(pad.get());
            own.is_auxiliary() && own.follow_caps(is_negotiating))
            auxiliaries.push_back(&own);
    for (const Owned<GstPad>& pad : snapshot.pads) {
        MixerPad& own = MixerPad::of(pad.get());
        if (own.is_auxiliary() || !own.follow_caps(is_negotiating))
            continue;
        const auto found = std::ranges::find_if(
            auxiliaries, [&](const MixerPad* other) { return other->number() == own.number(); });
        snapshot.inputs.push_back(
            {&own, found == auxiliaries.end() ? nullptr : *found, own.settings()});
    }
    snapshot.choose_lead();
    return snapshot;
}

void Mixer::PadSnapshot::choose_lead()
{
    lead.reset();
    if (!inputs.empty())
        lead = std::ranges::max_element(inputs, {}, rank_of) - inputs.begin();
}

bool Mixer::start()
{
    start_session(base()->srcpad);
    effect_ = create_();
    settings_version_ = 0;
    has_drawn_ = false;
    has_shown_input_ = false;
    ready_time_ = 0;
    owes_segment_ = true;
    watch_ = std::jthread(std::bind_front(&Mixer::watch_start, this));
    return aggregator_class().start(base());
}

bool Mixer::stop()
{
    watch_ = {};
    new_formats_ = {};
    stop_session();
    effect_ = nullptr;
    target_ = {};
    output_caps_ = nullptr;
    sent_tags_ = nullptr;
    for (const Owned<GstPad>& pad : sink_pads())
        MixerPad::of(pad.get()).forget();
    return aggregator_class().stop(base());
}

// The aggregator's thread is stopped, and downstream is still flushing.
GstFlowReturn Mixer::flush()
{
    set_flushing(true);
    drain();
    set_flushing(false);
    owes_segment_ = true;
    ready_time_ = 0;
    return aggregator_class().flush(base());
}

void Mixer::drain() { session().output_queue().drain(); }

GstFlowReturn Mixer::update_src_caps(GstCaps* allowed, GstCaps** chosen)
{
    if (await_returning_pads()) {
        renegotiate();
        return GST_AGGREGATOR_FLOW_NEED_DATA;
    }
    drain();
    refresh_settings(GST_CLOCK_TIME_NONE);
    const PadSnapshot snapshot = snapshot_of(sink_pads(), true);
    GstVideoInfo wanted;
    gst_video_info_set_format(&wanted, GST_VIDEO_FORMAT_I420, 320, 240);
    Owned<GstCaps> given;
    if (snapshot.lead) {
        wanted = snapshot.leading_pad().info();
        given.reset(gst_pad_get_current_caps(snapshot.leading_pad().pad()));
    }
    // An interlaced frame that is shown twice makes motion jump back by a field.
    const bool keeps_rate = GST_VIDEO_INFO_IS_INTERLACED(&wanted) && has_frame_rate(wanted);
    for (const Input& input : snapshot.inputs) {
        const GstVideoInfo& info = input.pad->info();
        if (!keeps_rate &&
            gst_util_fraction_compare(info.fps_n, info.fps_d, wanted.fps_n, wanted.fps_d) > 0)
            std::tie(wanted.fps_n, wanted.fps_d) = std::tie(info.fps_n, info.fps_d);
    }
    if (wanted.fps_n == 0)
        std::tie(wanted.fps_n, wanted.fps_d) = std::pair(25, 1);
    effect_->prefer(snapshot.inputs, wanted);
    if (!given)
        given.reset(gst_video_info_to_caps(&wanted));

    Owned<GstCaps> options(gst_caps_ref(allowed));
    if (std::max(wanted.width, wanted.height) > largest_side)
        limit_canvas(allowed, wanted);
    if (!pads_.is_canvas && snapshot.lead &&
        !(narrow(options, "width", G_TYPE_INT, wanted.width) &&
          narrow(options, "height", G_TYPE_INT, wanted.height)))
        return GST_FLOW_NOT_NEGOTIATED;
    // The output is a canvas: another size does not stretch it, so the pixel aspect ratio stays.
    narrow(options, "pixel-aspect-ratio", GST_TYPE_FRACTION, wanted.par_n, wanted.par_d);
    narrow(options, "interlace-mode", G_TYPE_STRING,
           gst_video_interlace_mode_to_string(wanted.interlace_mode));
    if (GST_VIDEO_INFO_FIELD_ORDER(&wanted) != GST_VIDEO_FIELD_ORDER_UNKNOWN)
        narrow(options, "field-order", G_TYPE_STRING,
               gst_video_field_order_to_string(GST_VIDEO_INFO_FIELD_ORDER(&wanted)));
    Owned<GstCaps> caps = closest_caps(base()->srcpad, options.get(), wanted, given.get());
    *chosen = is_ready_for(snapshot, caps.get(), allowed) ? caps.release()
                                                          : gst_caps_ref(output_caps_.get());
    return GST_FLOW_OK;
}

bool Mixer::negotiated_src_caps(GstCaps* caps)
{
    if (!output_caps_ || !gst_caps_is_equal(caps, output_caps_.get())) {
        session().set_output(caps);
        output_caps_.reset(gst_caps_ref(caps));
        warmed_up_for_.clear();
    }
    warm_up();
    return aggregator_class().negotiated_src_caps(base(), caps);
}

bool Mixer::decide_allocation(GstQuery* query)
{
    session().decide_allocation(query);
    return true;
}

void Mixer::refresh_settings(GstClockTime timestamp)
{
    sync_properties(GST_AGGREGATOR_PAD(base()->srcpad)->segment, timestamp);
    if (auto snapshot = settings().snapshot_after(settings_version_))
        effect_->set_settings(std::move(*snapshot));
}

GstFlowReturn Mixer::aggregate(gboolean timed_out)
{
    gst_aggregator_set_ignore_inactive_pads(base(), effect_->ignores_inactive_pads() &&
                                                        !awaits_first_movement(sink_pads()));
    const GstFlowReturn flow = aggregator_class().aggregate(base(), timed_out);
    if (new_formats_.should_ask_again())
        renegotiate();
    // The base class sends the end of the stream next.
    if (flow == GST_FLOW_EOS || flow == GST_FLOW_ERROR)
        session().finish_stream();
    return flow;
}

/// The flow after a failed attempt. A build that a stop has cut short is no error.
GstFlowReturn Mixer::failure() const
{
    return session().builds().is_cancelled() ? GST_FLOW_FLUSHING : GST_FLOW_ERROR;
}

GstFlowReturn Mixer::create_output_buffer(GstBuffer** output)
{
    if (!gst_aggregator_get_force_live(base()) && only_stills_remain(sink_pads()))
        return GST_FLOW_EOS;
    const bool has_room = session().attempt([&] {
        Picture picture = session().allocate();
        *output = picture.buffer.release();
        target_ = std::move(picture.frame);
    });
    return has_room ? GST_FLOW_OK : failure();
}

GstFlowReturn Mixer::aggregate_frames(GstBuffer* output)
{
    const bool is_drawn = session().attempt([&] {
        Frame target = std::move(target_);
        std::vector<Owned<GstPad>> pads = sink_pads();
        for (const Owned<GstPad>& pad : pads)
            MixerPad::of(pad.get()).advance(session());
        PadSnapshot snapshot = snapshot_of(std::move(pads), false);
        new_formats_.hold_back(snapshot.inputs);
        snapshot.choose_lead();

        skips_output_ = is_overdue_filler(snapshot, output);
        if (skips_output_)
            return;
        has_shown_input_ |= snapshot.lead && snapshot.leading_pad().has_picture();
        refresh_settings(GST_BUFFER_PTS(output));
        const GstClockTime time = gst_segment_to_stream_time(
            &GST_AGGREGATOR_PAD(base()->srcpad)->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(output));
        const double seconds = double(time) / GST_SECOND;
        effect_->arrange(snapshot.inputs, target.info, seconds);
        for (const Input& input : snapshot.inputs)
            static_cast<MixerPad*>(input.pad)->set_window(effect_->window_of(input, target.info));
        if (snapshot.lead)
            carry_side_information(snapshot, output);
        target.interlaced = is_interlaced(target.info, output);
        if (target.interlaced)
            compare_field_orders(snapshot.inputs, is_top_field_first(target.info, output));
        new_formats_.add_admitted(snapshot.inputs);
        effect_->process(session().run(), snapshot.inputs, target, seconds);
        has_drawn_ = true;
        session().pack(output);
    });
    return is_drawn ? GST_FLOW_OK : failure();
}

/// Gives the output the leading input's tags, field flags and metas. A caption goes out once,
/// however long its picture is shown.
void Mixer::carry_side_information(const PadSnapshot& snapshot, GstBuffer* output)
{
    const MixerPad& lead = snapshot.leading_pad();
    if (lead.tags() && !(sent_tags_ && gst_tag_list_is_equal(lead.tags(), sent_tags_.get()))) {
        sent_tags_.reset(gst_tag_list_ref(lead.tags()));
        // Stored, not pushed, since the segment may have yet to go out.
        GstTagList* tags = gst_tag_list_copy(lead.tags());
        if (pads_.is_canvas)
            gst_tag_list_remove_tag(tags, GST_TAG_IMAGE_ORIENTATION);
        const Owned<GstEvent> event(gst_event_new_tag(tags));
        drain();
        gst_pad_store_sticky_event(base()->srcpad, event.get());
    }
    if (!lead.has_picture())
        return;

    const GstVideoInfo& out = session().output_info();
    if (lead.is_fresh()) {
        const auto times = std::pair(GST_BUFFER_PTS(output), GST_BUFFER_DURATION(output));
        const Placement placement = lead.window().placement;
        const bool is_moved = !placement.is_near(Placement::scaling(lead.info(), out));
        carry_over(lead.buffer(), lead.info(), output, out, is_moved);
        if (is_moved)
            move_regions(lead.buffer(), output, out, placement);
        std::tie(GST_BUFFER_PTS(output), GST_BUFFER_DURATION(output)) = times;
        GST_BUFFER_DTS(output) = GST_CLOCK_TIME_NONE;
        GST_BUFFER_OFFSET(output) = GST_BUFFER_OFFSET_END(output) = GST_BUFFER_OFFSET_NONE;
    }
    constexpr guint field_flags = GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF;
    GST_BUFFER_FLAGS(output) =
        GST_VIDEO_INFO_IS_INTERLACED(&out) ? GST_BUFFER_FLAGS(lead.buffer()) & field_flags : 0;
}

GstFlowReturn Mixer::finish_buffer(GstBuffer* output)
{
    Owned<GstBuffer> buffer(output);
    if (std::exchange(skips_output_, false))
        return GST_FLOW_OK;
    if (owes_segment_)
        session().wait_if_exported(output);
    if (std::exchange(owes_segment_, false))
        return aggregator_class().finish_buffer(base(), buffer.release());
    session().attempt([&] { session().send(std::move(buffer)); });
    return session().output_queue().take_flow();
}

} // namespace ocl
