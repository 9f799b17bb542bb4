// GstMemory over Storage. A plain map gives the right bytes from any thread, for as long as the
// memory lives. Device access goes through storage_of(), never through a map flag.
#pragma once

#include "device/storage.hpp"

#include <gst/gst.h>

namespace ocl {

GstMemory* new_memory(Buffer storage);

/// Null for anyone else's memory. The memory's bytes start at its `offset` in the storage.
Buffer storage_of(GstMemory* memory);

} // namespace ocl
