#include "shared/custom_meta.hpp"

#include <gst/video/video.h>

#include <array>

namespace ocl {
namespace {

gboolean transform_meta(GstBuffer* to, GstCustomMeta* meta, GstBuffer* /*from*/, GQuark type,
                        gpointer data, gpointer name) noexcept
{
    if (GST_VIDEO_META_TRANSFORM_IS_SCALE(type)) {
        const auto& scale = *static_cast<const GstVideoMetaTransform*>(data);
        if (scale.in_info->width != scale.out_info->width ||
            scale.in_info->height != scale.out_info->height)
            return FALSE;
    } else if (!GST_META_TRANSFORM_IS_COPY(type)) {
        return FALSE;
    }
    const GstStructure* fields = gst_custom_meta_get_structure(meta);
    GstStructure* copy = fields_of_meta(to, static_cast<const char*>(name));
    for (int index = 0; index < gst_structure_n_fields(fields); ++index) {
        const char* field = gst_structure_nth_field_name(fields, index);
        gst_structure_set_value(copy, field, gst_structure_get_value(fields, field));
    }
    return TRUE;
}

} // namespace

void register_picture_meta(const char* name)
{
    std::array<const char*, 4> tags{GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
                                    GST_META_TAG_VIDEO_ORIENTATION_STR};
    if (!gst_meta_get_info(name))
        gst_meta_register_custom(name, tags.data(), transform_meta, const_cast<char*>(name),
                                 nullptr);
}

GstStructure* fields_of_meta(GstBuffer* frame, const char* name)
{
    GstCustomMeta* meta = gst_buffer_get_custom_meta(frame, name);
    return gst_custom_meta_get_structure(meta ? meta : gst_buffer_add_custom_meta(frame, name));
}

} // namespace ocl
