// A frame as rows of samples, just as they lie in memory. Kernels that take it so are built once
// for each size of sample, rather than for each format. The other half is
// kernels/restoration/stored_samples.cl.
#pragma once

#include "video/recorder.hpp"

namespace ocl {

struct StoredRows {
    explicit StoredRows(const Frame& frame);

    std::array<std::uint32_t, 4> offset{};
    std::array<int, 4> stride{};
};

struct SampleCoding {
    explicit SampleCoding(const Frame& frame);

    float levels_per_code;
    int top_value;
    int shift;
};

/// The frame, or a copy of it if that is needed to have whole pixels in one buffer. The rest of
/// this file takes only such frames.
Frame in_one_buffer(Recorder& run, const Frame& frame);

inline const StorageRef& buffer_of(const Frame& frame) { return frame.planes[0].storage; }

int samples_in_row(const Frame& frame, int plane);

/// Whether the device can load vectors from the starts of these frames' rows.
bool allow_vectors(const Recorder& run, std::initializer_list<const Frame*> frames);

/// `kernel`, with the `sample_format` of this frame.
Kernel for_samples_of(const Frame& frame, Kernel kernel);

} // namespace ocl
