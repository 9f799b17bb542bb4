#include "vision/held_regions.hpp"

#include <cmath>
#include <functional>

namespace ocl {
namespace {

constexpr std::size_t most_held = 1024;

/// Intersection over union, or 0 unless `now` has the same label and covers half of `before`.
double likeness(const Region& before, const Region& now)
{
    const std::int64_t shared = before.box.within(now.box).area();
    return 2 * shared >= before.box.area() && before.label == now.label
               ? double(shared) / double(before.box.area() + now.box.area() - shared)
               : 0;
}

} // namespace

void HeldRegions::age(double seconds, double hold)
{
    for (Held& held : held_)
        held.age += seconds;
    constexpr double rounding = 1e-6;
    std::erase_if(held_, [&](const Held& held) { return held.age > hold + rounding; });
}

void HeldRegions::add(const std::vector<Region>& regions, const GstVideoInfo& frame)
{
    const Rectangle whole{0, 0, frame.width, frame.height};
    std::vector<Held> latest;
    for (const Region& region : regions) {
        const auto match = [&](const Held& held) {
            return held.frame == whole ? likeness(held.region, region) : 0;
        };
        double best = 0;
        for (const Held& held : held_)
            best = std::max(best, match(held));
        for (Held& held : held_)
            held.is_replaced |= best > 0 && match(held) == best;
        latest.push_back({region, whole});
    }
    // Only now, or a face that is marked twice would also replace a missed one behind it.
    std::erase_if(held_, std::mem_fn(&Held::is_replaced));
    held_.insert(held_.begin(), latest.begin(), latest.end());

    // The oldest regions are joined, which bounds the work and leaves none of them visible.
    for (; held_.size() > most_held; held_.pop_back()) {
        Held& last = held_[most_held - 1];
        const Held& surplus = held_.back();
        last.region.box =
            last.frame == surplus.frame ? last.region.box.joined(surplus.region.box) : last.frame;
    }
}

std::vector<Area> HeldRegions::areas(double padding) const
{
    std::vector<Area> areas;
    for (const Held& held : held_) {
        const Rectangle& marked = held.region.box;
        const Rectangle box = marked.grown(int(std::ceil(padding * marked.width)),
                                           int(std::ceil(padding * marked.height)));
        const double width = held.frame.width;
        const double height = held.frame.height;
        areas.push_back(
            Area::rectangle(box.x / width, box.y / height, box.width / width, box.height / height));
    }
    return areas;
}

} // namespace ocl
