#include "fluid/radix_sort.hpp"

#include <algorithm>

namespace ocl {
namespace {

constexpr int digit_bits = 8;
constexpr int digits = 1 << digit_bits;

/// A GPU's work-item counts its keys in four bits. An odd number also avoids bank conflicts.
constexpr int keys_per_item = 15;

int group_for(const Traits& traits)
{
    if (traits.is_cpu)
        return 1;
    // Embedded GPUs have the least local memory, and allow so large a kernel only a small group.
    return traits.largest_group >= 256 && traits.local_memory > 32768 ? 256 : 32;
}

int tile_size_for(const Traits& traits, int count)
{
    return traits.is_cpu ? std::max(count / (4 * traits.compute_units) + 1, 16384)
                         : group_for(traits) * keys_per_item;
}

} // namespace

Pairs::Pairs(Recorder& run, int count)
    : count(count), keys(run.context().allocate(sizeof(std::uint32_t) * std::max(count, 1))),
      values(run.context().allocate(keys->size()))
{
}

RadixSort::RadixSort(Recorder& run, int count)
    : group_(group_for(run.traits())), tile_size_(tile_size_for(run.traits(), count)),
      tiles_((count + tile_size_ - 1) / tile_size_), spare_(run, count),
      counts_(run.context().allocate(sizeof(std::uint32_t) * digits * (tiles_ + 1)))
{
}

void RadixSort::sort(Recorder& run, Pairs& pairs, int bits)
{
    const bool is_cpu = run.traits().is_cpu;
    const auto launch = [&](const char* entry, int groups, const auto&... values) {
        run.launch({is_cpu ? "fluid/radix_sort_cpu" : "fluid/radix_sort_gpu",
                    {{"DIGITS", digits}, {"GROUP", group_}, {"KEYS_PER_ITEM", keys_per_item}},
                    entry},
                   {groups * group_, 1, group_}, values...);
    };
    for (int shift = 0; shift < bits && tiles_ > 0; shift += digit_bits) {
        launch("count_digits", tiles_, into(counts_), pairs.keys, pairs.count, tile_size_, shift);
        if (!is_cpu)
            launch("sum_counts", digits, into(counts_), tiles_);
        launch("scatter", tiles_, into(spare_.keys), into(spare_.values), pairs.keys, pairs.values,
               counts_, pairs.count, tile_size_, shift);
        std::swap(pairs, spare_);
    }
}

} // namespace ocl
