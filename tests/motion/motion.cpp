#include "motion/surveillance.hpp"
#include "support/description.hpp"
#include "support/journal.hpp"

#include <filesystem>
#include <map>
#include <random>

using namespace test;

namespace {

constexpr int width = 256;
constexpr int height = 144;

struct Scene {
    bool is_blank = false;
    double noise = 0;  // In 8-bit codes.
    double shake = 0;  // In pixels.
    double light = 1;  // From the third frame on.
    double object = 0; // Pixels a frame that a square of 40 moves. With 0 there is none.
};

Image frame_of(const Scene& scene, int index)
{
    std::mt19937 random(index + 1);
    const auto jolt = [&] { return std::sqrt(12) * (random() / 0x1p32 - 0.5); };
    const double dx = scene.shake * jolt();
    const double dy = scene.shake * jolt();
    const double left = 60 + scene.object * index;
    return grey_picture(caps("GRAY8", width, height, "framerate=10/1"), [&](int x, int y) {
        double level = scene.is_blank ? 0.5 : 0.1 + landscape(x + dx, y + dy);
        if (scene.object != 0 && x + dx >= left && x + dx < left + 40 && std::abs(y + dy - 70) < 20)
            level = 0.7 * landscape(2 * (x + dx - left), 2 * (y + dy), 4) - 0.1;
        return level * (index >= 2 ? scene.light : 1) + scene.noise / 255 * jolt();
    });
}

using Box = std::array<int, 4>; // Left, top, and just past the right and bottom.

std::vector<Box> regions_on(GstBuffer* buffer)
{
    std::vector<Box> boxes;
    for (const auto& [id, box, zone] : surveillance::regions_on(buffer))
        boxes.push_back({int(box.x), int(box.y), int(box.x + box.width), int(box.y + box.height)});
    return boxes;
}

std::vector<std::vector<Box>> regions_in(const Scene& scene, const std::string& line = "oclmotion",
                                         int frames = 6)
{
    Rig rig(line);
    std::vector<std::vector<Box>> found;
    for (int index = 0; index < frames; ++index) {
        rig.push(frame_of(scene, index));
        found.push_back(regions_on(gst_sample_get_buffer(rig.pull_sample().get())));
    }
    return found;
}

const std::map<std::string, Scene> nuisances{
    {"none", {}},
    {"noisy_wall", {.is_blank = true, .noise = 12}},
    {"brighter", {.noise = 2, .light = 1.4}},
    {"darker", {.noise = 2, .light = 0.6}},
    {"shake", {.noise = 2, .shake = 2}},
    {"all", {.noise = 5, .shake = 2, .light = 1.4}},
};

/// The object moves into frames 10 to 12, and 30 to 32.
Image two_events(int index)
{
    return frame_of({.object = 6}, std::clamp(index - 9, 0, 3) + std::clamp(index - 29, 0, 3));
}

std::vector<Image> one_event()
{
    std::vector<Image> frames;
    for (int index = 7; index < 16; ++index)
        frames.push_back(two_events(index));
    return frames;
}

} // namespace

ELEMENT(oclmotion, .shape = Shape::analyser, .stands_for_shape = true, .passes_input_on = true,
        .hints = {{.properties = "threshold min-area min-duration draw", .frames = one_event},
                  {.properties = "ignore zones", .values = {"all:0,0,1,1"}, .frames = one_event},
                  {.properties = "gate", .with = "pre-roll=0", .frames = one_event},
                  {.properties = "hold pre-roll",
                   .with = "gate=true",
                   .values = {"0.1"},
                   .frames = one_event}});

TEST_EACH(only_the_object_moves, nuisance,
          {"none", "noisy_wall", "brighter", "darker", "shake", "all"})
{
    Scene scene = nuisances.at(nuisance);
    for (const auto& boxes : regions_in(scene))
        CHECK_EQUAL(boxes.size(), 0U);

    scene.object = 5;
    const auto found = regions_in(scene);
    for (int index = 2; index < 6; ++index) {
        CHECK(found[index].size() == 1, found[index].size(), " in frame ", index);
        const Box truth{55 + 5 * index, 50, 100 + 5 * index, 90};
        for (int side = 0; side < 4; ++side)
            CHECK_NEAR(found[index][0][side], truth[side], 24); // A block and its rim.
    }
}

TEST(thin_lines_do_not_move_when_the_camera_shakes)
{
    Rig rig("oclmotion");
    for (const int shake : {0, 2, -1, 1, -2, 3})
        rig.push(grey_picture(caps("GRAY8", width, height), [&](int x, int y) {
            const bool is_line = (x + shake + 20) % 37 < 3 || (y - shake + 20) % 29 < 2;
            return is_line ? 0.85 : 0.4 * landscape(x + shake, y - shake);
        }));
    rig.finish();
    CHECK_EQUAL(rig.messages(GST_MESSAGE_ELEMENT).size(), 0U);
}

TEST(the_limits_apply_and_a_flow_meta_serves)
{
    const Scene scene{.shake = 1, .object = 5};
    CHECK(regions_in(scene, "oclmotion min-area=0.2").back().empty());
    CHECK(regions_in(scene, "oclmotion threshold=0.5").back().empty());
    CHECK_EQUAL(regions_in(scene, "oclflow view=none ! oclmotion").back().size(), 1U);

    Rig rig("oclmotion min-duration=0");
    for (int index = 0; index < 2; ++index) {
        Owned<GstBuffer> buffer = frame_of({.shake = 8}, index).buffer();
        claim_shift(buffer.get(), width, height, 0);
        rig.push(frame_of({}, 0).caps(), std::move(buffer));
    }
    rig.finish();
    CHECK_EQUAL(rig.messages(GST_MESSAGE_ELEMENT).size(), 2U);
}

TEST(regions_count_from_the_corner_of_a_cropped_buffer)
{
    const Scene scene{.object = 6};
    const std::vector<Box> plain = regions_in(scene).back();
    CHECK_EQUAL(plain.size(), 1U);

    // oclconvert applies the crop, which oclmotion passes on.
    Rig rig("oclmotion ! oclconvert ! video/x-raw,format=NV12");
    for (int index = 0; index < 6; ++index) {
        rig.push(frame_of(scene, index), {.crop_x = 16, .crop_y = 8});
        const Owned<GstSample> sample = rig.pull_sample();
        CHECK(index < 5 || regions_on(gst_sample_get_buffer(sample.get())) == plain);
    }
}

TEST(slow_motion_adds_up)
{
    const auto found = regions_in({.object = 0.25}, "oclmotion", 25);
    CHECK(std::ranges::any_of(found, [](const auto& boxes) { return !boxes.empty(); }));
}

TEST(draw_changes_the_outline_and_nothing_else)
{
    Rig rig("oclmotion draw=true min-duration=0");
    const Image moved = frame_of({.object = 5}, 1);
    rig.push(frame_of({.object = 5}, 0));
    rig.push(moved);
    CHECK_EQUAL(difference(rig.pull(), frame_of({.object = 5}, 0)), 0);
    const Owned<GstSample> sample = rig.pull_sample();
    const Box box = regions_on(gst_sample_get_buffer(sample.get())).at(0);
    const Image drawn = image_of(sample.get());
    for (int y = 0; y < height; ++y)
        for (int x = 0; x < width; ++x) {
            const int depth = std::min({x - box[0], y - box[1], box[2] - 1 - x, box[3] - 1 - y});
            const bool is_line = depth == 0 || depth == 1;
            CHECK_EQUAL(drawn.code(0, x, y),
                        is_line ? drawn.code(0, box[0], box[1]) : moved.code(0, x, y));
        }
    CHECK(drawn.code(0, box[0], box[1]) >= 149);
}

TEST(messages_mark_each_event)
{
    Rig rig("oclmotion hold=0.55");
    for (int index = 0; index < 34; ++index)
        rig.push(two_events(index));
    CHECK_EQUAL(rig.finish().size(), 34U);
    const std::vector<std::string> messages = rig.messages(GST_MESSAGE_ELEMENT);
    CHECK_EQUAL(messages.size(), 4U);
    const std::array tenths{11, 18, 31, 33};
    for (int index = 0; index < 4; ++index)
        CHECK(contains(messages[index], join(index % 2 ? "motion-end" : "motion-start",
                                             ", timestamp=(guint64)", tenths[index], "00000000")),
              messages[index]);
}

TEST(the_gate_passes_events_with_their_pre_roll_and_gaps_for_the_rest)
{
    Rig rig("oclmotion name=tested gate=true hold=0.15 pre-roll=0.2");
    const Journal journal(rig, "tested", 100 * GST_MSECOND);
    for (int index = 0; index < 38; ++index)
        rig.push(two_events(index));
    const std::vector<Image> frames = rig.finish();
    CHECK_EQUAL(journal.text(), "gap 0-1, gap 1-7, custom-downstream, 7, 8, 9, 10, 11, 12, 13, "
                                "gap 14-15, gap 15-25, gap 25-27, custom-downstream, 27, 28, 29, "
                                "30, 31, 32, 33, gap 34-35, gap 35-38, eos");
    for (int index = 0; index < 7; ++index)
        CHECK_EQUAL(difference(frames.at(index), two_events(7 + index)), 0);
}

TEST(a_quiet_stream_prerolls)
{
    const Owned<GstElement> pipeline(
        gst_parse_launch(join("videotestsrc pattern=black ! ", caps("GRAY8", 64, 48),
                              " ! oclmotion gate=true ! fakesink")
                             .c_str(),
                         nullptr));
    gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
    const auto change = gst_element_get_state(pipeline.get(), nullptr, nullptr, 60 * GST_SECOND);
    gst_element_set_state(pipeline.get(), GST_STATE_NULL);
    CHECK_EQUAL(change, GST_STATE_CHANGE_SUCCESS);
}

TEST(each_event_can_go_to_a_file_of_its_own)
{
    Rig rig("oclmotion gate=true hold=0.15 pre-roll=0.2 ! multifilesink name=out0 "
            "next-file=discont location=" +
            temporary_file("event-%d"));
    for (int index = 0; index < 38; ++index)
        rig.push(two_events(index));
    rig.end(0);
    for (const char* name : {"event-0", "event-1"})
        CHECK_EQUAL(std::filesystem::file_size(temporary_file(name)), 7U * width * height);
}
