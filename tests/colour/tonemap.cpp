// ocltonemap against the standards' formulas and published values.
#include "colour/hdr.hpp"
#include "support/description.hpp"

#include <map>

using namespace test;

namespace {

/// The light that is shown for one RGB signal, in nits.
Colour shown(const std::string& options, const std::string& colorimetry, const Colour& signal)
{
    const Image in = Image::flat(caps("RGBA64_LE", 4, 2, "colorimetry=" + colorimetry), signal);
    return each_channel(run("ocltonemap " + options + deep, in).colour(0, 0),
                        [](double x) { return 203 * std::pow(x, 2.4); });
}

double bt2390(double nits, double peak, double white = 203)
{
    const double x = pq_of(std::min(nits, peak)) / pq_of(peak);
    const double top = pq_of(white) / pq_of(peak);
    const double knee = 1.5 * top - 0.5;
    const double t = (x - knee) / (1 - knee);
    const double spline = (2 * t * t * t - 3 * t * t + 1) * knee +
                          (t * t * t - 2 * t * t + t) * (1 - knee) +
                          (3 * t * t - 2 * t * t * t) * top;
    return nits_of(pq_of(peak) * (x < knee ? x : spline)) / white;
}

/// What docs/elements/ocltonemap.md describes, for BT.2020 light in nits.
Colour reference(const Colour& nits, double peak)
{
    Colour light = bt2020_to_bt709(nits);
    const double y = 0.212639 * light[0] + 0.715169 * light[1] + 0.072192 * light[2];
    const double weakest = std::min({light[0], light[1], light[2]});
    const double knee = 0.02 * y;
    if (weakest < knee) {
        const double kept = (y - knee * knee / (2 * knee - weakest)) / (y - weakest);
        light = each_channel(light, [&](double x) { return y + kept * (x - y); });
    }
    const double brightest = std::max({light[0], light[1], light[2], 1e-9});
    return each_channel(light, [&](double x) {
        return std::pow(std::max(x, 0.0) * bt2390(brightest, peak) / brightest, 1 / 2.4);
    });
}

/// In sixths of a turn, up to a constant for each order of the channels.
double hue(const Colour& light)
{
    std::array sorted{light[0], light[1], light[2]};
    std::ranges::sort(sorted);
    return (sorted[1] - sorted[0]) / (sorted[2] - sorted[0]);
}

Image sdr_grey(const Scene& level, int width = 192, int height = 64)
{
    return Image::paint(caps("NV12", width, height),
                        [&](int x, int y) { return grey(level(x, y)); });
}

std::vector<std::string> hdr_formats()
{
    if (is_full_run())
        return {"P010_10LE", "I420_10LE", "I422_10LE", "RGBA64_LE", "NV12"};
    return {"P010_10LE"};
}

/// It rises from 1 to 4000 nits.
std::vector<Image> hdr_ramp()
{
    return {grey_nits([](int x, int) { return std::pow(4000, x / 95.0); })};
}

} // namespace

ELEMENT(
    ocltonemap, .shape = Shape::filter, .recipe = "@ local=0.5",
    .hints = {
        {.properties = "sigma", .values = {"12"}},
        {.properties = "curve", .with = "local=0", .frames = hdr_ramp},
        {.properties = "peak white", .with = "local=0", .values = {"600"}, .frames = hdr_ramp}});

TEST(the_curves_give_the_published_values)
{
    for (const auto& [peak, nits, expected] : {std::tuple{1000, 87.84, 87.84},
                                               {1000, 100.0, 99.36},
                                               {1000, 203.0, 159.04},
                                               {1000, 500.0, 198.86},
                                               {4000, 203.0, 127.93},
                                               {4000, 1000.0, 193.70}})
        CHECK_NEAR(shown(join("curve=bt2390 peak=", peak), "1:1:14:7", grey(pq_of(nits)))[0],
                   expected, 0.002 * expected);
    for (const auto& [nits, signal] :
         {std::pair{26, 0.33459}, {100, 0.53875}, {203, 0.68686}, {500, 0.87785}, {1000, 1.0}}) {
        const double light = shown("peak=1000 curve=bt2446a", "1:1:14:7", grey(pq_of(nits)))[0];
        CHECK_NEAR(std::pow(light / 203, 1 / 2.4), signal, 5e-4);
    }
}

TEST(hlg_is_shown_as_on_a_1000_nit_display)
{
    const auto nits = [](const Colour& signal) {
        return shown("curve=clip white=1000", "1:1:15:7", signal)[0] * 1000 / 203;
    };
    CHECK_NEAR(nits(grey(0.5)), 50.697, 0.05);
    CHECK_NEAR(nits(grey(0.75)), 203.152, 0.2);
    // The system gamma acts on luminance, which fitting the gamut leaves alone.
    const Colour red = shown("curve=clip white=1000", "1:1:15:7", {0.75, 0, 0, 1});
    CHECK_NEAR((0.2126 * red[0] + 0.7152 * red[1] + 0.0722 * red[2]) * 1000 / 203, 0.2627 * 155.494,
               0.05);
}

TEST(every_curve_rises_from_black_to_white_by_its_formula)
{
    constexpr double top = 1500 / 150.0;
    const auto hable = [](double x) {
        return (x * (0.15 * x + 0.05) + 0.004) / (x * (0.15 * x + 0.5) + 0.06) - 0.02 / 0.3;
    };
    const double a = -0.09 * (top - 1) / (0.09 - 0.6 + top);
    const double b = (0.09 - 0.6 * top + top) / (top - 1);
    const std::map<std::string, std::function<double(double)>> formulas{
        {"bt2390", [](double x) { return bt2390(150 * x, 1500, 150); }},
        {"hable", [&](double x) { return hable(x) / hable(top); }},
        {"reinhard", [](double x) { return x / (x + 1) * (top + 1) / top; }},
        {"mobius",
         [&](double x) {
             return x < 0.3 ? x : (b + 0.3) * (b + 0.3) / (b - a) * (x + a) / (x + b);
         }},
        {"clip", [](double x) { return std::min(x, 1.0); }},
        {"spline", nullptr},
        {"bt2446a", nullptr}};
    const Image ramp = Image::paint(caps("RGBA64_LE", 256, 2, "colorimetry=1:1:14:7"),
                                    [](int x, int) { return grey(x / 255.0); });
    for (const auto& [curve, formula] : formulas) {
        const Image out = run(join("ocltonemap peak=1500 white=150 curve=", curve, deep), ramp);
        CHECK(out.luma(0, 0) < 1e-4 && out.luma(255, 0) > 0.999, curve);
        for (int x = 1; x < 256; ++x) {
            CHECK(out.luma(x, 0) > out.luma(x - 1, 0) - 1e-3, curve, " at ", x);
            const double light = std::min(nits_of(x / 255.0) / 150, top);
            CHECK(!formula || std::abs(out.luma(x, 0) - std::pow(formula(light), 1 / 2.4)) < 1e-3,
                  curve, " at ", x);
        }
    }
}

TEST_EACH(colour_follows_the_formula, format, hdr_formats())
{
    const Image in =
        Image::scene(caps(format, 83, 37, format == "RGBA64_LE" ? "colorimetry=1:1:14:7" : pq));
    const Image out = run("ocltonemap curve=bt2390 peak=1000", in);
    CHECK_EQUAL(out.info().finfo->depth[0], 8U);
    const bool same_grid = in.height(1) == out.height(1);
    const Image expected = Image::paint(out.caps(), [&](int x, int y) {
        return reference(each_channel(in.colour(x, y), nits_of), 1000);
    });
    CHECK(same_grid ? difference(out, expected) <= 1 : psnr(out, expected) > 40,
          difference(out, expected));
}

TEST(hue_holds_and_wide_colours_stay_apart)
{
    for (const double nits : {100, 1000, 4000}) {
        const Colour orange{nits, 0.4 * nits, 0.02 * nits, 1};
        CHECK_NEAR(hue(shown("curve=bt2390 peak=1000", "1:1:14:7", each_channel(orange, pq_of))),
                   hue(bt2020_to_bt709(orange)), 0.002);
    }
    // BT.709's green ends where red and blue are about 0.36 of BT.2020's.
    double last = 203;
    for (const double rest : {0.45, 0.4, 0.35, 0.25, 0.1, 0.0}) {
        const Colour light{50 * rest, 50, 50 * rest, 1};
        const double red =
            shown("curve=bt2390 peak=1000", "1:1:14:7", each_channel(light, pq_of))[0];
        CHECK(red > 0 && red < 0.95 * last, rest, " gives ", red);
        last = red;
    }
}

TEST(grey_stays_neutral_and_is_dithered)
{
    for (const std::string colorimetry : {"bt2100-pq", "1:6:14:7"}) {
        const Image in = Image::paint(caps("P010_10LE", 1024, 64, "colorimetry=" + colorimetry),
                                      [](int x, int) { return grey(x / 1023.0); });
        const Image out = run("ocltonemap curve=bt2390 peak=1000", in);
        for (int x = 0; x < 1024; ++x) {
            for (int y = 0; y < 32; ++y)
                CHECK(out.code(1, x / 2, y) == 128 && out.code(2, x / 2, y) == 128, x);
            const double light = bt2390(nits_of(in.luma(x, 0)), 1000);
            CHECK_NEAR(mean_luma(out, x, 1), 16 + 219 * std::pow(light, 1 / 2.4), 0.3);
        }
        CHECK_NEAR(mean_luma(out, 0, 1), 16, 1e-9);
    }
}

TEST(the_peak_is_measured_and_metadata_bounds_it_only_where_plausible)
{
    const auto luma_at = [](double peak) {
        return 16 + 219 * std::pow(bt2390(203, peak), 1 / 2.4);
    };
    const std::string display =
        ",mastering-display-info=(string)34000:16000:13250:34500:7500:3000:15635:16450:";
    const std::string content = ",content-light-level=(string)";
    for (const auto& [nits, more, peak] : std::vector<std::tuple<int, std::string, int>>{
             {1000, "", 1000},
             {400, display + "40000000:50", 400},
             {1000, content + "0:0", 1000},
             {1000, display + "1000:50", 1000},
             {1000, display + "40000000:50" + content + "400:100", 1000},
             {1300, content + "1000:200", 1000}}) {
        const Image out = run("ocltonemap curve=bt2390", white_beside(nits, more));
        CHECK(std::abs(mean_luma(out) - luma_at(peak)) < 0.5, more, " gives ", mean_luma(out));
        CHECK(contains(out.caps(), "bt709") && contains(out.caps(), "NV12") &&
                  !contains(out.caps(), "mastering") && !contains(out.caps(), "content-light"),
              out.caps());
    }
}

TEST_EACH(a_blinking_spot_does_not_move_the_background, curve, {"auto", "bt2390"})
{
    std::vector<Image> frames;
    for (int index = 0; index < 20; ++index)
        frames.push_back(grey_nits([=](int x, int y) {
            return index % 2 == 0 && x / 4 == 20 && y / 4 == 8 ? 4000 : 100 + 3 * x;
        }));
    const std::vector<Image> out = run("ocltonemap curve=" + curve, frames);
    for (const Image& frame : out)
        CHECK_NEAR(mean_luma(frame, 24), mean_luma(out[0], 24), 0.3);
}

TEST(the_peak_glides_within_a_scene_and_jumps_at_a_cut_or_seek)
{
    const Image before = white_beside(500);
    const Image after = white_beside(1500);
    std::vector<Image> frames(60, after);
    frames.insert(frames.begin(), before);
    const std::vector<Image> out = run("ocltonemap curve=bt2390", frames);
    for (std::size_t index = 1; index < out.size(); ++index)
        CHECK_NEAR(mean_luma(out[index]), mean_luma(out[index - 1]), 1.5);
    CHECK_NEAR(mean_luma(out.back()), mean_luma(run("ocltonemap curve=bt2390", after)), 0.5);

    const Image dark = grey_nits([](int x, int) { return x < 72 ? 20 : 250; });
    CHECK_EQUAL(difference(run("ocltonemap curve=bt2390", {after, after, dark}).back(),
                           run("ocltonemap curve=bt2390", dark)),
                0);

    Rig rig("ocltonemap curve=bt2390");
    rig.push(after);
    rig.pull();
    rig.seek(0);
    rig.push(before);
    CHECK_EQUAL(difference(rig.pull(), out[0]), 0);
}

TEST_EACH(junk_outside_a_crop_is_not_measured, curve, {"auto", "bt2390"})
{
    CHECK_EQUAL(difference(run("ocltonemap curve=" + curve, white_beside(400),
                               {.crop_x = 16, .crop_y = 16}),
                           run("ocltonemap curve=" + curve, white_beside(400))),
                0);
}

TEST(sdr_passes_untouched_around_hdr)
{
    const Image sdr = Image::noise(caps("P010_10LE", 96, 64, "colorimetry=bt709"));
    const std::vector<Image> out = run("ocltonemap", {sdr, white_beside(1000), sdr});
    CHECK_EQUAL(difference(out[0], sdr), 0);
    CHECK_EQUAL(difference(out[1], run("ocltonemap", white_beside(1000))), 0);
    CHECK_EQUAL(difference(out[2], sdr), 0);
}

TEST(hdr_output_is_refused)
{
    const std::string hdr = join(" ! video/x-raw,format=P010_10LE,", pq, " ! ");
    CHECK(contains(launch("videotestsrc num-buffers=1" + hdr + "ocltonemap" + hdr + "fakesink"),
                   "oclconvert"));
}

TEST_EACH(real_clips_come_out_well_exposed, name, slow(data_files("hdr")))
{
    if (name.ends_with(".hdr"))
        skip("it is a still picture that GStreamer does not decode");
    Rig rig("filesrc location=" + data_file("hdr/" + name) + " ! decodebin ! ocltonemap");
    const Image out = rig.pull();
    const double mean = mean_luma(out, 0, out.width());
    CHECK(contains(out.caps(), "bt709") && mean > 90 && mean < 200, out.caps(), " has ", mean);
}

TEST(no_step_has_a_halo)
{
    for (const std::string sigma : {"0", "24"}) {
        Rig rig("ocltonemap local=1 sigma=" + sigma);
        for (const double dark : {0.0, 0.03, 0.1, 0.17, 0.3, 0.5})
            for (const double step : {0.05, 0.08, 0.11, 0.15, 0.25, 0.5}) {
                rig.push(sdr_grey([=](int x, int) { return dark + (x < 99 ? 0 : step); }, 192, 8));
                const Image out = rig.pull();
                for (int x = 0; x < 192; ++x)
                    CHECK(std::abs(out.code(0, x, 4) - out.code(0, x < 99 ? 0 : 191, 4)) <= 3, dark,
                          " and ", step, " at ", x);
            }
    }
}

TEST(shadows_are_lifted_and_highlights_keep_their_texture)
{
    const Image in = sdr_grey(
        [](int x, int y) { return (x < 96 ? 0.1 : 0.9) + (y % 2 == 0 ? 0.02 : -0.02); }, 192, 63);
    const auto texture = [](const Image& image, int x) {
        return image.code(0, x, 30) - image.code(0, x, 31);
    };
    const Image half = run("ocltonemap local=0.5", in);
    const Image full = run("ocltonemap local=1", in);
    CHECK(mean_luma(half) > mean_luma(in) + 8 && mean_luma(full) > mean_luma(half) + 12);
    CHECK(texture(full, 40) >= 1.7 * texture(in, 40), texture(full, 40));
    CHECK_NEAR(texture(full, 150), texture(in, 150), 1);
    CHECK_NEAR(mean_luma(full, 150), mean_luma(in, 150), 2);
}

TEST(hdr_gains_shadows_and_highlight_texture_without_halos)
{
    const Image in =
        grey_nits([](int x, int y) { return x < 99       ? 1
                                            : y % 2 == 0 ? 900
                                                         : 600; }, "", 192, 63);
    const Image plain = run("ocltonemap curve=bt2390 peak=1000", in);
    const Image out = run("ocltonemap curve=bt2390 peak=1000 local=1", in);
    CHECK(mean_luma(out) > mean_luma(plain) + 20, mean_luma(out));
    CHECK(out.code(0, 150, 30) - out.code(0, 150, 31) >=
          plain.code(0, 150, 30) - plain.code(0, 150, 31) + 3);
    for (int x = 0; x < 192; ++x)
        CHECK_NEAR(mean_luma(out, x, 1), mean_luma(out, x < 99 ? 0 : 191, 1), 1);
}

TEST(the_adaptive_operator_keeps_hue_alpha_and_black)
{
    const std::array<Colour, 3> colours{{{0, 0, 0, 0.5}, {0.2, 0.1, 0.04, 0.2}, {0.1, 0, 0.9, 0}}};
    const Image in =
        Image::paint(caps("RGBA", 96, 16), [&](int x, int) { return colours[x / 32]; });
    const Image out = run("ocltonemap local=1", in);
    CHECK(out.colour(5, 5) == in.colour(5, 5));
    for (const int x : {48, 80}) {
        const double gain = out.luma(x, 5) / in.luma(x, 5);
        CHECK(gain > 1.05 && out.code(3, x, 5) == in.code(3, x, 5), gain);
        for (const int channel : {0, 1, 2})
            CHECK_NEAR(out.code(channel, x, 5), gain * in.code(channel, x, 5), 1);
    }
}

TEST(the_adaptive_operator_is_steady_under_a_pan)
{
    Rig rig("ocltonemap local=1 sigma=32");
    std::vector<Image> out;
    for (int shift = 0; shift < 6; ++shift) {
        rig.push(Image::scene(caps("NV12", 256, 96), 2 * shift));
        out.push_back(rig.pull());
    }
    for (int shift = 1; shift < 6; ++shift)
        for (int x = 64; x < 192; ++x)
            CHECK_NEAR(out[shift].code(0, x + 2, 48), out[shift - 1].code(0, x, 48), 1);
}

TEST(retinex_follows_its_formula)
{
    const Image in = Image::paint(caps("RGBA", 96, 8), [](int x, int) {
        return x < 16 ? Colour{0, 0, 0, 1} : x < 48 ? Colour{0.3, 0.2, 0.1, 0.5} : grey(0.7);
    });
    const Image expected = Image::paint(in.caps(), [&](int x, int y) {
        double sum = 0;
        double weights = 0;
        for (int offset = -24; offset <= 24; ++offset) {
            weights += std::exp(-offset * offset / 32.0);
            sum += std::exp(-offset * offset / 32.0) * in.luma(x + offset, y);
        }
        const double gain = in.luma(x, y) / std::pow(sum / weights + 1e-12, 0.45);
        return each_channel(in.colour(x, y), [&](double value) { return gain * value; });
    });
    CHECK(difference(run("ocltonemap operator=retinex local=1 sigma=4", in), expected) <= 1);
}
