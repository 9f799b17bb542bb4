#include "shared/flow/passes.hpp"

namespace ocl {

using namespace flow_passes;

namespace {

constexpr int coarsest_side = 32;

/// `best` works at full size. The others work at a quarter, unless that leaves too little to match.
int finest_shift(const Frame& frame, FlowPreset preset)
{
    const int longer = std::max(frame.width, frame.height);
    const int shorter = std::min(frame.width, frame.height);
    int shift = preset == FlowPreset::best ? 0 : 2;
    while (shift > 0 && (longer >> shift < 64 || shorter >> shift < 8))
        --shift;
    return shift;
}

/// The share of the broad census in a level's texture. The wide search needs it, since things that
/// move far also change their size and shape, and fine detail then matches only by luck.
float breadth_of(const Grid& cells)
{
    const int side = longer_side(cells);
    if (2 * side <= overview_side || side > 2 * overview_side)
        return 0;
    return side <= overview_side ? 1 : 0.2F;
}

} // namespace

FlowPyramid::FlowPyramid(Recorder& run, const Frame& frame, FlowPreset preset, Field field)
    : preset(preset), width(frame.width), height(frame.height),
      pixel_aspect(FrameShape::of(frame.info).pixel_aspect), shift(finest_shift(frame, preset))
{
    const std::vector<Frame> fields = frame.fields();
    int level = std::min(shift, 1);
    Grid cells = level == 0 ? Grid(width, height) : Grid(width, height).halved();
    StorageRef luma = run.scratch(cells.bytes(1));
    run.sweep({"shared/flow/flow_luma", {{"HALF_SIZE", level}}}, cells.stride, cells.rows(),
              into(luma), cells, field == Field::top ? fields.front() : fields.back(),
              2 / fields.size());

    for (; luma; ++level) {
        const bool is_used = level >= shift;
        const bool is_last = is_used && longer_side(cells) <= coarsest_side;
        const Grid next = cells.halved();
        const StorageRef texture = is_used ? run.scratch(cells.bytes(1)) : nullptr;
        const StorageRef next_luma = is_last ? nullptr : run.scratch(next.bytes(1));
        const int texture_rows = is_used ? cells.rows() : 0;
        run.sweep(dense_kernel("flow_level"), cells.stride,
                  texture_rows + (is_last ? 0 : next.rows()), luma, cells, into(texture),
                  texture_rows, into(next_luma), next, level > shift ? breadth_of(cells) : 0);
        (is_used ? levels : unmatched).push_back({cells, luma, texture});
        cells = next;
        luma = next_luma;
    }

    if (preset != FlowPreset::fast) {
        light = run.scratch(2 * sizeof(float));
        run.launch(dense_kernel("flow_light"), {1, 1, 1, 1}, into(light), levels.back().luma,
                   levels.back().cells);
    }
}

FlowPyramid FlowPyramid::no_wider_than(int cells) const
{
    FlowPyramid coarse = *this;
    for (; coarse.levels.size() > 1 && longer_side(coarse.levels.front().cells) > cells;
         ++coarse.shift) {
        coarse.unmatched.push_back(coarse.levels.front());
        coarse.levels.erase(coarse.levels.begin());
    }
    return coarse;
}

FlowPyramid::Level FlowPyramid::level(int index) const
{
    if (index >= 0)
        return levels.at(index);
    return -index <= std::ssize(unmatched) ? unmatched[unmatched.size() + index] : Level{};
}

bool FlowPyramid::pairs_with(const FlowPyramid& other) const
{
    return preset == other.preset && width == other.width && height == other.height;
}

} // namespace ocl
