// Tells a small thing that travels from one that changes in place, such as a clock.
#pragma once

#include "shared/rectangle.hpp"

#include <array>

namespace ocl {

/// Follows a box from one sighting to the next. A clock's box grows and shrinks with the digits
/// that change, but its two sides do not keep moving the same way.
class Travel {
public:
    explicit Travel(const Rectangle& first);

    /// If both sides have just advanced by `stride` pixels, how many times in a row they have done
    /// so in that direction. Otherwise 0.
    int advances_to(const Rectangle& box, int stride);

private:
    struct Run {
        int back, front; // At the last advance, counted in the run's direction.
        int advances = 0;
    };

    static std::array<Run, 4> runs_from(const Rectangle& box);

    std::array<Run, 4> runs_; // Right, left, down and up.
};

} // namespace ocl
