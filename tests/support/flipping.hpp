// An element's work whose exact result is plain to see, for tests of how frames reach the device.
#pragma once

#include "support/image.hpp"

namespace test {

inline const std::string flip = "oclconvert video-direction=vert";

/// What `flip` makes of an image with an even height.
inline Image flipped(const Image& image)
{
    Image result = image;
    for (int component = 0; component < image.components(); ++component)
        for (int y = 0, last = image.height(component) - 1; y <= last; ++y)
            for (int x = 0; x < image.width(component); ++x)
                result.set_code(component, x, y, image.code(component, x, last - y));
    return result;
}

} // namespace test
