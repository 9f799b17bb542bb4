// A bounding volume hierarchy of points in a plane, built on the device from their sorted Morton
// codes (Karras, 2012). Kernels query it through kernels/fluid/bvh.cl.
#pragma once

#include "video/recorder.hpp"

namespace ocl {

struct Bvh {
    /// `codes` are in ascending order, and may repeat. `points` holds a float x for each of them,
    /// and from index `plane` on a y. There may be none.
    Bvh(Recorder& run, const StorageRef& codes, const StorageRef& points, int plane, int count);

    // The two arguments of BVH().
    StorageRef nodes;
    int count;
};

} // namespace ocl
