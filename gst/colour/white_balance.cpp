#include "colour/white_balance.hpp"

namespace ocl {
namespace {

/// The light of a black body, in BT.709's primaries. Its CIE 1960 chromaticity is by Krystek
/// (1985).
std::array<double, 3> black_body(double kelvins)
{
    const double t = kelvins;
    const double u = (0.860117757 + 1.54118254e-4 * t + 1.28641212e-7 * t * t) /
                     (1 + 8.42420235e-4 * t + 7.08145163e-7 * t * t);
    const double v = (0.317398726 + 4.22806245e-5 * t + 4.20481691e-8 * t * t) /
                     (1 - 2.89741816e-5 * t + 1.61456053e-7 * t * t);
    // These are CIE X and Z, where Y is 1.
    const double x = 1.5 * u / v;
    const double z = (2 - 0.5 * u - 5 * v) / v;
    return {3.2410 * x - 1.5374 - 0.4986 * z, -0.9692 * x + 1.8760 + 0.0416 * z,
            0.0556 * x - 0.2040 + 1.0570 * z};
}

} // namespace

std::array<double, 3> white_balance_gains(const GstVideoInfo& info, double kelvins)
{
    // Video's white, D65, is a little greener than a black body, so the lamp is taken relative to
    // one.
    const std::array lamp = black_body(kelvins);
    const std::array daylight = black_body(daylight_kelvins);
    const double green = lamp[1] / daylight[1];
    const double red_excess = lamp[0] / daylight[0] - green;
    const double blue_excess = lamp[2] / daylight[2] - green;

    GstVideoInfo bt709 = info;
    bt709.colorimetry.primaries = GST_VIDEO_COLOR_PRIMARIES_BT709;
    const ColourSpaceChange change(bt709, info);
    std::array<double, 3> gains{};
    for (int channel = 0; channel < 3; ++channel)
        gains[channel] = 1 / (green + change.from_red[channel] * red_excess +
                              change.from_blue[channel] * blue_excess);

    const double luminance = gains[1] + change.to.red_luminance * (gains[0] - gains[1]) +
                             change.to.blue_luminance * (gains[2] - gains[1]);
    for (double& gain : gains)
        gain /= luminance;
    return gains;
}

} // namespace ocl
