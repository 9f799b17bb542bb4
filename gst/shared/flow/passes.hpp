// What the files of the flow estimator share. Elements include flow.hpp instead.
#pragma once

#include "shared/flow/flow.hpp"

#include <algorithm>

namespace ocl::flow_passes {

// As in the kernels.
constexpr int patch_pitch = 4;
constexpr int patch_planes = 4;
constexpr int term_planes = 7;
constexpr int search_rows = 31;

/// The first level with no more cells than this on its longer side gets the wide search, and
/// decides whether there was a cut.
constexpr int overview_side = 128;

inline Kernel dense_kernel(std::string_view entry)
{
    return {.file = "shared/flow/flow_dense", .entry = entry, .most_lanes = 8};
}

inline Kernel patch_kernel(std::string_view entry)
{
    return {.file = "shared/flow/flow_patches", .entry = entry, .most_lanes = 8, .least_lanes = 8};
}

inline int longer_side(const Grid& cells) { return std::max(cells.width, cells.height); }

inline Grid patches_of(const Grid& cells)
{
    return {(cells.width + patch_pitch - 1) / patch_pitch + 1,
            (cells.height + patch_pitch - 1) / patch_pitch + 1};
}

/// A flow with its layout, and no memory yet.
inline Flow blank_flow(int width, int height, int shift)
{
    Flow flow;
    flow.width = width;
    flow.height = height;
    Grid cells(width, height);
    for (int level = 0; level < shift; ++level)
        cells = cells.halved();
    flow.layout = {cells, patches_of(cells), shift};
    return flow;
}

inline Flow blank_flow(const FlowPyramid& picture)
{
    Flow flow = blank_flow(picture.width, picture.height, picture.shift);
    flow.pixel_aspect = picture.pixel_aspect;
    return flow;
}

inline StorageRef zeroed(StorageRef buffer)
{
    buffer->discard_to_zeros();
    return buffer;
}

} // namespace ocl::flow_passes
