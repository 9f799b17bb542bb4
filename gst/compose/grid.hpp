// Tiles for oclblend's layout=grid.
#pragma once

#include "shared/rectangle.hpp"

#include <span>
#include <vector>

namespace ocl {

/// A tile for each picture, in reading order, on a canvas of this size. `aspects` are the pictures'
/// widths over their heights. The number of columns is the one that shows them largest.
std::vector<Rectangle> grid_of(std::span<const double> aspects, int width, int height);

} // namespace ocl
