#include "motion/kernel_move.hpp"

#include "video/source.hpp"

#include <algorithm>

namespace ocl {

OCL_MIRROR(KernelMove, "motion/move", camera_move, change, bands_per_row, rows);

KernelMove::KernelMove(const Move& move, const FrameShape& shape)
    : bands_per_row(float(Move::bands) / float(shape.height))
{
    Matrix scale = shape.normalising();
    scale[2] = scale[5] = 0;
    const Matrix centred = move.homography.restated(scale);
    for (int index = 0; index < 8; ++index)
        change.at(index) = float(centred[index] - Matrix{}[index]);
    std::ranges::transform(move.rows, rows.begin(), [&](const Move::RowShift& row) {
        return std::array{float(row.u / scale[0]), float(row.v / scale[4]),
                          float(row.slope * shape.pixel_aspect)};
    });
}

} // namespace ocl
