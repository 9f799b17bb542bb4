// How the filter base behaves in a stream: order, metas, caps, QoS, properties and errors.
#include "support/element_log.hpp"
#include "support/rig.hpp"

#include <gst/controller/controller.h>

#include <atomic>
#include <thread>

using namespace test;

namespace {

const std::string nv12 = caps("NV12", 70, 46);

/// Calls `seen` for each buffer, event and query that reaches out0.
void watch(Rig& rig, std::function<void(GstPadProbeInfo*)>& seen)
{
    const Owned<GstPad> pad(gst_element_get_static_pad(rig.element("out0"), "sink"));
    gst_pad_add_probe(
        pad.get(),
        GstPadProbeType(GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM |
                        GST_PAD_PROBE_TYPE_PUSH),
        [](GstPad*, GstPadProbeInfo* info, gpointer callback) {
            (*static_cast<std::function<void(GstPadProbeInfo*)>*>(callback))(info);
            return GST_PAD_PROBE_OK;
        },
        &seen, nullptr);
}

} // namespace

TEST(a_frame_leaves_without_waiting_for_the_next)
{
    Rig rig("oclsobel");
    rig.push(Image::noise(nv12));
    CHECK_EQUAL(GST_BUFFER_PTS(gst_sample_get_buffer(rig.pull_sample().get())), 0U);

    const Owned<GstQuery> query(gst_query_new_latency());
    const Owned<GstPad> sink(gst_element_get_static_pad(rig.element("out0"), "sink"));
    GstClockTime latency = 1;
    CHECK(gst_pad_peer_query(sink.get(), query.get()));
    gst_query_parse_latency(query.get(), nullptr, &latency, nullptr);
    CHECK_EQUAL(latency, 0U);
}

TEST(events_and_queries_do_not_overtake_frames)
{
    std::string order;
    std::function<void(GstPadProbeInfo*)> seen = [&](GstPadProbeInfo* info) {
        if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
            g_usleep(5000);
            order += 'b';
        } else if (GST_IS_EVENT(info->data) && GST_EVENT_TYPE(info->data) == GST_EVENT_GAP) {
            order += 'g';
        } else if (GST_IS_QUERY(info->data) && GST_QUERY_TYPE(info->data) == GST_QUERY_DRAIN) {
            order += 'd';
        }
    };
    Rig rig("oclsobel ! fakesink name=out0");
    watch(rig, seen);
    const Image in = Image::noise(nv12);
    rig.push(in);
    rig.push(in);
    gst_pad_push_event(rig.source_pad(), gst_event_new_gap(2 * frame_time, 1));
    rig.push(in);
    gst_pad_peer_query(rig.source_pad(), Owned<GstQuery>(gst_query_new_drain()).get());
    rig.push(in);
    rig.end(0);
    CHECK_EQUAL(order, "bbgbdb");
}

TEST(a_stopped_element_declines_a_serialized_query)
{
    const Rig rig("oclsobel name=in0");
    gst_element_set_state(rig.pipeline(), GST_STATE_READY);
    CHECK(!gst_pad_peer_query(rig.source_pad(), Owned<GstQuery>(gst_query_new_drain()).get()));
}

TEST(a_flush_unblocks_a_full_pipeline)
{
    const Image in = Image::noise(nv12);
    Rig rig("oclsobel ! appsink name=out0 max-buffers=1");
    std::atomic<int> pushed = 0;
    std::thread source([&] {
        while (rig.push(in) == GST_FLOW_OK)
            ++pushed;
    });
    while (pushed == 0)
        g_usleep(10000);
    g_usleep(100000);
    gst_pad_push_event(rig.source_pad(), gst_event_new_flush_start());
    source.join();
    CHECK(pushed < 10, "frames in flight are not bounded: ", pushed.load());

    rig.seek(5 * GST_SECOND);
    CHECK_EQUAL(rig.push(in), GST_FLOW_OK);
    CHECK_EQUAL(GST_BUFFER_PTS(gst_sample_get_buffer(rig.pull_sample().get())), 5 * GST_SECOND);
}

TEST(timestamps_flags_and_metas_come_through)
{
    const Image in = Image::noise(nv12);
    Owned<GstBuffer> buffer = in.buffer({.crop_x = 2, .crop_y = 2});
    GST_BUFFER_PTS(buffer.get()) = 123;
    GST_BUFFER_DURATION(buffer.get()) = 456;
    GST_BUFFER_FLAG_SET(buffer.get(), GST_BUFFER_FLAG_MARKER);
    const std::array<guint8, 3> caption{0xFC, 0x80, 0x80};
    gst_buffer_add_video_caption_meta(buffer.get(), GST_VIDEO_CAPTION_TYPE_CEA708_RAW,
                                      caption.data(), caption.size());
    gst_buffer_add_video_region_of_interest_meta(buffer.get(), "face", 10, 12, 20, 22);

    Rig rig("oclsobel");
    rig.push(nv12, std::move(buffer));
    const Owned<GstSample> sample = rig.pull_sample();
    GstBuffer* out = gst_sample_get_buffer(sample.get());
    CHECK(GST_BUFFER_PTS(out) == 123 && GST_BUFFER_DURATION(out) == 456);
    CHECK(GST_BUFFER_FLAG_IS_SET(out, GST_BUFFER_FLAG_MARKER));
    CHECK(gst_buffer_get_video_caption_meta(out) && !gst_buffer_get_video_crop_meta(out));
    const GstVideoRegionOfInterestMeta* region =
        gst_buffer_get_video_region_of_interest_meta_id(out, 0);
    CHECK(region && region->x == 10 - 2 && region->h == 22); // The crop has been applied.
}

TEST(the_output_follows_a_crop_that_is_smaller_than_the_caps)
{
    const Image part = Image::noise(caps("NV12", 50, 30));
    const Image whole = Image::noise(nv12);
    Rig rig("oclsobel");
    for (int round = 0; round < 2; ++round) {
        rig.push(nv12, part.buffer({.crop_x = 10, .crop_y = 8}));
        CHECK_EQUAL(difference(rig.pull(), run("oclsobel", part)), 0);
        rig.push(whole);
        CHECK_EQUAL(difference(rig.pull(), run("oclsobel", whole)), 0);
    }
}

TEST(a_crop_needs_no_video_meta)
{
    const Image part = Image::noise(caps("GRAY8", 32, 24));
    Owned<GstBuffer> buffer = part.buffer({.crop_x = 8, .crop_y = 8});
    gst_buffer_remove_meta(buffer.get(), &gst_buffer_get_video_meta(buffer.get())->meta);
    Rig rig("oclsobel");
    rig.push(caps("GRAY8", 48, 40), std::move(buffer));
    CHECK_EQUAL(difference(rig.finish().at(0), run("oclsobel", part)), 0);
}

TEST(an_unlinked_branch_of_a_tee_is_no_error)
{
    CHECK_EQUAL(
        launch("videotestsrc num-buffers=5 ! " + nv12 + " ! tee name=t ! oclsobel t. ! fakesink"),
        "");
}

TEST(the_sink_can_be_replaced_between_frames)
{
    const Image in = Image::noise(nv12);
    Rig rig("oclsobel name=edges ! appsink name=out0 max-buffers=1");
    for (int index = 0; index < 3; ++index)
        rig.push(in);
    gst_element_set_state(rig.element("out0"), GST_STATE_NULL);
    gst_bin_remove(GST_BIN(rig.pipeline()), rig.element("out0"));
    GstElement* sink =
        gst_element_factory_make_full("appsink", "name", "out0", "sync", FALSE, nullptr);
    gst_bin_add(GST_BIN(rig.pipeline()), sink);
    gst_element_sync_state_with_parent(sink);
    gst_element_link(rig.element("edges"), sink);
    CHECK_EQUAL(rig.push(in), GST_FLOW_OK);
    CHECK_EQUAL(difference(rig.pull(), run("oclsobel", in)), 0);
}

TEST(a_seek_that_does_not_flush_resets_history)
{
    const Image moved = Image::scene(nv12, 2);
    Rig rig("oclflow");
    rig.push(Image::scene(nv12));
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    segment.start = segment.time = GST_SECOND / 2;
    segment.base = frame_time;
    gst_pad_push_event(rig.source_pad(), gst_event_new_segment(&segment));
    Owned<GstBuffer> buffer = moved.buffer();
    GST_BUFFER_PTS(buffer.get()) = segment.start;
    rig.push(nv12, std::move(buffer));
    CHECK_EQUAL(difference(rig.finish().at(1), run("oclflow", moved)), 0);
}

TEST(a_new_format_from_downstream_takes_effect)
{
    const Image in = Image::noise(nv12);
    Rig rig(
        "oclsobel ! capsfilter name=wish caps-change-mode=delayed caps=video/x-raw,format=NV12");
    rig.push(in);
    gst_util_set_object_arg(G_OBJECT(rig.element("wish")), "caps", "video/x-raw,format=GRAY8");
    rig.push(in);
    CHECK(contains(rig.pull().caps(), "NV12"));
    CHECK_EQUAL(difference(rig.pull(), run("oclsobel ! video/x-raw,format=GRAY8", in)), 0);
}

TEST(the_closest_format_and_the_colorimetry_are_kept)
{
    const Image in = Image::noise(
        caps("P010_10LE", 8, 8,
             "colorimetry=bt2100-pq,chroma-site=dv,content-light-level=(string)1000:200"));
    const Image out =
        run("oclupload ! video/x-raw(memory:OpenCL),format={GRAY8,RGBA,NV12,I420_10LE}", in);
    for (const char* part : {"I420_10LE", "bt2100-pq", "dv", "1000:200"})
        CHECK(contains(out.caps(), part), out.caps());
}

TEST_EACH(hdr_is_not_relabelled, label, {"bt709", "bt2100-hlg"})
{
    const std::string error =
        launch("videotestsrc ! video/x-raw,format=P010_10LE,colorimetry=bt2100-pq ! oclsobel ! "
               "video/x-raw,colorimetry=" +
               label + " ! fakesink");
    CHECK(contains(error, "ocltonemap"), error);
}

TEST(a_frame_past_the_size_limit_is_refused_by_name)
{
    Rig rig("oclsobel");
    CHECK_EQUAL(rig.push(Image(caps("GRAY8", 16385, 1))), GST_FLOW_NOT_NEGOTIATED);
    CHECK(contains(rig.messages(GST_MESSAGE_WARNING).at(0), "16385x1 are too large"));
}

TEST(late_frames_are_dropped_and_the_next_is_marked)
{
    const Image in = Image::noise(nv12);
    Rig rig("oclsobel");
    rig.push(in);
    rig.pull();
    const Owned<GstPad> sink(gst_element_get_static_pad(rig.element("out0"), "sink"));
    gst_pad_push_event(sink.get(),
                       gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2, 5 * frame_time / 2, 0));
    for (int index = 0; index < 8; ++index)
        CHECK_EQUAL(rig.push(in), GST_FLOW_OK);
    const Owned<GstSample> sample = rig.pull_sample();
    CHECK(GST_BUFFER_PTS(gst_sample_get_buffer(sample.get())) > 2 * frame_time);
    CHECK(GST_BUFFER_IS_DISCONT(gst_sample_get_buffer(sample.get())));
    CHECK(!rig.messages(GST_MESSAGE_QOS).empty());
}

TEST(properties_change_while_playing)
{
    const Image in = Image::scene(nv12);
    Rig rig("oclsobel name=edges");
    rig.push(in);
    g_object_set(rig.element("edges"), "gain", 3.0, nullptr);
    rig.push(in);
    CHECK_EQUAL(difference(rig.pull(), run("oclsobel", in)), 0);
    CHECK_EQUAL(difference(rig.pull(), run("oclsobel gain=3", in)), 0);
}

TEST(a_controller_follows_stream_time)
{
    const Image in = Image::scene(nv12);
    Rig rig("oclsobel name=edges");
    const Owned<GstControlSource> source(gst_interpolation_control_source_new());
    gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source.get()), 0, 1);
    gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source.get()),
                                       10 * GST_SECOND, 4);
    GstObject* edges = GST_OBJECT(rig.element("edges"));
    gst_object_add_control_binding(
        edges, gst_direct_control_binding_new_absolute(edges, "gain", source.get()));
    rig.push(in);
    CHECK_EQUAL(difference(rig.pull(), run("oclsobel", in)), 0);
    rig.seek(11 * GST_SECOND);
    rig.push(in);
    CHECK_EQUAL(difference(rig.pull(), run("oclsobel gain=4", in)), 0);
}

TEST(a_failure_downstream_of_the_last_frame_is_reported)
{
    const std::string error =
        launch("videotestsrc num-buffers=1 ! video/x-raw,format=NV12 ! oclsobel");
    CHECK(contains(error, "not-linked"), error);
}

TEST(a_device_failure_is_one_error_and_a_new_pipeline_works)
{
    const Image in = Image::noise(nv12);
    Rig rig("oclsobel");
    rig.push(in);
    const Image expected = rig.pull();
    rig.context().fail({ocl::Error::Kind::device, "clEnqueueNDRangeKernel failed"});
    for (int index = 0; index < 3; ++index)
        CHECK_EQUAL(rig.push(in), GST_FLOW_ERROR);
    rig.end(0);
    CHECK_EQUAL(rig.messages(GST_MESSAGE_ERROR).size(), 1U);
    CHECK_EQUAL(difference(run("oclsobel", in), expected), 0);
}

TEST(each_frames_times_are_logged_on_request)
{
    const ElementLog log("ocltiming");
    run("oclsobel", std::vector(5, Image::noise(caps("NV12", 320, 240))));
    const std::vector<std::string> lines = log.lines_with("upload ");
    CHECK_EQUAL(lines.size(), 5U);
    for (const std::string& line : lines)
        CHECK(g_regex_match_simple("^upload .* kernels [0-9.]*[1-9].* download ", line.c_str(), {},
                                   {}),
              line);
}

TEST(no_frame_follows_once_downstream_has_had_enough)
{
    Rig rig("videotestsrc num-buffers=9 ! video/x-raw,format=RGBA ! oclsobel ! "
            "pngenc snapshot=true");
    CHECK(rig.pull_sample() != nullptr);
    CHECK(rig.pull_sample() == nullptr);
}
