#include "restoration/noise_meter.hpp"

#include <algorithm>

namespace ocl {
namespace {

// The host only allocates these. The kernels' files describe them.
struct HistogramBin {
    std::uint32_t count, spatial_count, brightness;
    std::array<std::uint32_t, 16> energy;
};
OCL_MIRROR(HistogramBin, "restoration/noise_histogram", histogram_bin, count, spatial_count,
           brightness, energy);

struct NoiseHistogram {
    std::array<std::array<HistogramBin, 48>, 8> bins;
    std::uint32_t noisy_count, graphic_count;
    std::array<std::uint32_t, 2> finest;
};
OCL_MIRROR(NoiseHistogram, "restoration/noise_histogram", noise_histogram, bins, noisy_count,
           graphic_count, finest);

struct NoiseModel {
    std::array<float, 64> spectrum;
    std::array<float, 3> gain;
    float darkest, brightest, variance, low_variance, codec_variance, last_variance,
        last_low_variance, measurements;
};
OCL_MIRROR(NoiseModel, "restoration/noise_model", noise_model, spectrum, gain, darkest, brightest,
           variance, low_variance, codec_variance, last_variance, last_low_variance, measurements);

// So many blocks give the level to about 3%, whatever the frame's size.
constexpr int most_columns = 48;
constexpr int most_rows = 32;

StorageRef zeros(Recorder& run, std::size_t bytes)
{
    StorageRef buffer = run.scratch(bytes);
    buffer->discard_to_zeros();
    return buffer;
}

} // namespace

NoiseMeter::NoiseMeter(Recorder& run)
    : histograms_(zeros(run, 3 * sizeof(NoiseHistogram))),
      models_(zeros(run, 3 * sizeof(NoiseModel)))
{
}

void NoiseMeter::measure(Recorder& run, const DenoiseLayout& layout, const StorageRef& current,
                         const StorageRef& previous, const StorageRef& vectors)
{
    const int columns = std::min(layout.luma.width / DenoiseLayout::block - 1, most_columns);
    const int rows = std::min(layout.luma.height / DenoiseLayout::block - 1, most_rows);
    run.launch(block_kernel("restoration/noise_meter", "noise_sample"),
               each_column(run, columns, rows * layout.channels), into(histograms_), layout,
               columns, rows, current, previous ? previous : current, vectors);
    deviations_ = run.scratch(sizeof(float) * layout.channels);
    run.launch(block_kernel("restoration/noise_meter", "noise_fit"),
               each_group(run, 1, layout.channels), into(models_), into(histograms_),
               into(deviations_));
}

} // namespace ocl
