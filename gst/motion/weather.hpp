// Tells rain and snow from things that move. They are small and bright, and all over the picture.
#pragma once

#include "motion/change_map.hpp"

namespace ocl {

enum class Weather {
    clear,
    rain, // Specks that last one frame.
    snow, // Specks that last longer, or that are dense enough to seem to.
};

struct CellChange {
    Change size;
    CellMask cells;
};

/// The part of a block's change that this weather does not explain.
CellChange change_in(Weather weather, const BlockChange& block);

class WeatherWatch {
public:
    /// It worsens at once, and clears two seconds or three frames after the last specks.
    Weather next(const ChangeMap& map, const std::vector<CellMask>& ignored);

private:
    double rain_until_ = -1; // In seconds.
    double snow_until_ = -1;
};

} // namespace ocl
