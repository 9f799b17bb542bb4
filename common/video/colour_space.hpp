// How a frame's transfer function and primaries are described to a kernel. The other half is
// kernels/lib/transfer.cl.
#pragma once

#include <gst/video/video.h>

#include <array>

namespace ocl {

/// The nits that SDR white stands for beside HDR (ITU-R BT.2408).
constexpr double reference_white = 203;

/// The kind of transfer function is a compile-time constant of a kernel. Video's camera curves, and
/// an unknown curve, are displayed by BT.1886.
enum class TransferKind { bt1886, srgb, power, logarithm, pq, hlg };
TransferKind transfer_of(const GstVideoInfo& info);

/// The signal that graphics give white: 1, or in HDR that of 203 nits.
float white_signal(const GstVideoInfo& info);

/// The numbers of a transfer function and primaries, as a kernel's argument.
struct ColourSpace {
    explicit ColourSpace(const GstVideoInfo& info, double white = reference_white);

    float shape, top, red_luminance, blue_luminance;
};

/// Unknown primaries are taken to be the other side's. Whites are matched by Bradford's method.
struct ColourSpaceChange {
    ColourSpaceChange(const GstVideoInfo& source, const GstVideoInfo& target,
                      double white = reference_white);

    ColourSpace from, to;
    std::array<float, 3> from_red{}, from_blue{};
};

/// Whether the same RGB signal means the same light. An unknown SDR curve matches any SDR curve.
bool same_colour_space(const GstVideoInfo& one, const GstVideoInfo& other);

} // namespace ocl
