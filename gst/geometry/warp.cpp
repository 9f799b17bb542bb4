// oclwarp: moves each pixel by a flow, from the frame's meta or from a file.
#include "geometry/sampling.hpp"

#include "element/effect.hpp"
#include "plugin.hpp"
#include "shared/flow/flo_file.hpp"
#include "shared/flow/meta.hpp"
#include "shared/loaded.hpp"

namespace ocl {
namespace {

enum class Mode { dense, global };

struct WarpSettings {
    double amount = 1;
    Mode mode = Mode::dense;
    Interpolation interpolation = Interpolation::bilinear;
    WarpBorder border = WarpBorder::replicate;
    Location location;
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
        location(&S::location, "location",
                 "A Middlebury .flo file to use for every frame, in place of the frames' own flow"),
    };
}

std::string size_text(int width, int height)
{
    return std::to_string(width) + "x" + std::to_string(height);
}

class Warp : public Effect<WarpSettings> {
    void render(FrameContext& frame) override
    {
        reloader_.follow(frame.stream(), "flow file", settings.location, [&] { load(frame); });
        const Flow flow = loaded_ ? *loaded_ : flow_on_frame(frame);
        check_size(flow, frame, loaded_ ? "in the file" : "on the frame");

        const Kernel kernel{
            "geometry/warp",
            {{"INTERPOLATION", settings.interpolation}, {"BORDER", settings.border}}};
        const std::array global{float(flow.global.u), float(flow.global.v)};
        frame.send(frame.draw([&](const FieldPair& field) {
            frame.run().draw(kernel, field.out, field.in, flow.layout, flow.vectors, flow.patches,
                             settings.amount, settings.mode == Mode::dense, global, field.first_row,
                             field.row_step);
        }));
    }

    void load(FrameContext& frame)
    {
        const std::string& path = settings.location.path;
        if (path.empty())
            return loaded_.reset();
        const FloFile file = read_flo(path);
        const Flow flow = Flow::from_pairs(frame.run(), file.width, file.height, file.pairs);
        check_size(flow, frame, "in \"" + path + "\"");
        loaded_ = flow;
    }

    static void check_size(const Flow& flow, FrameContext& frame, const std::string& where)
    {
        const GstVideoInfo& info = frame.stream().input_info();
        if (flow.width != info.width || flow.height != info.height)
            throw Error(Error::Kind::format,
                        "The flow " + where + " is " + size_text(flow.width, flow.height) +
                            ", but the video is " + size_text(info.width, info.height) +
                            ". They must have the same size.");
    }

    static Flow flow_on_frame(FrameContext& frame)
    {
        if (frame.stream().is_warming_up())
            return Flow::still(frame.run(), frame.pixels().width, frame.pixels().height);
        if (std::optional<Flow> flow = flow_on(frame.run(), frame.buffer()))
            return *flow;
        throw Error(Error::Kind::settings,
                    "The frame carries no flow. Put `oclflow view=none` before this element, with "
                    "no scaling between them, or set `location` to a .flo file.");
    }

    Reloader<Location> reloader_;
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
