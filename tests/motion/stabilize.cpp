#include "support/description.hpp"
#include "support/motion.hpp"

#include <complex>
#include <optional>
#include <random>

using namespace test;

namespace {

using Point = std::complex<double>;
constexpr int width = 192;
constexpr int height = 144;
constexpr Point centre(0.5 * (width - 1), 0.5 * (height - 1));
constexpr std::array<Point, 2> beacons{Point(-36, -6), Point(36, 6)};

struct Pose {
    Point shift;
    Point factor = 1;
};

/// A dim landscape with two bright beacons, whose places show what became of the camera's moves.
Image view(const Pose& pose, int seed = 0, std::optional<double> intruder = {})
{
    return grey_picture(caps("GRAY8", width, height), [&](int x, int y) {
        if (intruder && y < 40 && std::abs(x - *intruder) < 40)
            return 0.55 * landscape(x - *intruder, y, 9);
        const Point place = (Point(x, y) - centre - pose.shift) / pose.factor;
        double level = 0.55 * landscape(place.real(), place.imag(), seed);
        for (const Point beacon : beacons)
            level += (1 - level) * std::exp(-std::norm(place - beacon) / 30);
        return level;
    });
}

Pose pose_in(const Image& frame, int first_row = 0, int row_step = 1)
{
    std::array<Point, 2> sums;
    std::array<double, 2> weights{};
    for (int y = 30 + first_row; y < height - 30; y += row_step)
        for (int x = 0; x < width; ++x)
            if (const double weight = frame.value(0, x, y) - 0.6; weight > 0) {
                sums.at(x > centre.real()) += weight * (Point(x, y) - centre);
                weights.at(x > centre.real()) += weight;
            }
    const Point left = sums[0] / weights[0];
    const Point right = sums[1] / weights[1];
    return {0.5 * (left + right), (right - left) / (beacons[1] - beacons[0])};
}

/// `shake` is in pixels on each axis, and `wobble` in radians and in zoom.
std::vector<Image> filmed(int count, double pan, double shake, double wobble = 0,
                          bool has_intruder = false)
{
    std::mt19937 random(5);
    const auto jolt = [&] { return std::sqrt(12) * (random() / 0x1p32 - 0.5); };
    std::vector<Image> frames;
    for (int index = 0; index < count; ++index) {
        const Point shift{pan * (index - 0.5 * count) + shake * jolt(), shake * jolt()};
        frames.push_back(view({shift, std::exp(wobble * Point{jolt(), jolt()})}, 0,
                              has_intruder ? std::optional(5.0 * index) : std::nullopt));
    }
    return frames;
}

struct Steps {
    explicit Steps(const std::vector<Image>& frames)
    {
        const double count = double(frames.size()) - 1;
        Pose last = pose_in(frames.front());
        for (const Image& frame : std::span(frames).subspan(1)) {
            const Pose pose = pose_in(frame);
            mean += (pose.shift - last.shift) / count;
            deviation += std::norm(pose.shift - last.shift) / count;
            wobble += std::norm(pose.factor / last.factor - 1.0) / count;
            last = pose;
        }
        deviation = std::sqrt(deviation - std::norm(mean));
        wobble = std::sqrt(wobble);
    }

    Point mean;
    double deviation = 0;
    double wobble = 0;
};

} // namespace

ELEMENT(oclstabilize, .shape = Shape::delayer, .stands_for_shape = true,
        .hints = {{.properties = "smoothing lookahead", .values = {"1"}, .frames = [] {
                       return filmed(6, 0.4, 2);
                   }}});

TEST(shake_goes_and_the_pan_stays)
{
    const std::vector<Image> frames = filmed(60, 0.4, 5);
    CHECK_NEAR(Steps(frames).deviation, 10, 1.5);
    const std::vector<Image> steadied = run("oclstabilize", frames);
    CHECK_EQUAL(steadied.size(), frames.size());
    const Steps steps(steadied);
    CHECK(steps.deviation < 0.27, steps.deviation);
    CHECK_NEAR(steps.mean, Point(0.4 * 1.1, 0), 0.15);

    const double live = Steps(run("oclstabilize lookahead=0", frames)).deviation;
    CHECK(live < 1.5, live);
    const double light = Steps(run("oclstabilize smoothing=4", frames)).deviation;
    CHECK(light > 3 * steps.deviation && light < 5, light);
}

TEST(rotation_and_zoom_go_while_an_object_crosses)
{
    const std::vector<Image> frames = filmed(30, 0, 2, 0.01, true);
    CHECK(Steps(frames).wobble > 0.015);
    const Steps steps(run("oclstabilize", frames));
    CHECK(steps.wobble < 0.004, steps.wobble);
    CHECK(steps.deviation < 0.27, steps.deviation);
}

TEST(lock_holds_the_first_view)
{
    const std::vector<Image> frames = filmed(30, 0.5, 2, 0.005);
    const Pose first = pose_in(frames.front());
    for (const Image& frame : run("oclstabilize mode=lock zoom=1", frames)) {
        CHECK_NEAR(pose_in(frame).shift, first.shift, 0.6);
        CHECK_NEAR(pose_in(frame).factor, first.factor, 0.01);
    }
}

TEST_EACH(both_fields_are_steadied, shot, {"interlaced", "progressive"})
{
    // Progressive pictures are often sent as interlaced ones, and their fields must stay together.
    const std::vector<Image> moments = filmed(40, 0, 2);
    const std::string woven = caps("GRAY8", width, height, "interlace-mode=interleaved");
    std::vector<Image> frames;
    for (std::size_t index = 0; index < moments.size(); index += 2)
        frames.push_back(grey_picture(woven, [&](int x, int y) {
            return moments[index + (shot == "interlaced" ? y % 2 : 0)].value(0, x, y);
        }));
    for (const Image& frame : run("oclstabilize", frames))
        CHECK_NEAR(pose_in(frame, 1, 2).shift, pose_in(frame, 0, 2).shift, 0.5);
}

TEST(a_sudden_pan_does_not_bring_the_edge_into_view)
{
    const auto position = [](int index) { return 1.2 * std::max(index - 12, 0) - 16; };
    std::vector<Image> frames;
    for (int index = 0; index < 36; ++index)
        frames.push_back(view({position(index)}));
    frames = run("oclstabilize lookahead=0 smoothing=200", frames);
    for (int index = 0; index < 36; ++index)
        CHECK_NEAR(pose_in(frames[index]).shift.real(), 1.1 * position(index), 0.05 * width);
}

TEST(a_still_picture_is_only_enlarged)
{
    const std::vector frames(3, view({}));
    CHECK(difference(run("oclstabilize zoom=1", frames).back(), frames[0]) <= 1);
    const Image enlarged = run("oclstabilize zoom=1.25", frames).back();
    CHECK(psnr(enlarged, view({0, 1.25})) > 48, psnr(enlarged, view({0, 1.25})));
}

TEST(a_cut_starts_afresh)
{
    std::vector<Image> frames = filmed(6, 3, 2);
    const std::vector second{view({2}, 1), view({-1}, 1), view({3}, 1)};
    // Without the beacons' help, since they would be all that the two scenes share.
    for (Image& frame : frames)
        frame = grey_picture(frame.caps(), [&](int x, int y) { return 1 - frame.value(0, y, x); });
    frames.insert(frames.end(), second.begin(), second.end());
    const std::vector<Image> joined = run("oclstabilize", frames);
    const std::vector<Image> alone = run("oclstabilize", second);
    for (int index = 0; index < 3; ++index)
        CHECK_EQUAL(difference(joined.at(6 + index), alone[index]), 0);
}

TEST(a_flow_meta_is_used_unless_frames_were_dropped)
{
    for (const bool drops : {false, true}) {
        Rig rig("oclstabilize mode=lock zoom=1");
        const Image still = view({});
        for (const int index : {0, drops ? 2 : 1}) {
            Owned<GstBuffer> buffer = still.buffer();
            GST_BUFFER_PTS(buffer.get()) = index * frame_time;
            GST_BUFFER_DURATION(buffer.get()) = frame_time;
            claim_shift(buffer.get(), width, height, 4);
            rig.push(still.caps(), std::move(buffer));
        }
        CHECK_NEAR(pose_in(rig.finish().at(1)).shift, Point(drops ? 0 : -4, 0), 0.3);
    }
}
