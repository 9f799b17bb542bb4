// The vectors of oclflow, against scenes whose motion is known.
#include "support/description.hpp"
#include "support/motion.hpp"

#include <random>

using namespace test;

namespace {

constexpr int width = 384;
constexpr int height = 256;

Parameters presets() { return slow_except({"fast", "balanced"}, {"fast", "balanced", "best"}); }

Image picture(const std::function<double(int, int)>& level)
{
    return grey_picture(caps("NV12", width, height), level);
}

Image moved(double u, double v, int seed = 0)
{
    return picture([=](int x, int y) { return landscape(x - u, y - v, seed); });
}

ReportedFlow flow_between(const Image& first, const Image& second,
                          const std::string& preset = "balanced")
{
    return flows_of("oclflow view=none preset=" + preset, {first, second}).back();
}

/// A square of 64 pixels at (left, 96) in front of `behind`.
double with_square(int x, int y, int left, double behind)
{
    return x >= left && x < left + 64 && y >= 96 && y < 160 ? landscape(x - left, y, 7) : behind;
}

std::function<bool(int, int)> near_square(int left, int margin)
{
    return [=](int x, int y) {
        return x >= left - margin && x < left + 64 + margin && y >= 96 - margin && y < 160 + margin;
    };
}

Motion uniform(double u, double v)
{
    return [=](int, int) { return Vector{u, v}; };
}

/// Of 8 codes.
double sensor_noise()
{
    static std::mt19937 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): the same on every run.
    return std::normal_distribution(0.0, 8.0 / 219)(random);
}

double mean_confidence(const ReportedFlow& flow, const std::function<bool(int, int)>& counts)
{
    double sum = 0;
    int count = 0;
    for (int y = 0; y < flow.height; ++y)
        for (int x = 0; x < flow.width; ++x) {
            const float confidence = flow.confidences[y * flow.width + x];
            CHECK(confidence >= 0 && confidence <= 1, confidence);
            sum += counts(x, y) ? confidence : 0;
            count += int(counts(x, y));
        }
    return sum / count;
}

} // namespace

// The colour wheel magnifies the noise of the vectors when `max-motion` is small.
ELEMENT(oclflow, .shape = Shape::analyser, .colourless = "view=none", .format_tolerance = 4,
        .guides_later_elements = true,
        .hints = {{.properties = "location",
                   .tested_by = "flow_output/each_frame_gets_a_middlebury_file"}});

TEST_EACH(shifts_are_measured_in_source_pixels, preset, presets())
{
    const Image first = moved(0, 0);
    for (const double shift : {0.5, 3.0, 20.0, -40.0}) {
        const ReportedFlow flow = flow_between(first, moved(shift, -shift / 2), preset);
        CHECK(flow.valid && !flow.scene_cut && flow.width == width && flow.height == height);
        const auto stays = [=](int x, int y) {
            return x + shift >= 0 && x + shift < width && y - shift / 2 >= 0 &&
                   y - shift / 2 < height;
        };
        CHECK_NEAR(flow.error(uniform(shift, -shift / 2), stays), 0, preset == "best" ? 0.1 : 0.25);
        CHECK_NEAR(flow.error({shift, -shift / 2}), 0, 1);
        CHECK_NEAR(flow.global_u, shift, 0.15);
        CHECK_NEAR(flow.global_v, -shift / 2, 0.15);
    }
}

TEST_EACH(vectors_lie_at_the_previous_frames_pixels, preset, presets())
{
    const auto scene = [](int left) {
        return picture([=](int x, int y) { return with_square(x, y, left, landscape(x, y)); });
    };
    // The square moves further than the pyramid alone would follow it.
    const ReportedFlow flow = flow_between(scene(100), scene(148), preset);
    CHECK_NEAR(flow.error(uniform(48, 0), near_square(100, -12)), 0, 1);
    CHECK_NEAR(flow.error(uniform(0, 0), std::not_fn(near_square(124, 56))), 0, 0.1);
    CHECK_NEAR(std::hypot(flow.global_u, flow.global_v), 0, 0.05);

    // What the square comes to hide has no match.
    const auto hidden = [](int x, int y) { return x >= 180 && x < 200 && y >= 112 && y < 144; };
    CHECK(mean_confidence(flow, hidden) < 0.3, mean_confidence(flow, hidden));
    CHECK(mean_confidence(flow, std::not_fn(near_square(124, 56))) > 0.7);
}

TEST_EACH(a_turn_and_a_zoom_are_followed, preset, presets())
{
    const Motion truth = [](int x, int y) {
        const double dx = x - (width - 1) / 2.0;
        const double dy = y - (height - 1) / 2.0;
        return Vector{1.03 * (dx * std::cos(0.02) - dy * std::sin(0.02)) - dx + 2,
                      1.03 * (dx * std::sin(0.02) + dy * std::cos(0.02)) - dy - 1};
    };
    const Image first =
        picture([&](int x, int y) { return landscape(x + truth(x, y)[0], y + truth(x, y)[1]); });
    const ReportedFlow flow = flow_between(first, moved(0, 0), preset);
    CHECK_NEAR(flow.error(truth), 0, preset == "best" ? 0.15 : 0.4);
    CHECK_NEAR(flow.global_rotation, 0.02, 0.001);
    CHECK_NEAR(flow.global_zoom, 1.03, 0.001);
    CHECK_NEAR(std::hypot(flow.global_u - 2, flow.global_v + 1), 0, 0.1);
}

TEST_EACH(a_thing_that_grows_as_it_moves_is_followed_in_every_direction, preset, presets())
{
    for (const auto& [u, v] : {Vector{70, 0}, {-70, 0}, {0, 70}, {0, -70}}) {
        const auto scene = [](double middle_x, double middle_y, double size) {
            return grey_picture(caps("NV12", 560, 400), [=](int x, int y) {
                const Vector place{(x - middle_x) / size, (y - middle_y) / size};
                return std::hypot(place[0], place[1]) < 80 ? landscape(place[0], place[1], 7)
                                                           : landscape(x, y);
            });
        };
        const Vector from{280 - u / 2, 200 - v / 2};
        const Motion truth = [&, shift = Vector{u, v}](int x, int y) {
            return Vector{shift[0] + 0.15 * (x - from[0]), shift[1] + 0.15 * (y - from[1])};
        };
        const auto is_inside = [&](int x, int y) {
            return std::hypot(x - from[0], y - from[1]) < 40;
        };
        const ReportedFlow flow =
            flow_between(scene(from[0], from[1], 1), scene(from[0] + u, from[1] + v, 1.15), preset);
        CHECK_NEAR(flow.error(truth, is_inside), 0, 2);
    }
}

// What the two do not cancel adds up when points are carried through a clip.
TEST_EACH(the_way_back_undoes_a_small_motion, preset, {"balanced", "best"})
{
    const std::vector<ReportedFlow> flows =
        flows_of("oclflow view=none preset=" + preset, {moved(0, 0), moved(1.4, 0.6), moved(0, 0)});
    const Motion back = [&](int x, int y) {
        const auto [u, v] = flows[2].at(std::min(x + 1, width - 1), std::min(y + 1, height - 1));
        return Vector{-u, -v};
    };
    CHECK_NEAR(flows[1].error(back), 0, preset == "best" ? 0.013 : 0.03);
}

TEST_EACH(a_change_of_light_is_not_motion, preset, presets())
{
    const Image first = moved(0, 0);
    for (const auto& light : {Vector{0.6, 0}, {1.4, -0.1}, {1, 0.1}}) {
        const Image second =
            picture([&](int x, int y) { return light[0] * landscape(x - 5, y) + light[1]; });
        const ReportedFlow flow = flow_between(first, second, preset);
        CHECK(flow.valid);
        CHECK_NEAR(flow.error({5, 0}), 0, 0.3);
    }
}

TEST_EACH(a_noisy_blank_wall_is_still, preset, presets())
{
    const auto wall = [](double level) {
        return picture([=](int, int) { return level + sensor_noise(); });
    };
    for (const double level : {0.5, 0.7}) {
        const ReportedFlow flow = flow_between(wall(0.5), wall(level), preset);
        CHECK(flow.valid && !flow.scene_cut);
        CHECK_NEAR(flow.error({0, 0}), 0, 0.1);
        CHECK(mean_confidence(flow, [](int, int) { return true; }) < 0.05);
    }
}

TEST_EACH(only_the_object_moves_on_a_blank_wall, preset, presets())
{
    const auto scene = [](int left) {
        return picture(
            [=](int x, int y) { return with_square(x, y, left, 0.3) + sensor_noise() / 2; });
    };
    const ReportedFlow flow = flow_between(scene(100), scene(108), preset);
    CHECK_NEAR(flow.error(uniform(8, 0), near_square(100, -8)), 0, 0.5);
    CHECK_NEAR(flow.error(uniform(0, 0), std::not_fn(near_square(104, 48))), 0, 0.3);
    CHECK_NEAR(flow.global_u, 0, 0.1);
}

TEST_EACH(any_size_gives_finite_vectors, preset, presets())
{
    for (const auto& [columns, rows] :
         {std::pair{1, 1}, {8, 8}, {200, 16}, {640, 12}, {3, 301}, {131, 67}, {257, 33}}) {
        const std::string format = caps("NV12", columns, rows);
        const std::vector frames{Image::noise(format), Image::noise(format), Image::scene(format),
                                 Image::scene(format, 2)};
        for (const ReportedFlow& flow : flows_of("oclflow view=none preset=" + preset, frames))
            CHECK(flow.width == columns && flow.height == rows &&
                      std::isfinite(flow.error({0, 0}) + flow.global_u + flow.global_zoom),
                  format);
    }
}

TEST_EACH(a_pair_gives_the_same_bits_whatever_came_before, preset, presets())
{
    const Image first = moved(0, 0);
    const Image second = moved(2.3, 1.1);
    const std::vector<ReportedFlow> flows = flows_of("oclflow view=none preset=" + preset,
                                                     {moved(30, 9), first, second, first, second});
    const ReportedFlow alone = flow_between(first, second, preset);
    for (const int index : {2, 4})
        CHECK(flows[index].pairs == alone.pairs && flows[index].confidences == alone.confidences &&
              flows[index].global_u == alone.global_u);
}

TEST(zeros_mark_the_start_a_cut_a_seek_and_a_new_size)
{
    Rig rig("oclflow view=none");
    const auto check_next = [&](const Image& frame, bool valid, bool cut) {
        rig.push(frame);
        const ReportedFlow flow(gst_sample_get_buffer(rig.pull_sample().get()));
        CHECK(bool(flow.valid) == valid && bool(flow.scene_cut) == cut &&
              flow.width == frame.width());
        CHECK_EQUAL(flow.error({0, 0}) > 0, valid);
        CHECK_EQUAL(flow.global_u != 0, valid);
    };
    check_next(moved(0, 0), false, false);
    check_next(moved(2, 0), true, false);
    check_next(moved(0, 0, 1), false, true);
    check_next(moved(2, 0, 1), true, false);
    check_next(picture([](int, int) { return 0; }), false, true);
    check_next(moved(0, 0), false, true);
    rig.seek(0);
    check_next(moved(2, 0), false, false);
    check_next(moved(4, 0), true, false);
    check_next(Image::scene(caps("NV12", 70, 46)), false, false);
}

TEST(the_preset_changes_while_playing)
{
    Rig rig("oclflow name=flow view=none");
    for (const std::string& preset : presets().all) {
        gst_util_set_object_arg(G_OBJECT(rig.element("flow")), "preset", preset.c_str());
        rig.push(moved(0, 0));
        rig.push(moved(3, 1));
        rig.pull_sample();
        CHECK(ReportedFlow(gst_sample_get_buffer(rig.pull_sample().get())).pairs ==
              flow_between(moved(0, 0), moved(3, 1), preset).pairs);
    }
}

TEST_EACH(interlaced_video_is_measured_on_its_top_field, preset, presets())
{
    const auto woven = [](double u, double v) {
        return grey_picture(caps("NV12", width, height, "interlace-mode=interleaved"),
                            [=](int x, int y) {
                                return y % 2 == 0 ? landscape(x - u, y - v) : landscape(x, y, 3);
                            });
    };
    CHECK_NEAR(flow_between(woven(0, 0), woven(6, 4), preset).error({6, 4}), 0, 0.3);
}
