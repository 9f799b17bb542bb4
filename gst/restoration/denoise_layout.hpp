// The denoiser's working copy of a picture: planes of Y, U and V in one buffer, as 16-bit fixed
// point. The other half is kernels/restoration/denoise_planes.cl.
#pragma once

#include "video/recorder.hpp"

namespace ocl {

/// Distances are in samples.
struct DenoiseLayout {
    /// The side of a DCT block, and of a cell, for which the noise that is left is known.
    static constexpr int block = 8;
    static constexpr int cell = 4;

    struct SamplePlane {
        int width, height, offset;
        int halved_x, halved_y;
    };

    explicit DenoiseLayout(const Frame& frame);

    /// Blank memory for every sample, and for one float in every cell.
    StorageRef new_samples(Recorder& run) const;
    StorageRef new_cells(Recorder& run) const;

    /// The samples of a frame that has this layout.
    StorageRef unpack(Recorder& run, const Frame& frame) const;

    /// How many strips of this height cover all the planes, one after the other.
    int strips(int height) const;

    SamplePlane luma;
    SamplePlane chroma;
    int channels;
};

/// A kernel whose vectors hold one row of a block, on any device.
Kernel block_kernel(std::string_view file, std::string_view entry = {},
                    std::vector<Define> defines = {});

/// The range of a kernel that uses EACH_COLUMN.
Range each_column(const Recorder& run, int columns, int rows);

/// The range of a kernel whose work-groups share out their work with EACH_ITEM.
Range each_group(const Recorder& run, int columns, int rows);

} // namespace ocl
