// Formats whose samples the kernels' reader and writer cannot reach one by one. A frame of these is
// unpacked into a working format that holds the same codes, and packed again at the end.
#pragma once

#include "video/recorder.hpp"

namespace ocl {

struct Packing {
    enum class Kind { v210, ten_in_forty, y41b, y410 };

    Kind kind;
    GstVideoFormat working;
    int group_bytes;
    int group_pixels;        // How many pixels of a row one group covers in the first plane,
    int chroma_group_pixels; // and in the others.
};

/// Nothing for a format that kernels take as it is.
std::optional<Packing> packing_of(const GstVideoFormatInfo& format);

/// The same picture in the format that effects see, which for most formats is no change.
GstVideoInfo working_info(const GstVideoInfo& info);

/// A blank scratch frame in the working format of `packed`.
Frame working_frame_for(Recorder& run, const Frame& packed);

/// A scratch frame with the picture of `packed`, which must not be cropped.
Frame unpack(Recorder& run, const Frame& packed);

/// `working` must come from working_frame_for(packed).
void pack(Recorder& run, const Frame& working, const Frame& packed);

/// A frame of zeros, unpacked as an input of that format would be. It is for building kernels.
Frame blank_input_frame(Recorder& run, const GstVideoInfo& info);

/// Has `draw` fill a scratch frame, and packs that as an output of this format would be.
void draw_blank_output(Recorder& run, const GstVideoInfo& info,
                       const std::function<void(const Frame&)>& draw);

} // namespace ocl
