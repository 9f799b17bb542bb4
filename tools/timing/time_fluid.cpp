// The parts of oclfluid, for tools/bench. Each prints microseconds:
//   time-fluid sort COUNT      sorting that many random 32-bit key and value pairs on the device,
//   time-fluid std-sort COUNT  the same with std::sort,
//   time-fluid step COUNT      a step of a pool of that many particles.
#include "base/handles.hpp"
#include "fluid/liquid.hpp"

#include <algorithm>
#include <chrono>
#include <iostream>
#include <random>

namespace {

double microseconds(const std::function<void()>& work)
{
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
        .count();
}

/// The median of a few runs. The first one builds the kernels, and `prepare` is not timed.
double on_device(ocl::Recorder& run, const std::function<void()>& prepare,
                 const std::function<void()>& work)
{
    std::array<double, 5> times{};
    for (double& time : times) {
        prepare();
        run.submit()->wait();
        time = microseconds([&] {
            work();
            run.submit()->wait();
        });
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

std::vector<std::uint32_t> random_keys(int count)
{
    std::vector<std::uint32_t> keys(count);
    std::ranges::generate(keys, std::mt19937());
    return keys;
}

double time_std_sort(int count)
{
    std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs;
    for (const std::uint32_t key : random_keys(count))
        pairs.emplace_back(key, pairs.size());
    return microseconds([&] {
        std::sort(pairs.begin(), pairs.end(), [](auto a, auto b) { return a.first < b.first; });
    });
}

double time_sort(ocl::Recorder& run, int count)
{
    const ocl::StorageRef keys = run.table(random_keys(count));
    ocl::Pairs pairs(run, count);
    ocl::RadixSort sort(run, count);
    constexpr const char* fill_kernel = R"(
kernel void fill(global uint* keys, global uint* values, global const uint* from, int count)
{
    const int index = min((int)get_global_id(0), count - 1);
    keys[index] = from[index];
    values[index] = index;
})";
    return on_device(
        run,
        [&] {
            run.launch({.file = "fill", .text = fill_kernel}, {count, 1, 64}, into(pairs.keys),
                       into(pairs.values), keys, count);
        },
        [&] { sort.sort(run, pairs); });
}

double time_step(ocl::Recorder& run, int count)
{
    constexpr int steps = 20;
    constexpr double width = 16.0 / 9;
    ocl::Liquid liquid(run, count, width, {0, 1, width, 0.25});
    const auto advance = [&] { liquid.advance(run, steps * liquid.step_length({}), {}); };
    return on_device(run, advance, advance) / steps;
}

} // namespace

int main(int count, char** words)
{
    if (count != 3)
        return 2;
    const std::string job = words[1];
    const int size = std::stoi(words[2]);
    if (job == "std-sort") {
        std::cout << time_std_sort(size) << '\n';
        return 0;
    }
    gst_init(nullptr, nullptr);
    // The kernels are embedded in the plugin.
    if (!ocl::Owned<GstElement>(gst_element_factory_make("oclfluid", nullptr)))
        return 1;
    ocl::Recorder run(ocl::Context::shared(ocl::survey_devices().choose(ocl::wish_or_default(""))));
    std::cout << (job == "sort" ? time_sort(run, size) : time_step(run, size)) << '\n';
}
