// The flow that the frames of a stream bring with them as a meta. For the streaming thread.
#pragma once

#include "shared/flow/flow.hpp"

namespace ocl {

class CarriedFlow {
public:
    /// The flow on `input`, if it leads from the frame of the last call. It does not if frames were
    /// dropped after it was measured.
    std::optional<Flow> next(Recorder& run, GstBuffer* input, const GstVideoInfo& info);

private:
    GstClockTime last_time_ = GST_CLOCK_TIME_NONE;
    GstClockTime last_duration_ = GST_CLOCK_TIME_NONE;
};

} // namespace ocl
