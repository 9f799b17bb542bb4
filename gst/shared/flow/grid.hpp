// The layout of planes of floats with a margin all round. The other half is
// kernels/shared/flow/grid.cl.
#pragma once

#include <cstddef>

namespace ocl {

/// Distances are in floats.
struct Grid {
    static constexpr int margin_x = 16;
    static constexpr int margin_y = 10;

    Grid() = default;
    Grid(int width, int height)
        : width(width), height(height), stride((width + 3 * margin_x - 1) / margin_x * margin_x),
          origin(margin_y * stride + margin_x), plane(rows() * stride)
    {
    }

    int rows() const { return height + 2 * margin_y; }
    std::size_t bytes(int planes) const { return sizeof(float) * plane * planes; }
    std::size_t index(int x, int y) const { return origin + std::size_t(y) * stride + x; }
    Grid halved() const { return {(width + 1) / 2, (height + 1) / 2}; }
    bool operator==(const Grid&) const = default;

    int width = 0;
    int height = 0;
    int stride = 0; // From one row to the next,
    int origin = 0; // from the start of the buffer to (0, 0),
    int plane = 0;  // and from one plane to the next.
};

} // namespace ocl
