// GstOclFlowMeta, whose fields gstoclflow.h describes. Its buffers hold a Flow, and enlarge it when
// they are first mapped: from any thread, and after the element is gone too.
#pragma once

#include "shared/flow/flow.hpp"

namespace ocl {

/// Call it when the plugin loads, so that applications can ask any buffer for the meta.
void register_flow_meta();

/// Puts flows on the frames of one stream, whose metas share its queue and memory for enlarging.
class FlowMetaWriter {
public:
    /// Replaces the meta of `frame`, which is writable. Submit `run` before the frame is passed on.
    void attach(Recorder& run, GstBuffer* frame, const Flow& flow);

    struct Enlarger;

private:
    std::shared_ptr<Enlarger> enlarger_;
};

/// The flow on a frame, if it has one. Vectors from another device, or from an application, come
/// through the host, and then have full confidence. Throws if those are malformed.
std::optional<Flow> flow_on(Recorder& run, GstBuffer* frame, double pixel_aspect = 1);

} // namespace ocl
