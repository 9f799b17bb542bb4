// The reader and the writer that all elements share, seen through oclupload, which only converts.
#include "support/rig.hpp"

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

/// Each format is read once and written once; a full run tries every pair.
std::vector<std::string> pairs()
{
    const std::vector<std::string> formats = all_formats();
    std::vector<std::string> result;
    for (std::size_t from = 0; from < formats.size(); ++from)
        for (std::size_t to = 0; to < formats.size(); ++to)
            if (is_full_run() || to == (from + 7) % formats.size())
                result.push_back(formats[from] + "-" + formats[to]);
    return result;
}

} // namespace

TEST_EACH(conversion_follows_the_formula, pair, pairs())
{
    const std::string from = pair.substr(0, pair.find('-'));
    const std::string to = pair.substr(pair.find('-') + 1);
    for (const auto& [width, height] : {std::pair{1, 1}, {2, 2}, {3, 5}, {64, 6}, {96, 3}, {71, 7}})
        check_conversion(Image::noise(caps(from, width, height)), "format=" + to);
}

TEST_EACH(images_give_what_buffers_give, format,
          is_full_run() ? all_formats()
                        : std::vector<std::string>{"P010_10LE", "UYVY", "BGR", "ARGB"})
{
    check_conversion(Image::noise(caps(format, 37, 7)), "format=RGBA64_LE",
                     "oclupload access=image");
}

TEST_EACH(chroma_siting_is_honoured, site, {"mpeg2", "cosited"})
{
    check_conversion(Image::noise(caps("NV12", 96, 7, "chroma-site=" + site)), "format=RGBA");
    check_conversion(Image::noise(caps("RGBA", 96, 7)), "format=NV12,chroma-site=" + site);
}

TEST(big_endian_grey_is_read_and_written)
{
    const Image in = Image::noise(caps("GRAY16_LE", 71, 5));
    const std::string swapped = " ! video/x-raw,format=GRAY16_BE ! ";
    const std::string back = " ! video/x-raw,format=GRAY16_LE";
    CHECK_EQUAL(difference(run("videoconvert" + swapped + "ocldownload" + back, in), in), 0);
    CHECK_EQUAL(difference(run("ocldownload" + swapped + "videoconvert" + back, in), in), 0);
}

TEST(matrices_and_ranges_are_converted_not_relabelled)
{
    for (const char* from : {"bt601", "bt709", "bt2020", "1:4:0:0"})
        for (const char* to : {"bt601", "bt709", "1:3:5:1"})
            check_conversion(Image::noise(caps("I420", 40, 6, join("colorimetry=", from))),
                             join("format=I420,colorimetry=", to));
}

TEST_EACH(an_awkward_layout_is_repacked_exactly, format, {"I420", "YUY2", "RGB", "RGBA64_LE"})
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
