#include "motion/zones.hpp"

namespace ocl {
namespace {

void add_cells(std::vector<CellMask>& masks, const Area& area, const BlockGrid& grid)
{
    for (const Span& span : rasterise(area, grid.frame.width, grid.frame.height)) {
        const int y = span.row / grid.cell_size;
        for (int x = span.left / grid.cell_size; x * grid.cell_size < span.right; ++x)
            masks[y / block_cells * grid.columns + x / block_cells] |=
                1U << (y % block_cells * block_cells + x % block_cells);
    }
}

} // namespace

std::vector<CellMask> cells_in(std::span<const Area> areas, const BlockGrid& grid)
{
    std::vector<CellMask> masks(grid.count());
    for (const Area& area : areas)
        add_cells(masks, area, grid);
    return masks;
}

std::vector<Zone> zones_of(std::span<const Area> areas, const BlockGrid& grid)
{
    if (areas.empty())
        return {{"", std::vector<CellMask>(grid.count(), 0xFFFF)}};
    std::vector<Zone> zones;
    for (const Area& area : areas) {
        auto zone = std::ranges::find(zones, area.name, &Zone::name);
        if (zone == zones.end())
            zone = zones.insert(zone, {area.name, std::vector<CellMask>(grid.count())});
        add_cells(zone->cells, area, grid);
    }
    return zones;
}

} // namespace ocl
