// Transfer functions and primaries in double precision, as the standards write them.
#pragma once

#include "support/image.hpp"

#include <algorithm>
#include <cmath>

namespace test {

inline double pq_of(double nits)
{
    const double y = std::pow(nits / 10000, 2610.0 / 16384);
    return std::pow((0.8359375 + 18.8515625 * y) / (1 + 18.6875 * y), 78.84375);
}

inline double nits_of(double pq)
{
    const double p = std::pow(std::clamp(pq, 0.0, 1.0), 1 / 78.84375);
    return 10000 *
           std::pow(std::max(p - 0.8359375, 0.0) / (18.8515625 - 18.6875 * p), 16384.0 / 2610);
}

inline Colour each_channel(const Colour& colour, const std::function<double(double)>& of)
{
    return {of(colour[0]), of(colour[1]), of(colour[2]), colour[3]};
}

/// Linear light, with the matrix of ITU-R BT.2407.
inline Colour bt2020_to_bt709(const Colour& light)
{
    const auto [r, g, b, alpha] = light;
    return {1.660491 * r - 0.587641 * g - 0.072850 * b, -0.124550 * r + 1.132900 * g - 0.008349 * b,
            -0.018151 * r - 0.100579 * g + 1.118730 * b, alpha};
}

inline Colour grey(double level) { return {level, level, level, 1}; }

} // namespace test
