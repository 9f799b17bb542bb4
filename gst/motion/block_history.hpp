// How a block's change came about: all at once, as a clock's does, or little by little.
#pragma once

#include "motion/change_map.hpp"

namespace ocl {

class BlockHistory {
public:
    /// For each frame in which the block has any drift.
    void note(const BlockChange& block, const ChangeMap& map, bool is_oldest_new);

    /// Whether it has changed abruptly since the middle frame.
    bool has_jumped(const ChangeMap& map) const { return jumped_at_ > map.middle_time; }

    /// Whether its drift is building up from smaller changes. Otherwise it is what a quicker mover
    /// has left behind.
    bool creeps(const ChangeMap& map) const;

    /// Whether it has been pinned of late. A shaking camera does not show that in every frame.
    bool is_pinned(const ChangeMap& map) const
    {
        return pinned_at_ >= 0 && map.time - pinned_at_ <= 2;
    }

private:
    // When each of these last happened, in seconds.
    double jumped_at_ = -1;
    double pinned_at_ = -1;
    double changed_at_ = -1; // Too quickly to be creeping.
    double drift_at_ = -1;

    Change drift_ = 0;
};

} // namespace ocl
