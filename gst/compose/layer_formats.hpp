// One program of Compositor reads pictures in two formats and masks in one. This chooses those, and
// converts the frames that come in any other, or in another colour space than the output's. A
// converted frame is kept for as long as its picture lasts. For one thread at a time.
#pragma once

#include "shared/tone_mapper.hpp"

#include <map>

namespace ocl {

class LayerFormats {
public:
    /// Call it for each output frame with every input, shown or not, so that the program does not
    /// change as they come into view.
    void choose(std::span<const GstVideoInfo* const> pictures,
                std::span<const GstVideoInfo* const> masks, const GstVideoInfo& out);

    /// One or two.
    const std::vector<KernelFormat>& pictures() const { return pictures_; }
    const std::optional<KernelFormat>& mask() const { return mask_; }

    /// `serial` is the same for as long as the frame's pixels are.
    Frame as_picture(Recorder& run, const Frame& frame, std::uint64_t serial);
    Frame as_mask(Recorder& run, const Frame& frame, std::uint64_t serial);

    /// Which of pictures() a frame from as_picture() is in.
    std::size_t slot_of(const Frame& frame) const;

private:
    bool changes_colour_space(const GstVideoInfo& info) const;
    Frame converted(Recorder& run, const Frame& frame, std::uint64_t serial, GstVideoFormat format,
                    bool to_output_space);

    ToneMapper tone_mapper_;
    GstVideoInfo out_{};
    std::vector<KernelFormat> pictures_;
    std::optional<KernelFormat> mask_;
    std::map<std::uint64_t, Frame> converted_;
    std::map<std::uint64_t, Frame> converted_before_;
};

} // namespace ocl
