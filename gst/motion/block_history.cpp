#include "motion/block_history.hpp"

namespace ocl {

void BlockHistory::note(const BlockChange& block, const ChangeMap& map, bool is_oldest_new)
{
    const double step = luma_of_change(block.step);
    const double change = luma_of_change(block.change);
    if (block.step > map.weak && 2 * step > change)
        jumped_at_ = map.time;
    if (block.pinned != Pinning::loose)
        pinned_at_ = map.time;

    const double strong = luma_of_change(map.strong);
    const double drift = luma_of_change(block.drift);
    const bool is_quick =
        block.step > map.weak || (block.change > map.weak && change > std::min(drift / 2, strong));
    // The drift leaps when the oldest frame becomes one that shows an earlier visitor.
    const Change last_drift = drift_at_ == map.previous_time ? drift_ : 0;
    if (is_quick || (is_oldest_new && drift > luma_of_change(last_drift) + strong))
        changed_at_ = map.time;
    drift_ = block.drift;
    drift_at_ = map.time;
}

bool BlockHistory::creeps(const ChangeMap& map) const
{
    return changed_at_ < map.oldest_time && drift_ > map.strong;
}

} // namespace ocl
