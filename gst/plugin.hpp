// How an element's file adds it to the plugin.
#pragma once

#include "video/source.hpp"

namespace ocl {

/// Define one at namespace scope. Its function runs when GStreamer loads the plugin.
struct Registration {
    explicit Registration(bool (*add)(GstPlugin*));
};

/// The kernel files of kernels/shared and of every family, from tools/embed-kernels.
std::span<const EmbeddedFile> plugin_kernels();

} // namespace ocl
