// oclkey, on composites whose alpha is known.
#include "support/elements.hpp"

using namespace test;

namespace {

constexpr Colour green{0.1, 0.7, 0.25, 1};
constexpr Colour blue{0.08, 0.25, 0.78, 1};
constexpr Colour skin{0.8, 0.58, 0.46, 1};
constexpr Colour brown{0.22, 0.14, 0.1, 1};
constexpr int width = 320;
constexpr int height = 180;

using Painter = std::function<Colour(int x, int y)>;

Colour lit(Colour colour, double light, double alpha = 1)
{
    return {colour[0] * light, colour[1] * light, colour[2] * light, alpha};
}

Painter plain(Colour colour)
{
    return [=](int, int) { return colour; };
}

/// A disc whose edge is `blur` pixels wide.
Painter disc(Colour colour, double blur = 1, double radius = 50)
{
    return [=](int x, int y) {
        const double inside = radius - std::hypot(x - 160, y - 90);
        return lit(colour, 1, std::clamp(0.5 + inside / blur, 0.0, 1.0));
    };
}

Image composite(const Painter& subject, const Painter& screen, const std::string& format = "NV12")
{
    return Image::paint(caps(format, width, height), [&](int x, int y) {
        const Colour front = subject(x, y);
        Colour both = screen(x, y);
        for (int channel = 0; channel < 3; ++channel)
            both[channel] = std::lerp(both[channel], front[channel], front[3]);
        return both;
    });
}

/// Errors in alpha, from 0 to 1.
struct Errors {
    double on_screen = 0;  // The largest, where there is no subject.
    double on_subject = 0; // The largest, where it is opaque.
    double in_edges = 0;   // The mean, over the rest.
};

Errors errors_of(const Image& keyed, const Painter& subject)
{
    Errors errors;
    int count = 0;
    for (int y = 0; y < height; ++y)
        for (int x = 0; x < width; ++x) {
            const double alpha = subject(x, y)[3];
            const double error = std::abs(keyed.colour(x, y)[3] - alpha);
            const auto is_alike = [&](int step) {
                return subject(x + step, y)[3] == alpha && subject(x, y + step)[3] == alpha;
            };
            if ((alpha == 0 || alpha == 1) && is_alike(-3) && is_alike(3)) {
                double& largest = alpha == 0 ? errors.on_screen : errors.on_subject;
                largest = std::max(largest, error);
            } else {
                errors.in_edges += (error - errors.in_edges) / ++count;
            }
        }
    return errors;
}

void check_matte(const Image& keyed, const Painter& subject, double in_edges = 0.05)
{
    const Errors errors = errors_of(keyed, subject);
    CHECK(errors.on_screen < 0.02 && errors.on_subject < 0.02, errors.on_screen, ", ",
          errors.on_subject);
    CHECK(errors.in_edges < in_edges, errors.in_edges);
}

void check_colour(const Colour& colour, const Colour& expected, double tolerance)
{
    for (int channel = 0; channel < 3; ++channel)
        CHECK_NEAR(colour[channel], expected[channel], tolerance);
}

double alpha_in_corner(const Image& keyed) { return keyed.colour(4, 4)[3]; }

std::vector<Image> tinted_disc()
{
    return {composite(disc({0.5, 0.58, 0.5, 1}, 12), plain(green))};
}

} // namespace

ELEMENT(oclkey, .recipe = "@ color=0xFF00FF00",
        .hints = {{.properties = "color", .values = {"0xFF0000FF"}, .frames = tinted_disc},
                  {.properties = "tolerance softness spill view", .frames = tinted_disc}});

TEST(a_screen_of_any_usual_colour_is_found)
{
    for (const Colour& screen :
         {green, blue, {0, 1, 0, 1}, {0.7, 0.75, 0.05, 1}, {0.9, 0, 0.9, 1}, {0.3, 0.5, 0.35, 1}}) {
        const Image keyed = run("oclkey", composite(disc(skin), plain(screen)));
        CHECK_EQUAL(keyed.info().finfo->name, std::string("A420"));
        check_matte(keyed, disc(skin));
        check_colour(keyed.colour(160, 90), skin, 0.01);
    }
}

TEST(a_picture_with_no_screen_is_left_as_it_is)
{
    for (const Colour& wall : {Colour{0.5, 0.5, 0.5, 1}, skin, {0, 0, 0, 1}}) {
        const Image picture = composite(disc(brown), plain(wall));
        const Image keyed = run("oclkey", picture);
        CHECK_EQUAL(errors_of(keyed, plain(wall)).on_subject, 0);
        CHECK(colour_difference(keyed, picture) < 0.5);
    }
}

TEST(uneven_light_and_shadows_are_cleared)
{
    const Painter screen = [](int x, int y) {
        const double soft_shadow = 0.35 * std::exp(-std::pow(std::hypot(x - 215, y - 110) / 45, 2));
        const double hard_shadow = x + y / 4 < 60 ? 0.65 : 1;
        return lit(green, (0.7 + 0.5 * x / width) * (1 - soft_shadow) * hard_shadow);
    };
    const Errors errors = errors_of(run("oclkey", composite(disc(skin), screen)), disc(skin));
    CHECK(errors.on_screen < 0.05 && errors.on_subject == 0 && errors.in_edges < 0.04,
          errors.on_screen, ", ", errors.on_subject, ", ", errors.in_edges);
}

TEST(a_blurred_edge_keeps_its_alpha_and_loses_the_screens_colour)
{
    for (const Colour& colour : {skin, brown, {0.9, 0.9, 0.9, 1}, {0.8, 0.1, 0.1, 1}}) {
        const Image keyed = run("oclkey", composite(disc(colour, 12), plain(green)));
        check_matte(keyed, disc(colour, 12));
        check_colour(keyed.colour(210, 90), colour, 0.07);
    }
}

// A matte made from chroma alone gives both pixels of a pair the same alpha, and errs by 0.2 here.
TEST(strands_thinner_than_chroma_follow_luma)
{
    const Painter hair = [](int x, int y) {
        const bool is_strand = x % 5 == 0 && std::abs(x - 160) < 30 && y > 15 && y < 90;
        return is_strand ? brown : disc(brown)(x, y);
    };
    const Image keyed = run("oclkey", composite(hair, plain(green)));
    for (int x = 140; x < 180; ++x)
        CHECK_NEAR(keyed.colour(x, 28)[3], hair(x, 28)[3], 0.2);
}

TEST(spill_is_removed_from_the_whole_subject)
{
    constexpr Colour tinted{0.5, 0.62, 0.53, 1};
    const Image picture = composite(disc(tinted), plain(green));
    const Image keyed = run("oclkey", picture);
    check_matte(keyed, disc(tinted));
    const double luma = picture.luma(160, 90);
    check_colour(keyed.colour(160, 90), {luma, luma, luma, 1}, 0.01);
    check_colour(run("oclkey spill=0", picture).colour(160, 90), tinted, 0.01);

    constexpr Colour yellow{0.9, 0.88, 0.1, 1};
    check_colour(run("oclkey", composite(disc(yellow), plain(green))).colour(160, 90), yellow,
                 0.02);
}

TEST(the_screen_is_kept_while_a_subject_of_another_screens_colour_comes_close)
{
    std::vector<Image> frames;
    for (const double radius : {40, 120, 150, 40})
        frames.push_back(composite(disc(blue, 1, radius), plain(green)));
    for (const Image& keyed : run("oclkey", frames))
        CHECK(alpha_in_corner(keyed) == 0 && keyed.colour(160, 90)[3] == 1);
}

TEST(a_cut_to_another_screen_is_followed_at_once)
{
    for (const Image& keyed :
         run("oclkey", {composite(disc(skin), plain(green)), composite(disc(skin), plain(blue))}))
        check_matte(keyed, disc(skin));
}

TEST(a_rough_colour_chooses_the_screen)
{
    const Image picture = composite(disc(green), plain(blue));
    const Image keyed = run("oclkey color=0xFF00FF00", picture);
    CHECK(alpha_in_corner(keyed) == 1 && keyed.colour(160, 90)[3] == 0);
    CHECK_EQUAL(alpha_in_corner(run("oclkey color=0xFFFF00FF", picture)), 1);
}

TEST(tolerance_clears_more_and_no_softness_gives_a_hard_edge)
{
    const Image picture = composite(disc(brown, 12), plain(green));
    CHECK(run("oclkey", picture).colour(213, 90)[3] > 0.15);
    CHECK_EQUAL(run("oclkey tolerance=0.4", picture).colour(213, 90)[3], 0);
    const Image hard = run("oclkey tolerance=0.5 softness=0", picture);
    CHECK(hard.colour(208, 90)[3] == 1 && hard.colour(212, 90)[3] == 0);
}

SLOW_TEST(the_matte_shows_alpha_and_a_format_with_none_shows_the_subject_over_black)
{
    const Image picture = composite(disc(skin, 12), plain(green));
    const Image keyed = run("oclkey", picture);
    const Image matte = run("oclkey view=matte", picture);
    const Image flat = run("oclkey ! video/x-raw,format=NV12", picture);
    for (int x = 0; x < width; ++x) {
        const double alpha = keyed.colour(x, 90)[3];
        CHECK_NEAR(matte.luma(x, 90), alpha, 0.006);
        CHECK_EQUAL(matte.colour(x, 90)[3], 1);
        CHECK_NEAR(flat.luma(x, 90), alpha * keyed.luma(x, 90), 0.01);
    }
}

TEST_EACH(other_formats_give_the_same_matte, formats, slow({"RGBA A420", "YUY2 RGBA"}))
{
    const Image picture = composite(disc(skin, 6), plain(green), formats.substr(0, 4));
    const Image keyed = run("oclkey ! video/x-raw,format=" + formats.substr(5), picture);
    check_matte(keyed, disc(skin, 6));
    check_colour(keyed.colour(160, 90), skin, 0.01);
}

SLOW_TEST(hdr_is_keyed_too)
{
    const Image picture = run("oclconvert ! video/x-raw,format=P010_10LE,colorimetry=bt2100-pq",
                              composite(disc(skin), plain(green)));
    for (const char* line : {"oclkey", "oclkey color=0xFF00FF00"})
        check_matte(run(line, picture), disc(skin), 0.08);
}

TEST_EACH(it_links_straight_to_a_mixer, mixer, slow({"oclblend mode=over", "compositor"}))
{
    Rig rig(join("identity name=in0 ! mix.sink_0 oclkey name=in1 ! mix.sink_1 ", mixer,
                 " name=mix ! videoconvert ! video/x-raw,format=NV12"));
    rig.push(composite(plain(blue), plain(blue)), {}, 0);
    rig.push(composite(disc(skin), plain(green)), {}, 1);
    const Image mixed = rig.finish().at(0);
    check_colour(mixed.colour(20, 20), blue, 0.02);
    check_colour(mixed.colour(160, 90), skin, 0.02);
}

SLOW_TEST(a_real_wall_is_cleared_steadily)
{
    const std::string file = data_file("video/wall-key-320x192.mp4");
    if (file.empty())
        skip("it needs the test data");
    need_whole_gstreamer();
    const std::vector<Image> frames =
        Rig("filesrc location=" + file + " ! qtdemux ! h264parse ! avdec_h264 ! oclkey").finish();
    CHECK_EQUAL(frames.size(), 60U);
    for (const Image& keyed : frames) {
        for (int y = 10; y < 130; ++y)
            for (int x = 0; x < 70; ++x)
                CHECK(keyed.colour(x, y)[3] < 0.03, "the wall at ", x, ", ", y);
        int ear = 70;
        while (ear < 200 && keyed.colour(ear, 85)[3] < 0.5)
            ++ear;
        for (int y = 60; y < 192; ++y)
            CHECK(keyed.colour(ear + 30, y)[3] > 0.97, "the person in row ", y);
    }
}
