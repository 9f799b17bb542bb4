// A Linux dma-buf as storage: by Khronos's import, by Arm's, or on a CPU by a mapping. Thread-safe.
#pragma once

#include "device/context.hpp"

namespace ocl {

enum class DmaBufImport { none, khronos, arm, mapping };

DmaBufImport dma_buf_import_of(const Context& context);

/// Storage over the whole dma-buf, or null if the driver refuses it. The descriptor stays the
/// caller's, and must stay open for as long as the storage is used.
StorageRef import_dma_buf(Context& context, int descriptor);

/// Waits until other devices have finished the work that would collide with this use. False if they
/// have not within a second.
bool wait_for_dma_buf(int descriptor, Use use);

} // namespace ocl
