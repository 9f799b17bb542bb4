#include "support/image.hpp"

#include "support/check.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

namespace test {
namespace {

/// GStreamer's table gives these no offsets, and Y210 no shift.
bool is_deep_yuy2(const GstVideoFormatInfo& format)
{
    return format.format == GST_VIDEO_FORMAT_Y210 || format.format == GST_VIDEO_FORMAT_Y212_LE;
}

guint shift_of(const GstVideoFormatInfo& format)
{
    return is_deep_yuy2(format) ? 16 - format.depth[0] : format.shift[0];
}

bool is_chroma(const GstVideoInfo& info, int component)
{
    return GST_VIDEO_INFO_IS_YUV(&info) && (component == 1 || component == 2);
}

guint8* sample_at(const GstVideoFrame& frame, int component, int x, int y)
{
    const GstVideoFormatInfo& format = *frame.info.finfo;
    const guint offset = is_deep_yuy2(format) ? std::array{0U, 2U, 6U}[component]
                         : format.format == GST_VIDEO_FORMAT_VYUY
                             ? std::array{1U, 2U, 0U}[component]
                         : format.bits > 8 ? GST_ROUND_UP_2(format.poffset[component])
                                           : format.poffset[component];
    return static_cast<guint8*>(frame.data[format.plane[component]]) + offset +
           std::ptrdiff_t{y} * GST_VIDEO_FRAME_COMP_STRIDE(&frame, component) +
           std::ptrdiff_t{x} * GST_VIDEO_FRAME_COMP_PSTRIDE(&frame, component);
}

void each_sample(const Image& image, const std::function<void(int component, int x, int y)>& visit)
{
    for (int component = 0; component < image.components(); ++component)
        for (int y = 0; y < image.height(component); ++y)
            for (int x = 0; x < image.width(component); ++x)
                visit(component, x, y);
}

} // namespace

std::string caps(const std::string& format, int width, int height, const std::string& more)
{
    return join("video/x-raw,format=", format, ",width=", width, ",height=", height,
                ",framerate=30/1", more.empty() ? "" : ",", more);
}

std::vector<std::string> all_formats()
{
    return {"GRAY8",     "GRAY16_LE", "NV12",     "NV21",      "I420",      "YV12",
            "Y42B",      "Y444",      "YUY2",     "UYVY",      "P010_10LE", "I420_10LE",
            "I422_10LE", "RGB",       "BGR",      "RGBA",      "BGRA",      "ARGB",
            "ABGR",      "RGBx",      "BGRx",     "xRGB",      "xBGR",      "RGBA64_LE",
            "A420",      "AYUV",      "VUYA",     "Y444_10LE", "I420_12LE", "I422_12LE",
            "Y444_12LE", "P012_LE",   "P016_LE",  "Y444_16LE", "A420_10LE", "A422_10LE",
            "A444_10LE", "AYUV64",    "NV16",     "NV61",      "NV24",      "YVYU",
            "VYUY",      "Y210",      "Y212_LE",  "GBR",       "RGBP",      "BGRP",
            "GBRA",      "GBR_10LE",  "GBR_12LE", "GBRA_10LE", "GBRA_12LE", "ARGB64"};
}

std::vector<std::string> format_classes()
{
    return {"GRAY8",     "GRAY16_LE", "NV21", "I420", "Y42B", "Y444_12LE", "UYVY",
            "P010_10LE", "I420_10LE", "RGB",  "BGRA", "xRGB", "RGBA64_LE", "A420",
            "AYUV",      "NV16",      "NV24", "Y210", "GBR",  "GBRA_10LE"};
}

Image::Image(const std::string& caps) : caps_(caps)
{
    const Owned<GstCaps> parsed(gst_caps_from_string(caps.c_str()));
    CHECK(parsed && gst_video_info_from_caps(&info_, parsed.get()), caps);
    // GStreamer ignores the siting in caps that have no colorimetry.
    const GstStructure* stated = gst_caps_get_structure(parsed.get(), 0);
    if (const char* site = gst_structure_get_string(stated, "chroma-site"))
        info_.chroma_site = gst_video_chroma_site_from_string(site);
    for (int component = 0; component < components(); ++component)
        codes_[component].resize(std::size_t(width(component)) * height(component));
}

Image::Image(const std::string& caps, GstBuffer* buffer) : Image(caps)
{
    GstVideoFrame frame;
    CHECK(gst_video_frame_map(&frame, &info_, buffer, GST_MAP_READ));
    const GstVideoFormatInfo& format = *info_.finfo;
    each_sample(*this, [&](int component, int x, int y) {
        const guint8* sample = sample_at(frame, component, x, y);
        set_code(component, x, y,
                 format.bits > 8 ? GST_READ_UINT16_LE(sample) >> shift_of(format) : *sample);
    });
    gst_video_frame_unmap(&frame);
}

Image Image::noise(const std::string& caps, unsigned seed)
{
    Image image(caps);
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> unit;
    each_sample(image, [&](int component, int x, int y) {
        image.set_value(component, x, y,
                        unit(random) - (is_chroma(image.info_, component) ? 0.5 : 0));
    });
    return image;
}

Image Image::paint(const std::string& caps, const std::function<Colour(int x, int y)>& colour)
{
    Image image(caps);
    std::vector<Colour> pixels;
    for (int y = 0; y < image.height(); ++y)
        for (int x = 0; x < image.width(); ++x)
            pixels.push_back(image.components_of(colour(x, y)));
    each_sample(image, [&](int component, int x, int y) {
        const int across = 1 << image.info_.finfo->w_sub[component];
        const int down = 1 << image.info_.finfo->h_sub[component];
        double sum = 0;
        for (int row = y * down; row < (y + 1) * down; ++row)
            for (int column = x * across; column < (x + 1) * across; ++column)
                sum += pixels[std::min(row, image.height() - 1) * image.width() +
                              std::min(column, image.width() - 1)][component];
        image.set_value(component, x, y, sum / (across * down));
    });
    return image;
}

Image Image::flat(const std::string& caps, Colour colour)
{
    return paint(caps, [&](int, int) { return colour; });
}

Image Image::scene(const std::string& caps, double shift)
{
    return paint(caps, [&](int column, int y) {
        const double x = column - shift;
        const double light = 0.5 + 0.15 * std::sin(x / 3.1 + std::sin(y / 5.3)) +
                             0.15 * std::cos(y / 2.7 + std::sin(x / 7.9));
        return Colour{light + 0.1 * std::sin(x / 17), light, light + 0.1 * std::cos(y / 13.0), 1};
    });
}

int Image::code(int component, int x, int y) const
{
    return codes_[component][std::clamp(y, 0, height(component) - 1) * width(component) +
                             std::clamp(x, 0, width(component) - 1)];
}

void Image::set_code(int component, int x, int y, int code)
{
    codes_[component].at(y * width(component) + x) = code;
}

std::array<double, 2> Image::zero_and_span(int component) const
{
    const int depth = int(info_.finfo->depth[component]);
    const bool is_signed = is_chroma(info_, component);
    const double unit = 1 << (depth - 8);
    if (component == 3 || info_.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255)
        return {is_signed ? 128 * unit : 0, (1 << depth) - 1.0};
    return {(is_signed ? 128 : 16) * unit, (is_signed ? 224 : 219) * unit};
}

double Image::value(int component, int x, int y) const
{
    const auto [zero, span] = zero_and_span(component);
    return (code(component, x, y) - zero) / span;
}

void Image::set_value(int component, int x, int y, double value)
{
    const auto [zero, span] = zero_and_span(component);
    const double top = (1 << info_.finfo->depth[component]) - 1;
    set_code(component, x, y, int(std::lround(std::clamp(value * span + zero, 0.0, top))));
}

std::array<double, 3> Image::luma_weights() const
{
    const bool wide = info_.colorimetry.primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020;
    double red = wide ? 0.2627 : 0.2126;
    double blue = wide ? 0.0593 : 0.0722;
    if (GST_VIDEO_INFO_IS_YUV(&info_))
        gst_video_color_matrix_get_Kr_Kb(info_.colorimetry.matrix, &red, &blue);
    return {red, 1 - red - blue, blue};
}

std::array<double, 2> Image::chroma_site() const
{
    const auto site = [&](guint halved, int flag) {
        return halved && !(info_.chroma_site & flag) ? 0.5 : 0.0;
    };
    return {site(info_.finfo->w_sub[1], GST_VIDEO_CHROMA_SITE_H_COSITED),
            site(info_.finfo->h_sub[1], GST_VIDEO_CHROMA_SITE_V_COSITED)};
}

Colour Image::colour(int x, int y, bool smooth) const
{
    const double first = value(0, x, y);
    const double alpha = components() == 4 ? value(3, x, y) : 1;
    if (GST_VIDEO_INFO_IS_GRAY(&info_))
        return {first, first, first, 1};
    if (GST_VIDEO_INFO_IS_RGB(&info_))
        return {first, value(1, x, y), value(2, x, y), alpha};

    const auto position = [&](int pixel, guint halved, double site) {
        return smooth ? (pixel - site) / (1 << halved) : pixel >> halved;
    };
    const double across = position(x, info_.finfo->w_sub[1], chroma_site()[0]);
    const double down = position(y, info_.finfo->h_sub[1], chroma_site()[1]);
    const int left = int(std::floor(across));
    const int top = int(std::floor(down));
    const auto chroma = [&](int component) {
        const auto row = [&](int at) {
            return std::lerp(value(component, left, at), value(component, left + 1, at),
                             across - left);
        };
        return std::lerp(row(top), row(top + 1), down - top);
    };
    const auto [kr, kg, kb] = luma_weights();
    const double red = first + 2 * (1 - kr) * chroma(2);
    const double blue = first + 2 * (1 - kb) * chroma(1);
    return {red, (first - kr * red - kb * blue) / kg, blue, alpha};
}

double Image::luma(int x, int y) const
{
    const auto [kr, kg, kb] = luma_weights();
    return GST_VIDEO_INFO_IS_RGB(&info_)
               ? kr * value(0, x, y) + kg * value(1, x, y) + kb * value(2, x, y)
               : value(0, x, y);
}

Colour Image::components_of(const Colour& colour) const
{
    if (GST_VIDEO_INFO_IS_RGB(&info_))
        return colour;
    const auto [kr, kg, kb] = luma_weights();
    const double y = kr * colour[0] + kg * colour[1] + kb * colour[2];
    return {y, (colour[2] - y) / (2 * (1 - kb)), (colour[0] - y) / (2 * (1 - kr)), colour[3]};
}

void Image::write_at(GstVideoFrame& frame, int left, int top) const
{
    const GstVideoFormatInfo& format = *info_.finfo;
    each_sample(*this, [&](int component, int x, int y) {
        guint8* sample = sample_at(frame, component, x + (left >> format.w_sub[component]),
                                   y + (top >> format.h_sub[component]));
        // By bytes, as an odd stride leaves 16-bit samples unaligned.
        const int stored = code(component, x, y) << shift_of(format);
        sample[0] = guint8(stored);
        if (format.bits > 8)
            sample[1] = guint8(stored >> 8);
    });
}

void Image::write_to(GstBuffer* buffer) const
{
    GstVideoFrame frame;
    CHECK(gst_video_frame_map(&frame, &info_, buffer, GST_MAP_WRITE));
    write_at(frame, 0, 0);
    gst_video_frame_unmap(&frame);
}

Owned<GstBuffer> Image::buffer(const Layout& layout) const
{
    GstVideoFrame frame{};
    GstVideoInfo& whole = frame.info;
    gst_video_info_set_interlaced_format(&whole, info_.finfo->format, info_.interlace_mode,
                                         width() + 2 * layout.crop_x, height() + 2 * layout.crop_y);
    const guint planes = info_.finfo->n_planes;
    std::vector<gsize> starts{0};
    const GstVideoInfo packed = whole;
    for (guint plane = 0; plane < planes; ++plane) {
        const gsize end = plane + 1 < planes ? packed.offset[plane + 1] : packed.size;
        const gsize rows = (end - packed.offset[plane]) / packed.stride[plane];
        const int stride = packed.stride[plane] + layout.row_padding;
        whole.offset[plane] =
            starts.back() + layout.plane_gap + (layout.bottom_up ? (rows - 1) * stride : 0);
        whole.stride[plane] = layout.bottom_up ? -stride : stride;
        starts.push_back(starts.back() + layout.plane_gap + rows * stride);
    }

    std::vector<guint8> bytes(starts.back());
    std::ranges::generate(bytes, std::minstd_rand());
    for (guint plane = 0; plane < planes; ++plane)
        frame.data[plane] = bytes.data() + whole.offset[plane];
    write_at(frame, layout.crop_x, layout.crop_y);

    Owned<GstBuffer> result(gst_buffer_new());
    if (!layout.memory_per_plane)
        starts = {0, bytes.size()};
    // Intel's driver wraps whole 64-byte units, so of two small neighbours on the heap, one would
    // have to be copied. Elsewhere the memory ends with the pixels, for the sanitizer's sake.
    const std::size_t padding = g_getenv("GST_OCL_TEST_DRIVER") ? 128 : 0;
    for (std::size_t part = 0; part + 1 < starts.size(); ++part) {
        const std::size_t size = starts[part + 1] - starts[part];
        void* copy = std::memcpy(g_malloc(size + padding), bytes.data() + starts[part], size);
        result.reset(gst_buffer_append(result.release(), gst_buffer_new_wrapped(copy, size)));
    }

    const bool is_cropped = layout.crop_x != 0 || layout.crop_y != 0;
    if (is_cropped || layout.bottom_up || bytes.size() != info_.size)
        gst_buffer_add_video_meta_full(result.get(), GST_VIDEO_FRAME_FLAG_NONE, info_.finfo->format,
                                       whole.width, whole.height, planes, whole.offset,
                                       whole.stride);
    if (is_cropped) {
        GstVideoCropMeta* crop = gst_buffer_add_video_crop_meta(result.get());
        crop->x = layout.crop_x;
        crop->y = layout.crop_y;
        crop->width = width();
        crop->height = height();
    }
    return result;
}

int difference(const Image& one, const Image& other)
{
    CHECK(one.info().finfo == other.info().finfo && one.width() == other.width() &&
              one.height() == other.height(),
          one.caps(), " against ", other.caps());
    int largest = 0;
    each_sample(one, [&](int component, int x, int y) {
        largest =
            std::max(largest, std::abs(one.code(component, x, y) - other.code(component, x, y)));
    });
    return largest;
}

double colour_difference(const Image& one, const Image& other)
{
    CHECK(one.width() == other.width() && one.height() == other.height(), one.caps(), " against ",
          other.caps());
    double largest = 0;
    for (int y = 0; y < one.height(); ++y)
        for (int x = 0; x < one.width(); ++x)
            for (int channel = 0; channel < 4; ++channel)
                largest = std::max(
                    largest, std::abs(one.colour(x, y)[channel] - other.colour(x, y)[channel]));
    return 255 * largest;
}

double psnr(const Image& one, const Image& other)
{
    double sum = 0;
    int count = 0;
    each_sample(one, [&](int component, int x, int y) {
        sum += std::pow(one.code(component, x, y) - other.code(component, x, y), 2);
        ++count;
    });
    const double top = (1 << one.info().finfo->depth[0]) - 1;
    return 10 * std::log10(top * top * count / std::max(sum, 1e-9));
}

} // namespace test
