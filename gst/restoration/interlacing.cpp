#include "restoration/interlacing.hpp"

#include "gst/ocl/gstoclflow.h"

namespace ocl {
namespace {

constexpr const char* mode_field = "interlace-mode";

/// A rate, a range of rates or a list of them, times a fraction. G_MAXINT stands for no limit.
void scale_rate(GValue* target, const GValue* rate, int numerator, int denominator)
{
    if (GST_VALUE_HOLDS_LIST(rate)) {
        g_value_init(target, GST_TYPE_LIST);
        for (guint index = 0; index < gst_value_list_get_size(rate); ++index) {
            GValue item = G_VALUE_INIT;
            scale_rate(&item, gst_value_list_get_value(rate, index), numerator, denominator);
            gst_value_list_append_and_take_value(target, &item);
        }
        return;
    }
    const auto scaled = [&](const GValue* fraction) {
        std::pair result(gst_value_get_fraction_numerator(fraction),
                         gst_value_get_fraction_denominator(fraction));
        if (result.first != G_MAXINT)
            gst_util_fraction_multiply(result.first, result.second, numerator, denominator,
                                       &result.first, &result.second);
        return result;
    };
    g_value_init(target, G_VALUE_TYPE(rate));
    if (GST_VALUE_HOLDS_FRACTION_RANGE(rate)) {
        const auto low = scaled(gst_value_get_fraction_range_min(rate));
        const auto high = scaled(gst_value_get_fraction_range_max(rate));
        gst_value_set_fraction_range_full(target, low.first, low.second, high.first, high.second);
    } else if (GST_VALUE_HOLDS_FRACTION(rate)) {
        const auto [frames, seconds] = scaled(rate);
        gst_value_set_fraction(target, frames, seconds);
    } else {
        g_value_copy(rate, target);
    }
}

void scale_rate(GstStructure* structure, int numerator, int denominator)
{
    if (const GValue* rate = gst_structure_get_value(structure, "framerate")) {
        GValue scaled = G_VALUE_INIT;
        scale_rate(&scaled, rate, numerator, denominator);
        gst_structure_take_value(structure, "framerate", &scaled);
    }
}

bool allows_mode(const GstStructure* structure, const char* mode)
{
    const Owned<GstStructure> probe(
        gst_structure_new("video/x-raw", mode_field, G_TYPE_STRING, mode, nullptr));
    return gst_structure_can_intersect(structure, probe.get());
}

bool is_set(GstBuffer* buffer, GstVideoBufferFlags flag)
{
    return GST_BUFFER_FLAG_IS_SET(buffer, flag);
}

} // namespace

bool Interlacing::applies_to(const GstVideoInfo& info) const
{
    return mode == DeinterlaceMode::force || GST_VIDEO_INFO_IS_INTERLACED(&info);
}

bool Interlacing::applies_to(const GstVideoInfo& info, GstBuffer* frame) const
{
    if (mode == DeinterlaceMode::automatic && info.interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED)
        return is_set(frame, GST_VIDEO_BUFFER_FLAG_INTERLACED);
    return applies_to(info);
}

std::vector<int> Interlacing::parities_in(const FrameContext& frame) const
{
    const GstVideoInfo& info = frame.stream().input_info();
    GstBuffer* buffer = frame.buffer();
    if (is_set(buffer, GST_VIDEO_BUFFER_FLAG_ONEFIELD))
        return {int(!is_set(buffer, GST_VIDEO_BUFFER_FLAG_TFF))};
    // Separate fields that lack their flags are taken to come by turns.
    if (info.interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE)
        return {int(comes_first(info, 1) == (frame.index() % 2 == 0))};

    // A frame that is flagged progressive states no order, and most interlaced video is top first.
    const bool states_order = info.interlace_mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED ||
                              is_set(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED);
    const bool says_top_first = frame.is_top_field_first() || !states_order;
    const int first =
        order == FieldOrder::automatic ? !says_top_first : order == FieldOrder::bottom_first;
    if (is_set(buffer, GST_VIDEO_BUFFER_FLAG_RFF))
        return {first, 1 - first, first};
    return {first, 1 - first};
}

bool Interlacing::comes_first(const GstVideoInfo& info, int parity) const
{
    const bool is_bottom_first =
        order == FieldOrder::automatic
            ? GST_VIDEO_INFO_FIELD_ORDER(&info) == GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST
            : order == FieldOrder::bottom_first;
    return parity == int(is_bottom_first);
}

Owned<GstCaps> Interlacing::other_side(const GstCaps* caps, GstPadDirection direction) const
{
    const bool is_input = direction == GST_PAD_SINK;
    GstCaps* result = gst_caps_new_empty();
    for (const char* name : {"progressive", "interleaved", "mixed", "alternate"}) {
        const bool is_progressive = std::string_view(name) == "progressive";
        const bool doubles_rate =
            fields == FieldChoice::all && (!is_progressive || mode == DeinterlaceMode::force);
        for (guint index = 0; index < gst_caps_get_size(caps); ++index) {
            const GstStructure* given = gst_caps_get_structure(caps, index);
            // Fixed caps that name no mode are progressive.
            const bool is_unsaid =
                gst_caps_is_fixed(caps) && !gst_structure_has_field(given, mode_field);
            if (is_input && is_unsaid ? !is_progressive
                                      : !allows_mode(given, is_input ? name : "progressive"))
                continue;
            GstStructure* other = gst_structure_copy(given);
            gst_structure_remove_field(other, "field-order");
            gst_structure_set(other, mode_field, G_TYPE_STRING, is_input ? "progressive" : name,
                              nullptr);
            if (doubles_rate)
                scale_rate(other, is_input ? 2 : 1, is_input ? 1 : 2);
            result = gst_caps_merge_structure(result, other);
        }
    }
    return Owned<GstCaps>(result);
}

void relabel_as_progressive(GstBuffer* output, int index, std::optional<int> half)
{
    GST_BUFFER_FLAG_UNSET(output, GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF |
                                      GST_VIDEO_BUFFER_FLAG_RFF | GST_VIDEO_BUFFER_FLAG_ONEFIELD);
    GST_BUFFER_DTS(output) = GST_CLOCK_TIME_NONE;
    GST_BUFFER_OFFSET(output) = GST_BUFFER_OFFSET_END(output) = GST_BUFFER_OFFSET_NONE;
    if (index > 0)
        GST_BUFFER_FLAG_UNSET(output, GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_RESYNC);
    if (GstVideoTimeCodeMeta* meta = gst_buffer_get_video_time_code_meta(output)) {
        meta->tc.config.flags =
            GstVideoTimeCodeFlags(meta->tc.config.flags & ~GST_VIDEO_TIME_CODE_FLAGS_INTERLACED);
        meta->tc.field_count = 0;
        if (half) {
            meta->tc.config.fps_n *= 2;
            meta->tc.frames = 2 * meta->tc.frames + *half;
        }
    }
    // The flow would no longer lead from the frame before.
    if (GstCustomMeta* meta = gst_buffer_get_custom_meta(output, GST_OCL_FLOW_META_NAME))
        gst_buffer_remove_meta(output, &meta->meta);
}

} // namespace ocl
