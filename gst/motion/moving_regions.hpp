// Groups the changed blocks of one frame into regions, and says what kind of change each one is.
#pragma once

#include "motion/block_history.hpp"
#include "motion/weather.hpp"
#include "motion/zones.hpp"

namespace ocl {

constexpr std::size_t most_regions = 64;

struct MovingRegion {
    Rectangle box;
    std::vector<std::string> zones; // Those that it changes.
    bool is_gradual;                // It built up over many frames, as no clock's digit does.
    bool is_speck;                  // It is small or thin, and only brighter, as a flake is.
    bool may_be_cluster; // It is raining or snowing, and drops or flakes could make up this much.
};

/// Whether a mover may well be in one frame only. `interval` is in seconds.
inline bool is_slow_camera(double interval) { return interval > 1.5; }

/// Whether a box is no higher than a line of burned-in text, or is a mere sliver.
bool is_text_sized(const Rectangle& box, const BlockGrid& grid);

struct RegionRules {
    std::vector<CellMask> ignored;
    std::vector<Zone> zones;
    double least_area = 0; // A share of the frame.
};

class RegionFinder {
public:
    /// What is changing in this frame, the largest first.
    std::vector<MovingRegion> next(const ChangeMap& map, const RegionRules& rules);

private:
    class Pass;

    std::vector<BlockHistory> history_;
    double oldest_time_ = -1; // Of the last map.
    WeatherWatch weather_;
};

} // namespace ocl
