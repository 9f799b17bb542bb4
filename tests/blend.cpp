// oclblend's pixels, against formulas in double precision and against `compositor`.
#include "support/mixing.hpp"

#include <optional>

using namespace test;

namespace {

constexpr Colour white{1, 1, 1, 1};
constexpr Colour black{0, 0, 0, 1};
constexpr Colour red{1, 0, 0, 1};

struct Source {
    Image picture;
    int x = 0;
    int y = 0;
    double alpha = 1;
    double feather = 0;
    std::optional<Image> mask = {};

    double weight(int column, int row) const
    {
        column -= x;
        row -= y;
        const auto ramp = [&](int at, int size) {
            const double depth = std::min(at + 0.5, size - 0.5 - at);
            return depth < 0 ? 0 : feather > 0 ? std::min(depth / feather, 1.0) : 1;
        };
        return alpha * picture.colour(column, row)[3] * (mask ? mask->luma(column, row) : 1) *
               ramp(column, picture.width()) * ramp(row, picture.height());
    }
};

Image blended(std::string element, const std::vector<Source>& sources,
              const std::string& after = "")
{
    Feeds feeds;
    for (std::size_t index = 0; index < sources.size(); ++index) {
        const Source& source = sources[index];
        const std::string pad = join(" sink_", index);
        element +=
            join(pad, "::xpos=", source.x, pad, "::ypos=", source.y, pad, "::alpha=", source.alpha);
        if (source.feather > 0)
            element += join(pad, "::feather=", source.feather);
        feeds.emplace_back(pad.substr(1), source.picture);
        if (source.mask)
            feeds.emplace_back(join("mask_", index), *source.mask);
    }
    return mixed(element + after, feeds);
}

/// Over black, at full chroma resolution, and subsampled once.
Image formula(const Image& like, const std::vector<Source>& sources, bool is_over)
{
    return Image::paint(like.caps(), [&](int x, int y) {
        Colour sum{0, 0, 0, is_over ? 1.0 : 0.0};
        for (const Source& source : sources) {
            const double weight = source.weight(x, y);
            const GstVideoFormatInfo& from = *source.picture.info().finfo;
            const GstVideoFormatInfo& to = *like.info().finfo;
            Colour colour =
                source.picture.colour(x - source.x, y - source.y,
                                      from.w_sub[1] != to.w_sub[1] || from.h_sub[1] != to.h_sub[1]);
            colour[3] = 1;
            for (int channel = 0; channel < 4; ++channel)
                sum[channel] = sum[channel] * (is_over ? 1 - weight : 1) + weight * colour[channel];
        }
        return sum[3] == 0 ? black : Colour{sum[0] / sum[3], sum[1] / sum[3], sum[2] / sum[3], 1};
    });
}

void check_formula(const std::vector<Source>& sources, const std::string& after = "")
{
    for (const bool is_over : {false, true}) {
        const Image out = blended(is_over ? "oclblend mode=over" : "oclblend", sources, after);
        const int error = difference(out, formula(out, sources, is_over));
        CHECK(error <= 1, error, is_over ? " over in " : " linear in ", out.caps());
    }
}

/// The mean over each output pixel's area, which is at least one input pixel wide and high.
Image resized(const Image& in, int width, int height)
{
    const auto shares = [](int at, int from, int to) {
        const double step = double(from) / to;
        const double size = std::max(step, 1.0);
        const double start = (at + 0.5) * step - size / 2;
        std::vector<std::pair<int, double>> taps;
        for (int tap = int(std::floor(start)); tap < start + size; ++tap)
            taps.emplace_back(
                tap, (std::min(start + size, tap + 1.0) - std::max<double>(start, tap)) / size);
        return taps;
    };
    Image out(caps(in.info().finfo->name, width, height));
    for (int component = 0; component < in.components(); ++component)
        for (int y = 0; y < out.height(component); ++y)
            for (int x = 0; x < out.width(component); ++x) {
                double sum = 0;
                for (const auto& [row, tall] : shares(y, in.height(), height))
                    for (const auto& [column, wide] : shares(x, in.width(), width))
                        sum += tall * wide * in.value(component, column, row);
                out.set_value(component, x, y, sum);
            }
    return out;
}

Image noise(const std::string& format, int width, int height, unsigned seed = 1)
{
    return Image::noise(caps(format, width, height), seed);
}

Image flat(const std::string& format, int width, int height, Colour colour)
{
    return Image::flat(caps(format, width, height), colour);
}

Image opaque_noise(int width, int height, unsigned seed = 1)
{
    const Image source = noise("RGBA", width, height, seed);
    return Image::paint(source.caps(), [&](int x, int y) {
        Colour colour = source.colour(x, y);
        colour[3] = 1;
        return colour;
    });
}

std::vector<std::string> formats(const std::vector<std::string>& quick)
{
    return is_full_run() ? all_formats() : quick;
}

} // namespace

TEST_EACH(weights_follow_the_formula, format, formats({"RGBA", "NV12", "GRAY16_LE"}))
{
    const std::string grey = format == "GRAY16_LE" ? format : "GRAY8";
    check_formula({{noise(format, 300, 37, 1), 0, 0, 0.7, 0, noise(grey, 300, 37, 4)},
                   {noise(format, 280, 30, 2), 40, 10, 0.02, 9.5},
                   {noise(format, 66, 40, 3), -6, -4, 1, 4, noise(grey, 66, 40, 5)}});
}

TEST_EACH(two_streams_mix_evenly, format, formats({"RGBA", "NV12", "GRAY16_LE"}))
{
    const std::string grey = format == "GRAY16_LE" ? format : "GRAY8";
    check_formula({{noise(format, 271, 19, 1)},
                   {noise(format, 271, 19, 2), 0, 0, 1, 0, noise(grey, 271, 19, 3)}});
    check_formula({{noise(format, 271, 19, 1)}, {noise(format, 271, 19, 2)}});
    check_formula({{noise(format, 271, 19, 1), 0, 0, 0.3}, {noise(format, 271, 19, 2), 0, 0, 0.1}});
    check_formula({{noise(format, 271, 19, 1)}, {noise(format, 271, 19, 2), 0, 0, 0.4}});
    check_formula({{noise(format, 271, 19, 1), 0, 0, 1, 0, noise(grey, 271, 19, 3)},
                   {noise(format, 271, 19, 2), 0, 0, 0.4, 0, noise(grey, 271, 19, 4)}});
}

TEST(any_formats_mix)
{
    check_formula({{noise("NV12", 70, 46, 1)},
                   {noise("I420", 40, 20, 2), 10, 6, 0.5},
                   {noise("RGBA", 33, 31, 3), 21, 9}});
    if (is_full_run())
        for (const std::string& format : all_formats())
            check_formula({{Image::scene(caps("BGRx", 70, 46))},
                           {Image::scene(caps(format, 40, 20), 3), 11, 7, 0.5},
                           {Image::scene(caps("Y42B", 30, 30), 7), 30, 2, 0.5}});
}

TEST(each_input_has_its_own_matrix_and_range)
{
    check_formula({{Image::scene(caps("NV12", 70, 46, "colorimetry=bt709"))},
                   {Image::scene(caps("NV12", 40, 20, "colorimetry=1:4:0:0"), 5), 8, 4, 0.6}});
}

TEST(sixty_four_inputs_mix)
{
    std::vector<Source> pile;
    std::vector<Source> wall;
    for (int index = 0; index < 64; ++index) {
        pile.push_back({noise("RGBA", 20, 9, index), index % 5, index % 3, 0.3});
        wall.push_back({noise("RGBA", 9, 18, index), index % 8 * 9, index / 8 * 17});
    }
    check_formula(pile);
    check_formula(wall);
}

TEST(the_background_shows_where_all_weights_are_zero)
{
    const Image mask = Image::paint(caps("GRAY8", 32, 8), [](int x, int) {
        return x < 16 ? black : Colour{0.004, 0.004, 0.004, 1};
    });
    for (const auto& [name, colour] : {std::pair{"white", white}, {"transparent", Colour{}}}) {
        const Image out = mixed(join("oclblend background=", name),
                                {{"sink_0", flat("RGBA", 32, 8, red)}, {"mask_0", mask}});
        CHECK(out.colour(15, 3) == colour, name);
        CHECK(out.code(0, 16, 3) == 255 && out.code(1, 16, 3) == 0, name);
    }
}

TEST(a_transparent_background_is_black_unless_there_is_alpha)
{
    const std::string line = "oclblend mode=over background=transparent sink_0::alpha=0.25";
    const Image video = flat("NV12", 32, 8, white);
    CHECK_EQUAL(stacked(line, {video}).code(0, 20, 3), 71);
    if (is_full_run())
        CHECK_EQUAL(stacked(line, {video, flat("RGBA", 4, 4, red)}).code(3, 20, 3), 64);
}

TEST(a_mask_is_scaled_to_fit_and_may_be_in_colour)
{
    const Image picture = flat("RGBA", 64, 24, white);
    for (const Image& mask :
         {noise("GRAY8", 9, 5), noise("GRAY8", 150, 70), noise("I420", 32, 12)}) {
        const Image out = mixed("oclblend mode=over", {{"sink_0", picture}, {"mask_0", mask}});
        const Image fitted = resized(mask, 64, 24);
        CHECK(out.width() == 64 && out.height() == 24, out.caps());
        CHECK(difference(out, formula(out, {{picture, 0, 0, 1, 0, fitted}}, true)) <= 1,
              mask.caps());
    }
    const Image grey = flat("GRAY16_LE", 8, 8, white);
    const Image out =
        mixed("oclblend mode=over", {{"sink_0", grey}, {"mask_0", flat("RGBA", 8, 8, red)}});
    CHECK_NEAR(out.luma(4, 4), 0.2126, 1e-4);
}

TEST_EACH(over_agrees_with_compositor, format, {"RGBA", "NV12"})
{
    const std::vector<Image> pictures{noise(format, 120, 50, 1), noise(format, 60, 40, 2),
                                      noise(format, 50, 30, 3)};
    const std::string layout = " sink_0::xpos=10 sink_1::xpos=-8 sink_1::ypos=20 sink_1::alpha=0.6 "
                               "sink_2::xpos=30 sink_2::ypos=12 sink_2::alpha=0.8 ";
    for (const std::string more :
         {"background=black", "background=checker", "background=white sink_0::zorder=9",
          "background=transparent",
          "background=transparent sink_2::operator=add sink_0::alpha=0.15 sink_1::zorder=9",
          "background=transparent sink_2::operator=source", "background=black sink_0::alpha=0",
          "background=black sink_2::operator=source"}) {
        // compositor's transparent NV12 is green, and its sums of alpha wrap around past 1.
        if (format == "NV12" && contains(more, "transparent"))
            continue;
        const std::string rest = join(layout, more, " ! video/x-raw,format=", format);
        const Image ours = stacked("oclblend mode=over" + rest, pictures);
        const Image theirs = stacked("compositor" + rest, pictures);
        CHECK(ours.width() == theirs.width() && ours.height() == theirs.height(), ours.caps());
        // Colour counts by its alpha: where little shows, compositor's 8-bit quotients are coarse.
        const auto seen = [](const Image& image) {
            return Image::paint(image.caps(), [&](int x, int y) {
                const Colour c = image.colour(x, y);
                return Colour{c[0] * c[3], c[1] * c[3], c[2] * c[3], c[3]};
            });
        };
        const int error = difference(seen(ours), seen(theirs));
        // Later compositors round their sums down, to almost 4 codes below the formula.
        CHECK(error <= (GST_CHECK_VERSION(1, 26, 0) && contains(more, "add") ? 4 : 3), error,
              " with ", more);
    }
}

TEST(sizes_agree_with_compositor)
{
    for (const std::string sizes :
         {"sink_0::width=50 sink_0::height=0", "sink_0::width=0 zero-size-is-unscaled=false",
          "sink_0::width=60 sink_0::height=60 sink_0::sizing-policy=keep-aspect-ratio",
          "sink_0::width=90 sink_0::height=10 sink_0::sizing-policy=keep-aspect-ratio"}) {
        const std::string rest = join(" background=black sink_0::xpos=3 ", sizes, " ! ",
                                      caps("RGBA", 100, 70, "pixel-aspect-ratio=1/1"));
        const Image picture = flat("RGBA", 40, 20, red);
        CHECK(difference(stacked("oclblend mode=over" + rest, {picture}),
                         stacked("compositor" + rest, {picture})) <= 3,
              sizes);
    }
}

TEST_EACH(scaling_averages_each_pixels_area, format, {"RGBA", "NV12"})
{
    const Image in = format == "RGBA" ? opaque_noise(96, 48) : noise(format, 96, 48);
    for (const auto& [width, height] : {std::pair{48, 24}, {70, 30}, {10, 6}, {300, 50}}) {
        const Image out =
            stacked(join("oclblend sink_0::width=", width, " sink_0::height=", height), {in});
        CHECK(difference(out, resized(in, width, height)) <= 1, out.caps());
    }
}

TEST_EACH(scaling_has_no_seams_in_wide_frames, format, formats({"RGBA", "NV12"}))
{
    const Image in = Image::scene(caps(format, 1680, 12));
    for (const int width : {278, 280, 700, 2000}) {
        const Image out = stacked(join("oclblend sink_0::height=8 sink_0::width=", width), {in});
        CHECK(difference(out, resized(in, width, 8)) <= 1, out.caps());
    }
}

TEST_EACH(what_is_cropped_never_shows, format, {"RGBA", "NV12"})
{
    const Image in = Image::paint(caps(format, 60, 40), [](int x, int y) {
        return x >= 6 && x < 50 && y >= 2 && y < 36 ? red : white;
    });
    const std::string crop =
        "oclblend sink_0::crop-left=6 sink_0::crop-right=10 sink_0::crop-top=2 "
        "sink_0::crop-bottom=4";
    CHECK_EQUAL(difference(stacked(crop, {in}), flat(format, 44, 34, red)), 0);
    CHECK_EQUAL(difference(stacked(crop + " sink_0::width=99", {in}), flat(format, 99, 34, red)),
                0);

    const Image grain = noise(format, 60, 40);
    const Image moved = stacked("oclblend sink_0::crop-left=5 sink_0::crop-top=3", {grain});
    CHECK(grain.colour(14, 10)[3] > 0);
    CHECK_EQUAL(moved.code(0, 9, 7), grain.code(0, 14, 10));
}

TEST(a_mask_is_cropped_with_its_picture)
{
    const Image mask = noise("GRAY8", 40, 20);
    const Image out = mixed("oclblend mode=over sink_0::crop-left=7 sink_0::crop-top=3",
                            {{"sink_0", flat("RGBA", 40, 20, white)}, {"mask_0", mask}});
    for (int x = 0; x < 33; ++x)
        CHECK_EQUAL(out.code(0, x, 5), mask.code(0, x + 7, 8));
}

TEST(video_at_an_odd_position_keeps_its_chroma_in_place)
{
    const Image in = Image::scene(caps("NV12", 64, 40));
    const Image out = stacked("oclblend sink_0::xpos=5 sink_0::ypos=3", {in});
    for (int y = 4; y < 16; ++y)
        for (int x = 4; x < 28; ++x) {
            CHECK_EQUAL(out.code(0, x + 5, y + 3), in.code(0, x, y));
            const int around = in.code(1, x - 3, y - 2) + in.code(1, x - 2, y - 2) +
                               in.code(1, x - 3, y - 1) + in.code(1, x - 2, y - 1);
            CHECK_NEAR(out.code(1, x, y), around / 4.0, 0.51);
        }
}

TEST(a_logo_sits_at_odd_positions_and_leaves_the_rest_exact)
{
    const Image video = noise("NV12", 330, 200);
    check_formula({{video}, {noise("RGBA", 21, 13), 5, 7}});
    const std::vector<Source> unseen{{video}, {flat("RGBA", 21, 13, {0, 1, 0, 0}), 5, 7}};
    CHECK_EQUAL(difference(blended("oclblend mode=over", unseen), video), 0);
    CHECK_EQUAL(difference(blended("oclblend", unseen), video), 0);
}

TEST(a_scaled_disc_has_no_fringe)
{
    const Image disc = Image::paint(caps("RGBA", 40, 40), [](int x, int y) {
        return std::hypot(x - 20, y - 20) < 12 ? white : Colour{0, 1, 0, 0};
    });
    for (const int size : {13, 97})
        CHECK_EQUAL(difference(stacked(join("oclblend mode=over background=white sink_0::width=",
                                            size, " sink_0::height=", size),
                                       {disc}),
                               flat("RGBA", size, size, white)),
                    0);
}

TEST(opaque_stays_opaque_and_white_stays_white)
{
    const Image paper = flat("RGBA", 24, 8, white);
    for (const std::string line :
         {"oclblend sink_0::alpha=0.5 sink_1::alpha=0.5", "oclblend mode=over sink_1::alpha=0.5",
          "oclblend mode=over background=transparent sink_1::alpha=0.5"})
        CHECK(difference(stacked(line, {paper, paper}), paper) == 0, line);

    // The x of RGBx is not alpha.
    Rig rig("oclblend mode=over background=white ! video/x-raw,format=RGBA");
    rig.push(caps("RGBx", 24, 8), flat("RGBA", 24, 8, {1, 0, 0, 0}).buffer());
    CHECK_EQUAL(difference(rig.pull(), flat("RGBA", 24, 8, red)), 0);
}

TEST_EACH(a_fade_takes_the_place_of_those_below, mode, {"linear", "over"})
{
    Rig rig(mixer_line(
        join("oclblend mode=", mode, " sink_2::fade-start=0.1 sink_2::fade-duration=0.2"),
        {"sink_0", "sink_1", "sink_2"}));
    for (int frame = 0; frame < 12; ++frame)
        for (const int input : {0, 1, 2})
            rig.push(flat("RGBA", 24, 8, input < 2 ? red : white), {}, input);
    const std::vector<Image> frames = rig.finish();
    CHECK_EQUAL(frames.size(), 12U);
    for (int frame = 0; frame < 12; ++frame) {
        CHECK_EQUAL(frames[frame].code(0, 5, 5), 255);
        CHECK_NEAR(frames[frame].code(1, 5, 5), 255 * std::clamp((frame - 3) / 6.0, 0.0, 1.0),
                   0.51);
    }
}

TEST(linear_light_mixes_light)
{
    const auto light = [](double x) {
        return x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4);
    };
    const auto signal = [](double x) {
        return x <= 0.0031308 ? 12.92 * x : 1.055 * std::pow(x, 1 / 2.4) - 0.055;
    };
    const Image one = opaque_noise(50, 9, 1);
    const Image other = opaque_noise(50, 9, 2);
    const Image expected = Image::paint(one.caps(), [&](int x, int y) {
        Colour mean = white;
        for (int channel = 0; channel < 3; ++channel)
            mean[channel] =
                signal((light(one.colour(x, y)[channel]) + light(other.colour(x, y)[channel])) / 2);
        return mean;
    });
    CHECK(difference(stacked("oclblend linear-light=true", {one, other}), expected) <= 1);
}

TEST_EACH(graphics_land_at_203_nits, colorimetry,
          is_full_run() ? std::vector<std::string>{"bt2100-pq", "bt2100-hlg"}
                        : std::vector<std::string>{"bt2100-pq"})
{
    const bool is_pq = colorimetry == "bt2100-pq";
    const Image video = Image::noise(caps("P010_10LE", 64, 32, "colorimetry=" + colorimetry));
    const Image logo =
        Image::paint(caps("RGBA", 16, 8), [](int x, int) { return x < 8 ? white : red; });
    const Image out = stacked("oclblend mode=over background=white sink_0::xpos=20", {video, logo});
    CHECK(contains(out.caps(), colorimetry), out.caps());
    CHECK_EQUAL(out.code(0, 3, 3), is_pq ? 573 : 721);
    CHECK_EQUAL(out.code(0, 3, 20), is_pq ? 573 : 721);
    CHECK(out.code(1, 1, 1) == 512 && out.code(2, 1, 1) == 512);
    CHECK(!is_pq || (out.code(0, 12, 2) == 392 && out.code(1, 6, 1) == 438), out.code(0, 12, 2));
    CHECK_EQUAL(out.code(0, 50, 9), video.code(0, 30, 9));
}

TEST_EACH(hdr_in_an_sdr_output_is_tone_mapped, unused,
          is_full_run() ? std::vector<std::string>{""} : std::vector<std::string>{})
{
    // 203 and 500 nits, of which clipping would make the same white.
    const Image hdr =
        Image::paint(caps("P010_10LE", 16, 8, "colorimetry=bt2100-pq"), [](int x, int) {
            const double signal = x < 8 ? 0.5807 : 0.6766;
            return Colour{signal, signal, signal, 1};
        });
    const Image out = stacked("oclblend mode=over", {flat("NV12", 64, 32, black), hdr});
    CHECK(out.code(0, 3, 3) >= 180 && out.code(0, 3, 3) <= 215, out.code(0, 3, 3));
    CHECK(out.code(0, 12, 3) > 225, out.code(0, 12, 3));
}

TEST(fields_stay_apart_under_a_progressive_logo)
{
    const std::string woven = caps("NV12", 64, 32, "interlace-mode=interleaved");
    const Image video = Image::paint(woven, [](int, int y) { return y % 2 ? white : black; });
    const Image logo = opaque_noise(9, 7);
    const Image out = stacked("oclblend mode=over sink_0::height=64 sink_1::xpos=3 sink_1::ypos=5",
                              {video, logo});
    CHECK(GST_VIDEO_INFO_IS_INTERLACED(&out.info()), out.caps());
    for (int y = 0; y < 64; ++y) {
        CHECK_EQUAL(out.code(0, 40, y), y % 2 ? 235 : 16);
        const double expected =
            y >= 5 && y < 12 ? out.components_of(logo.colour(1, y - 5))[0] : y % 2;
        CHECK_NEAR(out.value(0, 4, y), expected, 0.003);
    }
}

TEST(a_cropped_layer_over_fields_reads_nothing_past_its_chroma)
{
    const auto all_red = [](int, int) { return red; };
    const Image video = Image::paint(caps("NV12", 64, 48, "interlace-mode=interleaved"), all_red);
    const Image logo = Image::paint(caps("NV12", 32, 30), all_red);
    const Image out = stacked("oclblend mode=over sink_1::crop-left=2", {video, logo});
    CHECK_EQUAL(difference(out, video), 0);
}
