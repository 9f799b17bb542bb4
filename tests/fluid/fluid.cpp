#include "support/description.hpp"
#include "support/motion.hpp"

using namespace test;

// With no tint it only refracts, so a flat frame stays flat.
ELEMENT(oclfluid, .recipe = "@ particles=300 color=0",
        .hints = {
            {.properties = "color", .values = {"0xFF0000FF", "0xFFFF0000"}},
            {.properties = "viscosity", .with = "color=0xFF000000 gravity=20", .values = {"1"}}});

namespace {

constexpr int width = 96;
constexpr int height = 64;
const std::string nv12 = caps("NV12", width, height);
const std::string black_liquid = "oclfluid particles=600 color=0xFF000000 ";

Image grey(const std::string& format = nv12) { return Image::flat(format, {0.6, 0.6, 0.6, 1}); }

/// The share of the pixels in these rows that a liquid has changed.
double wet_share(const Image& out, const Image& in, int top, int bottom)
{
    int wet = 0;
    for (int y = top; y < bottom; ++y)
        for (int x = 0; x < in.width(); ++x)
            wet += out.code(0, x, y) != in.code(0, x, y);
    return double(wet) / (in.width() * (bottom - top));
}

std::string at_rate(int rate)
{
    return caps("NV12", width, height, join("framerate=", rate, "/1"));
}

} // namespace

TEST_EACH(a_block_falls_and_pools_in_the_bottom_quarter, kind,
          slow_except({"pixel-aspect-ratio=1/1"},
                      {"pixel-aspect-ratio=1/1", "pixel-aspect-ratio=1/2",
                       "interlace-mode=interleaved"}))
{
    const Image in = grey(at_rate(2) + "," + kind);
    const std::vector<Image> frames = run(black_liquid + "viscosity=0.3", std::vector(12, in));
    CHECK_NEAR(wet_share(frames.front(), in, 0, height), 0.25, 0.04);
    CHECK_EQUAL(wet_share(frames.front(), in, 40, height), 0);
    CHECK(wet_share(frames.back(), in, 0, 45) < 0.005); // A drop may still run down a wall.
    CHECK(wet_share(frames.back(), in, 50, height) > 0.99);

    const Image upside_down =
        run(black_liquid + "viscosity=0.3 gravity=-2", std::vector(12, in)).back();
    CHECK(wet_share(upside_down, in, 0, 14) > 0.99 &&
          wet_share(upside_down, in, 19, height) < 0.005);
}

TEST_EACH(dry_pixels_keep_their_exact_values, format,
          slow_except({"NV12"}, is_full_run()
                                    ? all_formats()
                                    : std::vector<std::string>{"NV12", "RGBA", "P010_10LE"}))
{
    // The block covers x from 15% to 65%, and y from 5% to 55%.
    const Image in = Image::noise(caps(format, 201, 121));
    const Image out = run("oclfluid", in);
    int changed = 0;
    for (int component = 0; component < in.components(); ++component)
        for (int y = 0; y < in.height(component); ++y)
            for (int x = 0; x < in.width(component); ++x) {
                const double across = (x + 0.5) / in.width(component);
                const bool is_dry =
                    across < 0.13 || across > 0.67 || y > 0.58 * in.height(component);
                const bool is_changed = out.code(component, x, y) != in.code(component, x, y);
                CHECK(!(is_dry && is_changed), component, " at ", x, ", ", y);
                changed += is_changed;
            }
    CHECK(changed > 201 * 121 / 5, changed);
}

SLOW_TEST(the_picture_stays_dry_around_the_smallest_dots)
{
    const Image out = run("oclfluid view=particles", grey());
    CHECK_EQUAL(wet_share(out, grey(), 40, height), 0);
    CHECK_NEAR(wet_share(out, grey(), 0, height), 0.27, 0.04);
}

SLOW_TEST(it_pools_below_real_walkers)
{
    const std::string clip = data_file("video/campus-768x576.avi");
    if (clip.empty())
        skip("the shared data is not there");
    need_whole_gstreamer();
    const auto after_a_while = [&](const std::string& element) {
        Rig rig("filesrc location=" + clip +
                " ! decodebin ! videoconvert ! video/x-raw,format=NV12 ! " + element);
        for (int index = 0; index < 45; ++index)
            rig.pull_sample();
        return rig.pull();
    };
    const Image in = after_a_while("identity");
    const Image out = after_a_while("oclfluid particles=1000");
    CHECK(wet_share(out, in, 0, 340) < 0.005, wet_share(out, in, 0, 340));
    CHECK(wet_share(out, in, 500, 576) > 0.9, wet_share(out, in, 500, 576));
}

TEST(the_liquid_tints_and_refracts)
{
    const Colour tinted = run("oclfluid color=0xFFFF0000", grey()).colour(38, 20);
    CHECK(tinted[0] > 0.6 && tinted[1] < 0.4 && tinted[2] < 0.4, tinted[0], " ", tinted[1]);

    // The block's left edge is a lens, which shows what lies further right.
    const Image ramp =
        grey_picture(nv12, [](int x, int) { return x / 40.0 - std::floor(x / 40.0); });
    const Image out = run("oclfluid particles=200 color=0", ramp);
    CHECK(out.luma(15, 20) > ramp.luma(16, 20), out.luma(15, 20));
}

TEST(it_follows_the_timestamps_and_repeats_exactly)
{
    const auto after_a_second = [](int rate) {
        return run(black_liquid, std::vector(rate + 1, grey(at_rate(rate)))).back();
    };
    const Image expected = after_a_second(25);
    for (const int rate : {1, 25, 100})
        CHECK_EQUAL(difference(after_a_second(rate), expected), 0);

    Rig rig(black_liquid);
    for (const int milliseconds : {0, 0, 10, 200, 210, 450, 700, 777, 1000}) {
        Owned<GstBuffer> buffer = grey().buffer();
        GST_BUFFER_PTS(buffer.get()) = milliseconds * GST_MSECOND;
        rig.push(nv12, std::move(buffer));
    }
    CHECK_EQUAL(difference(rig.finish().back(), expected), 0);
}

TEST_EACH(motion_in_the_picture_pushes_the_liquid_along, source, {"estimated", "carried"})
{
    // With no gravity, the block stays left of column 66 unless it is stirred.
    const auto pushed_right = [&](const std::string& settings, double speed) {
        Rig rig(black_liquid + "gravity=0 " + settings);
        Image in = grey();
        for (int index = 0; index < 12; ++index) {
            if (source == "estimated")
                in = grey_picture(nv12,
                                  [&](int x, int y) { return landscape(x - speed * index, y); });
            Owned<GstBuffer> buffer = in.buffer();
            if (source == "carried")
                claim_shift(buffer.get(), width, height, speed);
            rig.push(nv12, std::move(buffer));
        }
        const Image out = rig.finish().back();
        return out.code(0, 75, 20) != in.code(0, 75, 20);
    };
    CHECK(pushed_right("", 1.5));
    CHECK(!pushed_right("", 0));
    CHECK(!pushed_right("stir=0", 1.5));
    CHECK(!pushed_right("stir=1", -1.5));
}

TEST(another_number_of_particles_starts_afresh)
{
    Rig rig(black_liquid + "name=tested");
    for (int index = 0; index < 10; ++index)
        rig.push(grey());
    g_object_set(rig.element("tested"), "particles", 50, nullptr);
    rig.push(grey());
    const Image restarted = rig.finish().back();
    const Image fresh = run(black_liquid + "particles=50", std::vector(2, grey())).back();
    CHECK_EQUAL(difference(restarted, fresh), 0);
}

TEST(nothing_is_read_back)
{
    Rig rig(black_liquid + "! video/x-raw(memory:OpenCL) ! fakesink name=out0");
    rig.push(grey());
    const std::uint64_t before = rig.context().counters().downloads;
    for (int index = 0; index < 5; ++index)
        CHECK_EQUAL(rig.push(Image::scene(nv12, index)), GST_FLOW_OK);
    CHECK_EQUAL(rig.context().counters().downloads.load(), before);
}

TEST(too_many_particles_are_refused)
{
    const std::string error = launch("videotestsrc ! oclfluid particles=2000000000 ! fakesink");
    CHECK(contains(error, "2000000000 particles are too many") && contains(error, "or fewer"),
          error);
}

TEST(too_many_particles_only_warn_while_playing)
{
    Rig rig(black_liquid + "name=tested");
    rig.push(grey());
    g_object_set(rig.element("tested"), "particles", G_MAXINT, nullptr);
    for (int index = 0; index < 4; ++index)
        rig.push(grey());
    CHECK_EQUAL(difference(rig.finish().back(), run(black_liquid, std::vector(5, grey())).back()),
                0);
    CHECK_EQUAL(rig.messages(GST_MESSAGE_WARNING).size(), 1U);
}
