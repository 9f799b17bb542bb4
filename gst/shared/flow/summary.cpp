#include "shared/flow/summary.hpp"

#include <algorithm>

namespace ocl {

bool is_cut(std::span<const FlowSample> samples)
{
    float shown = 0;
    float matched = 0;
    for (const FlowSample& sample : samples) {
        if (sample.coarse_confidence < 0)
            continue;
        const float weight = std::clamp((sample.structure - 0.01F) / 0.02F, 0.0F, 1.0F);
        shown += weight;
        matched += weight * std::clamp((sample.coarse_confidence - 0.3F) / 0.2F, 0.0F, 1.0F);
    }
    // Unrelated pictures match by luck in up to a quarter of their places, and fast action in over
    // half.
    return shown > 0.1F * float(samples.size()) && matched < 0.33F * shown;
}

} // namespace ocl
