#include "fluid/bvh.hpp"

#include <algorithm>

namespace ocl {
namespace {

constexpr std::size_t node_bytes = 32;
constexpr std::size_t box_bytes = 16;
constexpr int boxes_merged = 16; // From one level of the pyramid into a box of the next.

} // namespace

Bvh::Bvh(Recorder& run, const StorageRef& codes, const StorageRef& points, int plane, int count)
    : nodes(run.scratch(node_bytes * std::max(2 * count - 1, 1))), count(count)
{
    if (count == 0)
        return;
    const auto launch = [&](const char* entry, int items, const auto&... values) {
        run.launch({"fluid/bvh_build", {{"MERGED", boxes_merged}}, entry},
                   {items, 1, 64, 1, Oversized::keeps_items}, values...);
    };
    const StorageRef pyramid = run.scratch(box_bytes * (count + count / (boxes_merged - 1)));
    launch("box_points", count, into(pyramid), points, plane, count);
    for (int first = 0, size = count; size >= boxes_merged; first += size, size /= boxes_merged)
        launch("merge_boxes", size / boxes_merged, into(pyramid), first, size);
    launch("link_nodes", count, into(nodes), codes, pyramid, count);
}

} // namespace ocl
