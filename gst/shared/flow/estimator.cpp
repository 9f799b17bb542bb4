// Estimates flow from the coarsest level to the finest. At each level, patches are matched and then
// vote on each other's vectors. At the finest level, or with `best` at every level, the patches are
// spread into a dense field, which is then refined.
#include "shared/flow/passes.hpp"

#include <cmath>

namespace ocl {

using namespace flow_passes;

namespace {

/// The work done at one level.
struct Effort {
    int matches;
    int votes;
    bool snaps = false;
    int relaxations = 0;
};

struct Recipe {
    Effort finest;
    Effort others;
};

const Recipe& recipe_of(FlowPreset preset)
{
    static constexpr std::array<Recipe, 3> recipes{{
        {{1, 1}, {1, 1}},
        {{2, 1, true, 8}, {2, 2}},
        {{1, 1, true}, {3, 2, true, 8}},
    }};
    return recipes.at(std::size_t(preset));
}

/// What a matching pass may do with patches that show only noise. See flow_match.
enum class Blanks { inherit, grow, start };

/// Where a matching pass takes its candidates from.
struct Candidates {
    Grid patches;
    Grid vectors;
    int vector_pitch;
    int level_shift;
};
OCL_MIRROR(Candidates, "shared/flow/match", candidates, patches, vectors, vector_pitch,
           level_shift);

/// What the kernels need to tell moire from real detail. moire.cl explains the members.
struct Finer {
    std::array<Grid, 2> cells;
    std::array<float, 2> leaks;
    float least_ratio;
};
OCL_MIRROR(Finer, "shared/flow/moire", finer_levels, cells, leaks, least_ratio);

using Samples = std::vector<FlowSample>;

ReadBack<Flow> with_samples(Recorder& run, const Flow& flow, const ReadBack<Samples>& samples)
{
    return samples.then([&run, flow](Samples found) {
        const bool has_cut = is_cut(found);
        Flow result = has_cut ? Flow::still(run, flow.width, flow.height, flow.layout.shift) : flow;
        result.is_cut = has_cut;
        if (!has_cut)
            result.samples = std::move(found);
        return result;
    });
}

} // namespace

/// One estimate.
class FlowEstimator::Pass {
public:
    Pass(Recorder& run, Memory& memory, const FlowPyramid& first, const FlowPyramid& second)
        : run_(run), memory_(memory), first_(first), second_(second), flow_(blank_flow(first))
    {
        if (memory.preset != first.preset || memory.cells != cells(0))
            allocate();
        flow_.patches = run.scratch(flow_.layout.patches.bytes(patch_planes));
        patches_ = vectors_ = memory.no_motion;
    }

    /// Everything up to the finest level's patches.
    void match_all()
    {
        for (int level = top(); level > 0; --level) {
            match_level(level);
            if (effort(level).snaps)
                make_dense(level);
        }
        match_level(0);
    }

    ReadBack<Samples> survey()
    {
        const Grid& patches = flow_.layout.patches;
        const double thinning = std::max(std::sqrt(patches.width * patches.height / 1000.0), 1.0);
        const int columns = std::max(int(patches.width / thinning), 1);
        const int rows = std::max(int(patches.height / thinning), 1);
        StorageRef samples = run_.scratch(sizeof(FlowSample) * columns * rows);
        const int level = overview();
        run_.launch(patch_kernel("flow_survey"), each_patch(columns, rows), into(samples), columns,
                    rows, flow_.patches, patches, cells(0), float(1 << first_.shift), surveyed_,
                    patches_of(cells(level)), first_.levels[level].luma, second_.levels[level].luma,
                    cells(level), level, finer(level), first_.level(level - 1).luma,
                    first_.level(level - 2).luma);
        return read_back<FlowSample>(run_, samples, [](std::span<const FlowSample> all) {
            return Samples(all.begin(), all.end());
        });
    }

    Flow finish()
    {
        flow_.vectors = run_.scratch(flow_.layout.vectors.bytes(2));
        make_dense(0);
        return std::move(flow_);
    }

private:
    int top() const { return int(first_.levels.size()) - 1; }
    const Grid& cells(int level) const { return first_.levels[level].cells; }

    const Effort& effort(int level) const
    {
        return level == 0 ? recipe_of(first_.preset).finest : recipe_of(first_.preset).others;
    }

    int overview() const
    {
        int level = 0;
        while (longer_side(cells(level)) > overview_side)
            ++level;
        return level;
    }

    /// Halving keeps about 0.45 of the contrast of noise that has been filtered, but only 0.3 of
    /// that of white noise. So the limits are lower at the first levels.
    Finer finer(int level) const
    {
        const int scale = level + first_.shift;
        return {{first_.level(level - 1).cells, first_.level(level - 2).cells},
                {scale > 2 ? 0.35F : 0.2F, scale > 3 ? 0.15F : 0.07F},
                scale > 2 ? 1.15F : 1.0F};
    }

    Range each_patch(int columns, int rows) const
    {
        // Coarse levels have few patches, and small groups spread them over more of a GPU.
        return run_.traits().is_cpu ? Range{1, rows}
                                    : Range{columns, rows, 8, 4, Oversized::keeps_items};
    }

    void allocate()
    {
        memory_ = {};
        const auto zeros = [&](const Grid& grid, int planes) {
            return zeroed(run_.context().allocate(grid.bytes(planes)));
        };
        for (int level = top(); level >= 0; --level) {
            const Grid patches = patches_of(cells(level));
            memory_.patches.insert(memory_.patches.begin(),
                                   {zeros(patches, patch_planes), zeros(patches, patch_planes)});
        }
        if (effort(0).snaps) {
            const Grid& refined = cells(effort(0).relaxations > 0 ? 0 : std::min(top(), 1));
            memory_.fields = {zeros(refined, 2), zeros(refined, 2)};
            memory_.terms = zeroed(
                run_.context().allocate(std::max(refined.bytes(term_planes), cells(0).bytes(2))));
        }
        memory_.no_motion = zeros(from_.patches, patch_planes);
        memory_.preset = first_.preset;
        memory_.cells = cells(0);
    }

    void match_level(int level)
    {
        const FlowPyramid::Level& first = first_.levels[level];
        const FlowPyramid::Level& second = second_.levels[level];
        const Grid patches = patches_of(first.cells);
        const auto& pair = memory_.patches[level];
        const auto spare = [&] { return patches_ == pair[0] ? pair[1] : pair[0]; };

        const bool searches = level == overview();
        const int scale = level + first_.shift;
        const Blanks blanks = scale > 2 || level == top() ? Blanks::start
                              : scale == 2                ? Blanks::grow
                                                          : Blanks::inherit;
        // The search needs further passes to spread what it finds, and one more if no level
        // follows.
        const int matches = std::max(effort(level).matches, !searches ? 1 : level > 0 ? 3 : 4);
        // Far motion is found at the coarse levels, and the last fraction of a pixel at the finest.
        const int steps = level >= overview() ? 4 : 3;
        const bool is_precise = level == 0 && first_.preset != FlowPreset::fast;
        for (int pass = 0; pass < matches; ++pass) {
            StorageRef found;
            if (searches && pass == 1) {
                found =
                    run_.scratch(2 * sizeof(float) * search_rows * patches.width * patches.height);
                run_.launch(patch_kernel("flow_search"),
                            each_patch(patches.width, patches.height * search_rows), into(found),
                            patches_, patches, first.texture, second.texture, first.cells);
            }
            const StorageRef out = spare();
            run_.launch(patch_kernel("flow_match"), each_patch(patches.width, patches.height),
                        into(out), patches, first.texture, second.texture, first.luma, second.luma,
                        first.cells, from_, patches_, vectors_, found, blanks, steps, is_precise,
                        finer(level), first_.level(level - 1).luma, first_.level(level - 2).luma);
            patches_ = vectors_ = out;
            from_ = {patches, patches, 1, 0};
        }

        for (int vote = 1; vote <= effort(level).votes; ++vote) {
            const StorageRef out =
                level == 0 && vote == effort(level).votes ? flow_.patches : spare();
            run_.sweep(dense_kernel("flow_vote"), patches.width, patches.height, into(out),
                       patches_, patches, vote == 1 ? 2 : 1);
            patches_ = vectors_ = out;
        }
        from_ = {patches, patches, 1, 1};
        if (level == overview())
            surveyed_ = patches_;
    }

    void make_dense(int level)
    {
        const FlowPyramid::Level& first = first_.levels[level];
        const FlowPyramid::Level& second = second_.levels[level];
        const Grid& grid = first.cells;
        const Grid patches = patches_of(grid);
        const Effort& work = effort(level);
        const auto sweep = [&](std::string_view entry, const auto&... arguments) {
            run_.sweep(dense_kernel(entry), grid.width, grid.height, arguments...);
        };

        // The passes write to the two fields in turn, and the very last one writes the result. A
        // level that is not refined is too large for them, and uses the idle memory of the terms.
        const auto spare = [&] {
            return work.relaxations == 0 ? memory_.terms
                                         : memory_.fields[vectors_ == memory_.fields[0] ? 1 : 0];
        };
        int passes_left = 1 + int(work.snaps) + work.relaxations;
        const auto target = [&] {
            return --passes_left == 0 && level == 0 ? flow_.vectors : spare();
        };

        StorageRef out = target();
        run_.launch(patch_kernel("flow_densify"), each_patch(patches.width - 1, patches.height - 1),
                    into(out), grid, first.texture, second.texture, patches_, patches);
        vectors_ = out;
        if (work.snaps) {
            out = target();
            sweep("flow_snap", into(out), vectors_, first.luma, grid);
            vectors_ = out;
        }
        if (work.relaxations > 0) {
            const StorageRef aligned = spare();
            sweep("flow_align", into(aligned), first.luma, second.luma, vectors_, grid);
            sweep("flow_linearise", into(memory_.terms), aligned, vectors_, grid, patches_, patches,
                  first_.light, second_.light);
        }
        for (int step = 0; step < work.relaxations; ++step) {
            out = target();
            sweep("flow_relax", into(out), vectors_, spare(), memory_.terms, grid,
                  step == 0 ? 0 : 0.8);
            vectors_ = out;
        }
        from_ = {patches, grid, patch_pitch, 1};
    }

    Recorder& run_;
    Memory& memory_;
    const FlowPyramid& first_;
    const FlowPyramid& second_;
    Flow flow_;

    // The estimate so far.
    Candidates from_{{1, 1}, {1, 1}, 1, 0};
    StorageRef patches_;
    StorageRef vectors_;
    StorageRef surveyed_;
};

ReadBack<Flow> FlowEstimator::estimate(Recorder& run, const FlowPyramid& first,
                                       const FlowPyramid& second)
{
    Pass pass(run, memory_, first, second);
    pass.match_all();
    const ReadBack<Samples> samples = pass.survey();
    // The device works on the vectors while the host reads the samples.
    const Flow dense = pass.finish();
    run.submit();
    return with_samples(run, dense, samples);
}

ReadBack<Flow> FlowEstimator::estimate_samples(Recorder& run, const FlowPyramid& first,
                                               const FlowPyramid& second)
{
    Pass pass(run, memory_, first, second);
    pass.match_all();
    return with_samples(run, blank_flow(first), pass.survey());
}

Flow FlowEstimator::estimate_vectors(Recorder& run, const FlowPyramid& first,
                                     const FlowPyramid& second)
{
    Pass pass(run, memory_, first, second);
    pass.match_all();
    return pass.finish();
}

ReadBack<Flow> FlowTracker::next(Recorder& run, const Frame& frame, FlowPreset preset)
{
    FlowPyramid current(run, frame, preset);
    ReadBack<Flow> flow =
        previous_ && previous_->pairs_with(current)
            ? estimator_.estimate(run, *previous_, current).then(with_global_motion)
            : already_read(Flow::still(run, current.width, current.height, current.shift));
    previous_ = std::move(current);
    return flow;
}

} // namespace ocl
