// Passes frames while it is open, and those of the last moments before it opened. Gap events stand
// for the rest. For the streaming thread.
#pragma once

#include "element/effect.hpp"

#include <deque>

namespace ocl {

class Gate {
public:
    /// Sends the waiting frames and then this one. The first after a pause asks for a key frame.
    void pass(Stream& stream, Owned<GstBuffer> output);

    /// Keeps a frame, and drops those that are more than `pre_roll` older. `now` never goes back.
    void keep(Stream& stream, HeldFrame frame, GstClockTime now, GstClockTime pre_roll);

    /// Drops the waiting frames, and reports every dropped one.
    void drain(Stream& stream);

private:
    struct Span {
        GstClockTime start;
        GstClockTime end;
    };

    void drop_oldest(Stream& stream);
    void send_gap(Stream& stream);
    void send(Stream& stream, Owned<GstBuffer> output);

    std::deque<std::pair<HeldFrame, GstClockTime>> waiting_;
    std::optional<Span> unreported_;
    bool has_sent_gap_ = false; // Since the last frame.
};

} // namespace ocl
