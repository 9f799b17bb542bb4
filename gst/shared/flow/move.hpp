// How a camera's picture moves from one frame to another. Plain host code.
#pragma once

#include "element/placement.hpp"

#include <algorithm>
#include <array>

namespace ocl {

/// 3x3, row by row.
struct Matrix {
    double& operator[](int index) { return entries[index]; }
    double operator[](int index) const { return entries[index]; }

    Matrix operator*(const Matrix& other) const;
    Point operator()(Point point) const; // As a homography.
    double determinant() const;
    Matrix inverse() const;

    /// The same homography for the coordinates that `change` takes to its own, with a last entry
    /// of 1.
    Matrix restated(const Matrix& change) const;

    std::array<double, 9> entries{1, 0, 0, 0, 1, 0, 0, 0, 1};
};

/// A frame's size. Moves are stated in its normalised coordinates: from its centre, with the same
/// unit on both axes of the display, and with y from -1 at the top edge to 1 at the bottom edge.
struct FrameShape {
    static FrameShape of(const GstVideoInfo& info)
    {
        return {info.width, info.height, info.par_n > 0 ? double(info.par_n) / info.par_d : 1};
    }

    /// From the coordinates in which the first pixel's centre is (0, 0).
    Matrix normalising() const;
    double right_edge() const { return pixel_aspect * width / height; }

    int width = 1;
    int height = 1;
    double pixel_aspect = 1;
};

/// A homography, and on top of it a shift for each row: a rolling shutter exposes each row at its
/// own moment.
struct Move {
    /// The shifts are kept for the edges of this many bands of rows, and interpolated between them.
    static constexpr int bands = 8;

    struct RowShift {
        double u = 0;
        double v = 0;
        double slope = 0; // Of v along the row.
    };

    /// The band that holds row `y`, and how far down it that lies, from 0 to 1 inside the frame.
    static std::pair<int, double> band_of(double y)
    {
        // The outer bands carry on for one more band's height. NaN gives the first.
        const double position = std::min(bands + 1.0, std::max(-1.0, 0.5 * bands * (y + 1)));
        const int band = std::clamp(int(position), 0, bands - 1);
        return {band, position - band};
    }

    static double edge_of(int band) { return 2.0 * band / bands - 1; }

    /// Turns clockwise by `rotation` radians and zooms about the centre, then shifts.
    static Move similarity(double zoom, double rotation = 0, Point shift = 0);

    Point operator()(Point point) const;
    RowShift shift_of_row(double y) const;
    Move then(const Move& next) const;
    Move inverse() const;

    static Move from_pixels(const Matrix& homography, const FrameShape& shape);

    /// The homography in pixels, with a last entry of 1.
    Matrix in_pixels(const FrameShape& shape) const;

    Matrix homography;
    std::array<RowShift, bands + 1> rows{};
};

} // namespace ocl
