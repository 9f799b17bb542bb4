// Where oclblend's layers land: positions, scaling, crops and fields.
#include "compose/blending.hpp"

using namespace test;

namespace {

/// The mean alpha of the pixels that a sample of colour covers, and 1 for a sample of alpha.
double opacity(const Image& in, int component, int x, int y)
{
    if (component == 3 || in.components() < 4)
        return 1;
    const int wide = 1 << in.info().finfo->w_sub[component];
    const int tall = 1 << in.info().finfo->h_sub[component];
    double sum = 0;
    for (int n = 0; n < wide * tall; ++n)
        sum += in.value(3, wide * x + n % wide, tall * y + n / wide);
    return sum / (wide * tall);
}

/// The mean over each output pixel's area, which is at least one input pixel wide and high. Colours
/// are weighted by alpha.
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
                double weights = 0;
                for (const auto& [row, tall] : shares(y, in.height(), height))
                    for (const auto& [column, wide] : shares(x, in.width(), width)) {
                        const double weight = tall * wide * opacity(in, component, column, row);
                        sum += weight * in.value(component, column, row);
                        weights += weight;
                    }
                out.set_value(component, x, y, sum / weights);
            }
    return out;
}

} // namespace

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

TEST_EACH(scaling_weights_subsampled_chroma_by_alpha, format,
          slow_except({"A420"}, {"A420", "A422_10LE"}))
{
    const Image in = noise(format, 639, 23);
    for (const auto& [width, height] : {std::pair{320, 12}, {426, 16}, {40, 4}, {700, 30}}) {
        const Image out = stacked(join("oclblend background=transparent sink_0::width=", width,
                                       " sink_0::height=", height),
                                  {in});
        CHECK(difference(out, resized(in, width, height)) <= 1, out.caps(), ": ",
              difference(out, resized(in, width, height)));
    }
}

TEST_EACH(scaling_has_no_seams_in_wide_frames, format, formats_to_try({"RGBA", "NV12"}))
{
    const Image in = Image::scene(caps(format, 1680, 12));
    for (const int width : {278, 280, 700, 840, 2000}) {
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

TEST(an_inputs_first_field_lands_in_the_outputs_first_field)
{
    const auto white_then_black = [](int width, int height, bool is_top_first) {
        const std::string order = is_top_first ? "top-field-first" : "bottom-field-first";
        return Image::paint(
            caps("NV12", width, height, "interlace-mode=interleaved,field-order=" + order),
            [=](int, int y) { return (y % 2 == 0) == is_top_first ? white : black; });
    };
    for (const bool is_top_first : {true, false})
        for (const char* geometry :
             {"ypos=4", "ypos=5", "ypos=-3", "crop-top=1", "ypos=5 sink_1::height=40"}) {
            const Image lead = white_then_black(64, 48, true);
            const Image out = stacked(join("oclblend mode=over sink_1::", geometry),
                                      {lead, white_then_black(32, 24, is_top_first)});
            CHECK(difference(out, lead) == 0, geometry, is_top_first ? ", top" : ", bottom");
        }
}

TEST(an_interlaced_input_that_is_cropped_to_fill_leaves_no_gap)
{
    const auto stripes = [](int height) {
        return Image::paint(caps("NV12", 64, height, "interlace-mode=interleaved"),
                            [](int, int y) { return y % 2 ? black : white; });
    };
    const Image out =
        stacked("oclblend sink_0::sizing-policy=keep-aspect-ratio-with-crop sink_0::height=40",
                {stripes(46)});
    CHECK_EQUAL(difference(out, stripes(40)), 0);
}

TEST(an_interlaced_output_repeats_no_frame_for_a_faster_input)
{
    const Image video = Image::noise(caps("NV12", 64, 48, "interlace-mode=interleaved"));
    const Image faster = Image::noise(caps("NV12", 16, 16, "framerate=60/1"));
    Rig rig(mixer_line("oclblend", {"sink_0", "sink_1"}));
    for (int frame = 0; frame < 4; ++frame) {
        rig.push(video, {}, 0);
        rig.push(faster, {}, 1);
        rig.push(faster, {}, 1);
    }
    CHECK_EQUAL(rig.finish().size(), 4U);
}

TEST(a_cropped_layer_over_fields_reads_nothing_past_its_chroma)
{
    const auto all_red = [](int, int) { return red; };
    const Image video = Image::paint(caps("NV12", 64, 48, "interlace-mode=interleaved"), all_red);
    const Image logo = Image::paint(caps("NV12", 32, 30), all_red);
    const Image out = stacked("oclblend mode=over sink_1::crop-left=2", {video, logo});
    CHECK_EQUAL(difference(out, video), 0);
}
