// The reader and the writer that all elements share, seen through oclupload, which only converts.
#include "support/rig.hpp"

#include <map>

using namespace test;

namespace {

/// What the writer should make of full-resolution colours: chroma is filtered 1-2-1 where it is
/// cosited, and averaged where it is centred.
Image subsampled(const std::string& caps, const std::function<Colour(int, int)>& colour)
{
    Image image = Image::paint(caps, colour);
    const GstVideoFormatInfo& format = *image.info().finfo;
    if (format.w_sub[1] == 0)
        return image;
    const auto taps = [](guint halved, double site) {
        return !halved     ? std::array{0.0, 1.0, 0.0}
               : site == 0 ? std::array{0.25, 0.5, 0.25}
                           : std::array{0.0, 0.5, 0.5};
    };
    const auto across = taps(format.w_sub[1], image.chroma_site()[0]);
    const auto down = taps(format.h_sub[1], image.chroma_site()[1]);
    for (const int component : {1, 2}) {
        for (int y = 0; y < image.height(1); ++y) {
            for (int x = 0; x < image.width(1); ++x) {
                double sum = 0;
                for (int tap = 0; tap < 9; ++tap) {
                    const int column = std::clamp(2 * x + tap % 3 - 1, 0, image.width() - 1);
                    const int row =
                        std::clamp((y << format.h_sub[1]) + tap / 3 - 1, 0, image.height() - 1);
                    sum += across[tap % 3] * down[tap / 3] *
                           image.components_of(colour(column, row))[component];
                }
                image.set_value(component, x, y, sum);
            }
        }
    }
    return image;
}

void check_conversion(const Image& in, const std::string& target,
                      const std::string& element = "oclupload")
{
    const Image out = run(element + " ! video/x-raw(memory:OpenCL)," + target, in);
    const auto grid = [](const Image& image) {
        return std::tuple(image.info().finfo->w_sub[1], image.info().finfo->h_sub[1],
                          image.chroma_site());
    };
    const bool to_grey = GST_VIDEO_INFO_IS_GRAY(&out.info());
    const auto colour = [&](int x, int y) {
        return to_grey ? Colour{in.luma(x, y), in.luma(x, y), in.luma(x, y), 1}
                       : in.colour(x, y, grid(in) != grid(out));
    };
    const Image expected =
        grid(in) == grid(out) ? Image::paint(out.caps(), colour) : subsampled(out.caps(), colour);
    CHECK(difference(out, expected) <= 1, difference(out, expected), " from ", in.caps(), " to ",
          out.caps());
}

/// Each class is read once and written once. A full run does so for every format, and also converts
/// each to every class.
std::vector<std::string> pairs()
{
    const std::vector<std::string> classes = format_classes();
    const std::vector<std::string> formats = is_full_run() ? all_formats() : classes;
    std::vector<std::string> result;
    for (std::size_t from = 0; from < formats.size(); ++from)
        for (std::size_t to = 0; to < formats.size(); ++to)
            if (to == (from + 7) % formats.size() ||
                (is_full_run() && std::ranges::count(classes, formats[to]) != 0))
                result.push_back(formats[from] + "-" + formats[to]);
    return result;
}

/// Those that read or write the classes of the commonest formats.
std::vector<std::string> quick_pairs()
{
    std::vector<std::string> quick = pairs();
    std::erase_if(quick, [](const std::string& pair) {
        return !g_regex_match_simple(R"(\b(NV21|BGRA|P010_10LE)\b)", pair.c_str(), {}, {});
    });
    return quick;
}

/// The packed formats, each with a format that holds the same codes.
const std::map<std::string, std::string> packed_formats{
    {"v210", "I422_10LE"}, {"NV12_10LE40", "I420_10LE"}, {"Y41B", "Y42B"}, {"Y410", "Y444_10LE"}};

/// The same for those that GStreamer's table describes wrongly.
const std::map<std::string, std::string> misdescribed_formats{
    {"VYUY", "Y42B"}, {"Y210", "I422_10LE"}, {"Y212_LE", "I422_12LE"}, {"P012_LE", "I420_12LE"}};

std::string as_format(const std::string& format) { return " ! video/x-raw,format=" + format; }

/// It moves samples and changes none.
const std::string repacker =
    "videoconvert dither=none chroma-mode=none matrix-mode=none chroma-resampler=nearest";

/// Noise that 4:1:1 holds as well, since neighbouring chroma samples are the same in pairs.
Image packable_noise(const std::string& caps)
{
    Image image = Image::noise(caps);
    if (image.info().finfo->format == GST_VIDEO_FORMAT_Y42B)
        for (const int component : {1, 2})
            for (int y = 0; y < image.height(1); ++y)
                for (int x = 1; x < image.width(1); x += 2)
                    image.set_code(component, x, y, image.code(component, x - 1, y));
    return image;
}

} // namespace

TEST_EACH(conversion_follows_the_formula, pair, slow_except(quick_pairs(), pairs()))
{
    const std::string from = pair.substr(0, pair.find('-'));
    const std::string to = pair.substr(pair.find('-') + 1);
    for (const auto& [width, height] : {std::pair{1, 1}, {2, 2}, {3, 5}, {64, 6}, {96, 3}, {71, 7}})
        check_conversion(Image::noise(caps(from, width, height)), "format=" + to);
}

TEST_EACH(images_give_what_buffers_give, format,
          slow(is_full_run() ? all_formats()
                             : std::vector<std::string>{"P010_10LE", "UYVY", "BGR", "ARGB"}))
{
    check_conversion(Image::noise(caps(format, 37, 7)), "format=RGBA64_LE",
                     "oclupload access=image");
}

TEST_EACH(chroma_siting_is_honoured, site, slow_except({"mpeg2"}, {"mpeg2", "cosited"}))
{
    check_conversion(Image::noise(caps("NV12", 96, 7, "chroma-site=" + site)), "format=RGBA");
    check_conversion(Image::noise(caps("RGBA", 96, 7)), "format=NV12,chroma-site=" + site);
}

SLOW_TEST(big_endian_grey_is_read_and_written)
{
    const Image in = Image::noise(caps("GRAY16_LE", 71, 5));
    const std::string swapped = " ! video/x-raw,format=GRAY16_BE ! ";
    const std::string back = " ! video/x-raw,format=GRAY16_LE";
    CHECK_EQUAL(difference(run("videoconvert" + swapped + "ocldownload" + back, in), in), 0);
    CHECK_EQUAL(difference(run("ocldownload" + swapped + "videoconvert" + back, in), in), 0);
}

TEST_EACH(samples_lie_where_videoconvert_puts_them, format,
          slow_except({"v210"},
                      is_full_run()
                          ? std::vector<std::string>{"v210", "NV12_10LE40", "Y41B", "Y410", "VYUY",
                                                     "Y210", "Y212_LE", "P012_LE"}
                          : std::vector<std::string>{"v210", "NV12_10LE40", "Y41B", "Y410",
                                                     "VYUY"}))
{
    const std::string plain =
        (packed_formats.contains(format) ? packed_formats : misdescribed_formats).at(format);
    const std::string between = as_format(format) + " ! ";
    // videoconvert stretches the chroma of Y41B unless the width is a multiple of 4.
    for (const int width : {4, format == "Y41B" ? 52 : 50, 96}) {
        const Image in = packable_noise(caps(plain, width, 6));
        CHECK_EQUAL(difference(run(repacker + between + "ocldownload" + as_format(plain), in), in),
                    0);
        CHECK_EQUAL(difference(run("ocldownload" + between + repacker + as_format(plain), in), in),
                    0);
    }
}

TEST_EACH(a_packed_frame_of_any_size_comes_through, format,
          slow_except({"v210"}, {"v210", "NV12_10LE40", "Y41B", "Y410"}))
{
    const std::string& plain = packed_formats.at(format);
    const std::string line =
        "ocldownload" + as_format(format) + " ! ocldownload" + as_format(plain);
    for (const auto& [width, height] : {std::pair{1, 1}, {7, 3}, {71, 10}}) {
        for (const char* mode : {"interlace-mode=progressive", "interlace-mode=interleaved"}) {
            const Image in = packable_noise(caps(plain, width, height, mode));
            CHECK_EQUAL(difference(run(line, in), in), 0);
        }
    }
}

TEST(a_packed_frame_is_cropped_between_its_groups)
{
    const Image in = Image::noise(caps("I422_10LE", 40, 8));
    Rig packer("ocldownload" + as_format("v210"));
    packer.push(in);
    Owned<GstBuffer> buffer(gst_buffer_copy(gst_sample_get_buffer(packer.pull_sample().get())));
    GstVideoCropMeta* crop = gst_buffer_add_video_crop_meta(buffer.get());
    std::tie(crop->x, crop->y, crop->width, crop->height) = std::tuple(4, 1, 20, 5);

    Rig rig("ocldownload" + as_format("I422_10LE"));
    rig.push(caps("v210", 40, 8), std::move(buffer));
    const Image out = rig.pull();
    CHECK(out.width() == 20 && out.height() == 5, out.caps());
    for (int x = 0; x < 20; ++x)
        CHECK(out.code(0, x, 2) == in.code(0, x + 4, 3) &&
                  out.code(2, x / 2, 2) == in.code(2, x / 2 + 2, 3),
              x);
}

TEST_EACH(what_is_transparent_in_yuv_leaves_no_fringe, element, slow({"oclconvert", "oclblend"}))
{
    const bool blends = element == "oclblend";
    const Image in = Image::paint(caps(blends ? "A420" : "AYUV", 48, 16), [](int x, int) {
        return x < 26 ? Colour{0.8, 0.2, 0.2, 1} : Colour{0, 1, 0, 0};
    });
    const std::string options =
        blends ? " mode=over background=transparent sink_0::width=30 sink_0::height=10" : "";
    const Image out = run(element + options + as_format("A420,width=30,height=10"), in);
    CHECK(out.code(3, 5, 4) == 255 && out.code(3, 25, 4) == 0);
    for (int x = 0; x < 15; ++x)
        for (const int component : {0, 1, 2})
            CHECK_NEAR(out.code(component, component == 0 ? x : x / 2, 2), in.code(component, 0, 0),
                       1);
}

TEST(matrices_and_ranges_are_converted_not_relabelled)
{
    for (const char* from : {"bt601", "bt709", "bt2020", "1:4:0:0"})
        for (const char* to : {"bt601", "bt709", "1:3:5:1"})
            check_conversion(Image::noise(caps("I420", 40, 6, join("colorimetry=", from))),
                             join("format=I420,colorimetry=", to));
}

TEST_EACH(an_awkward_layout_is_repacked_exactly, format,
          slow_except({"I420"}, {"I420", "YUY2", "RGB", "RGBA64_LE"}))
{
    for (const int width : {36, 37}) {
        const Image in = Image::noise(caps(format, width, 7));
        for (const Layout& layout : {Layout{.row_padding = 3, .plane_gap = 1},
                                     {.bottom_up = true},
                                     {.crop_x = 3, .crop_y = 1},
                                     {.row_padding = 1, .crop_x = 5, .crop_y = 2}})
            CHECK_EQUAL(difference(run("oclupload", in, layout), in), 0);
    }
}
