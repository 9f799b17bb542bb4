#include "shared/flow/meta.hpp"

#include "base/handles.hpp"
#include "gst/ocl/gstoclflow.h"
#include "memory/memory.hpp"
#include "shared/custom_meta.hpp"

namespace ocl {

struct FlowMetaWriter::Enlarger {
    explicit Enlarger(std::shared_ptr<Context> context) : context(std::move(context)) {}

    StorageRef enlarge(const Flow& flow, StorageRef (Flow::*part)(Recorder&) const)
    {
        const std::scoped_lock lock(mutex);
        if (!run)
            run.emplace(context);
        try {
            StorageRef enlarged = (flow.*part)(*run);
            run->submit();
            return enlarged;
        } catch (...) {
            run->abandon();
            throw;
        }
    }

    std::shared_ptr<Context> context;
    std::mutex mutex;
    std::optional<Recorder> run;
};

namespace {

/// The vectors or the confidence of a flow, at full size.
class EnlargedFlow final : public DeferredStorage {
public:
    using Part = StorageRef (Flow::*)(Recorder&) const;

    EnlargedFlow(std::shared_ptr<FlowMetaWriter::Enlarger> enlarger,
                 std::shared_ptr<const Flow> flow, Part part)
        : enlarger_(std::move(enlarger)), flow_(std::move(flow)), part_(part)
    {
    }

    const Flow& flow() const { return *flow_; }
    Context& context() const override { return *enlarger_->context; }

private:
    StorageRef make() override { return enlarger_->enlarge(*flow_, part_); }

    std::shared_ptr<FlowMetaWriter::Enlarger> enlarger_;
    std::shared_ptr<const Flow> flow_;
    Part part_;
};

Flow through_host(Recorder& run, GstBuffer* vectors, int width, int height, double pixel_aspect)
{
    const std::size_t count = std::size_t{2} * width * height;
    const auto malformed = [] {
        return Error(Error::Kind::format, "The frame's " GST_OCL_FLOW_META_NAME
                                          " is malformed: `flow` must be a readable buffer of "
                                          "`width` times `height` pairs of floats.");
    };
    if (std::min(width, height) < 1 || std::max(width, height) > largest_side ||
        gst_buffer_get_size(vectors) != count * sizeof(float))
        throw malformed();
    std::vector<float> pairs(count);
    if (gst_buffer_extract(vectors, 0, pairs.data(), count * sizeof(float)) !=
        count * sizeof(float))
        throw malformed();
    return Flow::from_pairs(run, width, height, pairs, pixel_aspect);
}

void put_homography(GstStructure* fields, const Matrix& homography)
{
    GValue entries = G_VALUE_INIT;
    gst_value_array_init(&entries, 9);
    for (const double number : homography.entries) {
        GValue entry = G_VALUE_INIT;
        g_value_set_double(g_value_init(&entry, G_TYPE_DOUBLE), number);
        gst_value_array_append_and_take_value(&entries, &entry);
    }
    gst_structure_take_value(fields, "global-homography", &entries);
}

/// Where the meta's fields differ from the flow's own fit, they hold, and its samples are dropped
/// so that nobody fits them again. An application may know only the homography, or only the rest.
void take_global_motion(GstBuffer* frame, const GstStructure* fields, Flow& flow)
{
    const FrameShape shape = flow.shape();
    const GlobalMotion fitted = flow.global;
    const auto replace = [&](const Move& move) {
        flow.global = GlobalMotion::of(move, shape);
        flow.samples.clear();
    };
    if (Matrix given; gst_ocl_flow_get_homography(frame, given.entries.data()) &&
                      given.entries != fitted.move.in_pixels(shape).entries)
        replace(Move::from_pixels(given, shape));

    GlobalMotion given = flow.global;
    bool differs = false;
    for (const auto& [name, part] : {std::pair{"global-u", &GlobalMotion::u},
                                     {"global-v", &GlobalMotion::v},
                                     {"global-rotation", &GlobalMotion::rotation},
                                     {"global-zoom", &GlobalMotion::zoom}})
        if (gst_structure_get_double(fields, name, &(given.*part)))
            differs |=
                given.*part != fitted.*part && std::abs(given.*part - flow.global.*part) > 1e-6;
    if (differs)
        replace(
            Move::similarity(given.zoom, given.rotation,
                             Point(given.u * shape.pixel_aspect, given.v) * (2.0 / shape.height)));
}

} // namespace

void register_flow_meta() { register_picture_meta(GST_OCL_FLOW_META_NAME); }

void FlowMetaWriter::attach(Recorder& run, GstBuffer* frame, const Flow& flow)
{
    if (!enlarger_)
        enlarger_ = std::make_shared<Enlarger>(run.context().shared_from_this());
    const auto shared = std::make_shared<const Flow>(flow);
    const auto deferred = [&](EnlargedFlow::Part part, std::size_t floats_each) {
        Owned<GstBuffer> buffer(gst_buffer_new());
        gst_buffer_append_memory(
            buffer.get(), new_memory(std::make_shared<EnlargedFlow>(enlarger_, shared, part),
                                     floats_each * sizeof(float) * flow.width * flow.height));
        return buffer;
    };

    GstStructure* fields = fields_of_meta(frame, GST_OCL_FLOW_META_NAME);
    // clang-format off
    gst_structure_set(fields,
        "flow", GST_TYPE_BUFFER, deferred(&Flow::enlarged_vectors, 2).get(),
        "confidence", GST_TYPE_BUFFER, deferred(&Flow::enlarged_confidence, 1).get(),
        "width", G_TYPE_INT, flow.width,
        "height", G_TYPE_INT, flow.height,
        "valid", G_TYPE_BOOLEAN, gboolean(!flow.is_reset),
        "scene-cut", G_TYPE_BOOLEAN, gboolean(flow.is_cut),
        "global-u", G_TYPE_DOUBLE, flow.global.u,
        "global-v", G_TYPE_DOUBLE, flow.global.v,
        "global-rotation", G_TYPE_DOUBLE, flow.global.rotation,
        "global-zoom", G_TYPE_DOUBLE, flow.global.zoom, nullptr);
    // clang-format on
    put_homography(fields, flow.global.move.in_pixels(flow.shape()));
}

std::optional<Flow> flow_on(Recorder& run, GstBuffer* frame, double pixel_aspect)
{
    GstCustomMeta* meta = gst_buffer_get_custom_meta(frame, GST_OCL_FLOW_META_NAME);
    if (!meta)
        return std::nullopt;
    const GstStructure* fields = gst_custom_meta_get_structure(meta);
    g_autoptr(GstBuffer) vectors = nullptr;
    int width = 0;
    int height = 0;
    if (!gst_structure_get(fields, "flow", GST_TYPE_BUFFER, &vectors, "width", G_TYPE_INT, &width,
                           "height", G_TYPE_INT, &height, nullptr) ||
        !vectors)
        throw Error(Error::Kind::format,
                    "The frame's " GST_OCL_FLOW_META_NAME " lacks `flow`, `width` or `height`.");

    const auto* ours = gst_buffer_n_memory(vectors) == 1
                           ? dynamic_cast<const EnlargedFlow*>(
                                 deferred_storage_of(gst_buffer_peek_memory(vectors, 0)))
                           : nullptr;
    Flow flow = ours && &ours->context() == &run.context()
                    ? ours->flow()
                    : through_host(run, vectors, width, height, pixel_aspect);

    // An application may have changed these, or left them out.
    gboolean is_valid = TRUE;
    gboolean is_cut = FALSE;
    gst_structure_get_boolean(fields, "valid", &is_valid);
    gst_structure_get_boolean(fields, "scene-cut", &is_cut);
    flow.is_reset = !is_valid;
    flow.is_cut = is_cut;
    take_global_motion(frame, fields, flow);
    return flow;
}

} // namespace ocl
