// Colorimetry that is incomplete, or that a neighbour repeats or asks for in the wrong place.
#include "support/elements.hpp"
#include "support/light.hpp"

using namespace test;

namespace {

/// What `line` makes of a picture whose caps give only `stated` as their colorimetry.
Image with_tags(const std::string& line, const Image& picture, const std::string& stated)
{
    Rig rig(line);
    const std::string format = picture.info().finfo->name;
    rig.push(caps(format, picture.width(), picture.height(), "colorimetry=(string)" + stated),
             picture.buffer());
    return rig.finish().at(0);
}

Image pq_ramp(const std::string& more = "")
{
    return Image::paint(caps("P010_10LE", 96, 64, "colorimetry=bt2100-pq" + more), [](int x, int) {
        return Colour{pq_of(10 * x), pq_of(8 * x), 0.3, 1};
    });
}

} // namespace

TEST_EACH(hdr_that_names_no_matrix_or_range_is_tone_mapped, stated, {"2:0:14:7", "0:0:14:0"})
{
    CHECK_EQUAL(
        difference(with_tags("ocltonemap", pq_ramp(), stated), run("ocltonemap", pq_ramp())), 0);
}

TEST_EACH(an_unknown_matrix_or_range_gets_its_default, element,
          slow_except({"oclconvert"}, {"oclconvert", "oclblend"}))
{
    const std::string line = element + " ! video/x-raw,format=RGBA";
    for (const auto& [stated, meant] : {std::pair{"1:0:0:0", "1:4:0:0"}, {"0:3:0:0", "2:3:0:0"}}) {
        const Image picture = Image::scene(caps("NV12", 70, 46, join("colorimetry=", meant)));
        CHECK_EQUAL(difference(with_tags(line, picture, stated), run(line, picture)), 0);
    }
}

TEST(the_chroma_siting_holds_beside_an_unknown_matrix)
{
    const Image picture = Image::noise(caps("NV12", 70, 46));
    const std::string out = with_tags("oclupload", picture, "2:0:0:0,chroma-site=mpeg2").caps();
    CHECK(contains(out, "mpeg2"), out);
}

TEST_EACH(an_rgb_encoder_gets_full_range, element,
          slow_except({"oclconvert"}, {"oclconvert", "oclblur", "oclblend"}))
{
    const Image black = Image::flat(caps("I420", 70, 46, "colorimetry=bt709"), {0, 0, 0, 1});
    CHECK_EQUAL(run(element + " ! pngenc ! pngdec", black).code(0, 5, 5), 0);
}

TEST(rgb_has_limited_range_on_request)
{
    const Image black = Image::flat(caps("I420", 70, 46, "colorimetry=bt709"), {0, 0, 0, 1});
    CHECK_EQUAL(run("oclconvert ! video/x-raw,format=RGB,colorimetry=2:1:5:1", black).code(0, 5, 5),
                16);
}

TEST(a_converter_upstream_is_not_asked_to_relabel_hdr)
{
    const std::string before =
        "videoconvert ! video/x-raw,format=I420_10BE,colorimetry=bt2100-pq ! videoconvert ! ";
    const std::string sdr = " ! video/x-raw,format=NV12,colorimetry=bt709";
    const Image converted = run(before + "ocltonemap" + sdr, pq_ramp());
    CHECK_NEAR(mean_luma_difference(converted, run("ocltonemap" + sdr, pq_ramp())), 0, 1);
    const std::string error =
        launch("videotestsrc ! video/x-raw,format=P010_10LE,colorimetry=bt2100-pq ! " + before +
               "oclblur" + sdr + " ! fakesink");
    CHECK(contains(error, "Add ocltonemap"), error);
}

TEST(light_levels_last_as_long_as_the_transfer_function)
{
    const Image in = pq_ramp(",content-light-level=(string)4000:400");
    CHECK(contains(run("oclconvert ! video/x-raw,format=I420_10LE", in).caps(), "4000:400"));
    CHECK(!contains(run("oclconvert ! video/x-raw,colorimetry=bt2100-hlg", in).caps(),
                    "light-level"));
}

TEST(hlg_goes_on_above_code_940)
{
    const Image in = Image::paint(caps("P010_10LE", 80, 2, "colorimetry=bt2100-hlg"),
                                  [](int x, int) { return grey((876.0 + x) / 876); });
    const Image pq = run("oclconvert ! video/x-raw,colorimetry=bt2100-pq", in);
    for (int x = 0; x < 80; ++x) {
        const double scene =
            (std::exp((in.luma(x, 0) - 0.55991073) / 0.17883277) + 0.28466892) / 12;
        CHECK_NEAR(pq.luma(x, 0), pq_of(1000 * std::pow(scene, 1.2)), 1.0 / 876);
    }
    CHECK(difference(run("oclconvert ! video/x-raw,colorimetry=bt2100-hlg", pq), in) <= 2);
}

TEST(bt2446a_assumes_a_peak_of_1000_nits_in_a_dim_scene)
{
    const Image dim =
        Image::flat(caps("P010_10LE", 96, 64, "colorimetry=bt2100-pq"), grey(pq_of(100)));
    CHECK_NEAR(run("ocltonemap curve=bt2446a", dim).luma(5, 5), 0.53875, 1.5 / 219);
}

TEST(a_kernels_alpha_survives_yuv_input_where_downstream_takes_alpha)
{
    const std::string kernel =
        "oclkernel source=\"kernel void k(read_only image2d_t in, write_only image2d_t out) {"
        "write_imagef(out, (int2)(get_global_id(0), get_global_id(1)), (float4)(1, 1, 1, 0.25f)); "
        "}\"";
    const Image in = clip("I420").front();
    CHECK_EQUAL(run(kernel + " ! pngenc ! pngdec", in).code(3, 5, 5), 64);
    CHECK_NEAR(run(kernel + " ! queue ! oclblend mode=over", in).luma(5, 5), 0.25, 0.01);
    CHECK(run(kernel + " ! ocldownload", in).info().finfo == in.info().finfo);
}
