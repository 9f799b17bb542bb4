#include "element/metas.hpp"

#include <string_view>

namespace ocl {
namespace {

enum class Fate { copy, follow_geometry, drop };

Fate fate_of(GType api, bool keeps_colours)
{
    if (api == GST_VIDEO_META_API_TYPE || api == GST_VIDEO_CROP_META_API_TYPE ||
        api == GST_PARENT_BUFFER_META_API_TYPE)
        return Fate::drop;
    Fate fate = Fate::copy;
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
}

} // namespace ocl
