#include "element/metas.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace ocl {
namespace {

enum class Fate { copy, follow_geometry, drop };

Fate fate_of(GType api, bool keeps_colours)
{
    if (api == GST_VIDEO_META_API_TYPE || api == GST_VIDEO_CROP_META_API_TYPE ||
        api == GST_PARENT_BUFFER_META_API_TYPE)
        return Fate::drop;
    // These two name positions, but have no tag that says so.
    const bool names_positions = api == GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE ||
                                 g_str_equal(g_type_name(api), "GstAnalyticsRelationMetaAPI");
    Fate fate = names_positions ? Fate::follow_geometry : Fate::copy;
    for (const char* const* tags = gst_meta_api_type_get_tags(api); tags && *tags; ++tags) {
        const std::string_view tag = *tags;
        if (tag == GST_META_TAG_VIDEO_SIZE_STR || tag == GST_META_TAG_VIDEO_ORIENTATION_STR)
            fate = Fate::follow_geometry;
        else if (tag != GST_META_TAG_VIDEO_STR &&
                 !(tag == GST_META_TAG_VIDEO_COLORSPACE_STR && keeps_colours))
            return Fate::drop;
    }
    return fate;
}

/// The start and length of the pixels that lie between these places: at least one, unless they miss
/// the frame.
std::pair<guint, guint> span_of(const std::array<double, 4>& places, int pixels)
{
    const auto [low, high] = std::ranges::minmax(places);
    if (high <= 0 || low >= pixels)
        return {0, 0};
    // A place halfway between two pixels goes up, whatever rounding errors it has.
    constexpr double nudge = 1e-9;
    const long start = std::lround(std::clamp<double>(low + nudge, 0, pixels - 1));
    return {start,
            std::lround(std::clamp<double>(high + nudge, double(start + 1), pixels)) - start};
}

/// Regions count from the corner of the whole buffer, as videocrop leaves them when it adds a crop.
Point crop_origin(GstBuffer* buffer)
{
    const GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(buffer);
    return crop ? Point(crop->x, crop->y) : Point();
}

} // namespace

void carry_over(GstBuffer* from, const GstVideoInfo& from_info, GstBuffer* to,
                const GstVideoInfo& to_info, bool moves_things)
{
    gst_buffer_copy_into(
        to, from, GstBufferCopyFlags(GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS), 0, -1);

    const bool keeps_colours =
        gst_video_colorimetry_is_equal(&from_info.colorimetry, &to_info.colorimetry);
    const bool keeps_size = from_info.width == to_info.width && from_info.height == to_info.height;
    gpointer position = nullptr;
    while (GstMeta* meta = gst_buffer_iterate_meta(from, &position)) {
        const Fate fate = fate_of(meta->info->api, keeps_colours);
        const GstMetaTransformFunction transform = meta->info->transform_func;
        if (!transform || fate == Fate::drop || (fate == Fate::follow_geometry && moves_things))
            continue;
        if (fate == Fate::copy || keeps_size) {
            GstMetaTransformCopy whole{FALSE, 0, gsize(-1)};
            transform(to, meta, from, _gst_meta_transform_copy, &whole);
        } else {
            GstVideoInfo before = from_info;
            GstVideoInfo after = to_info;
            GstVideoMetaTransform scale{&before, &after};
            transform(to, meta, from, gst_video_meta_transform_scale_get_quark(), &scale);
        }
    }
    if (!moves_things && crop_origin(from) != Point())
        move_regions(from, to, to_info, Placement::scaling(from_info, to_info));
}

void move_regions(GstBuffer* from, GstBuffer* to, const GstVideoInfo& to_info,
                  const std::function<Point(Point)>& place)
{
    const GType api = GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE;
    while (GstMeta* stale = gst_buffer_get_meta(to, api))
        gst_buffer_remove_meta(to, stale);

    gpointer position = nullptr;
    while (GstMeta* meta = gst_buffer_iterate_meta_filtered(from, &position, api)) {
        const auto& old = *reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta);
        // A box that starts left of the frame has a negative x, even in an unsigned field.
        const Point start = Point(int(old.x), int(old.y)) - crop_origin(from);
        std::array<double, 4> across{};
        std::array<double, 4> down{};
        for (const int corner : {0, 1, 2, 3}) {
            const Point at =
                place(start + Point(double(corner & 1) * old.w, double(corner >> 1) * old.h));
            across[corner] = at.real();
            down[corner] = at.imag();
        }
        const auto [x, width] = span_of(across, to_info.width);
        const auto [y, height] = span_of(down, to_info.height);
        if (width == 0 || height == 0)
            continue;

        GstVideoRegionOfInterestMeta* region =
            gst_buffer_add_video_region_of_interest_meta_id(to, old.roi_type, x, y, width, height);
        region->id = old.id;
        region->parent_id = old.parent_id;
        for (const GList* param = old.params; param; param = param->next)
            gst_video_region_of_interest_meta_add_param(
                region, gst_structure_copy(GST_STRUCTURE(param->data)));
    }
}

} // namespace ocl
