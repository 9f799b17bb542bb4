// The mixer base, through oclblend: pads, negotiation, stills, masks and live inputs.
#include "support/mixing.hpp"

#include <gst/controller/gstdirectcontrolbinding.h>
#include <gst/controller/gstinterpolationcontrolsource.h>

using namespace test;

namespace {

Image grey(double level, const std::string& format = "NV12", int width = 64, int height = 32,
           const std::string& rate = "30/1")
{
    return Image::flat(join("video/x-raw,format=", format, ",width=", width, ",height=", height,
                            ",framerate=", rate),
                       {level, level, level, 1});
}

void push(Rig& rig, int input, const Image& image, int count)
{
    for (int frame = 0; frame < count; ++frame)
        rig.push(image, {}, input);
}

Owned<GstPad> request(GstElement* element, const char* name)
{
    return Owned<GstPad>(gst_element_request_pad_simple(element, name));
}

Owned<GstPad> pad_of(const Rig& rig, const std::string& element, const char* name)
{
    return Owned<GstPad>(gst_element_get_static_pad(rig.element(element), name));
}

std::string live(const std::string& pattern)
{
    return join("videotestsrc is-live=true pattern=", pattern, " ! ", caps("NV12", 64, 32));
}

/// On a busy machine, a live mix may show its background first.
void await_white(Rig& rig)
{
    for (int frame = 0; rig.pull().luma(20, 20) < 0.99; ++frame)
        CHECK(frame < 1000, "the camera never shows");
}

} // namespace

TEST(each_kind_of_pad_is_numbered_from_zero_and_limited)
{
    Rig rig("fakesrc num-buffers=0 ! fakesink name=out0 oclblend name=mix");
    GstElement* mixer = rig.element("mix");
    CHECK_EQUAL(std::string(GST_PAD_NAME(request(mixer, "mask_5").get())), "mask_5");
    CHECK(!request(mixer, "mask_05"));
    for (int index = 0; index < 64; ++index)
        CHECK_EQUAL(GST_PAD_NAME(request(mixer, "sink_%u").get()), join("sink_", index));
    CHECK(!request(mixer, "sink_%u"));
    CHECK(contains(rig.messages(GST_MESSAGE_WARNING).at(0), "at most 64"));
    gst_element_release_request_pad(mixer, pad_of(rig, "mix", "sink_7").get());
    CHECK(request(mixer, "sink_%u"));
}

TEST(the_output_has_the_highest_rate_and_lasts_as_the_longest_input)
{
    Rig rig(mixer_line("oclblend", {"sink_0", "sink_1"}));
    push(rig, 0, grey(1, "NV12", 64, 32, "10/1"), 3);
    push(rig, 1, grey(0), 6);
    const std::vector<Image> frames = rig.finish();
    CHECK_EQUAL(frames.size(), 9U);
    CHECK_EQUAL(frames[0].info().fps_n, 30);
    CHECK_NEAR(frames[5].luma(9, 9), 0.5, 0.005);
    CHECK_EQUAL(frames[6].luma(9, 9), 1);
}

TEST(downstream_may_choose_the_canvas)
{
    const Image out = stacked("oclblend ! video/x-raw,width=100,height=20", {grey(1)});
    CHECK(out.info().par_n == out.info().par_d, out.caps());
    CHECK(out.luma(63, 19) == 1 && out.luma(64, 19) == 0);
}

TEST_EACH(a_still_stays_and_the_stream_ends_with_the_video, rate, {"0/1", "30/1", "1/5"})
{
    Rig rig(mixer_line("oclblend mode=over sink_1::xpos=5", {"sink_0", "sink_1"}));
    rig.push(grey(1, "RGBA", 8, 8, rate), {}, 1);
    rig.end(1);
    push(rig, 0, grey(0), 10);
    const std::vector<Image> frames = rig.finish();
    CHECK_EQUAL(frames.size(), 10U);
    for (const Image& frame : frames)
        CHECK(contains(frame.caps(), "NV12") && frame.luma(4, 3) == 0 && frame.luma(5, 3) == 1);
}

TEST(a_png_stays_through_a_seek)
{
    const std::string logo = temporary_file("logo.png");
    CHECK_EQUAL(launch(join("videotestsrc num-buffers=1 pattern=white ! ", caps("RGBA", 8, 8),
                            " ! pngenc ! filesink location=", logo)),
                "");
    for (const std::string decoder : {"pngdec", "decodebin"}) {
        Rig rig(join("videotestsrc pattern=black ! ", caps("NV12", 64, 32),
                     " ! oclblend name=mix mode=over ! appsink name=out0 max-buffers=1 "
                     "filesrc location=",
                     logo, " ! ", decoder, " ! queue ! mix.sink_1"));
        for (int frame = 0; frame < 5; ++frame)
            CHECK(rig.pull().luma(3, 3) > 0.99, decoder);
        CHECK(gst_element_seek(rig.pipeline(), 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                               GST_SEEK_TYPE_SET, 5 * GST_SECOND, GST_SEEK_TYPE_SET,
                               5 * GST_SECOND + GST_SECOND / 10),
              decoder);
        const std::vector<Image> frames = rig.finish();
        CHECK(frames.size() == 3, frames.size(), " with ", decoder);
        CHECK(frames.back().luma(3, 3) > 0.99, decoder);
    }
}

TEST(properties_reach_pads_that_a_decoder_links_late)
{
    const std::string picture = temporary_file("picture.png");
    CHECK_EQUAL(launch(join("videotestsrc num-buffers=1 pattern=white ! ", caps("RGBA", 8, 8),
                            " ! pngenc ! filesink location=", picture)),
                "");
    const std::string decoder = join("filesrc location=", picture, " ! decodebin ! ");
    Rig rig(join(
        decoder, "mix.sink_1 ", decoder, "mix.sink_0 ",
        "oclblend name=mix sink_0::xpos=5 sink_0::zorder=7 sink_1::width=3 ! appsink name=out0"));
    CHECK_EQUAL(rig.finish().at(0).width(), 13);
    const auto value = [&](const char* name) {
        int number = 0;
        gst_child_proxy_get(GST_CHILD_PROXY(rig.element("mix")), name, &number, nullptr);
        return number;
    };
    CHECK(value("sink_0::xpos") == 5 && value("sink_1::width") == 3);
    CHECK(value("sink_0::zorder") == 7 && value("sink_1::zorder") <= 2);
}

TEST(a_pad_that_is_linked_late_is_stacked_by_its_number)
{
    const Owned<GstElement> mixer(gst_element_factory_make("oclblend", nullptr));
    const auto request = [&](const char* name) {
        return Owned<GstPad>(gst_element_request_pad_simple(mixer.get(), name));
    };
    gst_element_release_request_pad(mixer.get(), request("sink_1").get());
    request("sink_0");
    const Owned<GstPad> late = request("sink_1");
    CHECK(g_list_last(mixer->sinkpads)->data == late.get());
}

TEST(a_mask_sets_neither_size_nor_rate_nor_end)
{
    for (const int masks : {1, 3, 40}) {
        Rig rig(mixer_line("oclblend mode=over", {"sink_0", "mask_0"}));
        push(rig, 1, grey(0.2, "GRAY8", 200, 100, "60/1"), masks);
        push(rig, 0, grey(1), 5);
        const std::vector<Image> frames = rig.finish();
        CHECK_EQUAL(frames.size(), 5U);
        CHECK(frames[4].width() == 64 && frames[4].info().fps_n == 30, frames[4].caps());
        CHECK_NEAR(frames[4].luma(9, 9), 0.2, 0.005);
    }
    CHECK_EQUAL(launch("videotestsrc num-buffers=3 ! oclblend name=mix ! fakesink "
                       "videotestsrc ! video/x-raw,format=GRAY8 ! mix.mask_0"),
                "");
}

TEST(an_unchanged_input_is_not_uploaded_again)
{
    Rig rig(mixer_line("oclblend", {"sink_0", "sink_1"}));
    rig.push(grey(1, "NV12", 64, 32, "1/1"), {}, 1);
    rig.push(grey(1, "NV12", 64, 32, "1/1"), {}, 1);
    push(rig, 0, grey(0), 60);
    CHECK_EQUAL(rig.finish().size(), 60U);
    // One for each input buffer, and one for the table of layers.
    const ocl::Counters& counters = rig.context().counters();
    CHECK(counters.uploads <= 63 && counters.host_copies <= 62, counters.uploads.load());
}

TEST(a_gap_hides_its_input)
{
    Rig rig(mixer_line("oclblend mode=over", {"sink_0", "sink_1"}));
    push(rig, 0, grey(0), 3);
    push(rig, 1, grey(1), 2);
    gst_pad_push_event(rig.source_pad(1), gst_event_new_gap(2 * frame_time, frame_time));
    const std::vector<Image> frames = rig.finish();
    CHECK(frames.size() == 3 && frames[1].luma(9, 9) == 1 && frames[2].luma(9, 9) == 0);
}

TEST(one_input_may_change_its_size)
{
    Rig rig(mixer_line("oclblend mode=over", {"sink_0", "sink_1"}));
    push(rig, 0, grey(0), 6);
    const std::vector<int> widths{8, 8, 40, 40, 12, 12};
    for (const int width : widths)
        rig.push(grey(1, "NV12", width, 8), {}, 1);
    const std::vector<Image> frames = rig.finish();
    CHECK_EQUAL(frames.size(), widths.size());
    for (std::size_t index = 0; index < widths.size(); ++index)
        CHECK(frames[index].luma(widths[index] - 1, 3) == 1 &&
                  frames[index].luma(widths[index], 3) == 0,
              index);
}

TEST(pad_properties_follow_their_controllers)
{
    const Owned<GstControlSource> curve(gst_interpolation_control_source_new());
    g_object_set(curve.get(), "mode", GST_INTERPOLATION_MODE_LINEAR, nullptr);
    gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(curve.get()), 0, 1);
    gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(curve.get()), GST_SECOND, 31);
    Rig rig(mixer_line("oclblend mode=over", {"sink_0", "sink_1"}));
    const Owned<GstPad> pad = pad_of(rig, "mix", "sink_1");
    for (const char* name : {"xpos", "width"})
        gst_object_add_control_binding(
            GST_OBJECT(pad.get()),
            gst_direct_control_binding_new_absolute(GST_OBJECT(pad.get()), name, curve.get()));
    push(rig, 0, grey(0), 12);
    push(rig, 1, grey(1, "NV12", 8, 8), 12);
    const std::vector<Image> frames = rig.finish();
    for (int step = 1; step <= 12; ++step)
        for (int x = 0; x < 30; ++x)
            CHECK(frames.at(step - 1).luma(x, 3) == (x >= step && x < 2 * step), step, " ", x);
}

TEST(tags_and_metas_of_the_leading_input_come_through)
{
    Rig rig(mixer_line("oclblend", {"sink_0", "sink_1"}));
    const Image video = grey(0);
    rig.set_caps(video.caps());
    gst_pad_push_event(rig.source_pad(), gst_event_new_tag(gst_tag_list_new(
                                             GST_TAG_IMAGE_ORIENTATION, "rotate-90", nullptr)));
    Owned<GstBuffer> buffer = video.buffer();
    const std::array<guint8, 3> caption{0x80, 0x94, 0x2C};
    gst_buffer_add_video_caption_meta(buffer.get(), GST_VIDEO_CAPTION_TYPE_CEA608_S334_1A,
                                      caption.data(), caption.size());
    gst_buffer_add_video_region_of_interest_meta(buffer.get(), "face", 4, 4, 8, 8);
    rig.push(video.caps(), std::move(buffer));
    rig.push(grey(1, "NV12", 8, 8), {}, 1);

    const Owned<GstSample> sample = rig.pull_sample();
    GstBuffer* out = gst_sample_get_buffer(sample.get());
    CHECK(gst_buffer_get_video_caption_meta(out));
    CHECK(gst_buffer_get_video_region_of_interest_meta(out));
    CHECK(Owned<GstEvent>(
        gst_pad_get_sticky_event(pad_of(rig, "out0", "sink").get(), GST_EVENT_TAG, 0)));
}

TEST(a_live_source_starts_once_the_kernels_are_built)
{
    std::atomic<bool> was_negotiated = false;
    Rig rig(live("white") + " ! oclblend name=mix ! appsink name=out0", [&](Rig& early) {
        const auto look = [](GstPad* pad, GstPadProbeInfo*, gpointer result) {
            *static_cast<std::atomic<bool>*>(result) =
                gst_pad_has_current_caps(GST_AGGREGATOR(GST_PAD_PARENT(pad))->srcpad);
            return GST_PAD_PROBE_REMOVE;
        };
        gst_pad_add_probe(pad_of(early, "mix", "sink_0").get(), GST_PAD_PROBE_TYPE_BUFFER, look,
                          &was_negotiated, nullptr);
    });
    await_white(rig);
    CHECK(was_negotiated);
}

TEST(live_inputs_come_late_stall_join_and_leave)
{
    stacked("oclblend", {grey(0)}); // Builds the program.
    Rig rig(live("black") + " ! oclblend name=mix mode=over ! appsink name=out0 " + live("white") +
            " ! valve name=valve drop=true drop-mode=forward-sticky-events ! mix.sink_1");
    GstClockTime next = 0;
    // Fillers that fell due while the kernels were built are skipped, so the start may have gaps.
    GstClockTime started = GST_CLOCK_TIME_NONE;
    const auto await = [&](double luma) {
        for (int steady = 0, frame = 0; steady < 5; ++frame) {
            const Owned<GstSample> sample = rig.pull_sample();
            const GstBuffer* buffer = gst_sample_get_buffer(sample.get());
            CHECK(frame < 300, "no ", luma);
            // GstAggregator goes back to 0 if it timed out before the very first buffer.
            CHECK(buffer->pts == 0 || buffer->pts == next || (next < started && buffer->pts > next),
                  buffer->pts, " ", next);
            next = buffer->pts + buffer->duration;
            steady += int(std::abs(image_of(sample.get()).luma(9, 9) - luma) < 0.01);
        }
    };
    await(0);
    started = gst_element_get_current_running_time(rig.pipeline());
    g_object_set(rig.element("valve"), "drop", FALSE, nullptr);
    await(1);
    g_object_set(rig.element("valve"), "drop", TRUE, nullptr);
    await(1);

    // The source's frame, and the one that the mixer waits for.
    const Owned<GstQuery> query(gst_query_new_latency());
    gboolean is_live = FALSE;
    GstClockTime latency = 0;
    CHECK(gst_pad_query(pad_of(rig, "mix", "src").get(), query.get()));
    gst_query_parse_latency(query.get(), &is_live, &latency, nullptr);
    CHECK(is_live && latency == 2 * frame_time, latency);

    gst_element_release_request_pad(rig.element("mix"), pad_of(rig, "mix", "sink_1").get());
    await(0);
    CHECK(gst_element_link(rig.element("valve"), rig.element("mix")));
    g_object_set(rig.element("valve"), "drop", FALSE, nullptr);
    await(1);
}

TEST_EACH(a_live_input_that_sends_nothing_holds_up_no_other, source,
          slow_except({"appsrc"}, {"appsrc", "valve"}))
{
    const std::string silent = std::string(source) == "appsrc"
                                   ? "appsrc is-live=true format=time"
                                   : live("black") + " ! valve drop=true";
    stacked("oclblend", {grey(0)}); // Builds the program.
    Rig rig(live("white num-buffers=45") +
            " ! oclblend name=mix ignore-inactive-pads=true ! appsink name=out0 " + silent +
            " ! mix.");
    const std::vector<Image> frames = rig.finish();
    CHECK(std::ranges::any_of(frames, [](const Image& frame) { return frame.luma(9, 9) > 0.99; }));
}

TEST_EACH(a_camera_that_is_slow_to_start_is_not_taken_to_have_ended, beside, {"nothing", "still"})
{
    const std::string still =
        join(" videotestsrc pattern=black num-buffers=1 ! ", caps("NV12", 8, 8), " ! mix.");
    Rig rig(live("white") +
            " ! valve name=valve drop=true drop-mode=forward-sticky-events"
            " ! oclblend name=mix mode=over ignore-inactive-pads=true ! appsink name=out0" +
            (std::string(beside) == "still" ? still : ""));
    for (int frame = 0; frame < 5; ++frame)
        CHECK(rig.pull().luma(20, 20) < 0.01);
    g_object_set(rig.element("valve"), "drop", FALSE, nullptr);
    await_white(rig);
}

TEST_EACH(a_spare_pad_does_not_outlast_a_camera_that_ends_at_once, frames, {"0", "1"})
{
    Owned<GstPad> spare;
    Rig rig(live("white num-buffers=" + frames) +
                " ! oclblend name=mix ignore-inactive-pads=true ! appsink name=out0",
            [&](Rig& early) {
                spare.reset(gst_element_request_pad_simple(early.element("mix"), "sink_%u"));
            });
    for (int frame = 0; rig.pull_sample(); ++frame)
        CHECK(frame < 1000, "the stream never ends");
}

TEST_EACH(each_tile_finds_its_own_planes_and_mask, format,
          slow_except({"NV12"}, {"GRAY8", "YUY2", "NV12", "I420"}))
{
    const std::string element = "oclblend mode=over sink_1::xpos=64 sink_2::xpos=128";
    Feeds feeds{{"sink_0", grey(0.2, format)},
                {"sink_1", grey(0.8, format)},
                {"sink_2", grey(0.6, format)}};
    for (const double middle : {0.8, 0.4}) {
        const Image out = mixed(element, feeds);
        CHECK_NEAR(out.luma(9, 9), 0.2, 0.01);
        CHECK_NEAR(out.luma(73, 9), middle, 0.01);
        CHECK_NEAR(out.luma(137, 9), 0.6, 0.01);
        feeds.emplace_back("mask_1", grey(0.5, "GRAY8"));
    }
}
