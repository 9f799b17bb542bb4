// Copies a buffer of our memory to an address in CUDA's, on the device. OpenCL exports nothing and
// CUDA's ordinary allocations cannot be imported, so the bytes go through one that can.
// For one thread at a time.
#pragma once

#include <gst/gst.h>

#include <memory>

namespace ocl {

class CudaCopier {
public:
    CudaCopier();
    ~CudaCopier();

    /// See gst_ocl_cuda_copier_copy().
    void copy(GstBuffer* buffer, void* target, std::size_t size, void* stream);

private:
    class Staging;

    std::unique_ptr<Staging> staging_;
};

} // namespace ocl
