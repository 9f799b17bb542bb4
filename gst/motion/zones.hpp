// The areas in which motion never counts, and those in which alone it does, as masks of cells.
#pragma once

#include "motion/change_map.hpp"
#include "shared/areas.hpp"

namespace ocl {

/// The cells of each block that have any pixel in one of the areas.
std::vector<CellMask> cells_in(std::span<const Area> areas, const BlockGrid& grid);

/// Areas of one name are one zone, and so are those with none.
struct Zone {
    std::string name;
    std::vector<CellMask> cells;
};

/// With no areas, the whole frame is one zone without a name.
std::vector<Zone> zones_of(std::span<const Area> areas, const BlockGrid& grid);

} // namespace ocl
