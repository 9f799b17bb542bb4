// The two presets of ocldenoise. A denoiser takes the pictures of one stream in order, or one field
// of each, and is for one thread at a time.
#pragma once

#include "restoration/noise_meter.hpp"
#include "shared/flow/flow.hpp"

namespace ocl {

class Denoiser {
public:
    /// For pictures with the size and format of `first`.
    Denoiser(Recorder& run, const Frame& first) : layout_(first), meter_(run) {}
    virtual ~Denoiser() = default;

    /// `out` has the format of `in`. `strength` scales the measured noise's standard deviation.
    /// `carried` is the flow from the previous picture to this one, where that is known already.
    virtual void denoise(Recorder& run, const Frame& in, const Frame& out, double strength,
                         const std::optional<Flow>& carried) = 0;

    const NoiseMeter& meter() const { return meter_; }

protected:
    DenoiseLayout layout_;
    NoiseMeter meter_;
};

/// Averages along the motion, then shrinks the DCT coefficients of overlapping blocks.
std::unique_ptr<Denoiser> make_best_denoiser(Recorder& run, const Frame& first);

/// Averages where the picture stands still, then smooths along edges.
std::unique_ptr<Denoiser> make_fast_denoiser(Recorder& run, const Frame& first);

} // namespace ocl
