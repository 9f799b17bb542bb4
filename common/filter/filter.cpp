#include "filter/filter.hpp"

#include "element/colorimetry.hpp"
#include "element/messages.hpp"
#include "element/metas.hpp"
#include "memory/import.hpp"
#include "memory/memory.hpp"
#include "memory/pool.hpp"

namespace ocl {

void EffectBase::render(FrameContext& frame)
{
    if (is_idle(frame.stream().input_info(), frame.stream().output_info()))
        return frame.send(frame.unchanged());
    frame.send(
        frame.draw([&](const FieldPair& field) { process(frame.run(), field.in, field.out); }));
}

bool register_filter(GstPlugin* plugin, ElementInfo info, Changes changes, std::any defaults,
                     Filter::Factory create)
{
    return Element::register_type(
        plugin, GST_TYPE_BASE_TRANSFORM, std::move(info),
        [changes](GstElementClass* type) { Filter::set_up_class(type, changes); },
        [changes, defaults = std::move(defaults),
         create = std::move(create)](GstElement* self, const ElementInfo& about) {
            return new Filter(self, about, changes, defaults, create);
        });
}

Filter::Filter(GstElement* self, const ElementInfo& info, Changes changes, std::any defaults,
               Factory create)
    : Element(self, info, std::move(defaults)), changes_(changes), create_(std::move(create))
{
    gst_base_transform_set_qos_enabled(base(), TRUE);
    // It would put downstream's own caps, colorimetry included, at the head of our answer.
    gst_base_transform_set_prefer_passthrough(base(), FALSE);
    allow_for_replacement();
}

GstBaseTransformClass& Filter::base_class()
{
    return *static_cast<GstBaseTransformClass*>(g_type_class_peek(GST_TYPE_BASE_TRANSFORM));
}

void Filter::set_up_class(GstElementClass* type, Changes changes)
{
    gst_element_class_add_pad_template(type,
                                       gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS,
                                                            sink_template_caps(changes).get()));
    gst_element_class_add_pad_template(
        type, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS,
                                   template_caps(GST_PAD_SRC, changes.output).get()));

    GstBaseTransformClass& methods = *GST_BASE_TRANSFORM_CLASS(type);
    methods.stop = virtual_method<&Filter::stop>;
    methods.transform_caps = virtual_method<&Filter::transform_caps>;
    methods.fixate_caps = virtual_method<&Filter::fixate_caps>;
    methods.set_caps = virtual_method<&Filter::set_caps>;
    methods.decide_allocation = virtual_method<&Filter::decide_allocation>;
    methods.propose_allocation = virtual_method<&Filter::propose_allocation>;
    methods.sink_event = virtual_method<&Filter::sink_event>;
    methods.src_event = virtual_method<&Filter::src_event>;
    methods.query = virtual_method<&Filter::query>;
    methods.submit_input_buffer = virtual_method<&Filter::submit_input_buffer>;
    methods.generate_output = virtual_method<&Filter::generate_output>;
    // Never called, but without one the base class stays in passthrough and negotiates no pool.
    methods.transform = [](GstBaseTransform*, GstBuffer*, GstBuffer*) { return GST_FLOW_ERROR; };
}

// start() would be too late for this: the base class calls it once its pad already lets events in.
void Filter::prepare_to_stream()
{
    is_start_due_ = is_stop_due_;
    if (is_start_due_)
        return;
    effect_ = create_();
    settings_version_ = 0;
    apply_settings(false);
    effect_->check_settings();
    start_session(base()->srcpad);
    speed_ = effect_->speed();
    late_before_ = 0;
    declared_ = {};
    crop_ = Size{};
    rhythm_ = {};
    has_dropped_ = false;
    is_being_replaced_ = false;
}

bool Filter::stop()
{
    is_stop_due_ = call_depth_ > 0;
    is_start_due_ = false;
    if (is_stop_due_)
        return true;
    cancel_deadline();
    builds_ = {};
    window_.clear();
    watched_read_back_ = nullptr;
    stop_session();
    effect_ = nullptr;
    waiting_ = {};
    return true;
}

Filter::StreamingCall::~StreamingCall()
{
    if (--filter_.call_depth_ > 0 || !filter_.is_stop_due_)
        return;
    const bool restarts = filter_.is_start_due_;
    guarded(filter_.self(), false, [&] {
        filter_.stop();
        if (restarts)
            filter_.prepare_to_stream();
        return true;
    });
}

/// A crop need not have the size that the caps give. The output then follows the crop.
Owned<GstCaps> Filter::as_cropped(GstCaps* input) const
{
    const Size crop = crop_;
    if (crop.width == 0 || !gst_caps_is_fixed(input))
        return Owned<GstCaps>(gst_caps_ref(input));
    Owned<GstCaps> caps(gst_caps_copy(input));
    gst_caps_set_simple(caps.get(), "width", G_TYPE_INT, crop.width, "height", G_TYPE_INT,
                        crop.height, nullptr);
    return caps;
}

void Filter::follow_crop(GstBuffer* input)
{
    const Frame frame = describe_frame(input, declared_);
    Size size{frame.width, frame.height};
    if (declared_.interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE)
        size.height = std::min(2 * frame.height, declared_.height);
    if (size == Size{input_.width, input_.height})
        return;
    crop_ = size == Size{declared_.width, declared_.height} ? Size{} : size;
    renegotiate();
    end_run();
    input_.width = size.width;
    input_.height = size.height;
}

GstCaps* Filter::transform_caps(GstPadDirection direction, GstCaps* caps, GstCaps* filter)
{
    Owned<GstCaps> given =
        direction == GST_PAD_SINK ? as_cropped(caps) : without_colour_wishes(caps, changes_);
    if (changes_.interlacing)
        given = changes_.interlacing(given.get(), direction, settings().snapshot());
    return other_side_caps(self(), given.get(), changes_, filter).release();
}

GstCaps* Filter::fixate_caps(GstPadDirection direction, GstCaps* caps, GstCaps* allowed)
{
    const Owned<GstCaps> input = as_cropped(caps);
    std::optional<GstVideoInfo> wanted = video_info_of(input.get());
    if (direction != GST_PAD_SINK || !wanted)
        return gst_caps_fixate(allowed);
    const Owned<GstCaps> options(allowed);
    // The base class takes no null for an answer.
    if (!session().attempt([&] {
            apply_settings(declared_.finfo != nullptr);
            effect_->prefer(*wanted);
        }))
        return gst_caps_new_empty();
    if (changes_.alpha && !GST_VIDEO_INFO_IS_GRAY(&*wanted) && peer_uses_alpha(base()->srcpad))
        wanted->finfo = format_with_alpha(*wanted->finfo);
    return closest_caps(base()->srcpad, allowed, *wanted, input.get()).release();
}

bool Filter::set_caps(GstCaps* input, GstCaps* output)
{
    const std::optional<GstVideoInfo> parsed = video_info_of(input);
    if (!parsed)
        return false;

    const GstVideoInfo& declared = *parsed;
    const bool is_first = !declared_.finfo;
    const bool is_ready = session().attempt([&] {
        end_run();
        rhythm_ = {};
        is_live_.reset();
        builds_ = {};
        forwards_input_ = false;
        apply_settings(false);
        declared_ = input_ = declared;
        if (const Size crop = crop_; crop.width != 0) {
            input_.width = crop.width;
            input_.height = crop.height;
        }
        GST_CAT_INFO_OBJECT(category_of(self()), self(), "input caps: %" GST_PTR_FORMAT, input);
        session().set_output(output);
        builds_.note_built(passes());
        if (declared.interlace_mode == GST_VIDEO_INTERLACE_MODE_FIELDS)
            throw separate_fields();
        if (!changes_.colour_space && (is_hdr(declared) || is_hdr(output_info())) &&
            declared.colorimetry.transfer != output_info().colorimetry.transfer)
            throw Error(Error::Kind::format, "This element cannot convert between SDR, PQ and HLG. "
                                             "Add ocltonemap or oclconvert.");

        const auto start_again = [this] {
            window_.clear();
            effect_ = new_effect(settings_in_use_);
        };
        // Later, the effect may have learnt things that a new one would not know.
        if (is_first)
            run().build_side_by_side([this] { warm_up(); }, start_again);
        else
            warm_up();
    });
    // Upstream would report refused caps as an error, where the pipeline is only stopping.
    if (session().builds().is_cancelled())
        return true;
    refresh_settings(GST_CLOCK_TIME_NONE);
    return is_ready;
}

// There are two frames, because an effect that compares frames does nothing for the first.
void Filter::warm_up()
{
    session().warm_up([&] {
        for (const int index : {0, 1}) {
            const Owned<GstBuffer> blank = session().blank_input(input_);
            GST_BUFFER_PTS(blank.get()) = segment().start + index * GST_SECOND / 30;
            effect_->receive(*this, blank.get());
        }
        end_run();
    });
}

/// Another effect, which has been shown the events that still hold.
std::unique_ptr<EffectBase> Filter::new_effect(const std::any& settings)
{
    std::unique_ptr<EffectBase> effect = create_();
    effect->set_settings(settings);
    for (const GstEventType type : {GST_EVENT_STREAM_START, GST_EVENT_SEGMENT, GST_EVENT_TAG})
        for (guint index = 0;
             const Owned<GstEvent> event{gst_pad_get_sticky_event(base()->sinkpad, type, index)};
             ++index)
            effect->observe(*this, event.get());
    return effect;
}

bool Filter::decide_allocation(GstQuery* query)
{
    guint kept = 0;
    if (gst_query_get_n_allocation_pools(query) > 0)
        gst_query_parse_nth_allocation_pool(query, 0, nullptr, nullptr, &kept, nullptr);
    kept_downstream_ = kept;
    session().decide_allocation(query, changes_.output == Memory::system);
    return true;
}

bool Filter::propose_allocation(GstQuery* /*decided*/, GstQuery* query)
{
    // Buffers that we pass on stay out of upstream's pool for as long as downstream keeps them.
    return ocl::propose_allocation(self(), link().current(), query,
                                   forwards_input_ ? kept_downstream_.load() : 0);
}

void Filter::refresh_settings(GstClockTime timestamp)
{
    sync_properties(segment(), timestamp);
    apply_settings(true);
    const GstClockTime latency = effect_->latency(input_);
    if (latency_.exchange(latency) != latency)
        gst_element_post_message(self(), gst_message_new_latency(GST_OBJECT(self())));
}

void Filter::restart_after_gap(GstBuffer* input)
{
    const GstClockTime now = times_of(segment(), GST_BUFFER_PTS(input)).running_time;
    if (!GST_CLOCK_TIME_IS_VALID(now))
        return;
    const GstClockTime duration = has_duration(input) ? GST_BUFFER_DURATION(input) : 0;
    // An effect that sets the frame rate has to fill a pause, so it judges gaps itself.
    if (rhythm_.breaks_at(now, duration) && !changes_.rate)
        end_run();
    base()->segment.position = GST_BUFFER_PTS(input) + duration;
}

GstClockTime Filter::frame_interval() const
{
    return rhythm_.interval().value_or(frame_duration(input_));
}

// Checks the buffer and takes the settings, before the base class renegotiates and applies QoS.
GstFlowReturn Filter::submit_input_buffer(gboolean is_discont, GstBuffer* input)
{
    const StreamingCall call(*this);
    Owned<GstBuffer> buffer(input);
    if (!declared_.finfo)
        return GST_FLOW_NOT_NEGOTIATED;
    if (GST_BUFFER_FLAG_IS_SET(input, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size(input) == 0)
        return GST_FLOW_OK;

    const bool is_usable = session().attempt([&] {
        follow_crop(input);
        refresh_settings(GST_BUFFER_PTS(input));
        restart_after_gap(input);
    });
    if (gst_pad_needs_reconfigure(base()->srcpad)) {
        session().output_queue().drain();
        // Downstream may be a new element, and what the old one said no longer holds.
        session().output_queue().take_flow();
    }
    const GstFlowReturn flow =
        is_usable ? base_class().submit_input_buffer(base(), is_discont, buffer.release())
                  : session().output_queue().take_flow();
    has_dropped_ |= !base()->queued_buf;
    return flow;
}

GstFlowReturn Filter::generate_output(GstBuffer** output)
{
    *output = nullptr;
    const Owned<GstBuffer> input(std::exchange(base()->queued_buf, nullptr));
    if (!effect_)
        return GST_FLOW_FLUSHING;
    const StreamingCall call(*this);
    session().note_arrival(base()->sinkpad, input.get());
    if (input)
        session().attempt([&] { effect_->receive(*this, input.get()); });
    release_events();
    set_deadline();
    resume_when_read();
    // A probe that is about to run expects upstream to wait for it: see replacement.cpp.
    if (GST_PAD_IS_BLOCKED(base()->srcpad))
        session().output_queue().drain();
    return session().output_queue().take_flow();
}

void Filter::analyse_and_render(GstBuffer* input)
{
    const auto [earlier, later] = effect_->history();
    HeldFrame held = earlier + later > 0 ? hold(input) : waiting_.hold(another_reference(input));
    // A CPU has no transfers to overlap, and a live stream has no next frame to get on with.
    const bool overlaps = !run().traits().is_cpu && !is_warming_up() && !is_live();
    window_.add(*this, *effect_, std::move(held), overlaps);
}

// A crop lies in a frame of the caps' size. Our own copies have the crop's size, and no crop.
Frame Filter::import(GstBuffer* input)
{
    return session().import(input, gst_buffer_get_video_crop_meta(input) ? declared_ : input_);
}

Picture Filter::allocate(GstBuffer* input)
{
    const Placement scaling = Placement::scaling(input_, output_info());
    Picture output = allocate_placed(input, scaling, changes_.positions);
    // GStreamer's own scaling rounds a small region down to nothing.
    if (!changes_.positions && !scaling.is_near({}))
        move_regions(input, output.buffer.get(), output_info(), scaling);
    return output;
}

Picture Filter::allocate(GstBuffer* input, const Placement& placement)
{
    Picture output = allocate_placed(input, placement, true);
    move_regions(input, output.buffer.get(), output_info(), placement);
    return output;
}

void Filter::set_placement(const Placement& placement)
{
    const std::scoped_lock lock(placement_mutex_);
    placement_ = placement;
}

Picture Filter::allocate_placed(GstBuffer* input, const Placement& placement, bool moves_things)
{
    set_placement(placement);
    Picture output = session().allocate();
    carry_over(input, input_, output.buffer.get(), output_info(), moves_things);
    GST_BUFFER_FLAG_UNSET(output.buffer.get(), GST_BUFFER_FLAG_GAP);
    output.frame.interlaced = is_interlaced(output.frame.info, input);
    return output;
}

Owned<GstBuffer> Filter::unchanged(GstBuffer* input)
{
    // A warm-up builds the copy only for caps that are sure to need it.
    const bool is_same = same_pixels(input_, output_info());
    if (is_warming_up() && is_same)
        forwards_input_ = true;
    // Upstream's pool has room for what downstream keeps only if we told it so.
    const auto is_spare = [&] {
        return forwards_input_ || kept_downstream_ == 0 || is_safe_to_hold(input);
    };
    if (is_same && (is_warming_up() || (session().can_forward(input) && is_spare()))) {
        set_placement({});
        return another_reference(input);
    }
    Picture output = allocate(input);
    run().copy(import(input), output.frame);
    return std::move(output.buffer);
}

HeldFrame Filter::hold(GstBuffer* input)
{
    if (is_safe_to_hold(input) && !is_warming_up())
        return waiting_.hold(another_reference(input));

    GstVideoInfo layout = with_format(input_, input_.finfo->format, input_.width, input_.height);
    const StorageRef storage = run().context().allocate(room_for(layout));
    // The frame may be passed on as it is, and a sink may write its padding out.
    if (has_padding(layout))
        storage->discard_to_zeros();
    Owned<GstBuffer> copy(gst_buffer_new());
    gst_buffer_append_memory(copy.get(), new_memory(storage, layout.size));
    gst_buffer_add_video_meta_full(copy.get(), GST_VIDEO_FRAME_FLAG_NONE, layout.finfo->format,
                                   layout.width, layout.height, layout.finfo->n_planes,
                                   layout.offset, layout.stride);
    carry_over(input, input_, copy.get(), input_, false);
    run().copy(import(input), import_frame(run().context(), copy.get(), layout).frame);
    return waiting_.hold(std::move(copy));
}

void Filter::send(Owned<GstBuffer> output)
{
    release_events();
    if (!is_warming_up() && std::exchange(has_dropped_, false)) {
        output = writable(std::move(output));
        GST_BUFFER_FLAG_SET(output.get(), GST_BUFFER_FLAG_DISCONT);
    }
    session().send(std::move(output));
}

} // namespace ocl
