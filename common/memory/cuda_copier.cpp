#include "memory/cuda_copier.hpp"

#include "device/external.hpp"
#include "memory/cuda_library.hpp"
#include "memory/memory.hpp"
#include "video/recorder.hpp"

#include <unistd.h>

namespace ocl {
namespace {

using cuda::driver;

void check(int status)
{
    if (status != 0)
        throw Error(Error::Kind::format, "CUDA failed with error " + std::to_string(status) + ".");
}

/// Calls `undo` when it is destroyed.
template <class Undo> std::shared_ptr<void> at_end(Undo undo)
{
    return {nullptr, [undo](void*) { undo(); }};
}

} // namespace

/// An allocation of CUDA's virtual memory, which OpenCL has imported.
class CudaCopier::Staging {
public:
    Staging(Context& context, int device, std::size_t size) : run_(context.shared_from_this())
    {
        check(driver().cuDevicePrimaryCtxRetain(&cuda_context_, device));
        retained_ = at_end([device] { driver().cuDevicePrimaryCtxRelease_v2(device); });
        const std::shared_ptr<void> current = make_current();

        const cuda::AllocationProperties properties{.location = {.id = device}};
        std::size_t granule = 0;
        check(driver().cuMemGetAllocationGranularity(&granule, &properties, 0));
        size = GST_ROUND_UP_N(size, granule);
        std::uint64_t handle = 0;
        check(driver().cuMemCreate(&handle, size, &properties, 0));
        allocated_ = at_end([handle] { driver().cuMemRelease(handle); });
        check(driver().cuMemAddressReserve(&address_, size, 0, nullptr, 0));
        reserved_ = at_end([this, size] { driver().cuMemAddressFree(address_, size); });
        check(driver().cuMemMap(address_, size, 0, handle, 0));
        mapped_ = at_end([this, size] { driver().cuMemUnmap(address_, size); });
        const cuda::MemoryAccess access{.location = properties.location};
        check(driver().cuMemSetAccess(address_, size, &access, 1));

        int descriptor = -1;
        check(
            driver().cuMemExportToShareableHandle(&descriptor, handle, properties.handle_type, 0));
        storage_ = import_descriptor(context, HandleType::opaque_fd, descriptor, size, nullptr);
        if (!storage_) {
            close(descriptor);
            throw Error(Error::Kind::format, "The OpenCL driver did not import CUDA's memory.");
        }
    }

    bool serves(const Context& context, std::size_t size) const
    {
        return &storage_->context() == &context && storage_->size() >= size;
    }

    /// The two have no semaphore in common, so the host waits for each in turn.
    void copy(const StorageRef& source, std::size_t offset, std::size_t size, void* target,
              void* stream)
    {
        std::vector<cl::Event> waits;
        run_.queue_for(source, Use::read, waits);
        const cl::CommandQueue& queue = run_.queue_for(storage_, Use::write, waits);
        queue.enqueueCopyBuffer(source->handle(), storage_->handle(), offset, 0, size, &waits);
        run_.submit()->wait();

        const std::shared_ptr<void> current = make_current();
        check(driver().cuMemcpyDtoDAsync_v2(target, address_, size, stream));
        check(driver().cuStreamSynchronize(stream));
    }

private:
    std::shared_ptr<void> make_current() const
    {
        check(driver().cuCtxPushCurrent_v2(cuda_context_));
        return at_end([] { driver().cuCtxPopCurrent_v2(nullptr); });
    }

    void* cuda_context_ = nullptr;
    void* address_ = nullptr;
    std::shared_ptr<void> retained_, allocated_, reserved_, mapped_; // Undone in reverse order.
    StorageRef storage_;
    Recorder run_;
};

CudaCopier::CudaCopier() = default;
CudaCopier::~CudaCopier() = default;

void CudaCopier::copy(GstBuffer* buffer, void* target, std::size_t size, void* stream)
{
    if (const gsize own = gst_buffer_get_size(buffer); own != size)
        throw Error(Error::Kind::format, "The buffer has " + std::to_string(own) +
                                             " bytes, and the target " + std::to_string(size) +
                                             ".");
    if (size == 0)
        return;
    GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
    const StorageRef source = memory->size == size ? storage_of(memory) : nullptr;
    if (!source)
        throw Error(Error::Kind::format, "The buffer is not one block of OpenCL memory.");

    if (Context& context = source->context(); !staging_ || !staging_->serves(context, size)) {
        const std::optional<cuda::Device> device = cuda::driver_device_of(context);
        if (!device)
            throw Error(Error::Kind::format,
                        "The buffer is on " + context.device().name +
                            ", which cannot share memory with CUDA. Choose an NVIDIA GPU with the "
                            "element's `device`, or map the buffer.");
        staging_ = nullptr;
        staging_ = std::make_unique<Staging>(context, int(device->index), size);
    }
    staging_->copy(source, memory->offset, size, target, stream);
}

} // namespace ocl
