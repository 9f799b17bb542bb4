// oclblend in linear light, and between SDR and HDR.
#include "compose/blending.hpp"

using namespace test;

SLOW_TEST(linear_light_mixes_light)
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
          slow(is_full_run() ? std::vector<std::string>{"bt2100-pq", "bt2100-hlg"}
                             : std::vector<std::string>{"bt2100-pq"}))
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

SLOW_TEST(hdr_in_an_sdr_output_is_tone_mapped_whatever_the_other_inputs)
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

    const Image dark = Image::flat(hdr.caps(), {0.2, 0.2, 0.2, 1});
    const Image both =
        stacked("oclblend mode=over sink_2::xpos=32", {flat("NV12", 64, 32, black), hdr, dark});
    CHECK_EQUAL(both.code(0, 3, 3), out.code(0, 3, 3));
}
