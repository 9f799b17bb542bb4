// Closed captions on their way through an element that drops or repeats frames. Each comes out
// once, and in order.
#pragma once

#include <gst/video/video.h>

#include <deque>
#include <vector>

namespace ocl {

class CaptionQueue {
public:
    bool is_empty() const { return captions_.empty(); }

    void take_from(GstBuffer* input);
    void take_from(CaptionQueue& later);

    /// Gives a writable buffer all the waiting captions, in place of its own.
    void put_on(GstBuffer* output);

private:
    struct Caption {
        GstVideoCaptionType type;
        std::vector<guint8> bytes;
    };

    void add(Caption caption);

    std::deque<Caption> captions_;
};

} // namespace ocl
