// Reads colour look-up tables from .cube files, in Adobe's and in DaVinci Resolve's dialect.
#pragma once

#include <array>
#include <istream>
#include <string>
#include <vector>

namespace ocl {

using Rgb = std::array<float, 3>;

struct CubeTable {
    int size = 0; // Points along each axis, or 0 if the file has no such table.
    Rgb domain_min{0, 0, 0};
    Rgb domain_max{1, 1, 1};
    std::vector<Rgb> rows; // In a 3D table red changes fastest, and blue slowest.
};

/// A file has one of the two tables, or both. A colour goes through `curves` first.
struct CubeFile {
    static constexpr int longest_curve = 65536;
    static constexpr int largest_cube = 129;

    CubeTable curves; // The 1D table.
    CubeTable cube;   // The 3D table.
};

/// Throws an Error that gives `name` and the line at fault. It reads no further than that line.
CubeFile parse_cube_file(std::istream& text, const std::string& name);

} // namespace ocl
