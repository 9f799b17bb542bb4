// oclssao: darkens the creases that a depth map shows.
#include "mixer/mix_effect.hpp"
#include "plugin.hpp"

#include <cmath>
#include <numbers>

namespace ocl {
namespace {

constexpr int pairs = 16;

struct SsaoSettings {
    double radius = 24;
    double strength = 1;
};

struct Arm {
    int dx, dy;
};

/// A Fibonacci spiral over half of the disc. A field's rows are `row_step` pixels apart.
std::vector<Arm> spiral(double radius, int row_step)
{
    std::vector<Arm> arms;
    for (int index = 0; index < pairs; ++index) {
        const double length = std::max(1.0, radius * std::sqrt((index + 0.5) / pairs));
        const double angle = index * std::numbers::pi / std::numbers::phi;
        arms.push_back({int(std::lround(length * std::cos(angle))),
                        int(std::lround(length * std::sin(angle) / row_step))});
    }
    return arms;
}

class Ssao : public MixEffect<SsaoSettings> {
    void process(Recorder& run, std::span<const Input> inputs, const Frame& out,
                 double /*seconds*/) override
    {
        if (inputs.empty() || !inputs[0].pad->has_picture())
            return run.draw(
                {"compose/ssao", {{"PAIRS", pairs}, {"STRETCHED", false}}, "ssao_black"}, out);
        const Frame& in = inputs[0].pad->frame();
        if (in.width != out.width || in.height != out.height)
            throw Error(Error::Kind::format, "oclssao cannot scale. Put oclconvert after it.");
        InputPad* const depth = inputs[0].auxiliary;
        if (!depth || !depth->has_picture())
            return run.copy(in, out);

        // All three are split into fields if the picture is.
        const auto fields_of = [&](Frame frame) {
            frame.interlaced = in.interlaced;
            return frame.fields();
        };
        const std::vector<Frame> depths = fields_of(depth->frame());
        const std::vector<Frame> targets = fields_of(out);
        for (std::size_t field = 0; const Frame& source : in.fields()) {
            shade(run, source, depths[field % depths.size()], targets[field]);
            ++field;
        }
    }

    void shade(Recorder& run, const Frame& in, const Frame& depth, const Frame& out)
    {
        if (const std::pair shape{settings.radius, in.row_step()}; shape != shape_) {
            arms_ = run.table(spiral(shape.first, shape.second));
            shape_ = shape;
        }
        const bool is_stretched = depth.width != in.width || depth.height != in.height;
        run.draw({"compose/ssao", {{"PAIRS", pairs}, {"STRETCHED", is_stretched}}}, out, in, depth,
                 arms_, std::max(settings.radius, 1.0),
                 settings.radius < 1 ? 0 : settings.strength);
    }

    std::pair<double, int> shape_;
    StorageRef arms_;
};

bool register_ssao(GstPlugin* plugin)
{
    using S = SsaoSettings;
    return register_mixer<Ssao>(
        plugin,
        {.name = "oclssao",
         .title = "OpenCL ambient occlusion",
         .description = "Darkens the creases and corners that a depth map shows",
         .properties =
             {
                 number(&S::radius, "radius", "Reach of the shading, in pixels", 0, 256),
                 number(&S::strength, "strength", "Depth of the shading; 0 is off", 0, 10),
             }},
        {.input = "sink", .auxiliary = "depth"});
}

const Registration registration(register_ssao);

} // namespace
} // namespace ocl
