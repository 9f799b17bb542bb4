#include "element/colorimetry.hpp"

#include "element/memory_caps.hpp"
#include "video/format.hpp"

namespace ocl {
namespace {

GstVideoColorimetry usual_colorimetry(GstVideoFormat format, int width, int height)
{
    GstVideoInfo usual;
    gst_video_info_set_format(&usual, format, width, height);
    return usual.colorimetry;
}

/// HDR and wide-gamut video has the matrix of BT.2020 at any size.
GstVideoColorMatrix usual_matrix(const GstVideoInfo& info)
{
    const GstVideoColorPrimaries primaries = info.colorimetry.primaries;
    const bool is_wide = primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020 ||
                         (primaries == GST_VIDEO_COLOR_PRIMARIES_UNKNOWN && is_hdr(info));
    return is_wide && GST_VIDEO_INFO_IS_YUV(&info)
               ? GST_VIDEO_COLOR_MATRIX_BT2020
               : usual_colorimetry(info.finfo->format, info.width, info.height).matrix;
}

} // namespace

std::optional<GstVideoInfo> video_info_of(const GstCaps* caps)
{
    const Owned<GstCaps> plain = caps ? with_plain_fields(caps) : nullptr;
    GstVideoInfo info;
    if (!caps || !gst_video_info_from_caps(&info, plain.get()))
        return std::nullopt;
    if (!GST_VIDEO_INFO_IS_YUV(&info))
        return info;

    GstVideoColorimetry& colorimetry = info.colorimetry;
    const GstStructure* stated = gst_caps_get_structure(caps, 0);
    if (const char* text = gst_structure_get_string(stated, "colorimetry"))
        gst_video_colorimetry_from_string(&colorimetry, text);
    // GStreamer discards the chroma siting together with the colorimetry.
    if (const char* text = gst_structure_get_string(stated, "chroma-site"))
        info.chroma_site = gst_video_chroma_site_from_string(text);
    if (colorimetry.matrix == GST_VIDEO_COLOR_MATRIX_UNKNOWN ||
        colorimetry.matrix == GST_VIDEO_COLOR_MATRIX_RGB)
        colorimetry.matrix = usual_matrix(info);
    if (colorimetry.range == GST_VIDEO_COLOR_RANGE_UNKNOWN)
        colorimetry.range = GST_VIDEO_COLOR_RANGE_16_235;
    return info;
}

Owned<GstCaps> with_complete_colorimetry(GstCaps* caps)
{
    Owned<GstCaps> complete = with_plain_fields(caps);
    const std::optional<GstVideoInfo> info = video_info_of(caps);
    if (info && GST_VIDEO_INFO_IS_YUV(&*info) &&
        gst_structure_has_field(gst_caps_get_structure(caps, 0), "colorimetry")) {
        const Owned<char> text(gst_video_colorimetry_to_string(&info->colorimetry));
        gst_caps_set_simple(complete.get(), "colorimetry", G_TYPE_STRING, text.get(), nullptr);
    }
    return complete;
}

GstVideoColorimetry colorimetry_in(GstVideoFormat format, int width, int height,
                                   const GstVideoInfo& picture)
{
    constexpr int model = GST_VIDEO_FORMAT_FLAG_YUV | GST_VIDEO_FORMAT_FLAG_RGB;
    GstVideoInfo result;
    gst_video_info_set_format(&result, format, width, height);
    if ((picture.finfo->flags & model) == (result.finfo->flags & model))
        return picture.colorimetry;
    if (picture.colorimetry.transfer != GST_VIDEO_TRANSFER_UNKNOWN)
        result.colorimetry.transfer = picture.colorimetry.transfer;
    if (picture.colorimetry.primaries != GST_VIDEO_COLOR_PRIMARIES_UNKNOWN)
        result.colorimetry.primaries = picture.colorimetry.primaries;
    result.colorimetry.matrix = usual_matrix(result);
    return result.colorimetry;
}

} // namespace ocl
