// GstCustomMetas that name positions in the picture.
#pragma once

#include <gst/gst.h>

namespace ocl {

/// The meta stays on copies of a frame, and through conversions that keep its size. `name` must
/// last for good.
void register_picture_meta(const char* name);

/// The fields of a writable frame's meta, which is added if the frame has none.
GstStructure* fields_of_meta(GstBuffer* frame, const char* name);

} // namespace ocl
