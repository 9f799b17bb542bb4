#include "restoration/denoiser.hpp"

#include <utility>

namespace ocl {
namespace {

/// A measurement costs about as much as a frame, so after the first few it is made at this
/// interval.
constexpr int frames_between_measurements = 12;
constexpr int frames_measured_at_first = 4;

bool is_measured(std::int64_t index)
{
    return index < frames_measured_at_first || index % frames_between_measurements == 0;
}

class FastDenoiser : public Denoiser {
public:
    using Denoiser::Denoiser;

    void denoise(Recorder& run, const Frame& in, const Frame& out, double strength,
                 const std::optional<Flow>& /*carried*/) override
    {
        const bool is_needed = is_measured(index_) || is_measured(index_ + 1);
        const StorageRef previous =
            std::exchange(current_, is_needed ? layout_.unpack(run, in) : nullptr);
        if (is_measured(index_))
            meter_.measure(run, layout_, current_, previous);

        const bool is_first = index_++ == 0;
        if (is_first) {
            average_ = layout_.new_samples(run);
            shares_ = layout_.new_cells(run);
            variances_ = layout_.new_cells(run);
        }
        run.sweep({"restoration/denoise_temporal"}, layout_.luma.width,
                  layout_.strips(DenoiseLayout::cell), into(average_), into(shares_),
                  into(variances_), layout_, in, meter_.models(), strength * strength, is_first);
        run.draw({"restoration/denoise_spatial"}, out, in, layout_, average_, variances_);
    }

private:
    std::int64_t index_ = 0;
    StorageRef current_; // The latest input, if a measurement needs it.

    // These are described in kernels/restoration/denoise_temporal.cl.
    StorageRef average_;
    StorageRef shares_;
    StorageRef variances_;
};

} // namespace

std::unique_ptr<Denoiser> make_fast_denoiser(Recorder& run, const Frame& first)
{
    return std::make_unique<FastDenoiser>(run, first);
}

} // namespace ocl
