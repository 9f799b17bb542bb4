// The frames and serialized events that leave an element, in order.
#pragma once

#include "support/rig.hpp"

#include <mutex>

namespace test {

class Journal {
public:
    /// Times are written as multiples of `unit`. The events that open a stream are left out.
    Journal(Rig& rig, const std::string& element, GstClockTime unit = frame_time);
    ~Journal() { gst_pad_remove_probe(pad_.get(), probe_); }

    /// For example "0, 1, tag, gap 2-5, 5, eos".
    std::string text() const;

private:
    void note(GstPadProbeInfo* info);

    Owned<GstPad> pad_;
    GstClockTime unit_;
    gulong probe_;
    mutable std::mutex mutex_;
    std::string text_;
};

} // namespace test
