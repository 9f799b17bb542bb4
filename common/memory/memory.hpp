// GstMemory over Storage. A plain map gives the right bytes from any thread, for as long as the
// memory lives. Device access goes through storage_of(), never through a map flag.
#pragma once

#include "device/storage.hpp"

#include <gst/gst.h>

namespace ocl {

/// The first `size` bytes of the storage, or all of it.
GstMemory* new_memory(StorageRef storage, std::size_t size = SIZE_MAX);

/// Storage that is worked out only if someone asks for it, and then once. Thread-safe.
class DeferredStorage {
public:
    virtual ~DeferredStorage() = default;
    virtual Context& context() const = 0;
    StorageRef get();

private:
    virtual StorageRef make() = 0;

    std::mutex mutex_;
    StorageRef made_;
};

/// Read-only memory of `size` bytes.
GstMemory* new_memory(std::shared_ptr<DeferredStorage> storage, std::size_t size);

/// Null for any other memory, and for a part of one.
const DeferredStorage* deferred_storage_of(GstMemory* memory);

/// Null for anyone else's memory. The memory's bytes start at its `offset` in the storage.
StorageRef storage_of(GstMemory* memory);

} // namespace ocl
