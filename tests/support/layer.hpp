// What the OpenCL layers of the tests have in common. Each is a module of its own, which the ICD
// loader finds through OPENCL_LAYERS.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

namespace test {

using Table = cl_icd_dispatch;

/// The calls of whatever lies below this layer, and the layer's own, which start as a copy.
[[gnu::visibility("hidden")]] extern Table driver, layer;

/// Each layer defines this, to replace some of the calls in `layer`.
[[gnu::visibility("hidden")]] void install_hooks();

} // namespace test
