// oclconvert: any format, colorimetry, size and direction to any other.
#include "element/effect.hpp"
#include "element/metas.hpp"
#include "elements.hpp"
#include "ops/resample.hpp"
#include "ops/tone_mapper.hpp"

#include <algorithm>
#include <cmath>

namespace ocl {
namespace {

struct ConvertSettings {
    Method method = Method::bicubic;
    bool add_borders = true;
    GstVideoOrientationMethod direction = GST_VIDEO_ORIENTATION_IDENTITY;
};

Properties convert_properties()
{
    using S = ConvertSettings;
    return {
        choice(&S::method, "method", "The scaling filter", "GstOclScaleMethod",
               {{"nearest", "The nearest pixel, unfiltered"},
                {"bilinear", "A triangle"},
                {"bicubic", "Catmull-Rom"},
                {"lanczos", "Lanczos, with three lobes"}}),
        toggle(&S::add_borders, "add-borders",
               "Add black borders where the aspect ratio would otherwise change"),
        choice(&S::direction, "video-direction",
               "Rotation or flip; `auto` follows the stream's tag",
               GST_TYPE_VIDEO_ORIENTATION_METHOD)
            .renegotiates(),
    };
}

GstTagList* tags_of(GstEvent* event)
{
    GstTagList* tags = nullptr;
    if (GST_EVENT_TYPE(event) == GST_EVENT_TAG)
        gst_event_parse_tag(event, &tags);
    return tags;
}

void transpose(GstVideoInfo& info)
{
    std::swap(info.width, info.height);
    std::swap(info.par_n, info.par_d);
}

/// Pixels on each side that give `picture` its shape in `frame`, in whole samples of chroma.
std::array<int, 2> border_around(const GstVideoInfo& picture, const GstVideoInfo& frame)
{
    const auto aspect = [](const GstVideoInfo& info) {
        return double(info.width) * info.par_n / info.par_d / info.height;
    };
    const auto side = [](int pixels, double share, int unit) {
        const int wanted = int(std::lround(pixels * (1 - std::min(share, 1.0)) / 2 / unit - 1e-6));
        return unit * std::clamp(wanted, 0, (pixels - 1) / 2 / unit);
    };
    const double ratio = aspect(picture) / aspect(frame);
    const int fields = GST_VIDEO_INFO_IS_INTERLACED(&frame) ? 2 : 1;
    return {side(frame.width, ratio, 1 << frame.finfo->w_sub[1]),
            side(frame.height, 1 / ratio, fields << frame.finfo->h_sub[1])};
}

Point moved(Point at, const GstVideoInfo& from, const GstVideoInfo& to,
            const Resampler::Options& how)
{
    std::array shares{at.real() / from.width, at.imag() / from.height};
    if (how.turn.transposes)
        std::swap(shares[0], shares[1]);
    const auto along = [&](int axis, int pixels) {
        return std::lerp(how.border[axis], pixels - how.border[axis],
                         how.turn.flips[axis] ? 1 - shares[axis] : shares[axis]);
    };
    return {along(0, to.width), along(1, to.height)};
}

class Convert : public Effect<ConvertSettings> {
    Turn turn() const
    {
        return Turn::of(settings.direction == GST_VIDEO_ORIENTATION_AUTO ? tagged_
                                                                         : settings.direction);
    }

    Resampler::Options options_for(GstVideoInfo in, const GstVideoInfo& out) const
    {
        if (turn().transposes)
            transpose(in);
        return {settings.method, turn(),
                settings.add_borders ? border_around(in, out) : std::array{0, 0}};
    }

    bool moves_pixels(const GstVideoInfo& in, const GstVideoInfo& out) const
    {
        return in.width != out.width || in.height != out.height || turn() != Turn{} ||
               options_for(in, out).border != std::array{0, 0};
    }

    void prefer(GstVideoInfo& out) const override
    {
        if (turn().transposes)
            transpose(out);
    }

    void receive(Stream& stream, GstBuffer* input) override
    {
        const GstVideoInfo& from = stream.input_info();
        const GstVideoInfo& to = stream.output_info();
        const bool moves = moves_pixels(from, to);
        if (!moves && same_tones(from, to))
            return stream.send(stream.unchanged(input));

        Resampler::Options options = options_for(from, to);
        Frame in = stream.import(input);
        if (in.interlaced && (options.turn.transposes || options.turn.flips[1]))
            throw Error(Error::Kind::format,
                        "Turning interlaced video, or flipping it vertically, would upset its "
                        "fields. Put `deinterlace` before oclconvert.");
        Picture output = stream.allocate(input);
        if (in.height == 1 || to.height == 1)
            in.interlaced = output.frame.interlaced = false;
        if (moves)
            move_regions(input, output.buffer.get(), to,
                         [&](Point at) { return moved(at, from, to, options); });
        options.border[1] /= output.frame.interlaced ? 2 : 1;
        for (const FieldPair& field : field_pairs(in, output.frame))
            convert(stream.run(), field.in, field.out, moves ? &options : nullptr);
        stream.send(std::move(output.buffer));
    }

    void convert(Recorder& run, const Frame& in, const Frame& out, const Resampler::Options* move)
    {
        if (!move)
            return mapper_.draw(run, in, out);
        if (same_tones(in.info, out.info))
            return resampler_.draw(run, in, out, *move);
        const Frame between = frame_between(run, in.info, out);
        resampler_.draw(run, in, between, *move);
        mapper_.draw(run, between, out);
    }

    void observe(Stream& stream, GstEvent* event) override
    {
        mapper_.observe(event);
        const Turn before = turn();
        if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START)
            tagged_ = GST_VIDEO_ORIENTATION_IDENTITY;
        if (GstTagList* tags = tags_of(event))
            gst_video_orientation_from_tag(tags, &tagged_);
        if (turn() != before)
            gst_pad_mark_reconfigure(GST_PAD(stream.element()->srcpads->data));
    }

    /// A direction that has been applied must not be applied again downstream.
    Owned<GstEvent> substitute(GstEvent* event) const override
    {
        const GstTagList* tags = tags_of(event);
        if (!tags || settings.direction != GST_VIDEO_ORIENTATION_AUTO ||
            gst_tag_list_get_tag_size(tags, GST_TAG_IMAGE_ORIENTATION) == 0)
            return nullptr;
        GstTagList* upright = gst_tag_list_copy(tags);
        gst_tag_list_add(upright, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, "rotate-0",
                         nullptr);
        return Owned<GstEvent>(gst_event_new_tag(upright));
    }

    void reset() override { mapper_.reset(); }

    GstVideoOrientationMethod tagged_ = GST_VIDEO_ORIENTATION_IDENTITY;
    Resampler resampler_;
    ToneMapper mapper_;
};

} // namespace

bool register_convert(GstPlugin* plugin)
{
    return register_filter<Convert>(
        plugin,
        {.name = "oclconvert",
         .title = "OpenCL converter and scaler",
         .category = "Filter/Converter/Video/Scaler/Colorspace",
         .description = "Converts format and colorimetry, scales, rotates and flips",
         .properties = convert_properties()},
        {.size = true, .tones = true});
}

} // namespace ocl
