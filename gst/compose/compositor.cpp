#include "compose/compositor.hpp"

#include "shared/view.hpp"
#include "video/colour_space.hpp"
#include "video/format.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ocl {
namespace {

constexpr std::size_t slots = 16;

/// A point is uncovered if its distance from the layer's centre is less than `reach`.
struct Wipe {
    Wipe() = default;
    Wipe(const Layer& layer, const Frame& out)
    {
        constexpr std::array<std::array<float, 2>, 6> directions{
            {{0, 0}, {-1, 0}, {1, 0}, {0, -1}, {0, 1}, {1, 1}}};
        const auto [across, down] = directions[int(layer.fade_shape)];
        scale = {across * float(out.info.par_n) / float(out.info.par_d),
                 down * float(out.row_step())};
        row_offset = out.field == Field::both ? 0 : out.field == Field::top ? -0.25F : 0.25F;
        // The edge is a pixel wide, and is out of sight at both ends of the fade.
        const float furthest =
            std::hypot(scale[0] * float(layer.place.width), scale[1] * float(layer.place.height)) /
            2;
        const float nearest = layer.fade_shape == FadeShape::circle ? 0 : -furthest;
        reach = std::lerp(nearest, furthest + 1, float(layer.fade));
    }

    std::array<float, 2> scale{}; // Of the distance along each axis.
    float row_offset = 0;         // Where a field's rows lie between the two of the frame.
    float reach = 0;
};
OCL_MIRROR(Wipe, "compose/layer", wipe_edge, scale, row_offset, reach);

struct alignas(16) Entry {
    std::array<int, 4> box; // Left, top, right and bottom.
    Operation operation;
    int is_second, has_mask;
    FadeShape fade_shape;
    float alpha, fade;
    std::array<float, 2> feather_slope;
    Wipe wipe;
    View picture, mask;
};
OCL_MIRROR(Entry, "compose/layer", layer, box, operation, is_second, has_mask, fade_shape, alpha,
           fade, feather_slope, wipe, picture, mask);
static_assert(sizeof(Entry) == 64 + 2 * sizeof(View), "Tables are compared byte for byte");

struct FullLayer {
    KernelLayout picture, mask;
    Operation operation;
    float cover;
};
OCL_MIRROR(FullLayer, "compose/blend", full_layer, picture, mask, operation, cover);

struct Backdrop {
    Backdrop(const MixStyle& style, const GstVideoInfo& info) : curve(info)
    {
        const KernelLayout::Coding luma = KernelLayout(Frame::over(nullptr, info)).luma;
        const auto grey = [&](float code) {
            return (code * float(1 << (info.finfo->depth[0] - 8)) - luma.zero) / luma.span;
        };
        const float white = white_signal(info);
        if (style.background == Background::checker)
            squares = {white * grey(80), white * grey(160)};
        if (style.background == Background::white)
            squares = {white, white};
        const bool is_opaque = style.background != Background::transparent;
        weight = is_opaque && style.weighs_background ? 1 : 0;
        least_alpha = is_opaque && !style.weighs_background ? 1 : 0;
    }

    std::array<float, 2> squares{};
    float weight = 0;
    float least_alpha = 0;
    ColourSpace curve;
};
OCL_MIRROR(Backdrop, "compose/layer", backdrop, squares, weight, least_alpha, curve);

const StorageRef no_buffer;

void add_planes(std::vector<Argument>& arguments, const Layer& layer, std::size_t count)
{
    for (const Plane& plane : std::span(layer.picture.planes).first(count))
        arguments.emplace_back(plane.storage);
}

void add_mask(std::vector<Argument>& arguments, const Layer& layer, const StorageRef& no_mask)
{
    arguments.emplace_back(layer.mask ? layer.mask->planes[0].storage : no_mask);
}

std::size_t most_planes(const LayerFormats& formats)
{
    std::size_t most = 0;
    for (const KernelFormat& picture : formats.pictures()) {
        const GstVideoFormatInfo& format = *gst_video_format_get_info(picture.format);
        most = std::max<std::size_t>(most, has_packed_chroma(format) ? 2 : format.n_planes);
    }
    return most;
}

} // namespace

struct Compositor::Job {
    Recorder& run;
    const LayerFormats& formats;
    Kernel kernel;
    Backdrop backdrop;
    Frame out;
    std::size_t launches = 0;

    Entry entry_of(const Layer& layer, const Rectangle& region) const
    {
        const Rectangle& crop = layer.crop;
        Rectangle place = layer.place;
        place.x -= region.x;
        place.y -= region.y;
        const Mapping across{0, double(crop.width) / place.width};
        const Mapping down{0, double(crop.height) / place.height};
        const std::size_t slot = formats.slot_of(layer.picture);
        const KernelFormat& format = formats.pictures()[slot];
        std::optional<Frame> part; // Copying a frame takes a reference to each plane.
        if (crop != Rectangle{0, 0, layer.picture.width, layer.picture.height})
            part = layer.picture.cropped(crop.x, crop.y, crop.width, crop.height);
        View picture(part ? *part : layer.picture, across, down, place, layer.crop, !format.smooth,
                     run.traits());
        const KernelFormat own(layer.picture, format.smooth != 0);
        picture.is_direct &= int(own.cosited_x == format.cosited_x);

        const auto mask = [&](const Frame& frame) {
            const double wide = double(frame.width) / layer.picture.width;
            const double tall = double(frame.height) / layer.picture.height;
            const bool fits = wide == 1 && tall == 1;
            View view(fits ? frame.cropped(crop.x, crop.y, crop.width, crop.height) : frame,
                      {fits ? 0 : crop.x * wide, across.step * wide},
                      {fits ? 0 : crop.y * tall, down.step * tall}, place, {}, false, run.traits());
            return view;
        };
        const bool is_opaque =
            layer.operation == Operation::source && !GST_VIDEO_INFO_HAS_ALPHA(&out.info);
        const bool is_wiped = layer.is_being_wiped();
        const float slope = layer.feather > 0.5 ? float(1 / layer.feather) : 0;
        return {.box = {place.x, place.y, place.x + place.width, place.y + place.height},
                .operation = layer.operation,
                .is_second = int(slot),
                .has_mask = int(layer.mask.has_value()),
                .fade_shape = is_wiped ? layer.fade_shape : FadeShape::dissolve,
                .alpha = is_opaque ? 1 : float(layer.alpha),
                .fade = is_wiped ? 1 : float(layer.fade),
                .feather_slope = {slope, slope * float(out.row_step())},
                .wipe = is_wiped ? Wipe(layer, out) : Wipe(),
                .picture = picture,
                .mask = layer.mask ? mask(*layer.mask) : picture};
    }
};

void Compositor::draw(Recorder& run, const LayerFormats& formats, std::span<const Layer> layers,
                      const MixStyle& style, const Frame& out)
{
    const Kernel kernel{
        .file = "compose/blend",
        .defines = {{"HAS_SECOND", formats.pictures().size() > 1},
                    {"HAS_MASKS", formats.mask().has_value()},
                    {"PLANES", int(most_planes(formats))},
                    {"MAY_BE_PLAIN", formats.pictures().front().format == out.info.finfo->format &&
                                         !GST_VIDEO_INFO_HAS_ALPHA(&out.info) &&
                                         !style.in_linear_light},
                    {"IN_LIGHT", style.in_linear_light},
                    {"TRANSFER", style.in_linear_light ? transfer_of(out.info) : TransferKind{}}},
        .formats = {{"first", formats.pictures().front()},
                    {"second", formats.pictures().back()},
                    {"mask", formats.mask().value_or(KernelFormat(GST_VIDEO_FORMAT_GRAY8))}}};
    std::vector<int> program{int(out.info.finfo->format)};
    for (const Define& define : kernel.defines)
        program.push_back(define.value);
    for (const auto& [name, format] : kernel.formats)
        program.insert(program.end(),
                       {format.format, format.cosited_x, format.cosited_y, format.smooth});
    if (std::exchange(program_, program) != program) {
        filled_slots_ = slots;
        has_launched_ = false;
    }

    Job job{run, formats, kernel, Backdrop(style, out.info), {}};
    for (const Frame& field : out.fields()) {
        job.out = field;
        job.out.chroma = Chroma::repeat;
        std::vector<Layer> halves;
        if (field.field != Field::both)
            for (const Layer& layer : layers)
                halves.push_back(in_field(layer, int(field.field == Field::bottom)));
        draw_field(job, field.field == Field::both ? layers : halves);
    }
    tables_.resize(job.launches);
}

// The lowest layers often fill the frame, while the rest cover little of it. A lighter kernel then
// draws the lowest, and the general kernel redraws only the region around the rest.
void Compositor::draw_field(Job& job, std::span<const Layer> layers)
{
    const Rectangle whole{0, 0, job.out.width, job.out.height};
    std::vector<FullLayer> full_layers;
    for (const Layer& layer : layers.first(std::min<std::size_t>(layers.size(), 2))) {
        const Entry entry = job.entry_of(layer, whole);
        if (layer.place != whole || entry.is_second || !entry.picture.is_direct ||
            !entry.mask.is_direct || layer.feather > 0 || layer.is_being_wiped() ||
            layer.operation >= Operation::source)
            break;
        full_layers.push_back(
            {entry.picture.layout, entry.mask.layout, layer.operation, entry.alpha * entry.fade});
    }
    const Rectangle rest = region_around(layers.subspan(full_layers.size()), whole);
    if (full_layers.empty() || 2 * rest.area() > whole.area())
        return draw_region(job, layers, whole);

    // Some drivers compile a kernel at its first launch. Launch the general kernel now, so that the
    // stream does not stall when a layer first moves.
    if (!std::exchange(has_launched_, true))
        launch(job, {}, Rectangle{0, 0, region_grain, region_grain}.within(whole));

    const Layer& lower = layers.front();
    const Layer& upper = layers[full_layers.size() - 1];
    if (full_layers.size() == 1)
        full_layers.emplace_back(full_layers.front()).cover = 0;
    const KernelLayout coded(job.out);
    const auto is_coded_alike = [&](const FullLayer& full_layer) {
        return full_layer.picture.luma.span == coded.luma.span &&
               full_layer.picture.chroma_height >= coded.chroma_height &&
               (full_layer.picture.red_weight == coded.red_weight ||
                !GST_VIDEO_INFO_IS_YUV(&job.out.info));
    };
    const bool are_plain = std::ranges::all_of(full_layers, is_coded_alike) && !lower.mask &&
                           !upper.mask &&
                           (full_layers[0].cover == 1 ||
                            (lower.operation == Operation::average && job.backdrop.weight == 0));

    Kernel kernel = job.kernel;
    kernel.entry = "blend_full_layers";
    std::vector<Argument> arguments{into(job.out), job.backdrop};
    for (const int index : {0, 1}) {
        const Layer& layer = index == 0 ? lower : upper;
        // A branch would keep a GPU from loading both layers at once, so a layer without a mask
        // gets one: a single row that reads as white.
        const bool lacks_mask = job.formats.mask() && !layer.mask;
        if (lacks_mask) {
            if (!mask_row_)
                mask_row_ = job.run.table(std::vector<std::uint16_t>(largest_side));
            full_layers[index].mask.offset = {};
            full_layers[index].mask.stride = {};
            full_layers[index].mask.luma = {.scale = 0, .bias = 1, .span = 1, .zero = 0};
        }
        arguments.emplace_back(full_layers[index]);
        add_planes(arguments, layer, layer.picture.planes.size());
        add_mask(arguments, layer, lacks_mask ? mask_row_ : no_buffer);
    }
    arguments.emplace_back(are_plain);
    arguments.emplace_back(std::ranges::all_of(full_layers, [](const FullLayer& full_layer) {
        return full_layer.picture.aligned && full_layer.mask.aligned;
    }));
    job.run.launch_with(kernel, job.run.blocks(whole.width, (whole.height + 1) / 2), arguments);
    if (!rest.is_empty())
        draw_region(job, layers, rest);
}

// Where a region has too many layers for one launch, each half of it usually has fewer.
void Compositor::draw_region(Job& job, std::span<const Layer> layers, const Rectangle& region)
{
    const auto touching = [&](const Rectangle& box) {
        std::vector<const Layer*> found;
        found.reserve(layers.size());
        for (const Layer& layer : layers)
            if (!layer.place.within(box).is_empty())
                found.push_back(&layer);
        return found;
    };
    const std::vector<const Layer*> own = touching(region);
    const int half = GST_ROUND_DOWN_N(region.height / 2, region_grain);
    const Rectangle upper{region.x, region.y, region.width, half};
    const Rectangle lower{region.x, region.y + half, region.width, region.height - half};
    if (own.size() <= slots || half == 0 ||
        4 * std::max(touching(upper).size(), touching(lower).size()) > 3 * own.size())
        return launch(job, own, region);
    draw_region(job, layers, upper);
    draw_region(job, layers, lower);
}

void Compositor::launch(Job& job, std::span<const Layer* const> layers, const Rectangle& region)
{
    const Frame out = job.out.cropped(region.x, region.y, region.width, region.height);
    const StorageRef carried =
        layers.size() <= slots ? no_buffer
                               : job.run.scratch(4 * sizeof(float) * GST_ROUND_UP_16(out.width) *
                                                 GST_ROUND_UP_2(out.height));
    for (std::size_t done = 0; done == 0 || done < layers.size(); done += slots) {
        const auto part = layers.subspan(done, std::min(slots, layers.size() - done));
        std::vector<Entry> entries;
        entries.reserve(part.size());
        for (const Layer* layer : part) {
            Entry& entry = entries.emplace_back(job.entry_of(*layer, region));
            for (View* view : {&entry.picture, &entry.mask})
                view->is_direct &= view->layout.aligned;
        }

        tables_.resize(std::max(tables_.size(), job.launches + 1));
        std::vector<Argument> arguments{
            into(out),     tables_[job.launches++].upload(job.run, entries),
            part.size(),   job.backdrop,
            into(carried), done == 0};
        const std::size_t planes = most_planes(job.formats);
        const std::size_t slot_size = planes + (job.formats.mask() ? 1 : 0);
        arguments.reserve(arguments.size() + slots * slot_size);
        for (const Layer* layer : part) {
            add_planes(arguments, *layer, planes);
            if (job.formats.mask())
                add_mask(arguments, *layer, no_buffer);
        }
        // Setting an argument takes time, so slots that are still null from the last launch are
        // left alone.
        const std::size_t stale = std::max(std::exchange(filled_slots_, part.size()), part.size());
        arguments.insert(arguments.end(), slot_size * (stale - part.size()), no_buffer);
        job.run.launch_with(job.kernel, job.run.blocks(out.width, (out.height + 1) / 2), arguments);
    }
}

} // namespace ocl
