// Measures the noise of a stream on the device, and keeps the result there for the kernels that
// remove it. They read it through kernels/restoration/noise_model.cl.
#pragma once

#include "restoration/denoise_layout.hpp"

namespace ocl {

/// For one thread at a time, and frames of one layout.
class NoiseMeter {
public:
    explicit NoiseMeter(Recorder& run);

    /// Refines the models by one frame. `previous` is null where there is no frame just before it,
    /// and `vectors` where the motion is not known.
    void measure(Recorder& run, const DenoiseLayout& layout, const StorageRef& current,
                 const StorageRef& previous, const StorageRef& vectors = nullptr);

    /// One for each channel.
    const StorageRef& models() const { return models_; }

    /// A float for each channel: the noise's standard deviation, where white is 1. Each measurement
    /// writes a new buffer, so that an earlier one can be read back meanwhile.
    const StorageRef& deviations() const { return deviations_; }

private:
    StorageRef histograms_;
    StorageRef models_;
    StorageRef deviations_;
};

} // namespace ocl
