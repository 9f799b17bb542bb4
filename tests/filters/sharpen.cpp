// oclsharpen against its formula in double precision, and on edges and noise.
#include "support/description.hpp"
#include "support/motion.hpp"
#include "support/rig.hpp"

#include <random>

using namespace test;

namespace {

using Weights = std::array<double, 3>;

/// One sharpened sample, in 8-bit levels.
double exact_level(const Image& in, int component, int x, int y, double amount)
{
    const double centre = 255 * in.value(component, x, y);
    double lowest = centre;
    double highest = centre;
    const auto response = [&](const Weights& across, const Weights& down) {
        double sum = 0;
        for (int index = 0; index < 9; ++index) {
            const int column = std::clamp(x + index % 3 - 1, 0, in.width() - 1);
            const int row = std::clamp(y + index / 3 - 1, 0, in.height() - 1);
            const double level = std::lerp(centre, 255 * in.value(component, column, row),
                                           in.colour(column, row)[3]);
            lowest = std::min(lowest, level);
            highest = std::max(highest, level);
            sum += across.at(index % 3) * down.at(index / 3) * level;
        }
        return sum;
    };
    const auto energy = [&](const Weights& first, const Weights& second) {
        return std::pow(response(first, second), 2) + std::pow(response(second, first), 2);
    };
    const Weights mean{1, 2, 1};
    const Weights slope{-1, 0, 1};
    const Weights curve{1, -2, 1};
    const double roughness = energy(slope, curve) + energy(curve, curve) / 6;
    const double edge = std::max(1 - (3 * roughness + 360) / energy(slope, mean), 0.0);
    const double detail = centre - response(mean, mean) / 16;
    return std::clamp(centre + 3 * amount * edge * detail, lowest - 2, highest + 2);
}

Image exact(const Image& in, double amount)
{
    Image out = in;
    for (int component = 0; component < (GST_VIDEO_INFO_IS_RGB(&in.info()) ? 3 : 1); ++component)
        for (int y = 0; y < in.height(); ++y)
            for (int x = 0; x < in.width(); ++x)
                out.set_value(component, x, y, exact_level(in, component, x, y, amount) / 255);
    return out;
}

/// A slanted edge from level 60 to level 190, with a Gaussian blur of `sigma` pixels.
Image edge(double sigma)
{
    return grey_picture(caps("GRAY8", 48, 32), [&](int x, int y) {
        return (125 + 65 * std::erf((x - 18.3 - 0.3 * y) / (sigma * std::sqrt(2.0)))) / 255;
    });
}

} // namespace

ELEMENT(oclsharpen, .shape = Shape::filter);

TEST_EACH(the_pixels_follow_the_formula, format,
          is_full_run() ? all_formats() : std::vector<std::string>{"NV12", "RGBA", "P010_10LE"})
{
    for (const auto& [width, height] : {std::pair{1, 1}, {3, 2}, {67, 23}}) {
        const Image in = Image::noise(caps(format, width, height));
        CHECK(difference(run("oclsharpen amount=1.5", in), exact(in, 1.5)) <= 1, in.caps());
    }
}

TEST(a_soft_edge_comes_nearer_to_the_sharp_one)
{
    const double before = psnr(edge(1.2), edge(0.5));
    const double after = psnr(run("oclsharpen", edge(1.2)), edge(0.5));
    CHECK(after >= before + 4, after, " dB against ", before);
}

TEST(no_edge_overshoots_by_more_than_two_levels)
{
    for (const double sigma : {0.01, 0.7, 2.0}) {
        const Image out = run("oclsharpen amount=5", edge(sigma));
        for (int y = 0; y < out.height(); ++y)
            for (int x = 0; x < out.width(); ++x)
                CHECK_NEAR(out.code(0, x, y), 125, 65 + 2);
    }
}

TEST(flat_noise_is_not_raised)
{
    const std::string frame_caps = caps("GRAY8", 96, 64);
    const Image flat = grey_picture(frame_caps, [](int, int) { return 0.5; });
    std::mt19937 random(1);
    for (const auto& [level, decibels] : {std::pair{2.0, 0.05}, {10.0, 0.4}}) {
        std::normal_distribution<double> noise(0.5, level / 255);
        const Image in = grey_picture(frame_caps, [&](int, int) { return noise(random); });
        CHECK_NEAR(psnr(run("oclsharpen", in), flat), psnr(in, flat), decibels);
    }
}
