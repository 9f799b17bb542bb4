// oclwarp: moves each pixel by a flow, from the frame's meta or from a file.
#include "geometry/sampling.hpp"

#include "element/effect.hpp"
#include "plugin.hpp"
#include "shared/flow/flo_file.hpp"
#include "shared/flow/meta.hpp"

namespace ocl {
namespace {

enum class Mode { dense, global };

struct WarpSettings {
    double amount = 1;
    Mode mode = Mode::dense;
    Interpolation interpolation = Interpolation::bilinear;
    WarpBorder border = WarpBorder::replicate;
    std::string location;
};

Properties warp_properties()
{
    using S = WarpSettings;
    return {
        number(&S::amount, "amount",
               "Multiplies the flow: out(x, y) = in(x + amount * u, y + amount * v)", -1000, 1000),
        choice(&S::mode, "mode", "Which motion is used", "GstOclWarpMode",
               {{"dense", "Each pixel's own vector"},
                {"global", "One shift for the whole frame, the global motion"}}),
        choice(&S::interpolation, "interpolation", "How the picture is read between its pixels",
               "GstOclWarpInterpolation",
               {{"bilinear", "From 2x2 pixels"},
                {"bicubic", "From 4x4 pixels (Catmull-Rom), which is sharper"}}),
        choice(&S::border, "border", "What lies outside the frame", "GstOclWarpBorder",
               {{"replicate", "The nearest pixel"},
                {"zero", "Black, or transparent if the input has alpha"},
                {"mirror", "The picture, reflected"}}),
        text(&S::location, "location",
             "A Middlebury .flo file to use for every frame, in place of the frames' own flow"),
    };
}

std::string size_text(int width, int height)
{
    return std::to_string(width) + "x" + std::to_string(height);
}

class Warp : public Effect<WarpSettings> {
    void receive(Stream& stream, GstBuffer* input) override
    {
        const Flow flow = flow_for(stream, input);
        const GstVideoInfo& info = stream.input_info();
        if (flow.width != info.width || flow.height != info.height)
            throw Error(Error::Kind::format,
                        "The flow " +
                            (settings.location.empty() ? "on the frame"
                                                       : "in \"" + settings.location + "\"") +
                            " is " + size_text(flow.width, flow.height) + ", but the video is " +
                            size_text(info.width, info.height) + ". They must have the same size.");

        const Kernel kernel{
            "geometry/warp",
            {{"INTERPOLATION", settings.interpolation}, {"BORDER", settings.border}}};
        const std::array global{float(flow.global.u), float(flow.global.v)};
        const Frame in = stream.import(input);
        Picture output = stream.allocate(input);
        for (const auto& [source, target, first_row, row_step] : field_pairs(in, output.frame))
            stream.run().draw(kernel, target, source, flow.layout, flow.vectors, flow.patches,
                              settings.amount, settings.mode == Mode::dense, global, first_row,
                              row_step);
        stream.send(std::move(output.buffer));
    }

    Flow flow_for(Stream& stream, GstBuffer* input)
    {
        if (settings.location != loaded_from_) {
            loaded_.reset();
            if (!settings.location.empty()) {
                const FloFile file = read_flo(settings.location);
                loaded_ = Flow::from_pairs(stream.run(), file.width, file.height, file.pairs);
            }
            loaded_from_ = settings.location;
        }
        if (loaded_)
            return *loaded_;
        if (stream.is_warming_up())
            return Flow::still(stream.run(), stream.input_info().width, stream.input_info().height);
        if (std::optional<Flow> flow = flow_on(stream.run(), input))
            return *flow;
        throw Error(Error::Kind::settings,
                    "The frame carries no flow. Put `oclflow view=none` before this element, with "
                    "no scaling between them, or set `location` to a .flo file.");
    }

    std::string loaded_from_;
    std::optional<Flow> loaded_;
};

bool register_warp(GstPlugin* plugin)
{
    return register_filter<Warp>(
        plugin,
        {.name = "oclwarp",
         .title = "OpenCL warp",
         .description = "Moves each pixel by the frame's optical flow, or by a fixed map",
         .properties = warp_properties()},
        {.positions = true});
}

const Registration registration(register_warp);

} // namespace
} // namespace ocl
