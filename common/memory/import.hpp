// From any GstBuffer to a frame that kernels can use. Each memory is imported by its kind (see
// kinds.hpp), and if one is refused the host copies the frame.
#pragma once

#include "memory/kinds.hpp"
#include "video/recorder.hpp"

namespace ocl {

struct Imported {
    Frame frame; // It has an owner unless it is a copy.

    /// Whether the device reads memory that the host or another API fills. Then keep `frame` until
    /// it has, so that upstream fills another buffer in the meantime.
    bool is_borrowed;

    const MemoryKind* kind;
    Route route;
    const char* reason;
};

/// The frame is the buffer's crop, if it has one and its format is not a packed one. Throws
/// Error::Kind::bad_frame for a buffer that does not hold what its caps and metas say.
Imported import_frame(MemoryUser& user, GstBuffer* buffer, const GstVideoInfo& info);

/// The same for a buffer of our own memory.
Imported import_frame(Context& context, GstBuffer* buffer, const GstVideoInfo& info);

/// A buffer from an export pool, for kernels to fill. None if they cannot do that in place.
std::optional<Frame> frame_to_fill(MemoryUser& user, GstBuffer* buffer, const GstVideoInfo& info);

/// What effects see of an imported frame: the frame itself, or a packed one unpacked and cropped.
Frame working_frame(Recorder& run, const Frame& imported, GstBuffer* buffer,
                    const GstVideoInfo& info);

/// Checks a buffer in the same way, and gives its frame with no storage.
Frame describe_frame(GstBuffer* buffer, const GstVideoInfo& info);

} // namespace ocl
