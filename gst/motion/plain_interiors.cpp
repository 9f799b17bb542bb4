#include "motion/plain_interiors.hpp"

namespace ocl {
namespace {

constexpr int tolerance = 3; // Of 255, within a plain block and from one to the next.

/// Whether `box` keeps to the rows or to the columns of `band`.
bool lines_up(const Rectangle& box, const Rectangle& band)
{
    const Rectangle both = box.joined(band);
    return both.height == band.height || both.width == band.width;
}

/// How far the level of the median block has moved.
int light_change_of(const ChangeMap& map)
{
    std::vector<int> changes;
    for (std::size_t index = 0; index < map.blocks.size(); index += map.blocks.size() / 100 | 1)
        changes.push_back(std::abs(map.blocks[index].level - map.blocks[index].oldest_level));
    std::ranges::sort(changes);
    return changes[changes.size() / 2];
}

} // namespace

PlainInteriors::PlainInteriors(const ChangeMap& map, const std::vector<CellMask>& changed,
                               const std::vector<CellMask>& ignored)
    : map_(map), changed_(changed), ignored_(ignored), flooded_from_(map.grid.count(), -1),
      light_change_(light_change_of(map))
{
}

bool PlainInteriors::is_plain(int block) const
{
    return map_.blocks[block].contrast <= tolerance && !ignored_[block];
}

/// Gives nothing for a patch that spreads past the mover, as a road or a wall does.
std::optional<PlainInteriors::Patch> PlainInteriors::flood(int start, const Rectangle& mover)
{
    const BlockGrid& grid = map_.grid;
    const Rectangle band = mover.grown(2 * grid.cell_size, 2 * grid.cell_size);
    Patch patch{grid.pixels_of(start)};
    bool spreads = false;
    flooded_from_[start] = start;
    for (std::vector<int> open{start}; !open.empty() && !spreads;) {
        const int index = open.back();
        const BlockChange& block = map_.blocks[index];
        open.pop_back();
        patch.box = patch.box.joined(grid.pixels_of(index));
        ++patch.count;
        patch.new_count +=
            std::abs(block.level - block.oldest_level) > 3 * tolerance + 2 * light_change_;
        spreads = !lines_up(patch.box.within(grid.frame), band);
        grid.each_block_around(index, [&](int other) {
            if (changed_[other] && grid.pixels_of(other).within(band).is_empty()) {
                const Rectangle cells = grid.pixels_of(other, changed_[other]);
                patch.far_side = patch.far_side.value_or(cells).joined(cells);
            }
            if (!is_plain(other) || std::abs(map_.blocks[other].level - block.level) > tolerance ||
                flooded_from_[other] == start)
                return;
            spreads |= flooded_from_[other] >= 0;
            flooded_from_[other] = start;
            open.push_back(other);
        });
    }
    return spreads ? std::nullopt : std::optional(patch);
}

/// Whether the picture differs from this block on both sides of the mover's path. It does not where
/// the mover has uncovered a plain background.
bool PlainInteriors::has_edges(int block, const Rectangle& mover) const
{
    const BlockGrid& grid = map_.grid;
    const Rectangle own = grid.pixels_of(block);
    const int margin = grid.block_size() / 2;
    bool differs = true;
    for (const auto& [x, y] : {std::pair{mover.x - margin, mover.y - margin},
                               {mover.x + mover.width + margin, mover.y + mover.height + margin}})
        grid.each_block_in(
            mover.height > mover.width ? Rectangle{own.x, y, 1, 1} : Rectangle{x, own.y, 1, 1},
            [&](int other) {
                differs &=
                    std::abs(map_.blocks[other].level - map_.blocks[block].level) > 4 * tolerance;
            });
    return differs;
}

Rectangle PlainInteriors::added_to(const Rectangle& box)
{
    const BlockGrid& grid = map_.grid;
    Rectangle whole = box;
    grid.each_block_in(box.grown(grid.block_size(), grid.block_size()), [&](int start) {
        if (flooded_from_[start] >= 0 || !is_plain(start))
            return;
        const std::optional<Patch> patch = flood(start, box);
        // It must take up at least half of the mover's front.
        const bool is_upright = box.height > box.width;
        if (!patch || 2 * (is_upright ? patch->box.height : patch->box.width) <
                          std::max(box.width, box.height) - grid.block_size())
            return;
        const Rectangle back = patch->far_side.value_or(Rectangle{});
        const Rectangle both = box.joined(patch->far_side.value_or(box));
        const int margin = grid.block_size() / 2; // The patch ends within the next block.
        // A mover's back is about as long as its front.
        const bool is_bridge =
            (is_upright ? 2 * back.height > box.height : 2 * back.width > box.width) &&
            both.grown(margin, margin).contains(patch->box);
        if (is_bridge)
            whole = whole.joined(both);
        else if (patch->new_count >= 0.9 * patch->count && has_edges(start, box))
            whole = whole.joined(is_upright ? patch->box.grown(margin, 0)
                                            : patch->box.grown(0, margin));
    });
    return whole;
}

} // namespace ocl
