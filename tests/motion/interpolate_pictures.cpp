// The pictures that oclinterpolate makes of scenes that a flow alone gets wrong.
#include "support/description.hpp"
#include "support/motion.hpp"

#include <fstream>
#include <numbers>

using namespace test;

namespace {

constexpr int width = 320;
constexpr int height = 160;
constexpr auto doubled = " ! video/x-raw,framerate=60/1";

using Scene = std::function<double(double x, double y, double time)>;

Image frame_at(const Scene& scene, double time, const std::string& format = "GRAY8")
{
    return grey_picture(caps(format, width, height),
                        [&](int x, int y) { return scene(x, y, time); });
}

std::vector<Image> frames_at(const Scene& scene, const std::vector<double>& times)
{
    std::vector<Image> frames;
    frames.reserve(times.size());
    for (const double time : times)
        frames.push_back(frame_at(scene, time));
    return frames;
}

/// The share of the pixels that `counts` which are over 40 8-bit levels off, halfway through a
/// pair.
double share_broken(const Scene& scene, const std::function<bool(int, int)>& counts)
{
    const Image made = run(join("oclinterpolate", doubled), frames_at(scene, {0, 1})).at(1);
    const Image truth = frame_at(scene, 0.5);
    double broken = 0;
    double all = 0;
    for (int y = 0; y < height; ++y)
        for (int x = 0; x < width; ++x)
            if (counts(x, y)) {
                broken += int(std::abs(made.code(0, x, y) - truth.code(0, x, y)) > 40);
                ++all;
            }
    return broken / all;
}

double pan(double x, double y, double pixels) { return landscape(x - pixels, y); }

std::vector<Image> on_twos() { return frames_at(pan, {0, 0, 8, 8, 16, 16}); }
std::vector<Image> speeding_up() { return frames_at(pan, {0, 2, 12, 30}); }

} // namespace

ELEMENT(oclinterpolate, .shape = Shape::retimer, .stands_for_shape = true, .recipe = "@ rate=0.5",
        .hints = {{.properties = "lookahead", .values = {"2"}, .frames = speeding_up},
                  {.properties = "skip-repeats", .frames = on_twos}});

TEST(thin_still_lines_stay_whole_and_leave_no_ghosts)
{
    const auto is_line = [](int x, int y) {
        return std::abs(y - 110) < 8 && std::abs(x - 160) < 100 && (x + y / 3) % 23 < 2;
    };
    const Scene scene = [&](double x, double y, double time) {
        return is_line(int(x), int(y)) ? 1 : 0.8 * landscape(x - 10 * time, y);
    };
    CHECK_NEAR(share_broken(scene, is_line), 0, 0.005);
    CHECK_NEAR(share_broken(scene, [](int, int y) { return std::abs(y - 110) < 8; }), 0, 0.005);
}

TEST(faint_still_bars_stay_whole)
{
    const auto is_bar = [](int x) { return x % 40 / 2 == 10; };
    const Scene scene = [&](double x, double y, double time) {
        return is_bar(int(x)) ? 0.38 : 0.3 + 0.4 * landscape(x - 10 * time, y);
    };
    const Image made = run(join("oclinterpolate", doubled), frames_at(scene, {0, 1})).at(1);
    int kept = 0;
    for (int y = 0; y < height; ++y)
        for (int x = 0; x < width; ++x)
            kept += int(is_bar(x) && std::abs(made.value(0, x, y) - 0.38) < 0.02);
    CHECK(kept > 0.95 * height * width / 20, kept);
}

TEST_EACH(a_repeating_pattern_stays_whole, period, {"8", "12", "20", "40"})
{
    const double pixels = std::stod(period);
    for (const bool fills_the_frame : {false, true}) {
        const Scene scene = [&](double x, double y, double time) {
            x -= 0.3 * pixels * time;
            if (!fills_the_frame && (std::abs(x - 160) > 80 || std::abs(y - 80) > 40))
                return landscape(x, y);
            const double wave = 2 * std::numbers::pi / pixels;
            return 0.5 + 0.35 * std::sin(wave * x) * (0.7 + 0.3 * std::cos(wave * y));
        };
        const auto is_inside = [](int x, int y) {
            return std::abs(x - 160) < 64 && std::abs(y - 80) < 32;
        };
        CHECK(share_broken(scene, is_inside) < 0.01, share_broken(scene, is_inside), " with ",
              fills_the_frame);
    }
}

TEST(a_new_frame_is_as_sharp_as_its_neighbours)
{
    const auto detail = [](const Image& frame) {
        double sum = 0;
        for (int y = 8; y < height - 8; ++y)
            for (int x = 8; x < width - 8; ++x)
                sum += std::pow(frame.value(0, x + 1, y) - frame.value(0, x, y), 2);
        return std::sqrt(sum);
    };
    // Halfway, this is half a pixel off both ways. Catmull-Rom's filter keeps 0.8 of the detail.
    const Scene scene = [](double x, double y, double time) {
        return landscape(2.5 * (x - 3 * time), 2.5 * (y - time));
    };
    const std::vector<Image> frames =
        run(join("oclinterpolate", doubled), frames_at(scene, {0, 1}));
    CHECK_NEAR(detail(frames.at(1)) / detail(frames.at(0)), 1, 0.14);
}

TEST_EACH(colour_moves_with_luma, format,
          slow_except({"NV12"}, {"NV12", "YUY2", "RGBA", "A420", "P010_10LE"}))
{
    const std::string size = caps(format, 150, 70);
    const Image made =
        run(join("oclinterpolate", doubled), {Image::scene(size), Image::scene(size, 3)}).at(1);
    CHECK(psnr(made, Image::scene(size, 1.5)) > 38, psnr(made, Image::scene(size, 1.5)));
}

TEST(a_second_frame_of_lookahead_follows_acceleration)
{
    // These positions lie on a parabola, which passes 6 where the straight line passes 7.
    // The frame before the pair accounts for half of that bend.
    const auto middle = [](const std::string& element) {
        return run(element + doubled, speeding_up()).at(3);
    };
    CHECK(psnr(middle("oclinterpolate lookahead=2"), frame_at(pan, 6)) > 42);
    CHECK(psnr(middle("oclinterpolate"), frame_at(pan, 6.5)) > 42);

    const std::string path = temporary_file("frames");
    std::ofstream file(path, std::ios::binary);
    for (const Image& frame : speeding_up())
        for (int pixel = 0; pixel < width * height; ++pixel)
            file.put(char(frame.code(0, pixel % width, pixel / width)));
    file.close();
    Rig rig(join("filesrc location=", path, " ! rawvideoparse format=gray8 width=", width,
                 " height=", height, " framerate=30/1 ! oclinterpolate", doubled));
    CHECK_EQUAL(difference(rig.finish().at(3), middle("oclinterpolate lookahead=2")), 0);
}

TEST(a_still_pair_does_not_move_before_a_pan)
{
    const std::vector<Image> frames = frames_at(pan, {0, 0, 0, 20});
    CHECK(difference(run(join("oclinterpolate lookahead=2", doubled), frames).at(3), frames[0]) <=
          1);
}

TEST(a_repeated_frame_does_not_bend_the_paths_beside_it)
{
    const std::vector<Image> frames =
        run(join("oclinterpolate lookahead=2", doubled), frames_at(pan, {0, 10, 20, 20}));
    CHECK(psnr(frames.at(3), frame_at(pan, 15)) > 42, psnr(frames.at(3), frame_at(pan, 15)));
}

TEST(repeats_are_skipped_and_the_length_is_kept)
{
    const std::vector<Image> frames =
        run(join("oclinterpolate skip-repeats=true", doubled), on_twos());
    CHECK_EQUAL(frames.size(), 12U);
    for (int index = 0; index < 12; ++index)
        CHECK(psnr(frames[index], frame_at(pan, std::min(2 * index, 16))) > 42, index);
}

TEST(a_repeat_that_an_encoder_has_refined_is_skipped)
{
    // Times from 100 on show the same picture, with one block 6 8-bit levels brighter.
    const Scene refined = [](double x, double y, double time) {
        return pan(x, y, std::fmod(time, 100)) + (time >= 100 && x < 16 && y < 16 ? 0.025 : 0);
    };
    const std::vector<Image> frames =
        run("oclinterpolate skip-repeats=true", frames_at(refined, {0, 0, 16, 116, 32, 32}));
    CHECK(psnr(frames.at(3), frame_at(pan, 24)) > 36, psnr(frames.at(3), frame_at(pan, 24)));
}

TEST(film_is_evened_out_and_lost_frames_are_filled_in)
{
    for (const bool is_film : {true, false}) {
        // Pictures are shown for three frames and two in turn.
        std::vector<double> shown;
        for (int index = 0; index < 24; ++index) {
            const int first = index - (index % 5 < 3 ? index % 5 : index % 5 - 3);
            shown.push_back(is_film && first % 5 == 3 ? 4 * (first - 0.5) : 4 * first);
        }
        const std::vector<Image> frames =
            run("oclinterpolate skip-repeats=true", frames_at(pan, shown));
        for (int index = 11; index < 22; ++index)
            CHECK(psnr(frames.at(index), frame_at(pan, 4 * index - (is_film ? 1 : 0))) > 40, index);
    }
}

TEST(a_long_still_is_held_and_a_small_change_is_no_repeat)
{
    std::vector<double> times(10, 0);
    times.push_back(8);
    const std::vector<Image> held = frames_at(pan, times);
    CHECK_EQUAL(difference(run("oclinterpolate skip-repeats=true", held).at(9), held[0]), 0);

    const Scene blinking = [](double x, double y, double time) {
        return time == 1 && std::hypot(x - 99, y - 50) < 3 ? 0 : landscape(x, y);
    };
    const std::vector<Image> frames = frames_at(blinking, {0, 1, 2});
    CHECK_EQUAL(difference(run("oclinterpolate skip-repeats=true", frames).at(1), frames[1]), 0);
}
