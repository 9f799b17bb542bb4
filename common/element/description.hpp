// What an element tells GStreamer about itself.
#pragma once

#include "base/handles.hpp"
#include "element/properties.hpp"

namespace ocl {

struct ElementInfo {
    const char* name; // As in gst-launch-1.0.
    const char* title;
    const char* category = "Filter/Effect/Video";
    const char* description;
    Properties properties = {};
    std::vector<GType> interfaces = {}; // That have only properties, such as GstVideoDirection.
};

enum class Memory { either, device, system };

/// What an element can change, besides the format, matrix, range and chroma siting, which all can.
struct Changes {
    bool size = false;
    bool rate = false;
    bool colour_space = false; // The transfer function and the primaries.
    bool positions = false;    // It moves things within the picture, so regions no longer hold.
    Memory output = Memory::either;
    bool alpha = false; // It can make pixels transparent, so its output should have alpha.

    /// For an element that changes the interlace mode, and perhaps the frame rate with it: gives
    /// `caps`, which are those of the pad with this direction, as they may be on the other pad. It
    /// runs on any thread. Such an element also takes `interlace-mode=alternate`.
    Owned<GstCaps> (*interlacing)(const GstCaps* caps, GstPadDirection direction,
                                  const std::any& settings) = nullptr;
};

} // namespace ocl
