// The choices of kernels/lib/sample.cl, which reads a frame between its pixels.
#pragma once

namespace ocl {

enum class Interpolation { bilinear, bicubic };
enum class WarpBorder { replicate, zero, mirror, automatic }; // Kernels take the first three.

} // namespace ocl
