// What the OpenCL layer in fault_layer.cpp does to the calls that pass through it.
#pragma once

#include <atomic>

namespace test {

struct Faults {
    std::atomic<int> calls = 0;
    std::atomic<int> failing_call = -1; // The call that finds `calls` at this value fails.
    std::atomic<bool> delays = false;   // Commands start up to 2 ms late.
    std::atomic<bool> is_small = false; // The device has an embedded GPU's limits.
    std::atomic<bool> poisons = false;  // New buffers are full of ones, which as floats are NaN.
    std::atomic<int> builds = 0;        // Of kernels.
    std::atomic<int> waits = 0;         // Calls in which NVIDIA's driver would spin a core.
    std::atomic<int> waits_after_the_end = 0; // For a command that had ended, so without spinning.
    std::atomic<bool> aborts = false; // Commands are accepted, and their events report a failure.
    std::atomic<int> references = 0;  // To OpenCL objects, taken and not yet released.
    std::atomic<bool> takes_turns = false; // One thread at a time is inside the driver.
};

constexpr unsigned long small_group = 64; // Of every kernel. The device's own limit stays.
constexpr unsigned long small_local_memory = 16 << 10;
constexpr unsigned long small_buffer = 16 << 20;
constexpr unsigned long small_memory = 64 << 20;

} // namespace test
