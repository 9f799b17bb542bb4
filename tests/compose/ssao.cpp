// oclssao on planes, creases and holes, and against its formula in double precision.
#include "support/description.hpp"
#include "support/rig.hpp"

#include <numbers>

using namespace test;

namespace {

constexpr int width = 96;
constexpr int height = 40;

Image depth_map(const std::function<double(int, int)>& depth, int shrink = 1)
{
    Image map(caps("GRAY16_LE", width / shrink, height / shrink));
    for (int y = 0; y < map.height(); ++y)
        for (int x = 0; x < map.width(); ++x)
            map.set_code(0, x, y, int(std::lround(depth(x * shrink, y * shrink))));
    return map;
}

Image shade(const Image& colour, const Image& depth, const std::string& options = "")
{
    Rig rig("identity name=in1 ! ssao.depth identity name=in0 ! ssao.sink oclssao name=ssao " +
            options);
    rig.push(depth, {}, 1);
    rig.push(colour);
    return rig.finish().at(0);
}

/// Two walls that meet at a right angle at column 48.
double corner(int x, int /*y*/) { return 10000 - 100 * std::abs(x - 48); }

Image wall() { return Image::flat(caps("NV12", width, height), {0.8, 0.8, 0.8, 1}); }

double occlusion(const Image& depth, int x, int y, double radius)
{
    const auto at = [&](int dx, int dy) {
        const bool is_inside = x + dx >= 0 && x + dx < width && y + dy >= 0 && y + dy < height;
        return is_inside ? depth.code(0, x + dx, y + dy) : 0;
    };
    double sum = 0;
    for (int pair = 0; pair < 16; ++pair) {
        const double length = std::max(1.0, radius * std::sqrt((pair + 0.5) / 16));
        const double angle = pair * std::numbers::pi / std::numbers::phi;
        const int dx = int(std::lround(length * std::cos(angle)));
        const int dy = int(std::lround(length * std::sin(angle)));
        const double behind = 0.995 * at(0, 0) - 0.5 - (at(dx, dy) + at(-dx, -dy)) / 2.0;
        if (at(dx, dy) == 0 || at(-dx, -dy) == 0 || behind <= 0)
            continue;
        const double steepness = behind * width / (at(0, 0) * radius);
        sum += std::pow(steepness, 2) / (0.25 + std::pow(steepness, 2)) /
               (1 + std::pow(steepness / 6, 2));
    }
    return sum / 16;
}

} // namespace

ELEMENT(oclssao, .shape = Shape::mixer,
        .recipe = "oclupload ! tee name=tested_split ! queue ! tested.depth "
                  "tested_split. ! queue ! tested.sink @ strength=0.1");

TEST(flat_and_sloping_planes_stay_as_they_are)
{
    const Image colour = Image::noise(caps("NV12", width, height));
    for (const Image& depth :
         {depth_map([](int, int) { return 5000; }), depth_map([](int, int) { return 0; }),
          depth_map([](int x, int y) { return 100 + 333.3 * x + 171.7 * y; }),
          depth_map([](int x, int y) { return 3e6 / (100 + 5 * x + 3 * y); }),
          depth_map([](int x, int y) { return (x * 7 + y * 3) % 5 == 0 ? 0 : 5000 + 40 * x; })})
        CHECK_EQUAL(difference(shade(colour, depth, "strength=10"), colour), 0);
}

TEST(a_crease_darkens_within_the_radius_and_a_ridge_does_not)
{
    const Image out = shade(wall(), depth_map(corner), "radius=10");
    CHECK(out.luma(48, 20) < 0.65 && out.luma(44, 20) > out.luma(48, 20), out.luma(48, 20));
    CHECK_EQUAL(out.code(0, 37, 20), wall().code(0, 0, 0));
    CHECK_EQUAL(out.code(1, 24, 10), 128);

    CHECK_EQUAL(
        difference(shade(wall(), depth_map([](int x, int y) { return 20000 - corner(x, y); })),
                   wall()),
        0);
    CHECK_EQUAL(difference(shade(wall(), depth_map(corner), "strength=0"), wall()), 0);
}

TEST_EACH(the_shading_follows_the_formula_and_keeps_alpha, format, {"NV12", "RGBA"})
{
    const Image colour = Image::noise(caps(format, width, height));
    const Image depth = depth_map([](int x, int y) {
        return x % 13 + y % 7 == 0 ? 0 : corner(x, y) + 900 * std::sin(y / 3.0) - 4000 * (x > 80);
    });
    const Image expected = Image::paint(colour.caps(), [&](int x, int y) {
        const double light = 1 - 0.7 * occlusion(depth, x, y, 9);
        const Colour own = colour.colour(x, y);
        return Colour{own[0] * light, own[1] * light, own[2] * light, own[3]};
    });
    CHECK(difference(shade(colour, depth, "radius=9 strength=0.7"), expected) <= 1);
}

SLOW_TEST(a_depth_map_of_another_size_is_stretched)
{
    const Image out = shade(wall(), depth_map(corner, 2), "radius=10");
    CHECK(out.luma(48, 20) < 0.65, out.luma(48, 20));
    CHECK_NEAR(out.luma(20, 20), 0.8, 0.01);
}

SLOW_TEST(an_unlinked_depth_pad_is_an_error_that_names_it)
{
    const std::string error = launch("videotestsrc num-buffers=3 ! oclssao name=ao ! fakesink");
    CHECK(contains(error, "The `depth` pad is not linked. Feed it with `... ! ao.depth`."), error);
}

SLOW_TEST(a_slow_decoder_may_link_the_depth_pad_late)
{
    CHECK_EQUAL(launch("videotestsrc num-buffers=3 ! ssao.sink oclssao name=ssao ! fakesink "
                       "videotestsrc num-buffers=1 ! video/x-raw,format=GRAY8 ! pngenc ! "
                       "identity sleep-time=4000000 ! decodebin ! ssao.depth"),
                "");
}
