// A stand-in for an NVIDIA GPU, in two modules. driver.cpp is the CUDA driver, and an OpenCL layer
// that imports its memory. library.cpp and elements.cpp are GStreamer's CUDA library and elements.
//
// Work on a stream is done only when someone waits for it, and an OpenCL buffer sees the shared
// bytes only between an acquire and a release. So a missing wait always gives wrong pixels.
#pragma once

#include <atomic>
#include <functional>

namespace test::cuda {

struct Gpu {
    // Set these before OpenCL is first used.
    int devices = 1;
    int opencl_device = 0; // The CUDA device whose UUID the OpenCL device has.
    int elements_device = 0;

    std::atomic<bool> refuses_imports = false;
    std::atomic<bool> is_full = false;

    std::atomic<int> allocations = 0;    // That are alive,
    std::atomic<int> imports = 0;        // and likewise.
    std::atomic<int> downloads = 0;      // By maps on the host.
    std::atomic<int> foreign_frames = 0; // That reached an element in another GstCudaContext.
};

} // namespace test::cuda

// The streams' handles are any addresses, and null is the default stream.
extern "C" {
test::cuda::Gpu* mock_gpu();
void mock_enqueue(void* stream, std::function<void()> work);
int cuStreamSynchronize(void* stream);
}
