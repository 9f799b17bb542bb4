// A Move as kernels take it.
#pragma once

#include "shared/flow/move.hpp"

namespace ocl {

/// For kernels/motion/move.cl. Distances are in pixels, from the frame's centre.
struct KernelMove {
    KernelMove(const Move& move, const FrameShape& shape);

    std::array<float, 8> change{}; // The homography less the identity, without its last entry.
    float bands_per_row;
    std::array<std::array<float, 3>, Move::bands + 1> rows{};
};

} // namespace ocl
