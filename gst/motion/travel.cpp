#include "motion/travel.hpp"

namespace ocl {

Travel::Travel(const Rectangle& first) : runs_(runs_from(first)) {}

std::array<Travel::Run, 4> Travel::runs_from(const Rectangle& box)
{
    const int right = box.x + box.width;
    const int bottom = box.y + box.height;
    return {{{box.x, right}, {-right, -box.x}, {box.y, bottom}, {-bottom, -box.y}}};
}

int Travel::advances_to(const Rectangle& box, int stride)
{
    const std::array<Run, 4> sides = runs_from(box);
    int longest = 0;
    for (std::size_t direction = 0; direction < runs_.size(); ++direction) {
        Run& run = runs_[direction];
        const Run& now = sides[direction];
        const int advance = std::min(now.back - run.back, now.front - run.front);
        if (advance >= stride) {
            run = {now.back, now.front, run.advances + 1};
            longest = std::max(longest, run.advances);
        } else if (advance < -std::max(stride, (now.front - now.back) * 2 / 3)) {
            // A smaller retreat may be a swinging limb.
            run = now;
        }
    }
    return longest;
}

} // namespace ocl
