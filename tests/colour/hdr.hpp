// Grey HDR pictures, and what the tests of tone mapping read from their results.
#pragma once

#include "support/light.hpp"
#include "support/rig.hpp"

namespace test {

constexpr const char* pq = "colorimetry=bt2100-pq";
constexpr const char* deep = " ! video/x-raw,format=RGBA64_LE"; // Not dithered.

using Scene = std::function<double(int x, int y)>;

inline Image grey_nits(const Scene& nits, const std::string& more = "", int width = 96,
                       int height = 64)
{
    return Image::paint(caps("P010_10LE", width, height, pq + more),
                        [&](int x, int y) { return grey(pq_of(nits(x, y))); });
}

/// 203 nits, with a brighter quarter on the right.
inline Image white_beside(double peak, const std::string& more = "")
{
    return grey_nits([=](int x, int) { return x < 72 ? 203 : peak; }, more);
}

/// In 8-bit levels of limited range, over some columns.
inline double mean_luma(const Image& image, int left = 0, int width = 32)
{
    double sum = 0;
    for (int y = 0; y < image.height(); ++y)
        for (int x = left; x < left + width; ++x)
            sum += image.luma(x, y);
    return 16 + 219 * sum / width / image.height();
}

} // namespace test
