// Checks that kernels and the host see the same bytes in a stream's imported memory. A driver may
// accept an import and still get its layout or its caches wrong. For one thread at a time.
#pragma once

#include "video/recorder.hpp"

#include <map>

namespace ocl {

class ImportCheck {
public:
    /// Compares a few thousand words of `memory`, which starts at its `offset` in `storage`. For
    /// writing, it overwrites them. Once one memory has passed twice with different contents, which
    /// rules out both a blank picture and a stale cache, this passes without looking.
    bool passes(GstMemory* memory, const StorageRef& storage, Use use);

private:
    using Words = std::vector<std::uint32_t>;

    Words move_words(const StorageRef& storage, Use use, int step, const Words& words);

    std::unique_ptr<Recorder> run_;
    std::map<const Storage*, Words> seen_;
    int checks_left_ = 32; // A still picture, or new memory for each frame, never passes twice.
};

} // namespace ocl
