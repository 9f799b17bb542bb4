// The tables of a .cube file, on the device. The other half is kernels/colour/lut.cl.
#pragma once

#include "colour/cube_file.hpp"
#include "video/recorder.hpp"

namespace ocl {

/// Where a table's points lie: a value is at point (value - first) * points_per_unit.
struct LutAxes {
    int size = 0; // 0 if there is no such table.
    Rgb first{}, points_per_unit{};
};

/// A point of the 3D table is one word of three whole numbers, so that a kernel reads it with one
/// load. Each stands for lowest + number * step.
struct LutPacking {
    int is_compact = 0; // 10 bits for each number in a 32-bit word, and not 21 in a 64-bit word.
    float lowest = 0, step = 0;
};

struct LutLayout {
    LutAxes curves, cube;
    LutPacking packing;
};

struct Lut {
    /// This has no tables, and changes no colour.
    Lut() = default;

    /// `output_depth` is the bits in a sample of the frames that will be drawn.
    Lut(Recorder& run, const CubeFile& file, int output_depth);

    LutLayout layout;
    StorageRef curves, cube;
};

} // namespace ocl
