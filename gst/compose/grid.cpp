#include "compose/grid.hpp"

namespace ocl {
namespace {

int rows_for(int count, int columns) { return (count + columns - 1) / columns; }

/// Of two grids that are about as good, this takes the one with more columns.
int best_columns(std::span<const double> aspects, double width, double height)
{
    const int count = int(aspects.size());
    int best = 1;
    double best_area = 0;
    for (int columns = count; columns > 0; --columns) {
        double area = 0;
        for (const double aspect : aspects) {
            const double wide =
                std::min(width / columns, aspect * height / rows_for(count, columns));
            area += wide * wide / aspect;
        }
        if (area > 1.05 * best_area) {
            best = columns;
            best_area = area;
        }
    }
    return best;
}

/// Tiles meet at even positions, so that no sample of chroma belongs to two of them.
int border(int index, int count, int size)
{
    return index == count ? size : size * index / count & -2;
}

} // namespace

std::vector<Rectangle> grid_of(std::span<const double> aspects, int width, int height)
{
    const int count = int(aspects.size());
    const int columns = best_columns(aspects, width, height);
    const int rows = rows_for(count, columns);
    std::vector<Rectangle> tiles;
    tiles.reserve(count);
    for (int index = 0; index < count; ++index) {
        const int column = index % columns;
        const int row = index / columns;
        const int x = border(column, columns, width);
        const int y = border(row, rows, height);
        tiles.push_back({x, y, std::max(border(column + 1, columns, width) - x, 1),
                         std::max(border(row + 1, rows, height) - y, 1)});
    }
    return tiles;
}

} // namespace ocl
