#include "device/traits.hpp"

#include "device/devices.hpp"
#include "device/opencl.hpp"
#include "device/storage.hpp"

#include <glib.h>

#include <algorithm>
#include <chrono>
#include <cstring>

namespace ocl {
namespace {

bool is_set_to(const char* variable, const char* value)
{
    return g_strcmp0(g_getenv(variable), value) == 0;
}

/// OpenCL lets a driver keep its own copy of a CL_MEM_USE_HOST_PTR buffer, as Mali's always does,
/// so ask by trying.
bool uses_host_memory_in_place(const cl::CommandQueue& queue)
{
    alignas(Storage::host_alignment) std::array<cl_int, 64> host{};
    const cl::Buffer buffer(queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_USE_HOST_PTR, sizeof host,
                            host.data());
    cl_int seen = 0;
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof seen, &seen);
    host[0] = 1;
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof seen, &seen);
    return seen == 1;
}

/// The best of several tries, so that neither a page fault nor a busy machine counts.
std::chrono::nanoseconds time_to_read(const void* bytes, std::size_t size)
{
    auto best = std::chrono::nanoseconds::max();
    for (int tries = 0; tries < 8; ++tries) {
        const auto start = std::chrono::steady_clock::now();
        [[maybe_unused]] const void* volatile found = std::memchr(bytes, 1, size);
        best = std::min<std::chrono::nanoseconds>(best, std::chrono::steady_clock::now() - start);
    }
    return best;
}

/// Some drivers, such as Vivante's, map their memory without the CPU's caches. A decoder or an
/// encoder reads its frames many times, and would lose far more there than a transfer costs.
bool maps_are_cached(const cl::CommandQueue& queue)
{
    const std::vector<std::byte> ordinary(64 << 10);
    const std::size_t size = ordinary.size();
    const cl::Buffer buffer(queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_ALLOC_HOST_PTR, size);
    void* mapped = queue.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size);
    std::memset(mapped, 0, size);
    const bool is_quick = time_to_read(mapped, size) <= 8 * time_to_read(ordinary.data(), size);
    queue.enqueueUnmapMemObject(buffer, mapped);
    queue.flush();
    return is_quick;
}

} // namespace

Traits find_traits(const Device& device, const cl::CommandQueue& queue)
{
    const cl::Device handle(device.id, true);
    const bool is_cpu = g_getenv("GST_OCL_AS_GPU") ? is_set_to("GST_OCL_AS_GPU", "0")
                                                   : device.is_cpu && !device.is_gpu;
    const bool is_integrated = !device.is_discrete && !is_set_to("GST_OCL_AS_GPU", "1");
    const bool always_copies = is_set_to("GST_OCL_ZERO_COPY", "0");
    const bool wraps =
        !always_copies && (is_cpu || is_integrated) && uses_host_memory_in_place(queue);
    const cl_uint native_width = handle.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>();
    const int cpu_lanes = native_width >= 8 ? 16 : 8;
    return {
        .is_cpu = is_cpu,
        .shares_memory = wraps || (!always_copies && is_integrated && maps_are_cached(queue)),
        .wraps_memory = wraps,
        .pins_memory = !is_integrated,
        .always_copies = always_copies,
        .lanes = is_cpu ? cpu_lanes : 4,
        .register_lanes = is_cpu && native_width >= 16 ? 16 : 8,
        .compute_units = int(handle.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()),
        .largest_group = handle.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
        .local_memory = std::size_t(handle.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()),
        // Kernels address a buffer with 32 bits.
        .largest_buffer = std::size_t(
            std::min<cl_ulong>(handle.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(), G_MAXUINT32)),
        .most_idle_bytes = std::size_t(
            std::min<cl_ulong>(handle.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>() / 16, 512 << 20)),
    };
}

} // namespace ocl
