// oclbilateral against the formula in double precision.
#include "support/description.hpp"
#include "support/rig.hpp"

using namespace test;

namespace {

/// The difference between two colours, in which U and V count half.
double colour_distance(const Image& in, const Colour& one, const Colour& other)
{
    const auto yuv = [&](const Colour& rgb) {
        if (GST_VIDEO_INFO_IS_YUV(&in.info()))
            return in.components_of(rgb);
        const double luma = 0.2126 * rgb[0] + 0.7152 * rgb[1] + 0.0722 * rgb[2];
        return Colour{luma, (rgb[2] - luma) / 1.8556, (rgb[0] - luma) / 1.5748, 1};
    };
    const Colour from = yuv(one);
    const Colour to = yuv(other);
    return std::hypot(to[0] - from[0], (to[1] - from[1]) / 2, (to[2] - from[2]) / 2);
}

Image exact(const Image& in, double sigma, double range, int radius, int row_step = 1)
{
    return Image::paint(in.caps(), [&](int x, int y) {
        const int last_row = y + (in.height() - 1 - y) / row_step * row_step;
        Colour sum{};
        for (int dy = -radius / row_step * row_step; dy <= radius; dy += row_step)
            for (int dx = -radius; dx <= radius; ++dx) {
                if (dx * dx + dy * dy > radius * radius)
                    continue;
                const int column = std::clamp(x + dx, 0, in.width() - 1);
                const int row = std::clamp(y + dy, y % row_step, last_row);
                const Colour other = in.colour(column, row);
                const double contrast = colour_distance(in, in.colour(x, y), other) / range;
                const double weight =
                    other[3] *
                    std::exp(-0.5 * ((dx * dx + dy * dy) / (sigma * sigma) + contrast * contrast));
                for (const int channel : {0, 1, 2})
                    sum[channel] += weight * other[channel];
                sum[3] += weight;
            }
        return Colour{sum[0] / sum[3], sum[1] / sum[3], sum[2] / sum[3], in.colour(x, y)[3]};
    });
}

} // namespace

ELEMENT(oclbilateral, .shape = Shape::filter);

TEST(the_window_is_a_disc_of_one_and_a_half_sigma)
{
    const Image in = Image::noise(caps("GRAY8", 37, 11));
    for (const auto& [sigma, radius] :
         {std::pair{0.3, 1}, {1.0, 2}, {3.0, 4}, {5.0, 8}, {20.0, 30}})
        for (const double range : {0.02, 0.3}) {
            const Image out = run(join("oclbilateral sigma=", sigma, " range=", range), in);
            const double score = psnr(out, exact(in, sigma, range, radius));
            CHECK(score >= 50, score, " dB at sigma ", sigma, " and range ", range);
        }
}

TEST_EACH(colour_follows_the_weights_of_difference_and_alpha, format,
          is_full_run() ? all_formats() : std::vector<std::string>{"NV12", "RGBA"})
{
    for (const auto& [width, height] : {std::pair{1, 1}, {3, 2}, {67, 13}}) {
        const Image in = Image::noise(caps(format, width, height));
        const Image out = run("oclbilateral sigma=2 range=0.1", in);
        const Image expected = exact(in, 2, 0.1, 3);
        // A CPU's weights are within 6%. On noise that is up to two codes of a component.
        const int code = 1 << (in.info().finfo->depth[0] - 8);
        CHECK(difference(out, expected) <= 2 * code, difference(out, expected), " in ", in.caps());
        CHECK(psnr(out, expected) >= 48, psnr(out, expected), " dB in ", in.caps());
    }
}

TEST_EACH(an_edge_between_colours_of_one_luma_stays, format, {"NV12", "RGBA"})
{
    const Image in = Image::paint(
        caps(format, 32, 4, format == "NV12" ? "colorimetry=bt709" : ""), [](int x, int) {
            return x < 16 ? Colour{0.8, 0.2, 0.2, 1} : Colour{0.2, 0.3784, 0.2, 1};
        });
    CHECK_NEAR(in.luma(15, 0), in.luma(16, 0), 0.01);
    CHECK(difference(run("oclbilateral", in), in) <= 1);
}

TEST(a_zero_sigma_or_range_changes_nothing)
{
    const Image in = Image::noise(caps("GRAY8", 37, 11));
    for (const char* line :
         {"oclbilateral sigma=0", "oclbilateral range=0", "oclbilateral range=1e-6"})
        CHECK_EQUAL(difference(run(line, in), in), 0);
}

TEST(fields_stay_apart_and_the_disc_stays_round)
{
    const Image in = Image::noise(caps("GRAY8", 37, 12, "interlace-mode=interleaved"));
    CHECK(psnr(run("oclbilateral sigma=3 range=0.3", in), exact(in, 3, 0.3, 4, 2)) >= 50);
}

TEST(a_large_frame_has_no_seams)
{
    // Its rows repeat, so the result's must too, wherever the frame is cut into bands.
    const Image tile = Image::noise(caps("NV12", 4096, 6));
    Image in(caps("NV12", 4096, 300));
    const auto each_sample = [&](const auto& visit) {
        for (const int component : {0, 1, 2})
            for (int y = 0; y < in.height(component); ++y)
                for (int x = 0; x < 64; ++x)
                    visit(component, x, y, tile.height(component));
    };
    each_sample([&](int component, int x, int y, int period) {
        in.set_code(component, x, y, tile.code(component, x, y % period));
    });
    const Image out = run("oclbilateral range=0.3", in);
    CHECK(out.code(0, 9, 9) != in.code(0, 9, 9) || out.code(0, 10, 9) != in.code(0, 10, 9));
    each_sample([&](int component, int x, int y, int period) {
        if (y >= period && y < in.height(component) - period)
            CHECK_EQUAL(out.code(component, x, y), out.code(component, x, period + y % period));
    });
}
