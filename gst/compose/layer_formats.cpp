#include "compose/layer_formats.hpp"

#include "video/colour_space.hpp"
#include "video/packing.hpp"

#include <algorithm>
#include <utility>

namespace ocl {
namespace {

/// It holds any picture well enough.
constexpr GstVideoFormat widest = GST_VIDEO_FORMAT_RGBA64_LE;

bool same_subsampling(const GstVideoFormatInfo& one, const GstVideoFormatInfo& other)
{
    return one.w_sub[1] == other.w_sub[1] && one.h_sub[1] == other.h_sub[1];
}

/// Whether converting only moves samples about.
bool repacks_into(const GstVideoFormatInfo& from, GstVideoFormat format)
{
    const GstVideoFormatInfo& to = *gst_video_format_get_info(format);
    constexpr int model = GST_VIDEO_FORMAT_FLAG_YUV | GST_VIDEO_FORMAT_FLAG_RGB;
    return (from.flags & model) == (to.flags & model) && same_subsampling(from, to) &&
           from.depth[0] <= to.depth[0] && from.n_components <= to.n_components;
}

/// The format of grey that a mask's first plane is, if any.
GstVideoFormat luma_plane_format(const GstVideoFormatInfo& format)
{
    if (GST_VIDEO_FORMAT_INFO_IS_GRAY(&format))
        return format.format;
    return GST_VIDEO_FORMAT_INFO_IS_YUV(&format) && format.pixel_stride[0] == 1
               ? GST_VIDEO_FORMAT_GRAY8
               : GST_VIDEO_FORMAT_UNKNOWN;
}

} // namespace

// Among SDR curves, and among the narrow primaries, codes are taken as they are: so does
// `compositor`, and an sRGB logo keeps its values over BT.709 video.
bool LayerFormats::changes_colour_space(const GstVideoInfo& info) const
{
    const auto is_wide = [](const GstVideoInfo& of) {
        return of.colorimetry.primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020;
    };
    return (is_hdr(info) || is_hdr(out_) || is_wide(info) != is_wide(out_)) &&
           !same_colour_space(info, out_);
}

void LayerFormats::choose(std::span<const GstVideoInfo* const> pictures,
                          std::span<const GstVideoInfo* const> masks, const GstVideoInfo& out)
{
    out_ = out;
    converted_before_ = std::exchange(converted_, {});

    std::vector<KernelFormat> found;
    for (const GstVideoInfo* picture : pictures) {
        const GstVideoInfo info = working_info(*picture);
        const GstVideoFormat format = changes_colour_space(info) ? widest : info.finfo->format;
        if (std::ranges::count(found, format, &KernelFormat::format) == 0)
            found.push_back(format == widest
                                ? KernelFormat(widest)
                                : KernelFormat(Frame::over(nullptr, info),
                                               !same_subsampling(*info.finfo, *out.finfo)));
    }
    if (found.empty())
        found.emplace_back(out.finfo->format);
    // The output's own format first, and an order that a change of z-order leaves alone.
    std::ranges::sort(found, {}, [&](const KernelFormat& entry) {
        return std::pair(entry.format != out.finfo->format, entry.format);
    });

    pictures_.clear();
    for (const KernelFormat& entry : found) {
        const auto holds = [&](const KernelFormat& slot) {
            return repacks_into(*gst_video_format_get_info(entry.format), slot.format);
        };
        if (found.size() <= 2 || std::ranges::none_of(pictures_, holds))
            pictures_.push_back(entry);
    }
    if (pictures_.size() > 2)
        pictures_ = {pictures_.front(), KernelFormat(widest)};

    const bool are_bytes = std::ranges::all_of(masks, [](const GstVideoInfo* info) {
        return luma_plane_format(*info->finfo) == GST_VIDEO_FORMAT_GRAY8;
    });
    mask_.reset();
    if (!masks.empty())
        mask_.emplace(are_bytes ? GST_VIDEO_FORMAT_GRAY8 : GST_VIDEO_FORMAT_GRAY16_LE);
}

std::size_t LayerFormats::slot_of(const Frame& frame) const
{
    return pictures_.front().format == frame.info.finfo->format ? 0 : 1;
}

Frame LayerFormats::as_picture(Recorder& run, const Frame& frame, std::uint64_t serial)
{
    if (changes_colour_space(frame.info))
        return converted(run, frame, serial, widest, true);
    if (std::ranges::count(pictures_, frame.info.finfo->format, &KernelFormat::format) != 0)
        return frame;
    const GstVideoFormat first = pictures_.front().format;
    return converted(run, frame, serial,
                     repacks_into(*frame.info.finfo, first) ? first : pictures_.back().format,
                     false);
}

Frame LayerFormats::as_mask(Recorder& run, const Frame& frame, std::uint64_t serial)
{
    const GstVideoFormat format = mask_ ? mask_->format : GST_VIDEO_FORMAT_UNKNOWN;
    return luma_plane_format(*frame.info.finfo) == format
               ? frame
               : converted(run, frame, serial, format, false);
}

Frame LayerFormats::converted(Recorder& run, const Frame& frame, std::uint64_t serial,
                              GstVideoFormat format, bool to_output_space)
{
    GstVideoInfo info;
    gst_video_info_set_interlaced_format(&info, format,
                                         frame.interlaced ? GST_VIDEO_INTERLACE_MODE_INTERLEAVED
                                                          : GST_VIDEO_INTERLACE_MODE_PROGRESSIVE,
                                         frame.width, frame.height);
    const GstVideoColorimetry& wanted = (to_output_space ? out_ : frame.info).colorimetry;
    if (!to_output_space && repacks_into(*frame.info.finfo, format)) {
        info.colorimetry = frame.info.colorimetry;
        info.chroma_site = frame.info.chroma_site;
    }
    info.colorimetry.transfer = wanted.transfer;
    info.colorimetry.primaries = wanted.primaries;

    const auto kept = converted_before_.find(serial);
    if (kept != converted_before_.end() && kept->second.info.finfo == info.finfo &&
        gst_video_colorimetry_is_equal(&kept->second.info.colorimetry, &info.colorimetry))
        return converted_[serial] = kept->second;

    const Frame& result = converted_[serial] = run.scratch(info);
    if (!to_output_space) {
        run.copy(frame, result);
        return result;
    }
    // HDR in an SDR output gets a fixed curve, which has no history to keep for each input.
    for (const FieldPair& field : field_pairs(frame, result))
        tone_mapper_.draw(run, field.in, field.out, {.curve = Curve::bt2390, .peak = 1000});
    return result;
}

} // namespace ocl
