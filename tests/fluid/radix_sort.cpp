#include "fluid/radix_sort.hpp"

#include "fluid/device.hpp"

#include <numeric>
#include <random>

using namespace test;

namespace {

using Words = std::vector<std::uint32_t>;

/// Keys have only the bits of `mask`, so that a sparse one makes many duplicates.
void check_sort(ocl::Recorder& run, int count, int bits, std::uint32_t mask)
{
    std::mt19937 random(count);
    Words keys(count);
    Words values(count);
    std::ranges::generate(keys, [&] { return random() & mask; });
    std::ranges::generate(values, random);
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return keys[a] < keys[b]; });

    ocl::Pairs pairs(run, count);
    fill(pairs.keys, keys);
    fill(pairs.values, values);
    ocl::RadixSort sort(run, count);
    sort.sort(run, pairs, bits);
    const Words sorted_keys = contents<std::uint32_t>(run, pairs.keys, count);
    const Words sorted_values = contents<std::uint32_t>(run, pairs.values, count);
    for (int at = 0; at < count; ++at)
        CHECK(sorted_keys[at] == keys[order[at]] && sorted_values[at] == values[order[at]], "pair ",
              at, " of ", count, ", with mask ", mask);
}

} // namespace

TEST(it_agrees_with_stable_sort)
{
    ocl::Recorder run(fluid_device());
    // A GPU's tile holds 480 or 3840 pairs, and a CPU's at least 16384.
    for (const int count : {0, 1, 2, 3, 255, 257, 480, 481, 3839, 3840, 3841, 16385, 40000}) {
        check_sort(run, count, 32, 0xFFFFFFFF);
        check_sort(run, count, 32, 0x80010201);
        check_sort(run, count, 19, 0x7FFFF);
        check_sort(run, count, 8, 0);
    }
}

// A GPU's work-items then sum the counts of several tiles each.
SLOW_TEST(it_agrees_with_stable_sort_on_a_million_pairs)
{
    ocl::Recorder run(fluid_device());
    check_sort(run, 1'000'003, 32, 0xFF0F0FFF);
}
