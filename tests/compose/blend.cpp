// oclblend's weights, against formulas in double precision and against `compositor`.
#include "compose/blending.hpp"
#include "support/description.hpp"

using namespace test;

// No input's orientation holds for a mix.
ELEMENT(oclblend, .shape = Shape::mixer, .stands_for_shape = true, .drops_orientation = true,
        .hints = {
            {.properties = "mode", .with = "sink_0::alpha=0.5"},
            {.properties = "linear-light", .tested_by = "blend_light/linear_light_mixes_light"},
            {.properties = "background",
             .with = "sink_0::xpos=16",
             .frames = [] { return clip("RGBA"); }},
            {.properties = "ignore-inactive-pads",
             .tested_by = "mixer/a_live_input_that_sends_nothing_holds_up_no_other"},
            {.properties = "zero-size-is-unscaled",
             .with = "sink_0::width=0 ! video/x-raw,width=70,height=46"},
            {.properties = "sink_0::alpha sink_0::feather", .with = "mode=over"},
            {.properties = "sink_0::operator", .tested_by = "blend/over_agrees_with_compositor"},
            {.properties = "layout", .with = "sink_0::xpos=16"},
            {.properties = "sink_0::fade-shape", .with = "sink_0::fade-duration=0.1"},
            {.properties = "sink_0::sizing-policy", .with = "sink_0::width=70 sink_0::height=20"},
        });

TEST_EACH(weights_follow_the_formula, format,
          slow_except({"RGBA", "NV12"}, formats_to_try({"RGBA", "NV12", "GRAY16_LE"})))
{
    const std::string grey = format == "GRAY16_LE" ? format : "GRAY8";
    check_formula({{noise(format, 300, 37, 1), 0, 0, 0.7, 0, noise(grey, 300, 37, 4)},
                   {noise(format, 280, 30, 2), 40, 10, 0.02, 9.5},
                   {noise(format, 66, 40, 3), -6, -4, 1, 4, noise(grey, 66, 40, 5)}});
}

TEST_EACH(two_streams_mix_evenly, format,
          slow_except({"NV12"}, formats_to_try({"RGBA", "NV12", "GRAY16_LE"})))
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

SLOW_TEST(any_formats_mix)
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

SLOW_TEST(opaque_stays_opaque_and_white_stays_white)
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
