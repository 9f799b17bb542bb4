// Reading a picture between its pixels, in double precision.
#pragma once

#include "support/image.hpp"

#include <cmath>

namespace test {

struct Method {
    bool bicubic = false;
    std::string border = "replicate";

    double weight(double distance) const
    {
        const double d = std::abs(distance);
        if (!bicubic)
            return std::max(1 - d, 0.0);
        return d < 1   ? 1.5 * d * d * d - 2.5 * d * d + 1
               : d < 2 ? -0.5 * d * d * d + 2.5 * d * d - 4 * d + 2
                       : 0;
    }

    double sample(const Image& in, int component, double x, double y) const
    {
        const int columns = in.width(component);
        const int rows = in.height(component);
        if (border == "mirror") {
            x = std::abs(std::remainder(x + 0.5, 2 * columns)) - 0.5;
            y = std::abs(std::remainder(y + 0.5, 2 * rows)) - 0.5;
        }
        double sum = 0;
        for (int row = int(std::floor(y)) - 1; row <= std::floor(y) + 2; ++row)
            for (int column = int(std::floor(x)) - 1; column <= std::floor(x) + 2; ++column)
                if (border != "zero" || (column >= 0 && column < columns && row >= 0 && row < rows))
                    sum += weight(x - column) * weight(y - row) * in.value(component, column, row);
        return sum;
    }
};

} // namespace test
