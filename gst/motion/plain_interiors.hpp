// A mover with no texture changes the picture only at its front and its back. This finds the rest.
#pragma once

#include "motion/change_map.hpp"

namespace ocl {

/// For one frame. It refers to the arguments of its constructor, which have a mask for each block.
class PlainInteriors {
public:
    PlainInteriors(const ChangeMap& map, const std::vector<CellMask>& changed,
                   const std::vector<CellMask>& ignored);

    /// Extends `box` over each plain patch beside it that is no higher or no wider than it is, and
    /// that either is new there or leads to more change. Ask about the largest box first.
    Rectangle added_to(const Rectangle& box);

private:
    struct Patch {
        Rectangle box;
        int count = 0;
        int new_count = 0;
        std::optional<Rectangle> far_side{}; // Changed cells that it leads to.
    };

    bool is_plain(int block) const;
    bool has_edges(int block, const Rectangle& mover) const;
    std::optional<Patch> flood(int start, const Rectangle& mover);

    const ChangeMap& map_;
    const std::vector<CellMask>& changed_;
    const std::vector<CellMask>& ignored_;
    std::vector<int>
        flooded_from_; // For each block, the start of the flood that reached it, or -1.
    int light_change_;
};

} // namespace ocl
