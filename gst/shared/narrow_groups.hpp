// Draws a long kernel in work-groups that suit its branches.
#pragma once

#include "video/recorder.hpp"

namespace ocl {

/// Does what Recorder::draw does, but 32 work-items of a GPU cover 32x8 pixels and not 128x2. They
/// run every branch that one of them takes, and fewer of them then meet an edge of the frame or of
/// the picture.
template <class... Rest>
void draw_in_narrow_groups(Recorder& run, const Kernel& kernel, const Frame& out,
                           const Rest&... rest)
{
    Range range = run.blocks(out.width, (out.height + 1) / 2);
    if (!run.traits().is_cpu)
        range = {range.width, range.height, 8, 16, Oversized::keeps_items};
    run.launch(kernel, range, into(out), rest...);
}

} // namespace ocl
