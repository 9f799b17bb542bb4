// oclblend: weighted blending and compositing of any number of streams.
#include "compose/compositor.hpp"
#include "compose/grid.hpp"
#include "mixer/mix_effect.hpp"
#include "plugin.hpp"

#include <algorithm>
#include <cmath>

namespace ocl {
namespace {

enum class Mode { linear, over };
enum class Operator { source, over, add };
enum class Sizing { none, keep_aspect_ratio, keep_aspect_ratio_with_crop };
enum class Layout { manual, grid };

struct BlendSettings {
    Mode mode = Mode::linear;
    Layout layout = Layout::manual;
    Background background = Background::black;
    bool linear_light = false;
    bool zero_size_is_unscaled = true;
    bool ignore_inactive_pads = false;
};

struct PadSettings {
    int x = 0;
    int y = 0;
    int width = -1;
    int height = -1;
    double alpha = 1;
    Operator operation = Operator::over;
    Sizing sizing = Sizing::none;
    double feather = 0;
    int crop_left = 0;
    int crop_right = 0;
    int crop_top = 0;
    int crop_bottom = 0;
    double fade_start = 0;
    double fade_duration = 0;
    FadeShape fade_shape = FadeShape::dissolve;

    Rectangle crop_of(const GstVideoInfo& in) const
    {
        return {crop_left, crop_top, in.width - crop_left - crop_right,
                in.height - crop_top - crop_bottom};
    }

    bool fades() const { return fade_start > 0 || fade_duration > 0; }

    /// From 0 before the fade to 1 after it.
    double faded_in(double seconds) const
    {
        if (fade_duration == 0)
            return seconds >= fade_start ? 1 : 0;
        return std::clamp((seconds - fade_start) / fade_duration, 0.0, 1.0);
    }
};

Properties blend_properties()
{
    using S = BlendSettings;
    return {
        choice(&S::mode, "mode", "How the inputs are mixed", "GstOclBlendMode",
               {{"linear", "Their weighted mean"}, {"over", "Each over those below it"}}),
        choice(&S::layout, "layout", "How the inputs are placed", "GstOclBlendLayout",
               {{"manual", "By each pad's position and size"},
                {"grid", "In equal tiles, which follow the inputs as they come and go"}})
            .renegotiates(),
        choice(&S::background, "background", "What shows where no input does",
               "GstOclBlendBackground",
               {{"checker", "Grey squares"},
                {"black", "Black"},
                {"white", "White"},
                {"transparent", "Nothing, where the output has alpha, else black"}}),
        toggle(&S::linear_light, "linear-light", "Mix light, rather than gamma-encoded values"),
        toggle(&S::ignore_inactive_pads, "ignore-inactive-pads",
               "When live, stop waiting for pads that have never had a frame"),
        toggle(&S::zero_size_is_unscaled, "zero-size-is-unscaled",
               "Whether a pad's width or height of 0 means the input's own, rather than nothing"),
    };
}

Properties pad_properties()
{
    using S = PadSettings;
    constexpr int far = 1 << 20;
    constexpr double year = 365 * 24 * 3600;
    return {
        number(&S::x, "xpos", "Left edge in the output", -far, far),
        number(&S::y, "ypos", "Top edge in the output", -far, far),
        number(&S::width, "width", "Width in the output; -1 is the input's own", -1, far),
        number(&S::height, "height", "Height in the output; -1 is the input's own", -1, far),
        number(&S::alpha, "alpha", "Weight, or in over mode opacity", 0, 1),
        choice(&S::operation, "operator", "What it does to the inputs below it, in over mode",
               "GstOclBlendOperator",
               {{"source", "Replaces them"},
                {"over", "Covers them"},
                {"add", "Covers them, and adds its alpha"}}),
        choice(&S::sizing, "sizing-policy", "How it fills its width and height",
               "GstOclBlendSizing",
               {{"none", "Stretched"},
                {"keep-aspect-ratio", "Centred, in its own shape"},
                {"keep-aspect-ratio-with-crop", "In its own shape, cropped to fill them"}}),
        number(&S::feather, "feather", "Output pixels over which its weight rises from each edge",
               0, largest_side),
        number(&S::crop_left, "crop-left", "Input pixels cut from the left", 0, largest_side),
        number(&S::crop_right, "crop-right", "Input pixels cut from the right", 0, largest_side),
        number(&S::crop_top, "crop-top", "Input pixels cut from the top", 0, largest_side),
        number(&S::crop_bottom, "crop-bottom", "Input pixels cut from the bottom", 0, largest_side),
        number(&S::fade_start, "fade-start", "Stream time, in seconds, until which it is hidden", 0,
               year),
        number(&S::fade_duration, "fade-duration",
               "Seconds in which it then takes the place of the inputs below it", 0, year),
        choice(&S::fade_shape, "fade-shape", "How it appears during its fade",
               "GstOclBlendFadeShape",
               {{"dissolve", "Everywhere at once"},
                {"wipe-left", "Behind an edge that moves to the left"},
                {"wipe-right", "Behind an edge that moves to the right"},
                {"wipe-up", "Behind an edge that moves up"},
                {"wipe-down", "Behind an edge that moves down"},
                {"circle", "In a circle that grows from its centre"}}),
    };
}

int whole_pixels(double size) { return int(std::clamp(size + 1e-6, 1.0, 0x1p22)); }

/// How much wider an input's pixels are than the output's.
double widening_of(const GstVideoInfo& in, const GstVideoInfo& out)
{
    return double(in.par_n) * out.par_d / in.par_d / out.par_n;
}

/// The largest rectangle of this aspect ratio in the middle of `frame`.
Rectangle fitted_in(const Rectangle& frame, double aspect)
{
    const int width = std::min(frame.width, whole_pixels(frame.height * aspect));
    const int height = std::min(frame.height, whole_pixels(frame.width / aspect));
    return {frame.x + (frame.width - width) / 2, frame.y + (frame.height - height) / 2, width,
            height};
}

class Blend : public MixEffect<BlendSettings> {
    struct Geometry {
        Rectangle crop;
        Rectangle frame; // What the properties ask for,
        Rectangle place; // and the part of that which the picture fills.
    };

    Geometry geometry_of(const Input& input, const GstVideoInfo& out) const
    {
        const auto& pad = input.as<PadSettings>();
        const GstVideoInfo& in = input.pad->info();
        const Rectangle crop = pad.crop_of(in);
        const int least = settings.zero_size_is_unscaled ? 1 : 0;
        Rectangle frame{pad.x, pad.y, pad.width < least ? crop.width : pad.width,
                        pad.height < least ? crop.height : pad.height};
        if (crop.is_empty() || frame.is_empty())
            return {};

        const double widening = widening_of(in, out);
        if (pad.sizing == Sizing::none || pad.width < least)
            frame.width = whole_pixels(frame.width * widening);
        if (pad.sizing == Sizing::keep_aspect_ratio)
            return {crop, frame, fitted_in(frame, crop.width * widening / crop.height)};
        if (pad.sizing == Sizing::keep_aspect_ratio_with_crop)
            return {fitted_in(crop, frame.width / widening / frame.height), frame, frame};
        return {crop, frame, frame};
    }

    void arrange(std::span<Input> inputs, const GstVideoInfo& out, double seconds) const override
    {
        if (settings.layout != Layout::grid)
            return;
        std::vector<PadSettings*> shown;
        std::vector<double> aspects;
        for (Input& input : inputs) {
            auto& pad = std::any_cast<PadSettings&>(input.settings);
            const Rectangle crop = pad.crop_of(input.pad->info());
            if (input.pad->has_picture() && pad.alpha * pad.faded_in(seconds) > 0 &&
                !crop.is_empty()) {
                shown.push_back(&pad);
                aspects.push_back(crop.width * widening_of(input.pad->info(), out) / crop.height);
            } else {
                pad.crop_left = largest_side; // It takes no clicks either.
            }
        }
        for (std::size_t index = 0;
             const Rectangle& tile : grid_of(aspects, out.width, out.height)) {
            PadSettings& pad = *shown[index++];
            std::tie(pad.x, pad.y, pad.width, pad.height) =
                std::tie(tile.x, tile.y, tile.width, tile.height);
            pad.sizing = std::max(pad.sizing, Sizing::keep_aspect_ratio);
        }
    }

    bool ignores_inactive_pads() const override { return settings.ignore_inactive_pads; }

    Background background_of(const Frame& out) const
    {
        return settings.background == Background::transparent &&
                       !GST_VIDEO_INFO_HAS_ALPHA(&out.info)
                   ? Background::black
                   : settings.background;
    }

    Operation operation_of(const PadSettings& pad, const Frame& out) const
    {
        if (settings.mode == Mode::over)
            return std::array{Operation::source, Operation::over,
                              Operation::add}[int(pad.operation)];
        if (!pad.fades())
            return Operation::average;
        return background_of(out) == Background::transparent ? Operation::over
                                                             : Operation::dissolve;
    }

    void prefer(std::span<const Input> inputs, GstVideoInfo& out) const override
    {
        int width = 0;
        int height = 0;
        for (const Input& input : inputs) {
            const Rectangle frame = geometry_of(input, out).frame;
            width = std::max(width, frame.x + frame.width);
            height = std::max(height, frame.y + frame.height);
            const GstVideoInfo& in = input.pad->info();
            if (settings.background == Background::transparent && GST_VIDEO_INFO_HAS_ALPHA(&in) &&
                !GST_VIDEO_INFO_HAS_ALPHA(&out) && !is_hdr(out)) {
                out.finfo = in.finfo;
                out.colorimetry = in.colorimetry;
            }
        }
        if (settings.layout == Layout::grid)
            return;
        out.width = width > 0 ? width : out.width;
        out.height = height > 0 ? height : out.height;
    }

    Window window_of(const Input& input, const GstVideoInfo& out) const override
    {
        const auto [crop, frame, place] = geometry_of(input, out);
        if (crop.is_empty())
            return {.placement = {.origin = {-largest_side, -largest_side}}};
        const double across = double(place.width) / crop.width;
        const double down = double(place.height) / crop.height;
        return {{{place.x - across * crop.x, place.y - down * crop.y}, {across, 0}, {0, down}},
                {place.x, place.y, place.width, place.height}};
    }

    /// Moves an interlaced picture down a row if its first field would land in the output's second.
    static void keep_field_order(const Input& input, const GstVideoInfo& out, Geometry& geometry)
    {
        const bool swaps_fields = ((geometry.crop.y - geometry.place.y) & 1) != 0;
        if (!GST_VIDEO_INFO_IS_INTERLACED(&input.pad->info()) ||
            !GST_VIDEO_INFO_IS_INTERLACED(&out) || swaps_fields == input.has_other_field_order)
            return;
        // One that is cropped to fill its rectangle has rows to spare, and so leaves no gap.
        if (geometry.crop.y > input.as<PadSettings>().crop_top)
            --geometry.crop.y;
        else
            ++geometry.place.y;
    }

    Layer layer_of(const Input& input, const Frame& out, double seconds) const
    {
        const auto& pad = input.as<PadSettings>();
        Geometry geometry = geometry_of(input, out.info);
        keep_field_order(input, out.info, geometry);
        return {.picture = {},
                .mask = {},
                .crop = geometry.crop,
                .place = geometry.place,
                .operation = operation_of(pad, out),
                .alpha = pad.alpha,
                .fade = pad.faded_in(seconds),
                .fade_shape = pad.fade_shape,
                .feather = pad.feather};
    }

    /// Fills layers_ with the inputs that can be seen. The others are never uploaded.
    void gather_layers(Recorder& run, std::span<const Input> inputs, const Frame& out,
                       double seconds)
    {
        const Rectangle whole{0, 0, out.width, out.height};
        layers_.clear();
        solids_.clear();
        for (auto next = inputs.rbegin(); next != inputs.rend(); ++next) {
            const Input& input = *next;
            Layer& layer = layers_.emplace_back(layer_of(input, out, seconds));
            const Rectangle box = layer.place.within(whole);
            const auto hides = [&](const Rectangle& above) { return above.contains(box); };
            if (!input.pad->has_picture() || layer.alpha * layer.fade == 0 || box.is_empty() ||
                std::ranges::any_of(solids_, hides)) {
                layers_.pop_back();
                continue;
            }
            if (layer.operation != Operation::average && !input.auxiliary &&
                layer.is_solid(input.pad->info()))
                solids_.push_back(box);
            layer.picture = formats_.as_picture(run, input.pad->frame(), input.pad->serial());
            if (InputPad* mask = input.auxiliary; mask && mask->has_picture())
                layer.mask = formats_.as_mask(run, mask->frame(), mask->serial());
        }
        std::ranges::reverse(layers_);
    }

    void process(Recorder& run, std::span<const Input> inputs, const Frame& out,
                 double seconds) override
    {
        std::vector<const GstVideoInfo*> pictures;
        std::vector<const GstVideoInfo*> masks;
        pictures.reserve(inputs.size());
        for (const Input& input : inputs) {
            pictures.push_back(&input.pad->info());
            if (input.auxiliary)
                masks.push_back(&input.auxiliary->info());
        }
        formats_.choose(pictures, masks, out.info);

        gather_layers(run, inputs, out, seconds);
        mixer_.draw(run, formats_, layers_,
                    {background_of(out), settings.mode == Mode::over, settings.linear_light}, out);
        layers_.clear();
    }

    std::vector<Layer> layers_; // These two are kept for their capacity.
    std::vector<Rectangle> solids_;
    LayerFormats formats_;
    Compositor mixer_;
};

bool register_blend(GstPlugin* plugin)
{
    return register_mixer<Blend>(
        plugin,
        {.name = "oclblend",
         .title = "OpenCL blend",
         .category = "Filter/Editor/Video/Compositor",
         .description = "Mixes any number of streams by weight, or lays them over one another",
         .properties = blend_properties()},
        {.input = "sink_%u",
         .auxiliary = "mask_%u",
         .properties = pad_properties(),
         .defaults = PadSettings{},
         .is_canvas = true});
}

const Registration registration(register_blend);

} // namespace
} // namespace ocl
