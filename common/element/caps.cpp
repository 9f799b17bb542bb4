#include "element/caps.hpp"

#include "element/colorimetry.hpp"
#include "element/memory_caps.hpp"
#include "video/format.hpp"

#include <algorithm>
#include <cmath>

namespace ocl {
namespace {

constexpr std::array<const char*, 2> hdr_fields{"mastering-display-info", "content-light-level"};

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

template <class... Value>
bool allows(const GstStructure* structure, const char* field, GType type, Value... value)
{
    const Owned<GstStructure> probe(
        gst_structure_new("video/x-raw", field, type, value..., nullptr));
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

/// An encoder repeats our input's colorimetry beside each of its own formats, although RGB with a
/// YUV range, or the reverse, is seldom what it means.
bool allows_colorimetry(const GstStructure* structure, GstVideoFormat format,
                        const GstVideoInfo& wanted)
{
    if (!gst_structure_has_field(structure, "colorimetry"))
        return true;
    const GstVideoColorimetry carried = colorimetry_in(format, wanted.width, wanted.height, wanted);
    const Owned<char> text(gst_video_colorimetry_to_string(&carried));
    return !text || allows(structure, "colorimetry", G_TYPE_STRING, text.get());
}

struct Candidate {
    guint index = 0;
    GstVideoFormat format = GST_VIDEO_FORMAT_UNKNOWN;
    std::pair<int, std::ptrdiff_t> cost{G_MAXINT, 0};
};

Candidate best_candidate(const GstCaps* allowed, const GstVideoInfo& wanted,
                         const GstStructure* input, const Kinds& preferred)
{
    Candidate best;
    for (guint index = 0; index < gst_caps_get_size(allowed); ++index) {
        const GstStructure* structure = gst_caps_get_structure(allowed, index);
        const bool keeps_size = allows(structure, "width", G_TYPE_INT, wanted.width) &&
                                allows(structure, "height", G_TYPE_INT, wanted.height);
        const bool keeps_rate =
            allows(structure, "framerate", GST_TYPE_FRACTION, wanted.fps_n, wanted.fps_d);
        // A turned picture suits caps with an unset width or height better than the input's size.
        const int size_cost = keeps_size ? 0 : 4096 + int(has_size_of(structure, input));
        const int base = size_cost + (keeps_rate ? 0 : 2048);
        // The kind of memory only breaks ties.
        const auto rank =
            std::ranges::find(preferred, &kind_named_by(allowed, index)) - preferred.begin();
        if (rank == std::ssize(preferred))
            continue;
        for (const GstVideoFormat format : supported_formats()) {
            int cost =
                base + 4 * conversion_cost(*wanted.finfo, *gst_video_format_get_info(format));
            if (std::pair(cost, rank) >= best.cost ||
                !allows(structure, "format", G_TYPE_STRING, gst_video_format_to_string(format)))
                continue;
            cost += allows_colorimetry(structure, format, wanted) ? 0 : 2;
            if (std::pair(cost, rank) < best.cost)
                best = {index, format, {cost, rank}};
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

/// What settle() would give.
int nearest_allowed(const GstStructure* structure, const char* field, double wanted)
{
    return settle(Owned<GstStructure>(gst_structure_copy(structure)).get(), field, wanted, 1);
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
    constexpr const char* ratio_field = "pixel-aspect-ratio";
    int width = 0;
    int height = 0;
    int par_n = wanted.par_n;
    int par_d = wanted.par_d;
    if (!gst_structure_get(structure, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height,
                           nullptr)) {
        const Owned<GstStructure> trial(gst_structure_copy(structure));
        settle_fraction(trial.get(), ratio_field, par_n, par_d);
        gst_structure_get_fraction(trial.get(), ratio_field, &par_n, &par_d);
        const double aspect =
            double(wanted.width) * wanted.par_n / wanted.par_d / wanted.height * par_d / par_n;
        // Ranges are a box to fit in. A side that changes takes whole samples of chroma, which
        // encoders insist on.
        const double wide = aspect * nearest_allowed(structure, "height", wanted.height);
        width = settle(structure, "width", wide,
                       std::lround(wide) == wanted.width ? 1 : 1 << format.w_sub[1]);
        const bool is_as_wide = std::abs(width - wide) <= 2;
        const double tall = (is_as_wide ? wide : width) / aspect;
        height = settle(structure, "height", tall,
                        std::lround(tall) == wanted.height ? 1 : 1 << format.h_sub[1]);
        // Rounding a derived side is no reason for odd-shaped pixels.
        if (std::abs(width - aspect * height) <= std::max(2.0, aspect)) {
            settle_fraction(structure, ratio_field, par_n, par_d);
            return;
        }
    }
    gst_util_fraction_multiply(wanted.width * height, wanted.height * width, wanted.par_n,
                               wanted.par_d, &par_n, &par_d);
    settle_fraction(structure, ratio_field, par_n, par_d);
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

    const GstVideoColorimetry colorimetry = colorimetry_in(format, width, height, wanted);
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

/// Light levels describe the input's signal, so they hold only while its transfer function does.
void settle_light_levels(GstStructure* structure, const GstVideoInfo& result, GstCaps* input)
{
    const GstStructure* given = gst_caps_get_structure(input, 0);
    const std::optional<GstVideoInfo> before = video_info_of(input);
    const bool still_hold = before && before->colorimetry.transfer == result.colorimetry.transfer;
    for (const char* field : hdr_fields) {
        if (!is_hdr(result))
            gst_structure_remove_field(structure, field);
        else if (still_hold && gst_structure_has_field(given, field) &&
                 !gst_structure_has_field(structure, field))
            gst_structure_set_value(structure, field, gst_structure_get_value(given, field));
    }
}

/// A turn or a flip changes the fields, but no caps query can foresee that. So the caps say it only
/// if the peer accepts them.
Owned<GstCaps> with_interlacing(GstPad* source_pad, Owned<GstCaps> caps, const GstVideoInfo& wanted)
{
    Owned<GstCaps> changed(gst_caps_copy(caps.get()));
    GstStructure* structure = gst_caps_get_structure(changed.get(), 0);
    gst_structure_set(structure, "interlace-mode", G_TYPE_STRING,
                      gst_video_interlace_mode_to_string(wanted.interlace_mode), nullptr);
    gst_structure_remove_field(structure, "field-order");
    if (const GstVideoFieldOrder order = GST_VIDEO_INFO_FIELD_ORDER(&wanted))
        gst_structure_set(structure, "field-order", G_TYPE_STRING,
                          gst_video_field_order_to_string(order), nullptr);
    return std::move(
        gst_pad_peer_query_accept_caps(source_pad, with_own_fields(changed.get()).get()) ? changed
                                                                                         : caps);
}

/// Whether the colorimetry of a structure can only be PQ or HLG.
bool demands_hdr(const GstStructure* structure)
{
    GstVideoInfo info{};
    const char* text = gst_structure_get_string(structure, "colorimetry");
    return text && gst_video_colorimetry_from_string(&info.colorimetry, text) && is_hdr(info);
}

} // namespace

Owned<GstCaps> other_side_caps(GstElement* element, GstCaps* caps, Changes changes, GstCaps* filter)
{
    const Kinds kinds = offered_kinds(element);
    const Owned<GstCaps> same = with_plain_fields(caps);
    const Owned<GstCaps> converted(gst_caps_copy(same.get()));
    for (guint index = 0; index < gst_caps_get_size(converted.get()); ++index) {
        GstStructure* structure = gst_caps_get_structure(converted.get(), index);
        gst_structure_remove_fields(structure, "format", "colorimetry", "chroma-site",
                                    hdr_fields[0], hdr_fields[1], nullptr);
        if (changes.size)
            gst_structure_remove_fields(structure, "width", "height", "pixel-aspect-ratio",
                                        nullptr);
        if (changes.rate)
            gst_structure_remove_field(structure, "framerate");
    }
    return filtered(Owned<GstCaps>(gst_caps_merge(caps_in(kinds, same.get()).release(),
                                                  caps_in(kinds, converted.get()).release())),
                    filter);
}

Owned<GstCaps> without_colour_wishes(GstCaps* caps, Changes changes)
{
    Owned<GstCaps> rest(gst_caps_copy(caps));
    for (guint index = 0; index < gst_caps_get_size(rest.get()); ++index)
        if (GstStructure* structure = gst_caps_get_structure(rest.get(), index);
            changes.colour_space || !demands_hdr(structure))
            gst_structure_remove_fields(structure, "colorimetry", hdr_fields[0], hdr_fields[1],
                                        nullptr);
    return rest;
}

const GstVideoFormatInfo* format_with_alpha(const GstVideoFormatInfo& format)
{
    GstVideoFormatInfo transparent = format;
    transparent.flags = GstVideoFormatFlags(guint(format.flags) | GST_VIDEO_FORMAT_FLAG_ALPHA);
    return gst_video_format_get_info(
        std::ranges::min(supported_formats(), {}, [&](GstVideoFormat other) {
            return conversion_cost(transparent, *gst_video_format_get_info(other));
        }));
}

// Our filters offer every format to upstream even before a sink that takes anything, such as a
// file. So if the answer is just that, only a mixer further on can have a use for alpha.
bool peer_uses_alpha(GstPad* source_pad)
{
    const Owned<GstCaps> caps =
        with_plain_fields(Owned<GstCaps>(gst_pad_peer_query_caps(source_pad, nullptr)).get());
    if (gst_caps_is_subset(template_caps(GST_PAD_SRC, Memory::system).get(), caps.get()) &&
        (gst_caps_is_any(caps.get()) || names(caps.get(), opencl_memory()))) {
        const Owned<GstQuery> query(
            gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(alpha_query_name)));
        return gst_pad_peer_query(source_pad, query.get());
    }
    for (guint index = 0; index < gst_caps_get_size(caps.get()); ++index) {
        const GstStructure* structure = gst_caps_get_structure(caps.get(), index);
        for (const GstVideoFormat format : supported_formats())
            if (GST_VIDEO_FORMAT_INFO_HAS_ALPHA(gst_video_format_get_info(format)) &&
                allows(structure, "format", G_TYPE_STRING, gst_video_format_to_string(format)))
                return true;
    }
    return false;
}

Owned<GstCaps> closest_caps(GstPad* source_pad, GstCaps* allowed, const GstVideoInfo& wanted,
                            GstCaps* input)
{
    const GstStructure* given = gst_caps_get_structure(input, 0);
    const Owned<GstCaps> options = with_plain_fields(allowed);
    const Candidate best =
        best_candidate(options.get(), wanted, given, preferred_kinds(source_pad));
    if (best.format == GST_VIDEO_FORMAT_UNKNOWN)
        return Owned<GstCaps>(gst_caps_new_empty());

    Owned<GstCaps> caps(gst_caps_copy_nth(options.get(), best.index));
    GstStructure* structure = gst_caps_get_structure(caps.get(), 0);
    const auto is_said = [&](const char* field) {
        return gst_structure_has_field(given, field) || gst_structure_has_field(structure, field);
    };
    const bool states_pixel_aspect_ratio = is_said("pixel-aspect-ratio");

    gst_structure_set(structure, "format", G_TYPE_STRING, gst_video_format_to_string(best.format),
                      nullptr);
    settle_geometry(structure, wanted, *gst_video_format_get_info(best.format));
    if (is_said("framerate"))
        settle_fraction(structure, "framerate", wanted.fps_n, wanted.fps_d);
    settle_colour(structure, best.format, wanted, given);
    if (!gst_structure_has_field(given, "interlace-mode") && is_said("interlace-mode"))
        gst_structure_fixate_field_string(structure, "interlace-mode", "progressive");
    gst_structure_fixate(structure);

    const std::optional<GstVideoInfo> result = video_info_of(caps.get());
    if (!result)
        return with_own_fields(caps.get());
    if (!states_pixel_aspect_ratio && result->par_n == result->par_d)
        gst_structure_remove_field(structure, "pixel-aspect-ratio");
    settle_light_levels(structure, *result, input);
    if (result->interlace_mode == wanted.interlace_mode &&
        GST_VIDEO_INFO_FIELD_ORDER(&*result) == GST_VIDEO_INFO_FIELD_ORDER(&wanted))
        return with_own_fields(caps.get());
    return with_own_fields(with_interlacing(source_pad, std::move(caps), wanted).get());
}

bool same_pixels(const GstVideoInfo& one, const GstVideoInfo& other)
{
    return one.finfo == other.finfo && one.width == other.width && one.height == other.height &&
           gst_video_colorimetry_is_equal(&one.colorimetry, &other.colorimetry) &&
           same_chroma_grid(Frame::over(nullptr, one), Frame::over(nullptr, other));
}

} // namespace ocl
