// Cameras whose picture does more than shift, turn and zoom, and text that stays put on it.
#include "support/motion.hpp"

#include <complex>
#include <random>

using namespace test;

namespace {

constexpr int width = 384;
constexpr int height = 216;
constexpr Vector centre{0.5 * (width - 1), 0.5 * (height - 1)};

/// Numbers with a deviation of 1, the same on every run.
std::vector<double> jolts(int count, unsigned seed)
{
    std::mt19937 random(seed);
    std::vector<double> values(count);
    for (double& value : values)
        value = std::sqrt(12) * (random() / 0x1p32 - 0.5);
    return values;
}

/// `place` gives the point of the landscape that is seen at a distance from the frame's centre.
Image view(const std::function<Vector(double x, double y)>& place, const std::string& more = "",
           bool has_text = false)
{
    return grey_picture(caps("GRAY8", width, height, more), [&](int x, int y) {
        if (has_text && (std::abs(y - 16) < 7 || std::abs(y - 200) < 7))
            return landscape(3 * x, 3 * y, 5) > 0.5 ? 1.0 : 0.0;
        const auto [across, down] = place(x - centre[0], y - centre[1]);
        const bool is_sky = has_text && down < -20;
        return is_sky ? 0.7 : landscape(across, down);
    });
}

/// Where a camera with a lens of 60 degrees looks, once it has turned right by `angle` radians.
Vector panned(double x, double y, double angle)
{
    const double focal = 0.5 * width * std::sqrt(3);
    const double depth = std::cos(angle) - x / focal * std::sin(angle);
    return {(x * std::cos(angle) + focal * std::sin(angle)) / depth, y / depth};
}

/// The deviation of the steps from frame to frame around one place, by Lucas and Kanade's
/// formula. It is exact for steps of under a pixel, and gives over a pixel for larger ones.
double shake_at(const std::vector<Image>& frames, int middle_x, int middle_y)
{
    std::complex<double> mean;
    double squares = 0;
    for (std::size_t index = 1; index < frames.size(); ++index) {
        const auto both = [&](int x, int y) {
            return frames[index].value(0, x, y) + frames[index - 1].value(0, x, y);
        };
        double xx = 0;
        double xy = 0;
        double yy = 0;
        double xt = 0;
        double yt = 0;
        for (int y = middle_y - 12; y < middle_y + 12; ++y)
            for (int x = middle_x - 30; x < middle_x + 30; ++x) {
                const double gx = (both(x + 1, y) - both(x - 1, y)) / 4;
                const double gy = (both(x, y + 1) - both(x, y - 1)) / 4;
                const double change =
                    frames[index].value(0, x, y) - frames[index - 1].value(0, x, y);
                xx += gx * gx;
                xy += gx * gy;
                yy += gy * gy;
                xt += gx * change;
                yt += gy * change;
            }
        const std::complex step =
            std::complex(yy * xt - xy * yt, xx * yt - xy * xt) / (xx * yy - xy * xy);
        mean += step / double(frames.size() - 1);
        squares += std::norm(step) / double(frames.size() - 1);
    }
    return std::sqrt(squares - std::norm(mean));
}

void check_steady(const std::vector<Image>& frames,
                  std::initializer_list<std::array<int, 2>> places, double bound)
{
    const std::vector<Image> steadied = run("oclstabilize zoom=1.15", frames);
    for (const auto& [x, y] : places) {
        CHECK(shake_at(frames, x, y) > 1, "the input at ", x, ", ", y);
        CHECK(shake_at(steadied, x, y) < bound, shake_at(steadied, x, y), " at ", x, ", ", y);
    }
}

} // namespace

TEST(the_meta_has_the_homography_of_a_pan)
{
    Rig rig("oclflow view=none");
    std::array<double, 9> h{};
    for (const double angle : {0.0, 0.03}) {
        rig.push(view([&](double x, double y) { return panned(x, y, angle); }));
        CHECK(
            gst_ocl_flow_get_homography(gst_sample_get_buffer(rig.pull_sample().get()), h.data()));
        // The best shift, turn and zoom is 2 pixels off at the corners.
        for (const double x : {0, width - 1})
            for (const double y : {0, height - 1}) {
                const Vector truth = panned(x - centre[0], y - centre[1], -angle);
                const double depth = h[6] * x + h[7] * y + h[8];
                CHECK_NEAR((h[0] * x + h[1] * y + h[2]) / depth, centre[0] + truth[0], 0.35);
                CHECK_NEAR((h[3] * x + h[4] * y + h[5]) / depth, centre[1] + truth[1], 0.35);
            }
    }
    CHECK(!gst_ocl_flow_get_homography(Owned<GstBuffer>(gst_buffer_new()).get(), h.data()));
}

TEST_EACH(the_field_that_an_application_gives_is_used, fields,
          {"global-u=3.0", "global-homography=<1.0,0.0,3.0,0.0,1.0,0.0,0.0,0.0,1.0>"})
{
    const auto shifted = [](double by) {
        return view([=](double x, double y) { return Vector{x + by, y}; });
    };
    const Owned<GstStructure> given(
        gst_structure_from_string(join("meta,", fields).c_str(), nullptr));
    const char* name = gst_structure_nth_field_name(given.get(), 0);
    Rig rig("oclstabilize mode=lock zoom=1");
    const Image still = shifted(0);
    for (int index = 0; index < 2; ++index) {
        Owned<GstBuffer> buffer = still.buffer();
        claim_shift(buffer.get(), width, height, 0);
        gst_structure_set_value(gst_custom_meta_get_structure(gst_buffer_get_custom_meta(
                                    buffer.get(), GST_OCL_FLOW_META_NAME)),
                                name, gst_structure_get_value(given.get(), name));
        rig.push(still.caps(), std::move(buffer));
    }
    CHECK(psnr(rig.finish().at(1), shifted(3)) > 40);
}

TEST(a_pan_with_perspective_is_not_motion)
{
    Rig rig("oclmotion");
    for (int index = 0; index < 8; ++index)
        rig.push(view([&](double x, double y) { return panned(x, y, 0.025 * index); }));
    rig.finish();
    CHECK_EQUAL(rig.messages(GST_MESSAGE_ELEMENT).size(), 0U);
}

TEST(a_turning_lens_is_steadied_up_to_the_corners)
{
    std::vector<Image> frames;
    for (const double jolt : jolts(16, 1))
        frames.push_back(view([&](double x, double y) { return panned(x, y, 0.012 * jolt); }));
    check_steady(frames, {{35, 20}, {192, 108}, {349, 196}}, 0.3);
}

TEST(a_turn_is_fitted_with_the_pixel_aspect_ratio)
{
    std::vector<Image> frames;
    for (const double jolt : jolts(16, 2)) {
        const auto turned = [angle = 0.012 * jolt](double x, double y) {
            return Vector{x * std::cos(angle) - y * std::sin(angle) / 2,
                          2 * x * std::sin(angle) + y * std::cos(angle)};
        };
        frames.push_back(view(turned, "pixel-aspect-ratio=2/1"));
    }
    check_steady(frames, {{35, 20}, {349, 196}}, 0.3);
    CHECK_NEAR(flows_of("oclflow view=none", {frames[0], frames[1]}).back().global_rotation,
               0.012 * (jolts(2, 2)[0] - jolts(2, 2)[1]), 5e-4);
}

TEST(the_wobble_of_a_rolling_shutter_goes)
{
    const std::array paths{jolts(25, 3), jolts(25, 4)};
    std::vector<Image> frames;
    for (int index = 0; index < 24; ++index)
        frames.push_back(view([&](double x, double y) {
            const double read_out = 0.8 * (y / height + 0.5);
            const auto shake = [&](const std::vector<double>& path) {
                return 5 * std::lerp(path[index], path[index + 1], read_out);
            };
            return Vector{x + shake(paths[0]), y + shake(paths[1])};
        }));
    check_steady(frames, {{192, 20}, {192, 108}, {192, 196}}, 0.5);
}

TEST(a_vibration_that_bends_each_frame_goes)
{
    std::vector<Image> frames;
    for (int index = 0; index < 24; ++index)
        frames.push_back(view([&](double x, double y) {
            const double time = index + 0.8 * (y / height + 0.5);
            return Vector{x + 6 * std::sin(3.7 * time), y + 3 * std::sin(4.3 * time)};
        }));
    check_steady(frames, {{192, 30}, {192, 108}, {192, 186}}, 0.5);
}

TEST(rows_do_not_follow_a_wide_object)
{
    const std::array paths{jolts(20, 7), jolts(20, 8)};
    std::vector<Image> frames;
    for (int index = 0; index < 20; ++index)
        frames.push_back(view([&](double x, double y) {
            const double own_motion = x < 60 && y > 30 ? 999 + 3 * std::sin(0.9 * index) : 0;
            return Vector{x + 2 * paths[0][index] + own_motion, y + 2 * paths[1][index]};
        }));
    check_steady(frames, {{192, 40}, {335, 190}}, 0.3);
}

TEST(a_large_fast_object_is_not_the_background)
{
    const std::array paths{jolts(16, 9), jolts(16, 10)};
    std::vector<Image> frames;
    for (int index = 0; index < 16; ++index)
        frames.push_back(view([&](double x, double y) {
            const double own_motion = x < -50 ? 999 + 18 * index : 0;
            return Vector{x + 2 * paths[0][index] + own_motion, y + 2 * paths[1][index]};
        }));
    check_steady(frames, {{290, 108}}, 0.3);
}

TEST(burned_in_text_does_not_hold_the_picture)
{
    const std::array paths{jolts(16, 5), jolts(16, 6)};
    std::vector<Image> frames;
    for (int index = 0; index < 16; ++index) {
        const auto shaken = [&](double x, double y) {
            return Vector{x + 2 * paths[0][index], y + 2 * paths[1][index]};
        };
        frames.push_back(view(shaken, "", true));
    }
    check_steady(frames, {{100, 140}, {290, 140}}, 0.3);
}
