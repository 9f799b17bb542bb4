// oclwarp against its formula in double precision.
#include "geometry/reference_sampler.hpp"
#include "support/description.hpp"
#include "support/motion.hpp"

#include <filesystem>
#include <fstream>

using namespace test;

namespace {

constexpr int width = 70;
constexpr int height = 46;

/// The left part is smooth, which a CPU reads by another path than the swirl beside it.
Vector swirl(int x, int y)
{
    return x < 32 ? Vector{1.25 + x / 20.0, -2.5 - x / 25.0}
                  : Vector{9 * std::sin(y / 5.0), 7 * std::cos(x / 6.0)};
}

/// Subsampled chroma moves by the mean of the upper pixels that it covers.
Image expected_warp(const Image& in, const Motion& motion, double amount, const Method& method)
{
    Image out = in;
    for (int component = 0; component < in.components(); ++component) {
        const int step_x = in.width() / in.width(component);
        const int step_y = in.height() / in.height(component);
        for (int y = 0; y < in.height(component); ++y)
            for (int x = 0; x < in.width(component); ++x) {
                const Vector left = motion(x * step_x, y * step_y);
                const Vector right = motion((x + 1) * step_x - 1, y * step_y);
                out.set_value(component, x, y,
                              method.sample(in, component,
                                            x + amount * (left[0] + right[0]) / 2 / step_x,
                                            y + amount * (left[1] + right[1]) / 2 / step_y));
            }
    }
    return out;
}

void check_warp(const std::string& format, const std::string& properties, double amount,
                const Method& method)
{
    Image in = Image::noise(caps(format, width, height));
    if (in.components() == 4)
        in = Image::paint(in.caps(), [&](int x, int y) {
            return Colour{in.value(0, x, y), in.value(1, x, y), in.value(2, x, y), 1};
        });
    const Image out = run(join("oclwarp location=", flo_file(width, height, swirl),
                               " amount=", amount, " ", properties),
                          in);
    const int worst = difference(out, expected_warp(in, swirl, amount, method));
    CHECK(worst <= 1, worst);
}

std::string warp_by(Vector vector)
{
    return "oclwarp location=" + flo_file(width, height, [=](int, int) { return vector; });
}

std::string error_with(const std::string& properties)
{
    return launch(
        join("videotestsrc num-buffers=2 ! video/x-raw,format=NV12,width=70,height=46 ! oclwarp ",
             properties, " ! fakesink"));
}

Image shifted_landscape(double u, double v)
{
    return grey_picture(caps("NV12", 256, 128),
                        [=](int x, int y) { return landscape(x - u, y - v); });
}

double worst_inside(const Image& one, const Image& other)
{
    int worst = 0;
    for (int y = 12; y < one.height() - 12; ++y)
        for (int x = 12; x < one.width() - 12; ++x)
            worst = std::max(worst, std::abs(one.code(0, x, y) - other.code(0, x, y)));
    return worst;
}

} // namespace

ELEMENT(oclwarp, .shape = Shape::filter, .recipe = "oclflow view=none ! @", .drops_regions = true,
        .hints = {
            {.properties = "border", .with = "amount=4", .values = {"zero", "mirror"}},
            {.properties = "camera distortion lens", .tested_by = "lens/it_follows_opencvs_models"},
            {.properties = "corners", .tested_by = "lens/corners_give_a_perspective"},
            {.properties = "location", .tested_by = "warp/the_meta_and_its_file_warp_alike"}});

TEST_EACH(it_follows_the_formula, format,
          is_full_run() ? all_formats() : std::vector<std::string>{"NV12", "RGBA"})
{
    check_warp(format, "", 1, {});
    check_warp(format, "", -0.4, {});
}

TEST(bicubic_with_a_zero_border)
{
    check_warp("GRAY8", "interpolation=bicubic border=zero", 1, {true, "zero"});
}

TEST(a_mirror_border_holds_far_outside)
{
    check_warp("GRAY8", "border=mirror", 23, {false, "mirror"});
}

TEST_EACH(every_method_on_subsampled_video, border, in_full_run({"replicate", "zero", "mirror"}))
{
    check_warp("NV12", "border=" + border, 2, {false, border});
    check_warp("NV12", "interpolation=bicubic border=" + border, 2, {true, border});
}

TEST(no_motion_and_unknown_vectors_change_nothing)
{
    for (const std::string format : {"NV12", "RGBA"}) {
        const Image in = Image::noise(caps(format, width, height));
        for (const Vector& vector : {Vector{0, 0}, {1e10, 1e10}, {NAN, 3}, {3, INFINITY}})
            CHECK_EQUAL(difference(run(warp_by(vector), in), in), 0);
    }
}

TEST(a_huge_vector_gives_the_border)
{
    const Image in = Image::noise(caps("NV12", width, height));
    CHECK_EQUAL(run(warp_by({9e8, -9e8}) + " amount=1000", in).code(0, 5, 40),
                in.code(0, width - 1, 0));
}

TEST(what_is_transparent_leaves_no_fringe)
{
    const Image in = Image::paint(caps("RGBA", width, height), [](int x, int) {
        return x < 30 ? Colour{1, 1, 1, 1} : Colour{0, 1, 0, 0};
    });
    const Colour edge = run(warp_by({0.5, 0}), in).colour(29, 9);
    CHECK(edge[0] == 1 && edge[2] == 1);
    CHECK_NEAR(edge[3], 0.5, 0.01);
}

SLOW_TEST(another_output_format_shows_the_same_picture)
{
    const std::string format = caps("NV12", width, height, "colorimetry=bt709");
    const Image out = run(warp_by({-3, 0}) + " ! video/x-raw,format=RGBA", Image::scene(format));
    const Image expected = Image::scene(format, 3);
    for (int y = 2; y < height - 2; ++y)
        for (int x = 6; x < width - 2; ++x)
            for (int channel = 0; channel < 3; ++channel)
                CHECK_NEAR(out.colour(x, y)[channel],
                           std::clamp(expected.colour(x, y, true)[channel], 0.0, 1.0), 5.0 / 255);
}

TEST(a_warped_frame_is_scaled_to_another_size)
{
    const Image in = Image::noise(caps("NV12", width, height));
    const std::string smaller = " ! video/x-raw,width=34,height=22";
    CHECK_EQUAL(
        difference(run(warp_by({2, 2}) + smaller, in),
                   run(warp_by({2, 2}) + " ! video/x-raw,width=70 ! oclconvert" + smaller, in)),
        0);
}

TEST(fields_are_never_mixed)
{
    const Image in = grey_picture(caps("NV12", width, height, "interlace-mode=interleaved"),
                                  [](int, int y) { return 0.5 * (y % 2) + y / 100.0; });
    const Image out = run(warp_by({0, 3}), in);
    for (int y = 0; y < height - 4; ++y)
        CHECK_NEAR(out.luma(9, y), 0.5 * (y % 2) + (y + 3) / 100.0, 1.0 / 219);
}

TEST_EACH(after_oclflow_a_frame_lands_on_the_one_before, mode, {"dense", "global"})
{
    const std::vector frames{shifted_landscape(0, 0), shifted_landscape(5, -3)};
    const std::vector<Image> out = run("oclflow view=none ! oclwarp mode=" + mode, frames);
    CHECK_EQUAL(difference(out[0], frames[0]), 0);
    CHECK(worst_inside(frames[1], frames[0]) > 40);
    CHECK_NEAR(worst_inside(out[1], frames[0]), 0, 8);
}

TEST(the_meta_and_its_file_warp_alike)
{
    const std::string path = temporary_file("last.flo");
    const std::vector frames{shifted_landscape(0, 0), shifted_landscape(2.4, 1.3)};
    const Image by_meta = run("oclflow view=none location=" + path + " ! oclwarp", frames).back();
    CHECK(difference(run("oclwarp location=" + path, frames.back()), by_meta) <= 1);
}

TEST(global_mode_ignores_what_moves_through_the_picture)
{
    const Image in = Image::noise(caps("NV12", width, height));
    const std::string path = flo_file(
        width, height,
        [](int x, int) {
            return x < 20 ? Vector{-9, 5} : Vector{4, 2};
        },
        "mixed.flo");
    CHECK_EQUAL(
        difference(run("oclwarp mode=global location=" + path, in), run(warp_by({4, 2}), in)), 0);
}

TEST(an_application_may_attach_its_own_flow)
{
    const Image in = Image::noise(caps("NV12", width, height));
    const Image expected = run(warp_by({2, 2}), in);
    Rig rig("oclwarp");
    for (const std::size_t count : {2 * width * height, 10}) {
        const std::vector<float> pairs(count, 2);
        const Owned<GstBuffer> vectors(gst_buffer_new_memdup(pairs.data(), count * sizeof(float)));
        Owned<GstBuffer> frame = in.buffer();
        gst_structure_set(gst_custom_meta_get_structure(
                              gst_buffer_add_custom_meta(frame.get(), GST_OCL_FLOW_META_NAME)),
                          "flow", GST_TYPE_BUFFER, vectors.get(), "width", G_TYPE_INT, width,
                          "height", G_TYPE_INT, height, nullptr);
        rig.push(in.caps(), std::move(frame));
        if (count > 10)
            CHECK_EQUAL(difference(rig.pull(), expected), 0);
    }
    CHECK(contains(rig.messages(GST_MESSAGE_ERROR).at(0), "malformed"));
}

TEST(no_flow_is_an_error_that_names_the_remedy)
{
    CHECK(contains(error_with(""), "oclflow view=none"));
}

TEST(a_bad_file_is_an_error_that_names_it_and_its_fault)
{
    const std::string path = temporary_file("map.flo");
    const auto check_error = [&](const std::string& fault) {
        const std::string error = error_with("location=" + path);
        CHECK(contains(error, path) && contains(error, fault), error);
    };
    check_error(g_strerror(ENOENT));
    flo_file(32, 20, swirl);
    check_error("is 32x20, but the video is 70x46");
    std::filesystem::resize_file(path, 1000);
    check_error("takes 5132 bytes, but it has 1000");
    std::filesystem::resize_file(path, 7);
    check_error("header");
    std::ofstream(path) << "This is not a flow file.";
    check_error("header");
    std::ofstream(path) << "PIEH\xFF\xFF\xFF\x7F\xFF\xFF\xFF\xFF";
    check_error("2147483647x-1");
}
