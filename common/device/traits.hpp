// What a device is like, as far as kernels and transfers are shaped by it.
#pragma once

#include <cstddef>

namespace cl {
class CommandQueue;
} // namespace cl

namespace ocl {

struct Device;

struct Traits {
    bool is_cpu;        // It runs few work-items, each with wide vectors.
    bool shares_memory; // A frame is stored once for the host and the device, and not transferred.
    bool wraps_memory;  // Kernels also read memory in place that the driver did not allocate.
    bool pins_memory;   // Transfers are fastest to and from host memory that the driver allocated.
    bool always_copies; // The user has set GST_OCL_ZERO_COPY=0.
    int lanes;
    int register_lanes; // 16 where one register holds that many floats, and otherwise 8.
    int compute_units;
    std::size_t largest_group; // A kernel's own limit may be lower: see Range in recorder.hpp.
    std::size_t local_memory;
    std::size_t largest_buffer;
    std::size_t most_idle_bytes; // Unused storage beyond this is freed.

    /// Memory is wrapped in multiples of this many bytes. Intel's GPUs copy it unless it starts and
    /// ends on a cache line, and kernels need whole words.
    std::size_t wrap_alignment() const { return is_cpu ? 4 : 64; }
};

/// Asks the driver, and tries on `queue` what it does not say.
Traits find_traits(const Device& device, const cl::CommandQueue& queue);

} // namespace ocl
