// Dense optical flow. Kernels read the result through kernels/shared/flow/flow.cl.
#pragma once

#include "shared/flow/global_motion.hpp"
#include "shared/flow/grid.hpp"
#include "video/read_back.hpp"

#include <optional>

namespace ocl {

enum class FlowPreset { fast, balanced, best };

/// The motion from one frame to another, at the first one's pixels and at the size it was worked
/// out at. A plain value: copies share the vectors, which never change.
struct Flow {
    struct Layout {
        Grid vectors;
        Grid patches;
        int shift = 0; // A vector stands for 2^shift pixels each way.
    };

    /// Every vector zero, with no confidence.
    static Flow still(Recorder& run, int width, int height, int shift = 2);

    /// From (u, v) pairs, one for each pixel, with full confidence. Unknown ones become zero. The
    /// global motion is fitted to them.
    static Flow from_pairs(Recorder& run, int width, int height, std::span<const float> pairs,
                           double pixel_aspect = 1);

    /// One (u, v) pair of floats for each pixel, and one confidence, with no padding.
    StorageRef enlarged_vectors(Recorder& run) const;
    StorageRef enlarged_confidence(Recorder& run) const;

    FrameShape shape() const { return {width, height, pixel_aspect}; }

    int width = 0; // Of the frames.
    int height = 0;
    double pixel_aspect = 1;

    // The three arguments of FLOW().
    Layout layout;
    StorageRef vectors;
    StorageRef patches;

    /// Whether this is a still flow that stands for no pair of frames: there was no earlier one, or
    /// a cut lay between them.
    bool is_reset = false;
    bool is_cut = false;
    GlobalMotion global;             // Still, until with_global_motion() has been asked.
    std::vector<FlowSample> samples; // Up to about a thousand, evenly spread.
};

/// Fits `global` to the samples of this one pair of frames.
Flow with_global_motion(Flow flow);

/// One frame, made ready for matching. It does not refer to the frame, and copies share its planes.
/// An interlaced frame is represented by its top field.
struct FlowPyramid {
    struct Level {
        Grid cells;
        StorageRef luma;
        StorageRef texture;
    };

    /// Of an interlaced frame it takes one field, and stretches that to the frame's height.
    FlowPyramid(Recorder& run, const Frame& frame, FlowPreset preset, Field field = Field::top);

    /// Without the levels that have more cells than this on their longer side. Flow between such
    /// pyramids is quicker, and is good for its samples and global motion only.
    FlowPyramid no_wider_than(int cells) const;

    /// Whether flow can be estimated between the two.
    bool pairs_with(const FlowPyramid& other) const;

    FrameShape shape() const { return {width, height, pixel_aspect}; }

    /// Gives a level by its index in `levels`. Negative indices reach the finer levels in
    /// `unmatched`, which may lack a texture. Past the finest of those, the level is empty.
    Level level(int index) const;

    FlowPreset preset;
    int width;
    int height;
    double pixel_aspect;
    int shift;
    std::vector<Level> levels;    // Finest first.
    std::vector<Level> unmatched; // The finer levels that flow is not worked out on, finest first.
    StorageRef light;             // Mean luma and slope.
};

/// Holds working memory and nothing else: a result depends on its two frames alone. For one thread
/// at a time, with one recorder.
class FlowEstimator {
public:
    /// Submits, and reads back a few kilobytes of samples, but not the vectors. Across a cut the
    /// result is still.
    ReadBack<Flow> estimate(Recorder& run, const FlowPyramid& first, const FlowPyramid& second);

    /// The same with the samples alone. The result has vectors only if it is a cut.
    ReadBack<Flow> estimate_samples(Recorder& run, const FlowPyramid& first,
                                    const FlowPyramid& second);

    /// The same with no read-back, and so with no samples or cut: for the way back.
    Flow estimate_vectors(Recorder& run, const FlowPyramid& first, const FlowPyramid& second);

private:
    class Pass;

    // Zeroed when made, so that margins always hold finite numbers.
    struct Memory {
        FlowPreset preset{};
        Grid cells;
        std::vector<std::array<StorageRef, 2>> patches; // Of each level.
        std::array<StorageRef, 2> fields;
        StorageRef terms;
        StorageRef no_motion;
    } memory_;
};

/// The flow of a stream and its global motion, from each frame to the next.
class FlowTracker {
public:
    ReadBack<Flow> next(Recorder& run, const Frame& frame, FlowPreset preset);

    /// Forgets the last frame.
    void reset() { previous_.reset(); }

private:
    FlowEstimator estimator_;
    std::optional<FlowPyramid> previous_;
};

} // namespace ocl
