// oclsobel and oclscharr against the formula in double precision.
#include "support/description.hpp"
#include "support/rig.hpp"

#include <cmath>
#include <filesystem>
#include <fstream>
#include <numbers>

using namespace test;

namespace {

struct Operator {
    double side = 1;
    double centre = 2;
    bool zero_border = false;
    int row_step = 1; // 2 within the fields of interlaced video.
};

constexpr Operator scharr{3, 10};

std::array<double, 2> gradient(const Image& in, int x, int y, const Operator& with = {})
{
    const auto at = [&](int dx, int dy) {
        const int row = y + dy * with.row_step;
        const bool has_row = row >= 0 && row < in.height();
        if (with.zero_border && (!has_row || x + dx < 0 || x + dx >= in.width()))
            return 0.0;
        return in.luma(x + dx, has_row ? row : y);
    };
    std::array<double, 2> sum{};
    for (const int along : {-1, 0, 1}) {
        const double weight =
            (along == 0 ? with.centre : with.side) / (with.centre + 2 * with.side);
        sum[0] += weight * (at(1, along) - at(-1, along));
        sum[1] += weight * (at(along, 1) - at(along, -1));
    }
    return sum;
}

double strength(const Image& in, int x, int y, double gain = 1, const Operator& with = {})
{
    const auto [gx, gy] = gradient(in, x, y, with);
    return std::min(1.0, gain * std::hypot(gx, gy));
}

void check_grey(const Image& out, const std::function<double(int, int)>& level)
{
    const Image expected = Image::paint(out.caps(), [&](int x, int y) {
        const double value = level(x, y);
        return Colour{value, value, value, 1};
    });
    CHECK(difference(out, expected) <= 1, difference(out, expected), " in ", out.caps());
}

void check_magnitude(const std::string& line, const Image& in, double gain = 1,
                     const Operator& with = {})
{
    check_grey(run(line, in), [&](int x, int y) { return strength(in, x, y, gain, with); });
}

std::vector<std::string> formats_to_try()
{
    if (is_full_run())
        return all_formats();
    return {"GRAY8", "GRAY16_LE", "NV12", "I420", "RGBA"};
}

} // namespace

ELEMENT(oclsobel, .shape = Shape::filter, .stands_for_shape = true,
        .hints = {{.properties = "color", .with = "mode=overlay"}});
ELEMENT(oclscharr, .shape = Shape::filter, .recipe = "@ gain=2",
        .hints = {{.properties = "color", .with = "mode=overlay"}});

TEST_EACH(magnitude_follows_the_formula, format,
          slow_except({"GRAY8", "NV12", "RGBA"}, formats_to_try()))
{
    for (const auto& [width, height] :
         {std::pair{1, 1}, {2, 3}, {3, 2}, {17, 5}, {64, 8}, {270, 11}}) {
        const Image in = Image::noise(caps(format, width, height));
        check_magnitude("oclsobel", in);
        check_magnitude("oclscharr gain=1.7", in, 1.7, scharr);
    }
}

TEST(a_step_from_black_to_white_gives_white_in_either_range)
{
    for (const auto& [colorimetry, black, white] :
         {std::tuple{"bt709", 16, 235}, {"1:4:0:0", 0, 255}}) {
        const Image in =
            Image::paint(caps("I420", 40, 8, join("colorimetry=", colorimetry)), [](int x, int) {
                return x < 20 ? Colour{0, 0, 0, 1} : Colour{1, 1, 1, 1};
            });
        for (const char* element : {"oclsobel", "oclscharr"}) {
            const Image out = run(element, in);
            CHECK_EQUAL(out.code(0, 19, 4), white);
            CHECK_EQUAL(out.code(0, 5, 0), black);
            CHECK_EQUAL(out.code(1, 9, 2), 128);
        }
    }
}

TEST(both_sides_of_a_bar_are_equal)
{
    Image in(caps("GRAY8", 30, 3));
    for (int y = 0; y < 3; ++y)
        for (int x = 0; x < 30; ++x)
            in.set_code(0, x, y, x >= 10 && x < 20 ? 70 : 50);
    const Image out = run("oclsobel", in);
    CHECK_EQUAL(out.code(0, 10, 1), 20);
    CHECK_EQUAL(out.code(0, 19, 1), 20);
}

TEST(a_zero_border_is_black_in_the_frames_own_range)
{
    check_magnitude("oclsobel border=zero", Image::noise(caps("NV12", 70, 9)), 1,
                    {.zero_border = true});
}

TEST(a_threshold_leaves_black_and_white)
{
    const Image in = Image::noise(caps("GRAY8", 70, 9));
    check_grey(run("oclsobel threshold=0.3333", in),
               [&](int x, int y) { return strength(in, x, y) >= 0.3333; });
}

TEST_EACH(signed_modes_lie_around_mid_grey, mode, {"x", "y"})
{
    const Image in = Image::noise(caps("GRAY8", 70, 9));
    check_grey(run("oclsobel gain=2 mode=" + mode, in), [&](int x, int y) {
        return 0.5 + 0.5 * std::clamp(2 * gradient(in, x, y)[mode == "y"], -1.0, 1.0);
    });
}

TEST(direction_is_a_hue)
{
    const Image in = Image::noise(caps("GRAY8", 70, 9));
    const Image out = run("oclsobel mode=direction ! video/x-raw,format=RGBA", in);
    const Image expected = Image::paint(out.caps(), [&](int x, int y) {
        const auto [gx, gy] = gradient(in, x, y);
        const double sector = std::atan2(gy, gx) * 3 / std::numbers::pi + 6;
        const auto channel = [&](int turn) {
            const double k = std::fmod(turn + sector, 6);
            return strength(in, x, y) * (1 - std::clamp(std::min(k, 4 - k), 0.0, 1.0));
        };
        return Colour{channel(5), channel(3), channel(1), 1};
    });
    CHECK(difference(out, expected) <= 1, difference(out, expected));
}

TEST(overlay_paints_edges_and_leaves_the_rest)
{
    const Image in = Image::noise(caps("NV12", 70, 10));
    const Image out = run("oclsobel mode=overlay color=0x8000ff00", in);
    const Image expected = Image::paint(in.caps(), [&](int x, int y) {
        Colour colour = in.colour(x, y);
        for (int channel = 0; channel < 3; ++channel)
            colour[channel] =
                std::lerp(colour[channel], channel == 1, strength(in, x, y) * 128 / 255);
        return colour;
    });
    CHECK(difference(out, expected) <= 1, difference(out, expected));
    CHECK_EQUAL(difference(run("oclsobel mode=overlay gain=0", in), in), 0);
}

TEST(fields_are_filtered_apart)
{
    for (const int height : {2, 6, 7, 12})
        check_magnitude("oclsobel",
                        Image::noise(caps("I420", 40, height, "interlace-mode=interleaved")), 1,
                        {.row_step = 2});
}

TEST(mixed_streams_follow_each_buffers_flag)
{
    const Image in = Image::noise(caps("I420", 40, 12, "interlace-mode=mixed"));
    Rig rig("oclsobel");
    for (const int row_step : {1, 2, 1}) {
        Owned<GstBuffer> buffer = in.buffer();
        if (row_step == 2)
            GST_BUFFER_FLAG_SET(buffer.get(), GST_VIDEO_BUFFER_FLAG_INTERLACED);
        rig.push(in.caps(), std::move(buffer));
        check_grey(rig.pull(),
                   [&](int x, int y) { return strength(in, x, y, 1, {.row_step = row_step}); });
    }
}

TEST(the_longest_sides_work)
{
    check_magnitude("oclsobel", Image::noise(caps("GRAY8", 16384, 2)));
    check_magnitude("oclsobel", Image::noise(caps("GRAY8", 2, 16384)));
}

TEST(raw_files_of_width_722_have_the_scale_of_ti_dvp)
{
    const Image in = Image::scene(caps("GRAY8", 722, 4));
    const std::string source = temporary_file("in.gray");
    const std::string target = temporary_file("out.gray");
    std::ofstream file(source, std::ios::binary);
    for (int y = 0; y < 4; ++y)
        for (int x = 0; x < 722; ++x)
            file.put(char(in.code(0, x, y)));
    file.close();

    CHECK_EQUAL(
        launch(join("filesrc location=", source,
                    " ! rawvideoparse format=gray8 width=722 height=4 ",
                    "plane-strides=<722> ! oclsobel gain=1.4147 ! filesink location=", target)),
        "");
    CHECK_EQUAL(std::filesystem::file_size(target), 724U * 4);
    std::ifstream result(target, std::ios::binary);
    for (int y = 0; y < 4; ++y) {
        for (int x = 0; x < 724; ++x) {
            const auto [gx, gy] = gradient(in, x, y);
            const int code = result.get();
            CHECK_NEAR(code, x < 722 ? std::hypot(gx, gy) * 4 * 255 * 255 / 721 : 0,
                       x < 722 ? 0.6 : 0);
        }
    }
}

TEST_EACH(real_clips_need_no_converter, clip, slow(data_files("video")))
{
    const std::string target = temporary_file("edges.avi");
    CHECK_EQUAL(
        launch(join("filesrc location=", data_file("video/" + clip),
                    " ! decodebin ! oclsobel ! jpegenc ! avimux ! filesink location=", target)),
        "");
    CHECK(std::filesystem::file_size(target) > 100000);

    // The decoder writes into our pool with a padded layout, and keeps its frames mapped.
    const std::string decode = "filesrc location=" + data_file("video/" + clip) + " ! decodebin ! ";
    Rig plain(decode + "appsink name=out0 max-buffers=1");
    Rig filtered(decode + "oclsobel ! appsink name=out0 max-buffers=1");
    for (int frame = 0; frame < 2; ++frame) {
        const Image in = plain.pull();
        const int row_step = GST_VIDEO_INFO_IS_INTERLACED(&in.info()) ? 2 : 1;
        check_grey(filtered.pull(),
                   [&](int x, int y) { return strength(in, x, y, 1, {.row_step = row_step}); });
    }
}
