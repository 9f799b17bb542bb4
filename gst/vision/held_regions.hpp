// The regions that a detector has marked lately, whether or not it has found them again.
#pragma once

#include "shared/areas.hpp"
#include "vision/regions.hpp"

namespace ocl {

class HeldRegions {
public:
    /// Lets time pass, and forgets the regions that were last marked over `hold` seconds ago.
    void age(double seconds, double hold);

    /// Each region takes the place of the earlier one that it matches best, so that a mover leaves
    /// no trail.
    void add(const std::vector<Region>& regions, const GstVideoInfo& frame);

    /// Each side is grown by `padding` times the region's width or height.
    std::vector<Area> areas(double padding) const;

private:
    struct Held {
        Region region;
        Rectangle frame; // The stream's size may have changed since.
        double age = 0;  // In seconds.
        bool is_replaced = false;
    };

    std::vector<Held> held_; // The latest first.
};

} // namespace ocl
