// oclredact: what is hidden, what is left alone, and for how long.
#include "support/elements.hpp"

#include <dlfcn.h>

using namespace test;

namespace {

const std::string nv12 = caps("NV12", 96, 64);

using Box = std::array<int, 4>; // Left, top, width and height.

Owned<GstBuffer> marked(const Image& picture, const std::vector<Box>& boxes,
                        const char* label = "face")
{
    Owned<GstBuffer> buffer = picture.buffer();
    for (const auto& [x, y, width, height] : boxes)
        gst_buffer_add_video_region_of_interest_meta(buffer.get(), label, x, y, width, height);
    return buffer;
}

bool is_in(const Box& box, int x, int y)
{
    return x >= box[0] && x < box[0] + box[2] && y >= box[1] && y < box[1] + box[3];
}

/// That black covers exactly the pixels that are `hidden`.
void check_filled(const Image& out, const Image& in, const std::function<bool(int, int)>& hidden)
{
    for (int y = 0; y < in.height(); ++y)
        for (int x = 0; x < in.width(); ++x)
            CHECK(out.code(0, x, y) == (hidden(x, y) ? 16 : in.code(0, x, y)), x, ", ", y);
}

} // namespace

ELEMENT(
    oclredact, .recipe = "@ areas=0.25,0.25,0.5,0.5", .keeps_late_frames = true,
    .hints = {
        {.properties = "areas", .values = {"0,0,0.5,0.5"}},
        {.properties = "color", .with = "method=fill"},
        {.properties = "labels padding",
         .tested_by = "redact/labels_choose_regions_and_padding_grows_them"},
        {.properties = "hold",
         .tested_by = "redact/a_region_that_is_missed_stays_hidden_for_hold_and_leaves_no_trail"}});

TEST_EACH(each_square_is_the_mean_under_it_and_the_rest_is_exact, format, {"NV12", "RGBA"})
{
    const Image in = Image::noise(caps(format, 96, 64));
    const Image out = run("oclredact areas=0.25,0.125,0.5,0.75", in);
    for (int y = 0; y < 64; ++y)
        for (int x = 0; x < 96; ++x) {
            if (!is_in({24, 8, 48, 48}, x, y)) {
                CHECK(out.colour(x, y) == in.colour(x, y), x, ", ", y);
                continue;
            }
            double sum = 0;
            double weights = 0;
            for (int cell = 0; cell < 64; ++cell) {
                const int column = x / 8 * 8 + cell % 8;
                const int row = y / 8 * 8 + cell / 8;
                weights += in.colour(column, row)[3];
                sum += in.colour(column, row)[3] * in.code(0, column, row);
            }
            CHECK_NEAR(out.code(0, x, y), sum / weights, 0.51);
        }
}

TEST_EACH(pixels_beside_an_odd_edge_keep_their_colour, shape,
          slow_except({nv12}, {nv12, caps("NV12", 95, 63), caps("YUY2", 95, 63),
                               caps("P010_10LE", 96, 62, "interlace-mode=interleaved")}))
{
    const Image in = Image::noise(shape);
    const std::vector<Box> boxes{{17, 9, 22, 14}, {71, 41, 40, 40}};
    Rig rig("oclredact method=fill");
    rig.push(shape, marked(in, boxes));
    const Image out = rig.pull();
    const int black = 16 << (in.info().finfo->depth[0] - 8);
    for (int y = 0; y < in.height(); ++y)
        for (int x = 0; x < in.width(); ++x)
            CHECK(is_in(boxes[0], x, y) || is_in(boxes[1], x, y)
                      ? out.code(0, x, y) == black
                      : out.colour(x, y) == in.colour(x, y),
                  x, ", ", y);
    CHECK(out.colour(28, 16) == out.colour(in.width() - 1, in.height() - 1));
}

TEST(a_frame_that_nobody_else_uses_is_changed_in_place)
{
    const Image in = Image::noise(nv12);
    const std::string line = "oclredact areas=0.25,0.125,0.5,0.75";
    const Image expected = run(line, in);
    Rig rig(line);
    for (const bool is_shared : {false, true}) {
        Owned<GstBuffer> buffer = rig.pooled(in);
        const GstMemory* memory = gst_buffer_peek_memory(buffer.get(), 0);
        const Owned<GstBuffer> sharer(is_shared ? gst_buffer_copy(buffer.get()) : nullptr);
        rig.push(nv12, std::move(buffer));
        const Owned<GstSample> sample = rig.pull_sample();
        CHECK_EQUAL(difference(image_of(sample.get()), expected), 0);
        CHECK((gst_buffer_peek_memory(gst_sample_get_buffer(sample.get()), 0) == memory) !=
              is_shared);
    }
}

TEST(a_blur_is_smooth_and_shows_only_the_means_of_the_squares)
{
    const auto squares = [](bool has_detail) {
        return Image::paint(nv12, [=](int x, int y) {
            const double level =
                0.3 + 0.4 * ((x / 8 + y / 8) % 2) + (has_detail ? 0.2 : 0) * ((x + y) % 2 * 2 - 1);
            return Colour{level, level, level, 1};
        });
    };
    const std::string line = "oclredact method=blur areas=0.25,0.125,0.5,0.75";
    const Image plain = run(line, squares(false));
    const Image detailed = run(line, squares(true));
    for (int y = 8; y < 56; ++y)
        for (int x = 25; x < 72; ++x) {
            CHECK_NEAR(detailed.code(0, x, y), plain.code(0, x, y), 1);
            // Squares differ by 88 levels, which must be spread over their 8 pixels.
            CHECK_NEAR(plain.code(0, x, y), plain.code(0, x - 1, y), 88 / 8 + 1);
        }
}

TEST(polygons_cover_the_pixels_whose_centres_they_hold)
{
    const Image in = Image::noise(nv12);
    const Image out =
        run("oclredact method=fill areas=\" gate: 0,0, 0.5,0, 0,0.75 ;0.75,0.5,1,1;\"", in);
    check_filled(out, in, [](int x, int y) { return x + y + 1 < 48 || (x >= 72 && y >= 32); });
}

TEST(labels_choose_regions_and_padding_grows_them)
{
    const Image in = Image::noise(nv12);
    Rig rig("oclredact method=fill labels=\"plate, Face\" padding=0.25");
    Owned<GstBuffer> buffer = marked(in, {{20, 20, 16, 8}, {-4, 56, 12, 100}});
    gst_buffer_add_video_region_of_interest_meta(buffer.get(), "dog", 60, 4, 20, 20);
    rig.push(nv12, std::move(buffer));
    check_filled(rig.pull(), in, [](int x, int y) {
        return is_in({16, 18, 24, 12}, x, y) || is_in({0, 54, 10, 10}, x, y);
    });
}

TEST(a_region_that_is_missed_stays_hidden_for_hold_and_leaves_no_trail)
{
    const Image in = Image::noise(nv12);
    Rig rig("oclredact method=fill hold=0.11");
    for (int index = 0; index < 7; ++index) {
        const Box box{10 + 4 * std::min(index, 2), 20, 16, 16};
        rig.push(nv12, marked(in, index < 3 ? std::vector{box} : std::vector<Box>{}));
        check_filled(rig.pull(), in, [&](int x, int y) { return index < 6 && is_in(box, x, y); });
    }
}

TEST(a_missed_face_stays_hidden_when_another_passes_in_front_of_it)
{
    const Image in = Image::noise(nv12);
    const Box far{40, 20, 8, 8};
    Rig rig("oclredact method=fill");
    for (int index = 0; index < 5; ++index) {
        // Two detectors mark the near one.
        const Box near{28 + 6 * index, 12, 24, 24};
        rig.push(nv12, marked(in, index == 0 ? std::vector{far, near} : std::vector{near, near}));
        check_filled(rig.pull(), in,
                     [&](int x, int y) { return is_in(far, x, y) || is_in(near, x, y); });
    }
}

TEST(a_region_is_held_through_a_new_size_but_not_a_seek)
{
    Rig rig("oclredact method=fill");
    rig.push(nv12, marked(Image::noise(nv12), {{20, 20, 16, 8}}));
    rig.pull();
    const Image smaller = Image::noise(caps("NV12", 48, 32));
    rig.push(smaller);
    check_filled(rig.pull(), smaller, [](int x, int y) { return is_in({10, 10, 8, 4}, x, y); });
    rig.seek(0);
    rig.push(smaller);
    CHECK_EQUAL(difference(rig.pull(), smaller), 0);
}

TEST(a_region_is_held_into_the_next_part_of_a_recording)
{
    const Image in = Image::noise(nv12);
    const Box face{20, 20, 16, 8};
    Rig rig("oclredact method=fill");
    rig.push(nv12, marked(in, {face}));
    GstSegment next;
    gst_segment_init(&next, GST_FORMAT_TIME);
    next.start = next.base = frame_time;
    gst_pad_push_event(rig.source_pad(), gst_event_new_segment(&next));
    rig.push(in);
    check_filled(rig.finish().at(1), in, [&](int x, int y) { return is_in(face, x, y); });
}

TEST(a_region_on_a_late_frame_is_held)
{
    const Image in = Image::noise(nv12);
    const Box face{20, 20, 16, 8};
    Rig rig("oclredact name=tested method=fill");
    rig.push(in);
    rig.pull();
    const Owned<GstPad> pad(gst_element_get_static_pad(rig.element("tested"), "src"));
    gst_pad_send_event(pad.get(), gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 1, 1, frame_time));
    rig.push(nv12, marked(in, {face}));
    rig.push(in);
    check_filled(rig.finish().back(), in, [&](int x, int y) { return is_in(face, x, y); });
}

TEST_EACH(regions_count_from_the_corner_of_a_cropped_buffer, before,
          {"identity", "oclconvert ! video/x-raw,format=I420"})
{
    const Image in = Image::noise(nv12);
    Owned<GstBuffer> buffer = in.buffer({.crop_x = 16, .crop_y = 8});
    gst_buffer_add_video_region_of_interest_meta(buffer.get(), "face", 36, 28, 16, 8);
    Rig rig(before + " ! oclredact method=fill ! " + nv12);
    rig.push(nv12, std::move(buffer));
    check_filled(rig.pull(), in, [](int x, int y) { return is_in({20, 20, 16, 8}, x, y); });
}

TEST(a_region_that_starts_outside_the_frame_survives_scaling)
{
    const std::string smaller = caps("NV12", 48, 32);
    const Image in = Image::flat(nv12, {0.5, 0.5, 0.5, 1});
    Rig rig("oclconvert ! " + smaller + " ! oclredact method=fill labels=\" \"");
    rig.push(nv12, marked(in, {{-4, -8, 20, 28}}));
    check_filled(rig.pull(), Image::flat(smaller, {0.5, 0.5, 0.5, 1}),
                 [](int x, int y) { return x < 8 && y < 10; });
}

TEST(each_of_thousands_of_regions_is_hidden)
{
    const Image in = Image::noise(nv12);
    std::vector<Box> boxes(48 * 32);
    for (int index = 0; index < 48 * 32; ++index)
        boxes[index] = {index % 48 * 2, index / 48 * 2, 1, 1};
    Rig rig("oclredact method=fill");
    rig.push(nv12, marked(in, boxes));
    const Image out = rig.pull();
    for (const Box& box : boxes)
        CHECK_EQUAL(out.code(0, box[0], box[1]), 16);
}

TEST(analytics_detections_are_hidden)
{
    void* library = dlopen("libgstanalytics-1.0.so.0", RTLD_NOW);
    if (!library)
        skip("this GStreamer has no analytics library");
    const auto add_relations = reinterpret_cast<GstMeta* (*)(GstBuffer*)>(
        dlsym(library, "gst_buffer_add_analytics_relation_meta"));
    const auto add_detection =
        reinterpret_cast<gboolean (*)(GstMeta*, GQuark, int, int, int, int, float, void*)>(
            dlsym(library, "gst_analytics_relation_meta_add_od_mtd"));

    const Image in = Image::noise(nv12);
    Owned<GstBuffer> buffer = in.buffer();
    GstMeta* relations = add_relations(buffer.get());
    std::array<void*, 2> handle{};
    for (const auto& [label, x] : {std::pair{"face", -4}, {"dog", 30}, {"face", 60}})
        CHECK(add_detection(relations, g_quark_from_string(label), x, 10, 20, 30, 0.9F, &handle));
    Rig rig("oclredact method=fill labels=face");
    rig.push(nv12, std::move(buffer));
    check_filled(rig.pull(), in, [](int x, int y) {
        return is_in({0, 10, 16, 30}, x, y) || is_in({60, 10, 20, 30}, x, y);
    });
}

TEST(a_malformed_area_that_is_set_just_before_the_first_frame_is_still_an_error)
{
    Rig rig("oclredact name=tested");
    rig.set_caps(nv12);
    g_object_set(rig.element("tested"), "areas", "0,0,0.5", nullptr);
    CHECK_EQUAL(rig.push(nv12, Image::noise(nv12).buffer()), GST_FLOW_ERROR);
    CHECK_EQUAL(rig.messages(GST_MESSAGE_ERROR).size(), 1U);
}

TEST_EACH(a_malformed_area_passes_no_frame, area,
          {"0.1,0.2,0.3", "100,50,200,80", "0,0,1,one", "0,0,0.5,0.5,1,1", "0.5,0.5,0,0.2",
           "0,1 0,2 0,5 0,5", "0.1,,0.2,0.3,0.4", "0,0,0.2,0.2 0.5,0.6,0.2,0.3",
           "0,0,0.2,0.2,door:0.5,0.6,0.2,0.3"})
{
    const std::string path = temporary_file("frames");
    const std::string error = launch(join("videotestsrc num-buffers=3 ! oclredact areas=\"0,0,1,1;",
                                          area, "\" ! filesink location=", path));
    CHECK(contains(error, join("`areas` has the area \"", area, "\"")), error);
    CHECK(shell("test ! -s " + path).succeeded);
}

TEST(a_typo_while_playing_keeps_the_old_areas)
{
    const Image in = Image::noise(nv12);
    Rig rig("oclredact name=tested method=fill areas=0,0,0.5,1");
    rig.push(in);
    g_object_set(rig.element("tested"), "areas", "0,0,0.5", nullptr);
    push_all(rig, {in, in});
    check_filled(rig.finish().at(2), in, [](int x, int) { return x < 48; });
    CHECK_EQUAL(rig.messages(GST_MESSAGE_WARNING).size(), 1U);
}
