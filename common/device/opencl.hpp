// The one place that includes OpenCL and fixes its version. Headers that elements include declare
// the cl:: types instead, which keeps these large bindings out of their builds.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS

#include <CL/opencl.hpp>
