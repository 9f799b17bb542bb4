#include "support/rig.hpp"

#include "element/sharing.hpp"
#include "gst/ocl/gstocl.h"

#include <gst/app/gstappsink.h>

#include <utility>

namespace test {
namespace {

Owned<GstElement> parse(const std::string& line)
{
    g_autoptr(GError) error = nullptr;
    Owned<GstElement> pipeline(gst_parse_launch(line.c_str(), &error));
    CHECK(!error, error->message, " in ", line);
    return pipeline;
}

std::string text_of(GstMessage* message)
{
    g_autoptr(GError) error = nullptr;
    g_autofree char* detail = nullptr;
    const bool is_error = GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR;
    (is_error ? gst_message_parse_error : gst_message_parse_warning)(message, &error, &detail);
    return join(error->message, "\n", detail ? detail : "");
}

void send_segment(GstPad* pad, GstClockTime start)
{
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    segment.start = segment.time = start;
    gst_pad_push_event(pad, gst_event_new_segment(&segment));
}

gboolean answer_as_a_source(GstPad* pad, GstObject* parent, GstQuery* query)
{
    return GST_QUERY_TYPE(query) == GST_QUERY_LATENCY || gst_pad_query_default(pad, parent, query);
}

std::shared_ptr<ocl::Context> context_at(GstPad* pad)
{
    const Owned<GstQuery> query(gst_query_new_context(GST_OCL_CONTEXT_TYPE));
    GstContext* shared = nullptr;
    if (gst_pad_peer_query(pad, query.get()))
        gst_query_parse_context(query.get(), &shared);
    return ocl::from_gst_context(shared);
}

} // namespace

bool contains(const std::string& text, const std::string& part)
{
    return text.find(part) != std::string::npos;
}

Rig::Rig(const std::string& line, const std::function<void(Rig&)>& before_start)
    : pipeline_(
          parse(join(contains(line, "name=in0") || contains(line.substr(0, line.find(' ')), "src")
                         ? ""
                         : "identity name=in0 ! ",
                     line, contains(line, "name=out0") ? "" : " ! appsink name=out0")))
{
    for (int index = 0; GstElement* sink = element(join("out", index)); ++index) {
        g_object_set(sink, "sync", FALSE, "async", FALSE, "enable-last-sample", FALSE, nullptr);
        if (GST_IS_APP_SINK(sink))
            gst_app_sink_set_wait_on_eos(GST_APP_SINK(sink), FALSE);
    }
    while (GstElement* entry = element(join("in", inputs_.size()))) {
        GstPad* pad = GST_PAD(gst_object_ref_sink(gst_pad_new("src", GST_PAD_SRC)));
        inputs_.emplace_back().pad.reset(pad);
        gst_pad_set_query_function(pad, answer_as_a_source);
        const Owned<GstPad> sink(gst_element_get_static_pad(entry, "sink"));
        gst_pad_link_full(pad, sink.get(), GST_PAD_LINK_CHECK_NOTHING);
        gst_pad_set_active(pad, TRUE);
    }
    if (before_start)
        before_start(*this);
    CHECK(gst_element_set_state(pipeline(), GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE,
          messages(GST_MESSAGE_ERROR).at(0));

    // Programs live as long as their context, and a test often starts many pipelines.
    static auto& kept = *new std::shared_ptr<ocl::Context>;
    if (!inputs_.empty())
        kept = context_at(source_pad());
}

Rig::~Rig()
{
    gst_element_set_state(pipeline(), GST_STATE_NULL);
    for (Input& input : inputs_)
        if (input.pool)
            gst_buffer_pool_set_active(input.pool.get(), FALSE);
}

GstElement* Rig::element(const std::string& name) const
{
    return Owned<GstElement>(gst_bin_get_by_name(GST_BIN(pipeline()), name.c_str())).get();
}

ocl::Context& Rig::context(int input) const { return *context_at(source_pad(input)); }

void Rig::set_caps(const std::string& caps, int input)
{
    Input& entry = inputs_.at(input);
    if (entry.caps == caps)
        return;
    const bool is_first = std::exchange(entry.caps, caps).empty();
    if (entry.pool)
        gst_buffer_pool_set_active(std::exchange(entry.pool, nullptr).get(), FALSE);
    if (is_first)
        gst_pad_push_event(entry.pad.get(),
                           gst_event_new_stream_start(join("test", input).c_str()));
    const Owned<GstCaps> parsed(gst_caps_from_string(caps.c_str()));
    gst_pad_push_event(entry.pad.get(), gst_event_new_caps(parsed.get()));
    if (is_first)
        send_segment(entry.pad.get(), entry.next_time);
}

GstFlowReturn Rig::push(const std::string& caps, Owned<GstBuffer> buffer, int input)
{
    set_caps(caps, input);
    Input& entry = inputs_.at(input);
    if (!GST_BUFFER_PTS_IS_VALID(buffer.get())) {
        const Owned<GstCaps> parsed(gst_caps_from_string(caps.c_str()));
        int frames = 0;
        int seconds = 1;
        gst_structure_get_fraction(gst_caps_get_structure(parsed.get(), 0), "framerate", &frames,
                                   &seconds);
        const guint64 index =
            frames ? gst_util_uint64_scale_round(entry.next_time, frames, seconds * GST_SECOND) : 0;
        buffer.reset(gst_buffer_make_writable(buffer.release()));
        GST_BUFFER_PTS(buffer.get()) = entry.next_time;
        if (frames != 0)
            GST_BUFFER_DURATION(buffer.get()) =
                gst_util_uint64_scale(index + 1, seconds * GST_SECOND, frames) - entry.next_time;
    }
    entry.next_time = GST_BUFFER_PTS(buffer.get()) + (GST_BUFFER_DURATION_IS_VALID(buffer.get())
                                                          ? GST_BUFFER_DURATION(buffer.get())
                                                          : frame_time);
    return gst_pad_push(entry.pad.get(), buffer.release());
}

GstFlowReturn Rig::push(const Image& image, const Layout& layout, int input)
{
    return push(image.caps(), image.buffer(layout), input);
}

Owned<GstBuffer> Rig::pooled(const Image& image, int input)
{
    set_caps(image.caps(), input);
    Input& entry = inputs_.at(input);
    if (!entry.pool) {
        const Owned<GstCaps> parsed(gst_caps_from_string(image.caps().c_str()));
        const Owned<GstQuery> query(gst_query_new_allocation(parsed.get(), TRUE));
        CHECK(gst_pad_peer_query(entry.pad.get(), query.get()));
        GstBufferPool* pool = nullptr;
        gst_query_parse_nth_allocation_pool(query.get(), 0, &pool, nullptr, nullptr, nullptr);
        entry.pool.reset(pool);
        CHECK(pool && gst_buffer_pool_set_active(pool, TRUE));
    }
    GstBuffer* buffer = nullptr;
    CHECK(gst_buffer_pool_acquire_buffer(entry.pool.get(), &buffer, nullptr) == GST_FLOW_OK);
    image.write_to(buffer);
    return Owned<GstBuffer>(buffer);
}

void Rig::seek(GstClockTime time)
{
    // A mixer flushes once the same event has reached all its pads.
    const Owned<GstEvent> start(gst_event_new_flush_start());
    const Owned<GstEvent> stop(gst_event_new_flush_stop(TRUE));
    for (Input& input : inputs_)
        gst_pad_push_event(input.pad.get(), gst_event_ref(start.get()));
    for (Input& input : inputs_)
        gst_pad_push_event(input.pad.get(), gst_event_ref(stop.get()));
    for (Input& input : inputs_) {
        send_segment(input.pad.get(), time);
        input.next_time = time;
        input.has_ended = false;
    }
}

void Rig::end(int input)
{
    if (!std::exchange(inputs_.at(input).has_ended, true))
        gst_pad_push_event(source_pad(input), gst_event_new_eos());
}

Owned<GstSample> Rig::pull_sample(int output)
{
    GstAppSink* sink = GST_APP_SINK(element(join("out", output)));
    while (true) {
        Owned<GstSample> sample(gst_app_sink_try_pull_sample(sink, 100 * GST_MSECOND));
        if (sample)
            return sample;
        const std::vector<std::string> errors = messages(GST_MESSAGE_ERROR);
        CHECK(errors.empty(), errors.front());
        if (gst_app_sink_is_eos(sink))
            return nullptr;
    }
}

Image image_of(GstSample* sample)
{
    CHECK(sample, "the stream has ended");
    return {Owned<char>(gst_caps_to_string(gst_sample_get_caps(sample))).get(),
            gst_sample_get_buffer(sample)};
}

Image Rig::pull(int output) { return image_of(pull_sample(output).get()); }

std::vector<Image> Rig::finish(int output)
{
    for (int input = 0; input < int(inputs_.size()); ++input)
        end(input);
    std::vector<Image> frames;
    while (const Owned<GstSample> sample = pull_sample(output))
        frames.push_back(image_of(sample.get()));
    return frames;
}

std::vector<std::string> Rig::messages(GstMessageType type)
{
    while (GstMessage* message = gst_bus_pop(GST_ELEMENT_BUS(pipeline())))
        seen_.emplace_back(message);
    std::vector<std::string> texts;
    for (const Owned<GstMessage>& message : seen_) {
        if (GST_MESSAGE_TYPE(message.get()) != type)
            continue;
        const GstStructure* fields = gst_message_get_structure(message.get());
        if (type == GST_MESSAGE_ERROR || type == GST_MESSAGE_WARNING)
            texts.push_back(text_of(message.get()));
        else
            texts.emplace_back(fields ? Owned<char>(gst_structure_to_string(fields)).get() : "");
    }
    return texts;
}

std::vector<Image> run(const std::string& line, const std::vector<Image>& frames,
                       const Layout& layout)
{
    Rig rig(line);
    for (const Image& frame : frames) {
        const GstFlowReturn flow = rig.push(frame, layout);
        const std::vector<std::string> errors = rig.messages(GST_MESSAGE_ERROR);
        CHECK(flow == GST_FLOW_OK, gst_flow_get_name(flow), " for ", frame.caps(), " in ", line,
              ": ", errors.empty() ? "" : errors.front());
    }
    return rig.finish();
}

Image run(const std::string& line, const Image& frame, const Layout& layout)
{
    const std::vector<Image> frames = run(line, std::vector{frame}, layout);
    CHECK_EQUAL(frames.size(), 1U);
    return frames.front();
}

Output shell(const std::string& command)
{
    std::string script = "exec 2>&1; " + command;
    std::array<const char*, 4> words{"/bin/sh", "-c", script.c_str(), nullptr};
    g_autofree char* text = nullptr;
    int status = 0;
    CHECK(g_spawn_sync(nullptr, const_cast<char**>(words.data()), nullptr, G_SPAWN_DEFAULT, nullptr,
                       nullptr, &text, nullptr, &status, nullptr));
    return {status == 0, text};
}

std::string launch(const std::string& line)
{
    const Owned<GstElement> pipeline = parse(line);
    gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
    const Owned<GstMessage> message(
        gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline.get()), GST_CLOCK_TIME_NONE,
                                   GstMessageType(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
    gst_element_set_state(pipeline.get(), GST_STATE_NULL);
    return GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_EOS ? "" : text_of(message.get());
}

} // namespace test
