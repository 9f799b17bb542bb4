// Storage over another API's GstMemory. An import takes a driver most of a millisecond, so it is
// made once and stays attached to the memory, which pools reuse. Thread-safe.
#pragma once

#include "base/handles.hpp"
#include "device/context.hpp"

#include <functional>

namespace ocl {

/// The memory's storage in this context. `import` makes it the first time, and may give null.
StorageRef attached_storage(Context& context, GstMemory* memory,
                            const std::function<StorageRef()>& import);

/// The storage of a memory in this context, be it our own memory or an imported one. Else null.
StorageRef storage_in(Context& context, GstMemory* memory);

/// The same storage, for reading. The other API knows nothing of our fences, so when the last copy
/// of the result goes it waits for the kernels, and only then lets `buffer` return to its pool.
StorageRef borrowed(StorageRef storage, Owned<GstBuffer> buffer);

} // namespace ocl
