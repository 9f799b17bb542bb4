#include "restoration/denoise_layout.hpp"

#include <algorithm>

namespace ocl {
namespace {

OCL_MIRROR(DenoiseLayout::SamplePlane, "restoration/denoise_planes", sample_plane, width, height,
           offset, halved_x, halved_y);
OCL_MIRROR(DenoiseLayout, "restoration/denoise_planes", denoise_layout, luma, chroma, channels);

/// A vector that starts at the last samples reads this far beyond them.
constexpr std::size_t spare_bytes = 64;

/// Planes hold whole blocks at half their size too.
int padded(int side) { return (side + 15) / 16 * 16; }

std::size_t sample_count(const DenoiseLayout& layout)
{
    return layout.chroma.offset +
           std::size_t(layout.channels - 1) * layout.chroma.width * layout.chroma.height;
}

} // namespace

DenoiseLayout::DenoiseLayout(const Frame& frame)
    : luma{padded(frame.width), padded(frame.height), 0, 0, 0},
      channels(GST_VIDEO_INFO_IS_GRAY(&frame.info) ? 1 : 3)
{
    const int halved_x = int(frame.info.finfo->w_sub[1]);
    const int halved_y = int(frame.info.finfo->h_sub[1]);
    chroma = {padded(luma.width >> halved_x), padded(luma.height >> halved_y),
              luma.width * luma.height, halved_x, halved_y};
}

StorageRef DenoiseLayout::new_samples(Recorder& run) const
{
    return run.scratch(sizeof(std::int16_t) * sample_count(*this) + spare_bytes);
}

StorageRef DenoiseLayout::new_cells(Recorder& run) const
{
    return run.scratch(sizeof(float) * sample_count(*this) / cell / cell + spare_bytes);
}

StorageRef DenoiseLayout::unpack(Recorder& run, const Frame& frame) const
{
    StorageRef samples = new_samples(run);
    run.sweep({"restoration/denoise_unpack"}, luma.width, strips(cell), into(samples), *this,
              frame);
    return samples;
}

int DenoiseLayout::strips(int height) const
{
    return (luma.height + height - 1) / height +
           (channels - 1) * ((chroma.height + height - 1) / height);
}

Kernel block_kernel(std::string_view file, std::string_view entry, std::vector<Define> defines)
{
    return {.file = file,
            .defines = std::move(defines),
            .entry = entry,
            .most_lanes = DenoiseLayout::block,
            .least_lanes = DenoiseLayout::block};
}

Range each_column(const Recorder& run, int columns, int rows)
{
    // These kernels have few and long work-items, which small groups spread over more of a GPU.
    return run.traits().is_cpu ? Range{1, rows, 1, 1} : Range{columns, rows, 32, 1};
}

Range each_group(const Recorder& run, int columns, int rows)
{
    const int group =
        run.traits().is_cpu ? 1 : int(std::min<std::size_t>(64, run.traits().largest_group));
    return {columns * group, rows, group, 1};
}

} // namespace ocl
