// Sizes, crops and turns, and what they do to fields, metas and navigation events.
#include "gst/ocl/gstoclflow.h"
#include "support/elements.hpp"
#include "support/mixing.hpp"

using namespace test;

namespace {

using Position = std::pair<double, double>;

/// Where a click on the output reaches each input, or (-1, -1) where it does not.
std::vector<Position> clicked(Rig& rig, int inputs, Position at)
{
    std::vector<Position> found(inputs, {-1, -1});
    const auto note = [](GstPad*, GstPadProbeInfo* probe, gpointer position) {
        auto& [x, y] = *static_cast<Position*>(position);
        if (GST_EVENT_TYPE(probe->data) == GST_EVENT_NAVIGATION)
            gst_navigation_event_get_coordinates(GST_PAD_PROBE_INFO_EVENT(probe), &x, &y);
        return GST_PAD_PROBE_REMOVE;
    };
    std::vector<gulong> probes;
    for (int input = 0; input < inputs; ++input)
        probes.push_back(gst_pad_add_probe(rig.source_pad(input), GST_PAD_PROBE_TYPE_EVENT_UPSTREAM,
                                           note, &found[input], nullptr));
    const Owned<GstPad> end(gst_element_get_static_pad(rig.element("out0"), "sink"));
    gst_pad_push_event(end.get(), gst_navigation_event_new_mouse_button_press(
                                      1, at.first, at.second, GST_NAVIGATION_MODIFIER_NONE));
    for (int input = 0; input < inputs; ++input)
        if (found[input].first == -1)
            gst_pad_remove_probe(rig.source_pad(input), probes[input]);
    return found;
}

} // namespace

TEST(ranges_of_sizes_are_a_box_to_fit_in)
{
    struct Case {
        int width, height;
        const char* pixel_aspect_ratio;
        std::pair<int, int> fitted;
    };
    const std::string box =
        "oclconvert ! video/x-raw,pixel-aspect-ratio=1/1,width=[2,128,2],height=[2,72,2]";
    for (const Case& in : {Case{108, 192, "1/1", {40, 72}},
                           {384, 160, "1/1", {128, 54}},
                           {64, 48, "1/1", {64, 48}},
                           {72, 54, "4/3", {96, 54}},
                           {192, 108, "1/1", {128, 72}}}) {
        const Image white = Image::flat(
            caps("NV12", in.width, in.height, join("pixel-aspect-ratio=", in.pixel_aspect_ratio)),
            {1, 1, 1, 1});
        const Image out = run(box, white);
        CHECK(std::pair(out.width(), out.height()) == in.fitted, out.caps());
        CHECK_EQUAL(difference(out, Image::flat(out.caps(), {1, 1, 1, 1})), 0);
    }
}

TEST(a_crop_keeps_its_pixels_exactly_and_may_change)
{
    const Image in = Image::noise(caps("NV12", 70, 46));
    Rig rig("oclconvert name=tested crop-left=6 crop-right=3 crop-top=4 crop-bottom=10");
    rig.push(in);
    const Image out = rig.pull();
    CHECK(out.width() == 61 && out.height() == 32, out.caps());
    for (int y = 0; y < 32; ++y)
        for (int x = 0; x < 61; ++x)
            CHECK(out.code(0, x, y) == in.code(0, x + 6, y + 4) &&
                  out.code(2, x / 2, y / 2) == in.code(2, x / 2 + 3, y / 2 + 2));

    g_object_set(rig.element("tested"), "crop-right", 24, nullptr);
    rig.push(in);
    CHECK_EQUAL(rig.pull().width(), 40);
    CHECK(contains(launch("videotestsrc ! oclconvert crop-top=240 ! fakesink"), "leaves nothing"));
}

TEST(the_direction_is_an_interface)
{
    const Owned<GstElement> made(gst_element_factory_make("oclconvert", nullptr));
    CHECK(GST_IS_VIDEO_DIRECTION(made.get()));
}

TEST(interlaced_video_is_turned_and_flipped_with_its_fields_described)
{
    const Image in = Image::noise(
        caps("NV12", 64, 32, "interlace-mode=interleaved,field-order=top-field-first"));
    const Image turned = run("oclconvert video-direction=90r", in);
    const Image flipped = run("oclconvert video-direction=vert", in);
    CHECK(!GST_VIDEO_INFO_IS_INTERLACED(&turned.info()), turned.caps());
    CHECK(contains(flipped.caps(), "bottom-field-first"), flipped.caps());
    for (int y = 0; y < 32; ++y)
        for (int x = 0; x < 64; ++x)
            CHECK(turned.code(0, 31 - y, x) == in.code(0, x, y) &&
                  flipped.code(0, x, 31 - y) == in.code(0, x, y));

    const Image lines = Image::paint(in.caps(), [](int, int y) {
        return Colour{y % 2 * 1.0, y % 2 * 1.0, y % 2 * 1.0, 1};
    });
    const Image halved =
        run("oclconvert video-direction=vert ! video/x-raw,width=32,height=16", lines);
    CHECK(halved.luma(5, 4) == 1 && halved.luma(5, 5) == 0);
}

TEST_EACH(a_flow_is_not_left_on_a_picture_that_has_moved, how,
          {"video-direction=horiz", "! video/x-raw,width=70,height=46,pixel-aspect-ratio=2/1"})
{
    Rig rig("oclflow view=none ! oclconvert " + how);
    rig.push(clip("NV12", 70, 46, "pixel-aspect-ratio=1/1").front());
    CHECK(!gst_buffer_get_custom_meta(gst_sample_get_buffer(rig.pull_sample().get()),
                                      GST_OCL_FLOW_META_NAME));
}

TEST(a_click_goes_back_through_a_crop_a_turn_and_a_scale)
{
    Rig rig("oclconvert crop-left=6 video-direction=90r ! video/x-raw,width=16,height=32");
    rig.push(Image::noise(caps("NV12", 70, 32)));
    rig.pull();
    const auto [x, y] = clicked(rig, 1, {4, 10}).front();
    CHECK_NEAR(x, 26, 1e-6);
    CHECK_NEAR(y, 24, 1e-6);
}

TEST(a_click_on_a_mix_reaches_the_inputs_under_it)
{
    Rig rig(
        mixer_line("oclblend sink_1::xpos=40 sink_1::ypos=10 sink_1::width=16 sink_1::height=16",
                   {"sink_0", "sink_1"}));
    rig.push(Image::noise(caps("NV12", 70, 46)), {}, 0);
    rig.push(Image::noise(caps("NV12", 32, 32)), {}, 1);
    rig.pull();
    CHECK(clicked(rig, 2, {44, 12}) == (std::vector<Position>{{44, 12}, {8, 4}}));
    CHECK(clicked(rig, 2, {4, 12}) == (std::vector<Position>{{4, 12}, {-1, -1}}));
}

TEST(a_canvas_past_the_limit_is_refused_unless_downstream_takes_a_part)
{
    const std::string mix =
        "videotestsrc num-buffers=1 ! video/x-raw,format=NV12 ! oclblend sink_0::xpos=16300 ! ";
    const std::string error = launch(mix + "fakesink");
    CHECK(contains(error, "16620x240"), error);
    CHECK_EQUAL(launch(mix + "video/x-raw,width=64,height=48 ! fakesink"), "");
}
