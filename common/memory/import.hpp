// From any GstBuffer to a frame that kernels can read. There are three ways: our own memory is used
// as it is; other memory is wrapped, where the device reads host memory; anything else is copied.
#pragma once

#include "video/recorder.hpp"

namespace ocl {

struct Imported {
    Frame frame;

    /// Whether the device reads host bytes for it. Then keep `frame` until it has, so that upstream
    /// fills another buffer in the meantime.
    bool reads_host;
};

/// The frame is the buffer's crop, if it has one and its format is not a packed one. Throws
/// Error::Kind::bad_frame for a buffer that does not hold what its caps and metas say.
Imported import_frame(Context& context, GstBuffer* buffer, const GstVideoInfo& info);

/// What effects see of an imported frame: the frame itself, or a packed one unpacked and cropped.
Frame working_frame(Recorder& run, const Frame& imported, GstBuffer* buffer,
                    const GstVideoInfo& info);

/// Checks a buffer in the same way, and gives its frame with no storage.
Frame describe_frame(GstBuffer* buffer, const GstVideoInfo& info);

} // namespace ocl
