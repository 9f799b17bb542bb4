// oclblend's formulas in double precision, and pictures to give it.
#pragma once

#include "support/elements.hpp"
#include "support/mixing.hpp"

#include <optional>

namespace test {

constexpr Colour white{1, 1, 1, 1};
constexpr Colour black{0, 0, 0, 1};
constexpr Colour red{1, 0, 0, 1};

struct Source {
    Image picture;
    int x = 0;
    int y = 0;
    double alpha = 1;
    double feather = 0;
    std::optional<Image> mask = {};

    double weight(int column, int row) const
    {
        column -= x;
        row -= y;
        const auto ramp = [&](int at, int size) {
            const double depth = std::min(at + 0.5, size - 0.5 - at);
            return depth < 0 ? 0 : feather > 0 ? std::min(depth / feather, 1.0) : 1;
        };
        return alpha * picture.colour(column, row)[3] * (mask ? mask->luma(column, row) : 1) *
               ramp(column, picture.width()) * ramp(row, picture.height());
    }
};

inline Image blended(std::string element, const std::vector<Source>& sources,
                     const std::string& after = "")
{
    Feeds feeds;
    for (std::size_t index = 0; index < sources.size(); ++index) {
        const Source& source = sources[index];
        const std::string pad = join(" sink_", index);
        element +=
            join(pad, "::xpos=", source.x, pad, "::ypos=", source.y, pad, "::alpha=", source.alpha);
        if (source.feather > 0)
            element += join(pad, "::feather=", source.feather);
        feeds.emplace_back(pad.substr(1), source.picture);
        if (source.mask)
            feeds.emplace_back(join("mask_", index), *source.mask);
    }
    return mixed(element + after, feeds);
}

/// Over black, at full chroma resolution, and subsampled once.
inline Image formula(const Image& like, const std::vector<Source>& sources, bool is_over)
{
    return Image::paint(like.caps(), [&](int x, int y) {
        Colour sum{0, 0, 0, is_over ? 1.0 : 0.0};
        for (const Source& source : sources) {
            const double weight = source.weight(x, y);
            const GstVideoFormatInfo& from = *source.picture.info().finfo;
            const GstVideoFormatInfo& to = *like.info().finfo;
            Colour colour =
                source.picture.colour(x - source.x, y - source.y,
                                      from.w_sub[1] != to.w_sub[1] || from.h_sub[1] != to.h_sub[1]);
            colour[3] = 1;
            for (int channel = 0; channel < 4; ++channel)
                sum[channel] = sum[channel] * (is_over ? 1 - weight : 1) + weight * colour[channel];
        }
        return sum[3] == 0 ? black : Colour{sum[0] / sum[3], sum[1] / sum[3], sum[2] / sum[3], 1};
    });
}

inline void check_formula(const std::vector<Source>& sources, const std::string& after = "")
{
    for (const bool is_over : {false, true}) {
        const Image out = blended(is_over ? "oclblend mode=over" : "oclblend", sources, after);
        const int error = difference(out, formula(out, sources, is_over));
        CHECK(error <= 1, error, is_over ? " over in " : " linear in ", out.caps());
    }
}

inline Image noise(const std::string& format, int width, int height, unsigned seed = 1)
{
    return Image::noise(caps(format, width, height), seed);
}

inline Image flat(const std::string& format, int width, int height, Colour colour)
{
    return Image::flat(caps(format, width, height), colour);
}

inline Image opaque_noise(int width, int height, unsigned seed = 1)
{
    const Image source = noise("RGBA", width, height, seed);
    return Image::paint(source.caps(), [&](int x, int y) {
        Colour colour = source.colour(x, y);
        colour[3] = 1;
        return colour;
    });
}

} // namespace test
