// Feeds one input of a timed pipeline, as a camera, a decoder or an application would.
#pragma once

#include "base/handles.hpp"

#include <gst/video/video.h>

#include <chrono>
#include <latch>
#include <vector>

namespace timing {

using Clock = std::chrono::steady_clock;
using ocl::Owned;

constexpr int warm_frames = 12;

struct Options {
    char** caps = nullptr;
    char* memory = nullptr;
    char* pixels = nullptr;
    double seconds = 0.5;
    int copies = 1;
    int regions = 0;
    gboolean pans = FALSE;
    gboolean live = FALSE;
    gboolean maps_flow = FALSE;

    bool meets() const { return live || copies > 1; }
    bool uses(const char* kind) const { return g_strcmp0(memory, kind) == 0; }
};

/// The copies of a pipeline start and end together: setting up or freeing one holds up the others.
struct Together {
    std::latch sources_warm;
    std::latch sinks_done;
};

class Source {
public:
    Source(GstElement* entry, const char* caps, const Options& options);

    /// Pushes frames until the sinks are done. A frame's offset is when it would be late.
    void run(Together& all);

private:
    GstFlowReturn push(GstBuffer* buffer);
    void prepare_frames();
    GstBuffer* next_frame(guint64 index);

    const Options& options_;
    GstElement* entry_;
    Owned<GstCaps> caps_;
    Owned<GstPad> pad_;
    Owned<GstBufferPool> pool_;
    GstVideoInfo info_{};
    std::vector<Owned<GstBuffer>> frames_;
    std::vector<Owned<GstMemory>> clip_;
};

} // namespace timing
