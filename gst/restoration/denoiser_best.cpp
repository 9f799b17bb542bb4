// The running average is never filtered within the frame, so detail that one frame's noise hides
// comes out as frames add up. What is shown is that average, filtered by the noise left in it.
#include "restoration/denoiser.hpp"

#include <algorithm>
#include <utility>

namespace ocl {
namespace {

/// As in kernels/restoration/denoise_filter.cl.
enum class FilterPass { merge, threshold, wiener, half_size };

/// At how many offsets each pass lays its grid of blocks. Twice as many gain 0.03 dB or less.
constexpr std::array<int, 4> grids_of_pass{4, 2, 8, 4};

struct BlockMatch {
    std::array<float, 2> vector;
    float xx, xy, yy, is_repeated;
};
OCL_MIRROR(BlockMatch, "restoration/denoise_match", block_match, vector, xx, xy, yy, is_repeated);

/// A larger tile repeats less work at its edges. These take 88, 24 and 7 KiB of local memory.
int blocks_across_tile(const Traits& traits)
{
    const std::size_t kibibytes = traits.local_memory / 1024;
    return traits.is_cpu && kibibytes >= 128 ? 16 : kibibytes >= 32 ? 8 : 4;
}

class BestDenoiser : public Denoiser {
public:
    using Denoiser::Denoiser;

    void denoise(Recorder& run, const Frame& in, const Frame& out, double strength,
                 const std::optional<Flow>& carried) override
    {
        strength_ = strength;
        const StorageRef previous = std::exchange(current_, layout_.unpack(run, in));
        const std::optional<Flow> flow = carried ? carried : flow_back(run, in);
        if (carried)
            pyramid_.reset();
        vectors_ = previous ? match_blocks(run, previous, *flow, carried.has_value()) : nullptr;
        meter_.measure(run, layout_, current_, previous, vectors_);
        if (previous)
            add_to_average(run, previous);
        else
            average_ = current_;

        clean_ = filter(run, FilterPass::threshold, average_);
        clean_ = filter(run, FilterPass::wiener, average_, clean_);
        clean_ = filter(run, FilterPass::half_size, clean_);
        run.draw({"restoration/denoise_pack"}, out, in, layout_, clean_, meter_.models(),
                 std::min(strength, 1.0));
    }

private:
    /// The flow from this picture to the previous one. It needs no read-back, since a cut shows as
    /// a poor match in every block.
    Flow flow_back(Recorder& run, const Frame& in)
    {
        const std::optional<FlowPyramid> earlier =
            std::exchange(pyramid_, FlowPyramid(run, in, FlowPreset::fast));
        return earlier ? estimator_.estimate_vectors(run, *pyramid_, *earlier)
                       : Flow::still(run, in.width, in.height);
    }

    StorageRef match_blocks(Recorder& run, const StorageRef& previous, const Flow& flow,
                            bool is_forward) const
    {
        const int columns = layout_.luma.width / DenoiseLayout::block;
        const int rows = layout_.luma.height / DenoiseLayout::block;
        const StorageRef matches = run.scratch(sizeof(BlockMatch) * columns * rows);
        run.launch(block_kernel("restoration/denoise_match"), each_column(run, columns, rows),
                   into(matches), layout_, current_, previous, clean_, meter_.models(), flow.layout,
                   flow.vectors, is_forward);
        StorageRef vectors = run.scratch(4 * sizeof(float) * columns * rows);
        run.launch(block_kernel("restoration/denoise_match", "denoise_vectors"),
                   each_column(run, columns, rows), into(vectors), matches, columns, rows);
        return vectors;
    }

    void add_to_average(Recorder& run, const StorageRef& previous)
    {
        const StorageRef prediction = layout_.new_samples(run);
        const StorageRef innovation = layout_.new_samples(run);
        const StorageRef earlier_variance = std::exchange(variance_, layout_.new_cells(run));
        run.launch(block_kernel("restoration/denoise_warp"),
                   each_column(run, layout_.luma.width / DenoiseLayout::block,
                               layout_.strips(DenoiseLayout::block)),
                   into(prediction), into(innovation), into(variance_), layout_, current_, previous,
                   average_, earlier_variance, vectors_);
        const StorageRef merged_variance = layout_.new_cells(run);
        average_ = filter(run, FilterPass::merge, innovation, prediction, merged_variance);
        variance_ = merged_variance;
    }

    StorageRef filter(Recorder& run, FilterPass pass, const StorageRef& in,
                      const StorageRef& other = nullptr,
                      const StorageRef& out_variance = nullptr) const
    {
        const int span = blocks_across_tile(run.traits());
        const int tile =
            DenoiseLayout::block * (span - 1) * (pass == FilterPass::half_size ? 2 : 1);
        StorageRef out = layout_.new_samples(run);
        run.launch(block_kernel("restoration/denoise_filter", {}, {{"SPAN", span}}),
                   each_group(run, (layout_.luma.width + tile - 1) / tile, layout_.strips(tile)),
                   into(out), into(out_variance), pass, grids_of_pass.at(std::size_t(pass)),
                   layout_, in, other, variance_, current_, meter_.models(), vectors_,
                   strength_ * strength_);
        return out;
    }

    FlowEstimator estimator_;
    std::optional<FlowPyramid> pyramid_;
    double strength_ = 1;
    StorageRef current_; // The latest input.
    StorageRef vectors_; // Where each of its blocks was in the input before it.
    StorageRef average_;
    StorageRef variance_; // The average's in each cell, as a share of the input's. Null means 1.
    StorageRef clean_;    // The latest output.
};

} // namespace

std::unique_ptr<Denoiser> make_best_denoiser(Recorder& run, const Frame& first)
{
    return std::make_unique<BestDenoiser>(run, first);
}

} // namespace ocl
