// The OpenCL layer in driver_layer/ makes PoCL follow the rules of drivers that CI does not have.
// GST_OCL_TEST_DRIVER chooses one. The layer aborts on a call whose result a rule leaves undefined.
//
// - `mali` copies every CL_MEM_USE_HOST_PTR buffer, and gives each map a new address, which is
//   poisoned at the unmap. It imports dma-bufs by Arm's extension, for kernels only.
// - `intel` copies such a buffer unless its address and size are multiples of 64. It imports
//   dma-bufs by Khronos's extension, and they must be acquired before use.
// - `clover`, `opencl-c-1.1`, `no-long`, `round-to-zero` and `few-arguments` cannot run our
// kernels.
// - `idle` accepts kernels, and does not run them.
#pragma once

#include <atomic>

namespace test {

enum class ImportFault {
    none,
    refused,
    blank, // The import succeeds, but the device sees other memory.
    stale, // The device sees the contents as they were at the import.
};

struct Imitation {
    std::atomic<ImportFault> import_fault = ImportFault::none;
    std::atomic<bool> closes_descriptors = false; // As Khronos says to. Not every driver does.
    std::atomic<long> copied_bytes = 0;           // By transfers, and by silent copies.
    std::atomic<int> imports = 0;                 // That have not been released.
};

} // namespace test
