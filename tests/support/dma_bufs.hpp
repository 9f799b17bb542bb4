// Stand-ins for dma-bufs. GStreamer takes any descriptor for one, so these are memfds.
#pragma once

#include "support/rig.hpp"

namespace test {

Owned<GstMemory> new_dma_buf(std::size_t size);

/// The image's buffer, with each of its memories in a dma-buf.
Owned<GstBuffer> in_dma_bufs(const Image& image, const Layout& layout = {});

/// For Rig's `before_start`: out0 offers a pool of at most `most` dma-bufs, or with 0 of any
/// number.
std::function<void(Rig&)> offering_dma_bufs(guint most = 0);

bool is_in_dma_buf(GstSample* sample);

} // namespace test
