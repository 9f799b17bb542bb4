// What the hardware allows, for tools/bench: time-limits BYTES prints the microseconds of a kernel
// that copies that many bytes, and of sending them to the device and back at once.
#include "video/recorder.hpp"

#include <chrono>
#include <iostream>

namespace {

constexpr const char* copy_kernel = R"(
kernel void copy(global uint4* restrict to, global const uint4* restrict from, int count)
{
    const int run = IS_CPU ? 1024 : 1;
    const int first = get_global_id(0) * run;
    for (int index = first; index < min(first + run, count); ++index)
        to[index] = from[index];
})";

/// `step` gives a fence on one frame's work. A few frames are in flight, as in a pipeline.
double microseconds(const std::function<ocl::SharedFence(int slot)>& step)
{
    constexpr int slots = 4;
    constexpr int frames = 200;
    std::array<ocl::SharedFence, slots> fences;
    std::chrono::steady_clock::time_point start;
    for (int frame = -2 * slots; frame < frames; ++frame) {
        if (frame == 0)
            start = std::chrono::steady_clock::now();
        const int slot = frame & (slots - 1);
        if (fences[slot])
            fences[slot]->wait();
        fences[slot] = step(slot);
    }
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
               .count() /
           frames;
}

} // namespace

int main(int count, char** words)
{
    if (count != 2)
        return 2;
    const int vectors = int((std::stoull(words[1]) + 15) / 16);
    ocl::Recorder run(ocl::Context::shared(ocl::survey_devices().choose(ocl::wish_or_default(""))));
    std::array<ocl::StorageRef, 8> buffers;
    for (ocl::StorageRef& buffer : buffers)
        buffer = run.table(std::vector<std::array<int, 4>>(vectors, {1, 2, 3, 4}));

    const auto copy = [&](int slot) {
        const int items = run.traits().is_cpu ? (vectors + 1023) / 1024 : vectors;
        run.launch({.file = "copy", .text = copy_kernel}, {items}, ocl::into(buffers[slot + 4]),
                   buffers[slot], vectors);
        return run.submit();
    };
    const auto there_and_back = [&](int slot) {
        ocl::Mapped<std::byte>(buffers[slot]).front() = {};
        copy(slot);
        return run.start_download(buffers[slot + 4]);
    };
    std::cout << microseconds(copy) << ' ' << microseconds(there_and_back) << '\n';
}
