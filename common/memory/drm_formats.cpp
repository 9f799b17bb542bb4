#include "memory/drm_formats.hpp"

#include "base/handles.hpp"
#include "video/format.hpp"

#include <dlfcn.h>

namespace ocl {
namespace {

struct Names {
    std::string plain;
    std::string drm;
};

/// The functions are looked up at run time, so that a build against 1.22 serves later versions too.
const std::vector<Names>& linear_formats()
{
    static const std::vector<Names> all = [] {
        const auto fourcc_of = reinterpret_cast<guint32 (*)(GstVideoFormat)>(
            dlsym(RTLD_DEFAULT, "gst_video_dma_drm_fourcc_from_format"));
        const auto name_of = reinterpret_cast<char* (*)(guint32, guint64 modifier)>(
            dlsym(RTLD_DEFAULT, "gst_video_dma_drm_fourcc_to_string"));
        std::vector<Names> found;
        for (const GstVideoFormat format : supported_formats())
            if (const guint32 fourcc = fourcc_of && name_of ? fourcc_of(format) : 0)
                found.push_back(
                    {gst_video_format_to_string(format), Owned<char>(name_of(fourcc, 0)).get()});
        return found;
    }();
    return all;
}

/// Sets `to_field` to the other names of the formats that `from_field` allows, in its order.
bool translate(GstStructure* fields, const char* from_field, std::string Names::*from,
               const char* to_field, std::string Names::*to)
{
    g_auto(GValue) list = G_VALUE_INIT;
    g_value_init(&list, GST_TYPE_LIST);
    const auto add = [&](const GValue* allowed) {
        for (const Names& names : linear_formats()) {
            if (allowed && !(G_VALUE_HOLDS_STRING(allowed) &&
                             g_strcmp0(g_value_get_string(allowed), (names.*from).c_str()) == 0))
                continue;
            GValue name = G_VALUE_INIT;
            g_value_set_string(g_value_init(&name, G_TYPE_STRING), (names.*to).c_str());
            gst_value_list_append_and_take_value(&list, &name);
        }
    };
    if (const GValue* allowed = gst_structure_get_value(fields, from_field);
        allowed && GST_VALUE_HOLDS_LIST(allowed))
        for (guint index = 0; index < gst_value_list_get_size(allowed); ++index)
            add(gst_value_list_get_value(allowed, index));
    else
        add(allowed);

    const guint count = gst_value_list_get_size(&list);
    if (count != 0)
        gst_structure_set_value(fields, to_field,
                                count == 1 ? gst_value_list_get_value(&list, 0) : &list);
    return count != 0;
}

} // namespace

GstVideoFormat dma_drm_format()
{
    static const GstVideoFormat format = gst_video_format_from_string("DMA_DRM");
    return format;
}

bool to_drm_fields(GstStructure* fields)
{
    if (!translate(fields, "format", &Names::plain, "drm-format", &Names::drm))
        return false;
    gst_structure_set(fields, "format", G_TYPE_STRING, "DMA_DRM", nullptr);
    return true;
}

void from_drm_fields(GstStructure* fields)
{
    if (gst_structure_has_field(fields, "drm-format"))
        translate(fields, "drm-format", &Names::drm, "format", &Names::plain);
    gst_structure_remove_field(fields, "drm-format");
}

} // namespace ocl
