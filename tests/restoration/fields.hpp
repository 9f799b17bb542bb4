// Interlaced video whose true frames are known.
#pragma once

#include "support/elements.hpp"
#include "support/motion.hpp"

namespace test {

/// A scene with fine detail, moved right by `shift` pixels and down by a tenth of that. Each
/// component shows another picture.
inline Image detailed(const std::string& caps, double shift, int seed = 0)
{
    Image image(caps);
    for (int component = 0; component < image.components(); ++component) {
        const double wide = double(image.width()) / image.width(component);
        const double tall = double(image.height()) / image.height(component);
        const bool is_chroma = GST_VIDEO_INFO_IS_YUV(&image.info()) && component % 3 != 0;
        for (int y = 0; y < image.height(component); ++y)
            for (int x = 0; x < image.width(component); ++x) {
                const double level = landscape(x * wide - shift, 1.5 * (y - 0.1 * shift / tall),
                                               4 * seed + component);
                image.set_value(component, x, y, level - 0.5 * is_chroma);
            }
    }
    return image;
}

/// A picture for each field of a pan.
inline std::vector<Image> pan(const std::string& caps, int count, double speed = 2.5)
{
    std::vector<Image> pictures;
    pictures.reserve(count);
    for (int index = 0; index < count; ++index)
        pictures.push_back(detailed(caps, speed * index));
    return pictures;
}

/// An image with these caps, whose samples are `code(component, x, y)`.
template <class Code> Image from_codes(const std::string& caps, Code code)
{
    Image image(caps);
    for (int component = 0; component < image.components(); ++component)
        for (int y = 0; y < image.height(component); ++y)
            for (int x = 0; x < image.width(component); ++x)
                image.set_code(component, x, y, code(component, x, y));
    return image;
}

/// Each pair of pictures as one frame. `first` is 0 for top field first, or 1. `labels` go in the
/// caps, and by default tell the truth.
inline std::vector<Image> woven(const std::vector<Image>& pictures, int first = 0,
                                std::string labels = "")
{
    if (labels.empty())
        labels = join("interlace-mode=interleaved,field-order=", first == 0 ? "top" : "bottom",
                      "-field-first");
    std::vector<Image> frames;
    for (std::size_t index = 0; index + 1 < pictures.size(); index += 2)
        frames.push_back(
            from_codes(pictures[0].caps() + "," + labels, [&](int component, int x, int y) {
                return pictures[index + ((y + first) & 1)].code(component, x, y);
            }));
    return frames;
}

} // namespace test
