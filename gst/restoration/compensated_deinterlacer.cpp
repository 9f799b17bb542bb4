#include "restoration/compensated_deinterlacer.hpp"

#include "restoration/stored_samples.hpp"

#include <algorithm>
#include <utility>

namespace ocl {
namespace {

constexpr int estimate_count = 8;        // As in kernels/restoration/deinterlace_merge.cl.
constexpr int least_corrected_side = 15; // What deinterlace_correct needs, in pixels.

struct ComponentRows {
    ComponentRows(const Frame& frame, int component)
    {
        const GstVideoFormatInfo format = corrected_info(frame.info.finfo->format);
        const Plane& plane = frame.planes[format.plane[component]];
        offset = std::uint32_t(plane.offset) + format.poffset[component];
        stride = plane.stride;
        step = format.pixel_stride[component];
    }

    std::uint32_t offset;
    int stride;
    int step;
};
OCL_MIRROR(ComponentRows, "restoration/deinterlace_merge", component_rows, offset, stride, step);

Grid cells_of(const Frame& frame, int component)
{
    return {GST_VIDEO_FORMAT_INFO_SCALE_WIDTH(frame.info.finfo, component, frame.width),
            GST_VIDEO_FORMAT_INFO_SCALE_HEIGHT(frame.info.finfo, component, frame.height)};
}

Kernel merge_kernel(const Frame& frame, std::string_view entry)
{
    return for_samples_of(frame, {.file = "restoration/deinterlace_merge", .entry = entry});
}

/// The making of one frame, once its blocks have vectors.
struct Step {
    using Draft = CompensatedDeinterlacer::Draft;

    void fill(int component) const
    {
        const Grid cells = cells_of(out, component);
        const Grid field_cells(cells.width, (cells.height + parity) / 2);
        if (field_cells.height == 0)
            return;
        const StorageRef& picture = own.components[component];
        const StorageRef& before = previous.components[component];
        const StorageRef& after = next.components[component];

        // Both parities ask for the same sizes, so that they share the memory.
        const Grid larger_field(cells.width, (cells.height + 1) / 2);
        const StorageRef aligned = run.scratch(cells.bytes(2));
        const StorageRef row_offsets = run.scratch(larger_field.bytes(2));
        const StorageRef errors = run.scratch(larger_field.bytes(estimate_count));
        const auto align = [&] {
            run.sweep({"restoration/deinterlace_align"}, cells.width, (cells.height + 3) / 4,
                      into(aligned), into(row_offsets), before, after, cells, field_cells, vectors,
                      blocks, out.info.finfo->w_sub[component], out.info.finfo->h_sub[component],
                      film);
        };
        align();
        if (component == 0 && std::min(cells.width, cells.height) >= least_corrected_side) {
            run.sweep({.file = "restoration/deinterlace_vectors", .entry = "deinterlace_correct"},
                      cells.width, blocks.height, into(vectors), blocks, picture, aligned, cells,
                      parity, film);
            align();
        }
        run.sweep(merge_kernel(out, "deinterlace_errors"), cells.width, field_cells.height,
                  into(errors), picture, before, after, aligned, row_offsets, cells, field_cells,
                  parity, film);
        run.sweep(merge_kernel(out, "deinterlace_merge"), cells.width, field_cells.height,
                  into(picture), into(buffer_of(out)), ComponentRows(out, component),
                  SampleCoding(out), before, after, aligned, errors, cells, field_cells, parity,
                  film);
    }

    Recorder& run;
    const Draft& previous;
    const Draft& own;
    const Draft& next;
    int parity;
    const StorageRef& film;
    const Frame& out;
    Grid blocks;
    StorageRef vectors;
};

} // namespace

// The finest preset is no better here, since it also follows the flicker that is left in the
// drafts.
CompensatedDeinterlacer::Draft::Draft(Recorder& run, const Frame& frame)
    : pyramid(run, frame, FlowPreset::balanced)
{
    const int count = std::min(int(frame.info.finfo->n_components), 3);
    for (int component = 0; component < count; ++component) {
        const Grid cells = cells_of(frame, component);
        run.sweep(merge_kernel(frame, "deinterlace_unpack"), cells.stride, cells.rows(),
                  into(components.emplace_back(run.scratch(cells.bytes(1)))), cells,
                  buffer_of(frame), ComponentRows(frame, component), SampleCoding(frame));
    }
}

void CompensatedDeinterlacer::finish(Recorder& run, const Draft* previous, Draft& own,
                                     const Draft* next, int parity, const StorageRef& film,
                                     const Frame& out)
{
    std::optional<Flow> from_previous = std::exchange(last_flow_, {});
    if (!previous)
        from_previous.reset();
    else if (!from_previous || last_luma_ != previous->components.front())
        from_previous = estimator_.estimate_vectors(run, previous->pyramid, own.pyramid);
    if (next)
        last_flow_ = estimator_.estimate_vectors(run, own.pyramid, next->pyramid);
    last_luma_ = own.components.front();

    const Grid pixels(out.width, out.height);
    const Grid blocks = pixels.halved().halved();
    Step step{
        run,    *(previous ? previous : next), own, *(next ? next : previous), parity, film, out,
        blocks, run.scratch(blocks.bytes(4))};
    run.sweep({"restoration/deinterlace_vectors"}, pixels.width, blocks.height, into(step.vectors),
              blocks, pixels, (last_flow_ ? last_flow_ : from_previous).value().layout,
              from_previous ? from_previous->vectors : nullptr,
              last_flow_ ? last_flow_->vectors : nullptr, film);
    for (int component = 0; component < int(own.components.size()); ++component)
        step.fill(component);
}

} // namespace ocl
