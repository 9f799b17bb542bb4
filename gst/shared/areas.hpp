// Parts of the picture that a user names in a property, and the pixels that they cover.
#pragma once

#include "element/placement.hpp"

#include <string>
#include <vector>

namespace ocl {

struct Area {
    std::string name;           // May be empty.
    std::vector<Point> corners; // In fractions of the frame's width and height.

    static Area rectangle(double x, double y, double width, double height);
    bool operator==(const Area&) const = default;
};

/// Reads areas such as "door:0.1,0.2,0.3,0.5; 0,1,0.5,0.5,1,1". Four numbers are a rectangle's x,
/// y, width and height, and six or more are a polygon's corners. Throws an Error that names
/// `property` and quotes the area.
std::vector<Area> parse_areas(std::string_view text, const std::string& property);

/// The cells of one row from `left` up to, but not including, `right`.
struct Span {
    int row, left, right;
};

/// The cells whose centres lie in an area, by the even-odd rule, where the frame is `columns` cells
/// wide and `rows` high. The spans are in the order of their rows.
std::vector<Span> rasterise(const Area& area, double columns, double rows);

} // namespace ocl
