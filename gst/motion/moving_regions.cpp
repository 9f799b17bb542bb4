#include "motion/moving_regions.hpp"

#include "motion/kernel_move.hpp"

#include <algorithm>

namespace ocl {
namespace {

constexpr int block_cells = 4; // As in the kernel.

/// Most of a picture is still, so the median change is noise.
float noise_floor(std::span<const float> changes)
{
    std::vector<float> some;
    for (std::size_t index = 0; index < changes.size(); index += changes.size() / 300 | 1)
        some.push_back(changes[index]);
    const auto middle = some.begin() + std::ssize(some) / 2;
    std::ranges::nth_element(some, middle);
    return std::min(3 * *middle, 0.1F);
}

/// A clear change starts a group, and half of that continues it, across a gap of one block. The
/// boxes count blocks.
std::vector<Box> group_blocks(std::vector<float> changes, int columns, int rows, float threshold)
{
    constexpr int reach = 2;
    std::vector<Box> groups;
    std::vector<int> open;
    for (int start = 0; start < columns * rows; ++start) {
        if (changes[start] <= threshold)
            continue;
        Box box{columns, rows, 0, 0};
        changes[start] = 0;
        for (open = {start}; !open.empty();) {
            const int x = open.back() % columns;
            const int y = open.back() / columns;
            open.pop_back();
            box = {std::min(box.left, x), std::min(box.top, y), std::max(box.right, x),
                   std::max(box.bottom, y)};
            for (int j = std::max(y - reach, 0); j <= std::min(y + reach, rows - 1); ++j)
                for (int i = std::max(x - reach, 0); i <= std::min(x + reach, columns - 1); ++i)
                    if (float& change = changes[j * columns + i]; change > 0.6F * threshold) {
                        change = 0;
                        open.push_back(j * columns + i);
                    }
        }
        groups.push_back(box);
    }
    return groups;
}

std::vector<Box> regions_in(std::span<const float> changes, int columns, const FlowPyramid& now,
                            const RegionLimits& limits)
{
    const int rows = int(changes.size()) / columns;
    const float threshold = std::max(float(limits.threshold), noise_floor(changes));
    std::vector<Box> boxes =
        group_blocks({changes.begin(), changes.end()}, columns, rows, threshold);
    const int size = block_cells << now.shift;
    for (Box& box : boxes)
        box = {box.left * size, box.top * size, std::min((box.right + 1) * size, now.width) - 1,
               std::min((box.bottom + 1) * size, now.height) - 1};

    const auto area = [](const Box& box) { return box.width() * box.height(); };
    std::erase_if(boxes, [&](const Box& box) {
        return area(box) < limits.least_area * now.width * now.height;
    });
    std::ranges::stable_sort(boxes, std::greater{}, area);
    boxes.resize(std::min(boxes.size(), most_regions));
    return boxes;
}

} // namespace

ReadBack<std::vector<Box>> moving_regions(Recorder& run, const FlowPyramid& earlier,
                                          const FlowPyramid& now, const Move& camera,
                                          const RegionLimits& limits)
{
    const Grid& cells = now.levels.front().cells;
    const int columns = (cells.width + block_cells - 1) / block_cells;
    const int rows = (cells.height + block_cells - 1) / block_cells;
    const StorageRef measured = run.scratch(sizeof(float) * columns * rows);
    run.launch({.file = "motion/motion_change", .most_lanes = 8, .least_lanes = 8},
               {run.traits().is_cpu ? 1 : columns, rows}, into(measured), columns, rows,
               earlier.levels.front().luma, now.levels.front().luma, cells,
               KernelMove(camera.inverse(), now.shape()),
               std::array{0.5F * float(now.width), 0.5F * float(now.height)},
               float(1 << now.shift));
    return read_back<float>(run, measured, [=](std::span<const float> changes) {
        return regions_in(changes, columns, now, limits);
    });
}

} // namespace ocl
