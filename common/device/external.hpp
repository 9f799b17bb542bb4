// Memory that another API owns, as an OpenCL buffer. Thread-safe.
#pragma once

#include "device/context.hpp"
#include "device/opencl.hpp"

#include <functional>

namespace ocl {

/// The calls that pass such a buffer to a queue's commands, and back to its owner. Both are null
/// where the extension has none.
struct Handover {
    using Function = cl_int CL_API_CALL(cl_command_queue, cl_uint, const cl_mem*, cl_uint,
                                        const cl_event*, cl_event*);
    using Call = std::function<Function>;
    Call acquire = nullptr;
    Call release = nullptr;
};

struct ExternalBuffer {
    std::shared_ptr<void> owner; // Outlives the buffer.
    cl::Buffer buffer;
    std::size_t size;
    Handover handover;
    bool is_for_kernels_only = false;
};

/// Storage with no host side: it is never transferred, filled or mapped. Each batch of launches
/// that uses it acquires it, and releases it before the batch's fence.
StorageRef external_storage(Context& context, ExternalBuffer external);

/// The values of cl_khr_external_memory, which older headers lack.
enum class HandleType : cl_uint { opaque_fd = 0x2060, dma_buf = 0x2067 };

/// Whether the device has cl_khr_external_memory for this type of handle.
bool can_import(const Context& context, HandleType type);

/// Imports `size` bytes by that extension. Null if the driver refuses. Drivers differ on whether
/// they close the descriptor, so that is left to the caller, who may do it in `owner`.
StorageRef import_descriptor(Context& context, HandleType type, int descriptor, std::size_t size,
                             std::shared_ptr<void> owner);

} // namespace ocl
