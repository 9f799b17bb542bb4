// A rectangle of pixels.
#pragma once

#include <algorithm>
#include <cstdint>

namespace ocl {

struct Rectangle {
    int x = 0;
    int y = 0;
    int width = 0;
    int height = 0;

    bool is_empty() const { return width <= 0 || height <= 0; }
    std::int64_t area() const { return is_empty() ? 0 : std::int64_t{width} * height; }

    /// The part that both cover.
    Rectangle within(const Rectangle& other) const
    {
        const int left = std::max(x, other.x);
        const int top = std::max(y, other.y);
        return {left, top, std::min(x + width, other.x + other.width) - left,
                std::min(y + height, other.y + other.height) - top};
    }

    /// The smallest rectangle that covers both.
    Rectangle joined(const Rectangle& other) const
    {
        const int left = std::min(x, other.x);
        const int top = std::min(y, other.y);
        return {left, top, std::max(x + width, other.x + other.width) - left,
                std::max(y + height, other.y + other.height) - top};
    }

    /// Larger by so many pixels on each side.
    Rectangle grown(int across, int down) const
    {
        return {x - across, y - down, width + 2 * across, height + 2 * down};
    }

    bool contains(const Rectangle& other) const { return other.within(*this) == other; }
    bool operator==(const Rectangle&) const = default;
};

} // namespace ocl
