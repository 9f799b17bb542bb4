#include "element/caps.hpp"

#include "element/gstocl.h"
#include "video/format.hpp"

#include <algorithm>
#include <cmath>

namespace ocl {
namespace {

constexpr std::array<const char*, 2> hdr_fields{"mastering-display-info", "content-light-level"};

bool names_our_memory(const GstCaps* caps, guint index)
{
    const GstCapsFeatures* features = gst_caps_get_features(caps, index);
    return !gst_caps_features_is_any(features) &&
           gst_caps_features_contains(features, GST_CAPS_FEATURE_MEMORY_OPENCL);
}

bool peer_names_our_memory(GstPad* pad)
{
    const Owned<GstCaps> caps(gst_pad_peer_query_caps(pad, nullptr));
    for (guint index = 0; index < gst_caps_get_size(caps.get()); ++index)
        if (names_our_memory(caps.get(), index))
            return true;
    return false;
}

/// Losing colour is worst, then alpha, then depth, then chroma resolution. Gains cost only time.
int conversion_cost(const GstVideoFormatInfo& from, const GstVideoFormatInfo& to)
{
    const auto change = [](int before, int after, int loss) {
        return after < before ? loss : after > before ? 2 : 0;
    };
    const auto flag = [](const GstVideoFormatInfo& info, int mask) {
        return int((info.flags & mask) != 0);
    };
    const int colour = GST_VIDEO_FORMAT_FLAG_YUV | GST_VIDEO_FORMAT_FLAG_RGB;
    return int(from.format != to.format) + change(flag(from, colour), flag(to, colour), 256) +
           change(flag(from, GST_VIDEO_FORMAT_FLAG_ALPHA), flag(to, GST_VIDEO_FORMAT_FLAG_ALPHA),
                  64) +
           change(int(from.depth[0]), int(to.depth[0]), 32 - int(to.depth[0])) +
           change(-int(from.w_sub[1]), -int(to.w_sub[1]), 6) +
           change(-int(from.h_sub[1]), -int(to.h_sub[1]), 6) +
           change(flag(from, GST_VIDEO_FORMAT_FLAG_RGB), flag(to, GST_VIDEO_FORMAT_FLAG_RGB), 2);
}

template <class Value>
bool allows(const GstStructure* structure, const char* field, GType type, Value value)
{
    const Owned<GstStructure> probe(gst_structure_new("video/x-raw", field, type, value, nullptr));
    return gst_structure_can_intersect(structure, probe.get());
}

bool has_size_of(const GstStructure* structure, const GstStructure* other)
{
    return std::ranges::all_of(std::array{"width", "height"}, [&](const char* side) {
        int own = 0;
        int others = 0;
        return gst_structure_get_int(structure, side, &own) &&
               gst_structure_get_int(other, side, &others) && own == others;
    });
}

struct Candidate {
    guint index = 0;
    GstVideoFormat format = GST_VIDEO_FORMAT_UNKNOWN;
    int cost = G_MAXINT;
};

Candidate best_candidate(const GstCaps* allowed, const GstVideoInfo& wanted,
                         const GstStructure* input, bool in_our_memory)
{
    const Owned<char> colorimetry(gst_video_colorimetry_to_string(&wanted.colorimetry));
    Candidate best;
    for (guint index = 0; index < gst_caps_get_size(allowed); ++index) {
        const GstStructure* structure = gst_caps_get_structure(allowed, index);
        const bool keeps_size = allows(structure, "width", G_TYPE_INT, wanted.width) &&
                                allows(structure, "height", G_TYPE_INT, wanted.height);
        const bool keeps_colour =
            !colorimetry || allows(structure, "colorimetry", G_TYPE_STRING, colorimetry.get());
        // A turned picture is better off where a side is left open than in the input's own size.
        const int size_cost = keeps_size ? 0 : 4096 + int(has_size_of(structure, input));
        const int base = size_cost + (keeps_colour ? 0 : 2) +
                         int(names_our_memory(allowed, index) != in_our_memory);
        for (const GstVideoFormat format : supported_formats()) {
            const int cost =
                base + 4 * conversion_cost(*wanted.finfo, *gst_video_format_get_info(format));
            if (cost < best.cost &&
                allows(structure, "format", G_TYPE_STRING, gst_video_format_to_string(format)))
                best = {index, format, cost};
        }
    }
    return best;
}

/// Sets a field that is absent, and fixates one that is not.
int settle(GstStructure* structure, const char* field, double wanted, int unit)
{
    int value = int(std::clamp<double>(unit * std::round(wanted / unit), unit, largest_side));
    if (!gst_structure_has_field(structure, field))
        gst_structure_set(structure, field, G_TYPE_INT, value, nullptr);
    gst_structure_fixate_field_nearest_int(structure, field, value);
    gst_structure_get_int(structure, field, &value);
    return value;
}

void settle_fraction(GstStructure* structure, const char* field, int numerator, int denominator)
{
    if (!gst_structure_has_field(structure, field))
        gst_structure_set(structure, field, GST_TYPE_FRACTION, numerator, denominator, nullptr);
    gst_structure_fixate_field_nearest_fraction(structure, field, numerator, denominator);
}

void settle_geometry(GstStructure* structure, const GstVideoInfo& wanted,
                     const GstVideoFormatInfo& format)
{
    constexpr const char* pixel_shape = "pixel-aspect-ratio";
    int width = 0;
    int height = 0;
    int shape_n = wanted.par_n;
    int shape_d = wanted.par_d;
    const bool has_height = gst_structure_get_int(structure, "height", &height);
    if (!has_height || !gst_structure_get_int(structure, "width", &width)) {
        const Owned<GstStructure> trial(gst_structure_copy(structure));
        settle_fraction(trial.get(), pixel_shape, shape_n, shape_d);
        gst_structure_get_fraction(trial.get(), pixel_shape, &shape_n, &shape_d);
        const double aspect =
            double(wanted.width) * wanted.par_n / wanted.par_d / wanted.height * shape_d / shape_n;
        // A side that changes takes whole samples of chroma, which encoders insist on.
        const double wide = aspect * (has_height ? height : wanted.height);
        width = settle(structure, "width", wide,
                       std::lround(wide) == wanted.width ? 1 : 1 << format.w_sub[1]);
        const double tall = width / aspect;
        height = settle(structure, "height", tall,
                        std::lround(tall) == wanted.height ? 1 : 1 << format.h_sub[1]);
        // Rounding a derived side is no reason for odd-shaped pixels.
        if (std::abs(width - aspect * height) <= std::max(1.0, aspect)) {
            settle_fraction(structure, pixel_shape, shape_n, shape_d);
            return;
        }
    }
    gst_util_fraction_multiply(wanted.width * height, wanted.height * width, wanted.par_n,
                               wanted.par_d, &shape_n, &shape_d);
    settle_fraction(structure, pixel_shape, shape_n, shape_d);
}

/// The transfer function and primaries stay. The matrix and range stay within a colour model.
GstVideoColorimetry carried_colorimetry(const GstVideoInfo& wanted, const GstVideoInfo& usual)
{
    constexpr int model = GST_VIDEO_FORMAT_FLAG_YUV | GST_VIDEO_FORMAT_FLAG_RGB;
    if ((wanted.finfo->flags & model) == (usual.finfo->flags & model))
        return wanted.colorimetry;
    GstVideoColorimetry result = usual.colorimetry;
    if (wanted.colorimetry.transfer != GST_VIDEO_TRANSFER_UNKNOWN)
        result.transfer = wanted.colorimetry.transfer;
    if (wanted.colorimetry.primaries != GST_VIDEO_COLOR_PRIMARIES_UNKNOWN)
        result.primaries = wanted.colorimetry.primaries;
    if (GST_VIDEO_INFO_IS_YUV(&usual) && result.primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020)
        result.matrix = GST_VIDEO_COLOR_MATRIX_BT2020;
    return result;
}

/// A field that the input left unsaid stays unsaid while its default is still right.
void settle_string(GstStructure* structure, const char* field, const Owned<char>& wanted,
                   bool must_say)
{
    if (!wanted)
        return;
    if (gst_structure_has_field(structure, field))
        gst_structure_fixate_field_string(structure, field, wanted.get());
    else if (must_say)
        gst_structure_set(structure, field, G_TYPE_STRING, wanted.get(), nullptr);
}

void settle_colour(GstStructure* structure, GstVideoFormat format, const GstVideoInfo& wanted,
                   const GstStructure* input)
{
    int width = 0;
    int height = 0;
    gst_structure_get(structure, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height,
                      nullptr);
    GstVideoInfo usual;
    gst_video_info_set_format(&usual, format, width, height);

    const GstVideoColorimetry colorimetry = carried_colorimetry(wanted, usual);
    settle_string(structure, "colorimetry",
                  Owned<char>(gst_video_colorimetry_to_string(&colorimetry)),
                  gst_structure_has_field(input, "colorimetry") ||
                      !gst_video_colorimetry_is_equal(&colorimetry, &usual.colorimetry));
    if (usual.finfo->w_sub[1] != 0 && wanted.finfo->w_sub[1] != 0)
        settle_string(structure, "chroma-site",
                      Owned<char>(gst_video_chroma_site_to_string(wanted.chroma_site)),
                      gst_structure_has_field(input, "chroma-site") ||
                          wanted.chroma_site != usual.chroma_site);
}

} // namespace

Owned<GstCaps> template_caps(Memory memory)
{
    Owned<GstCaps> caps(gst_caps_new_empty());
    const auto formats = supported_formats();
    const auto add = [&](const char* feature) {
        gst_caps_append(caps.get(), gst_video_make_raw_caps_with_features(
                                        formats.data(), formats.size(),
                                        gst_caps_features_new(feature, nullptr)));
    };
    if (memory != Memory::system)
        add(GST_CAPS_FEATURE_MEMORY_OPENCL);
    if (memory != Memory::device)
        add(GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY);
    gst_caps_set_simple(caps.get(), "width", GST_TYPE_INT_RANGE, 1, largest_side, "height",
                        GST_TYPE_INT_RANGE, 1, largest_side, nullptr);
    GST_MINI_OBJECT_FLAG_SET(caps.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    return caps;
}

Owned<GstCaps> other_side_caps(GstCaps* caps, Changes changes, GstCaps* filter)
{
    GstCaps* result = gst_caps_new_empty();
    for (const bool converts : {false, true}) {
        for (const char* feature :
             {GST_CAPS_FEATURE_MEMORY_OPENCL, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY}) {
            for (guint index = 0; index < gst_caps_get_size(caps); ++index) {
                GstStructure* structure = gst_structure_copy(gst_caps_get_structure(caps, index));
                if (converts)
                    gst_structure_remove_fields(structure, "format", "colorimetry", "chroma-site",
                                                hdr_fields[0], hdr_fields[1], nullptr);
                if (converts && changes.size)
                    gst_structure_remove_fields(structure, "width", "height", "pixel-aspect-ratio",
                                                nullptr);
                if (converts && changes.rate)
                    gst_structure_remove_field(structure, "framerate");
                result = gst_caps_merge_structure_full(result, structure,
                                                       gst_caps_features_new(feature, nullptr));
            }
        }
    }
    const Owned<GstCaps> all(result);
    return Owned<GstCaps>(filter ? gst_caps_intersect_full(filter, result, GST_CAPS_INTERSECT_FIRST)
                                 : gst_caps_ref(result));
}

Owned<GstCaps> closest_caps(GstPad* source_pad, GstCaps* allowed, const GstVideoInfo& wanted,
                            GstCaps* input)
{
    const GstStructure* given = gst_caps_get_structure(input, 0);
    const Candidate best =
        best_candidate(allowed, wanted, given, peer_names_our_memory(source_pad));
    if (best.format == GST_VIDEO_FORMAT_UNKNOWN)
        return Owned<GstCaps>(gst_caps_new_empty());

    Owned<GstCaps> caps(gst_caps_copy_nth(allowed, best.index));
    GstStructure* structure = gst_caps_get_structure(caps.get(), 0);
    const auto is_said = [&](const char* field) {
        return gst_structure_has_field(given, field) || gst_structure_has_field(structure, field);
    };
    const bool says_pixel_shape = is_said("pixel-aspect-ratio");

    gst_structure_set(structure, "format", G_TYPE_STRING, gst_video_format_to_string(best.format),
                      nullptr);
    settle_geometry(structure, wanted, *gst_video_format_get_info(best.format));
    if (is_said("framerate"))
        settle_fraction(structure, "framerate", wanted.fps_n, wanted.fps_d);
    settle_colour(structure, best.format, wanted, given);
    if (!gst_structure_has_field(given, "interlace-mode") && is_said("interlace-mode"))
        gst_structure_fixate_field_string(structure, "interlace-mode", "progressive");
    gst_structure_fixate(structure);

    GstVideoInfo result;
    gst_video_info_from_caps(&result, caps.get());
    if (!says_pixel_shape && result.par_n == result.par_d)
        gst_structure_remove_field(structure, "pixel-aspect-ratio");
    for (const char* field : hdr_fields) {
        if (!is_hdr(result))
            gst_structure_remove_field(structure, field);
        else if (gst_structure_has_field(given, field) &&
                 !gst_structure_has_field(structure, field))
            gst_structure_set_value(structure, field, gst_structure_get_value(given, field));
    }
    return caps;
}

bool same_pixels(const GstVideoInfo& one, const GstVideoInfo& other)
{
    return one.finfo == other.finfo && one.width == other.width && one.height == other.height &&
           gst_video_colorimetry_is_equal(&one.colorimetry, &other.colorimetry) &&
           same_chroma_grid(Frame::over(nullptr, one), Frame::over(nullptr, other));
}

} // namespace ocl
