#include "shared/flow/passes.hpp"

#include <cmath>

namespace ocl {

OCL_MIRROR(Grid, "shared/flow/grid", grid, width, height, stride, origin, plane);
OCL_MIRROR(Flow::Layout, "shared/flow/types", flow_layout, vectors, patches, shift);
OCL_MIRROR(FlowSample, "shared/flow/flow_patches", sample, x, y, u, v, confidence,
           coarse_confidence, structure);

using namespace flow_passes;

Flow Flow::still(Recorder& run, int width, int height, int shift)
{
    Flow flow = blank_flow(width, height, shift);
    flow.vectors = zeroed(run.scratch(flow.layout.vectors.bytes(2)));
    flow.patches = zeroed(run.scratch(flow.layout.patches.bytes(patch_planes)));
    flow.is_reset = true;
    return flow;
}

Flow Flow::from_pairs(Recorder& run, int width, int height, std::span<const float> pairs,
                      double pixel_aspect)
{
    Flow flow = blank_flow(width, height, 0);
    flow.pixel_aspect = pixel_aspect;
    flow.layout.patches = {1, 1};
    flow.patches = run.table(std::vector<float>(flow.layout.patches.plane * patch_planes, 1));
    const Grid& cells = flow.layout.vectors;
    flow.vectors = run.context().allocate(cells.bytes(2));

    const Mapped<float> planes(flow.vectors);
    const int spacing = std::max(longer_side(cells) / 40, 1);
    for (int y = 0; y < height; ++y)
        for (int x = 0; x < width; ++x) {
            const auto pair = pairs.subspan(2 * (std::size_t(y) * width + x), 2);
            const bool is_known = std::abs(pair[0]) <= 1e9F && std::abs(pair[1]) <= 1e9F;
            planes[cells.index(x, y)] = is_known ? pair[0] : 0;
            planes[cells.index(x, y) + cells.plane] = is_known ? pair[1] : 0;
            if (is_known && y % spacing == 0 && x % spacing == 0)
                flow.samples.push_back({float(x), float(y), pair[0], pair[1], 1, 1, 0});
        }
    return with_global_motion(std::move(flow));
}

StorageRef Flow::enlarged_vectors(Recorder& run) const
{
    StorageRef out = run.scratch(2 * sizeof(float) * width * height);
    run.sweep({"shared/flow/flow_enlarge", {{"CONFIDENCE", false}}}, width, height, into(out),
              width, height, layout, vectors, patches);
    return out;
}

StorageRef Flow::enlarged_confidence(Recorder& run) const
{
    StorageRef out = run.scratch(sizeof(float) * width * height);
    run.sweep({"shared/flow/flow_enlarge", {{"CONFIDENCE", true}}}, width, height, into(out), width,
              height, layout, vectors, patches);
    return out;
}

Flow with_global_motion(Flow flow)
{
    flow.global = GlobalMotionFitter().next(flow.samples, flow.shape());
    return flow;
}

} // namespace ocl
