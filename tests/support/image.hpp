// A frame as plain arrays of codes, and double-precision colour. Nothing here shares code with the
// elements, so that it can judge them.
#pragma once

#include "base/handles.hpp"

#include <gst/video/video.h>

#include <array>
#include <functional>
#include <string>
#include <vector>

namespace test {

using ocl::Owned;
using Colour = std::array<double, 4>; // Gamma-encoded red, green and blue, and alpha; 0 to 1.

/// For example caps("NV12", 64, 48, "colorimetry=bt709"). The frame rate is 30 unless given.
std::string caps(const std::string& format, int width, int height, const std::string& more = "");

/// The formats that an Image can hold, which leaves out GRAY16_BE and the four packed ones.
std::vector<std::string> all_formats();

/// One of those for each way in which samples can lie in memory.
std::vector<std::string> format_classes();

/// How the bytes of a buffer are arranged. Bytes outside the picture are junk.
struct Layout {
    int row_padding = 0; // In bytes.
    int plane_gap = 0;
    bool memory_per_plane = false;
    bool bottom_up = false;
    int crop_x = 0; // A margin on every side, with a crop meta.
    int crop_y = 0;
};

class Image {
public:
    /// All codes 0.
    explicit Image(const std::string& caps);
    Image(const std::string& caps, GstBuffer* buffer);

    /// Random codes within the format's range.
    static Image noise(const std::string& caps, unsigned seed = 1);

    /// Subsampled chroma is the mean of the pixels that it covers.
    static Image paint(const std::string& caps, const std::function<Colour(int x, int y)>& colour);
    static Image flat(const std::string& caps, Colour colour);

    /// A smooth, coloured texture, moved right by `shift` pixels.
    static Image scene(const std::string& caps, double shift = 0);

    const std::string& caps() const { return caps_; }
    const GstVideoInfo& info() const { return info_; }
    int components() const { return int(info_.finfo->n_components); }
    int width(int component = 0) const { return GST_VIDEO_INFO_COMP_WIDTH(&info_, component); }
    int height(int component = 0) const { return GST_VIDEO_INFO_COMP_HEIGHT(&info_, component); }

    /// In the component's own samples. Positions are clamped.
    int code(int component, int x, int y) const;
    void set_code(int component, int x, int y, int code);

    /// The same scaled by the range: luma, RGB and alpha 0 to 1, U and V -0.5 to 0.5.
    double value(int component, int x, int y) const;
    void set_value(int component, int x, int y, double value);

    /// At a pixel. Subsampled chroma is repeated, or with `smooth` interpolated by its siting.
    Colour colour(int x, int y, bool smooth = false) const;
    double luma(int x, int y) const;

    /// The components that a colour has in this format.
    Colour components_of(const Colour& colour) const;

    /// Where a chroma sample lies, in pixels from the first that it covers.
    std::array<double, 2> chroma_site() const;

    Owned<GstBuffer> buffer(const Layout& layout = {}) const;
    void write_to(GstBuffer* buffer) const;

private:
    std::array<double, 2> zero_and_span(int component) const;
    std::array<double, 3> luma_weights() const;
    void write_at(GstVideoFrame& frame, int x, int y) const;

    std::string caps_;
    GstVideoInfo info_{};
    std::array<std::vector<int>, 4> codes_;
};

/// The largest difference in codes. Fails if the sizes or formats differ.
int difference(const Image& one, const Image& other);

/// The largest difference between their colours, in 8-bit codes, whatever their formats.
double colour_difference(const Image& one, const Image& other);

/// Over all codes of all components, in decibels.
double psnr(const Image& one, const Image& other);

} // namespace test
