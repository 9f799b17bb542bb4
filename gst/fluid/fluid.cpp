// oclfluid: a liquid in front of the picture, which the picture's motion stirs.
#include "element/effect.hpp"
#include "fluid/bvh.hpp"
#include "fluid/liquid.hpp"
#include "plugin.hpp"
#include "shared/flow/carried.hpp"
#include "shared/loaded.hpp"
#include "video/colour_space.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ocl {
namespace {

enum class View { liquid, particles };

struct FluidSettings {
    int particles = 5000;
    double gravity = Forces::usual_gravity;
    double viscosity = 0.02;
    double stir = 2;
    guint color = 0xFF1E8CF0;
    View view = View::liquid;
};

Properties fluid_properties()
{
    using S = FluidSettings;
    return {
        number(&S::particles, "particles",
               "More give finer splashes of the same amount of liquid; a change starts it afresh",
               1, G_MAXINT),
        number(&S::gravity, "gravity",
               "In frame heights per second squared; a negative value pulls upwards", -20, 20),
        number(&S::viscosity, "viscosity", "From 0, which flows like water, to 1, like syrup", 0,
               1),
        number(&S::stir, "stir",
               "What moves in the picture pushes the liquid up to this multiple of its own speed",
               0, 20),
        color(&S::color, "color",
              "The liquid's colour, as 0xAARRGGBB; alpha scales the tint and the highlights"),
        choice(&S::view, "view", "How the liquid is drawn", "GstOclFluidView",
               {{"liquid", "A smooth surface that tints and refracts the picture"},
                {"particles", "A dot for each particle, whiter the faster it moves"}}),
    };
}

constexpr double syrup_viscosity = 0.02; // In heights squared per second.

/// The planes of kernels/fluid/surface.cl.
struct Surface {
    static constexpr int plane_count = 5;

    int shift; // A cell is 2^shift pixels each way.
    Grid cells;
    StorageRef planes;
};

class Fluid : public Effect<FluidSettings> {
    int passes() const override { return int(settings.view); }

    /// The base calls this only to build a view's kernels.
    void process(Recorder& run, const Frame& in, const Frame& out) override
    {
        draw(run, surface_of(run, new_liquid(run, in, 1), in), {in, out, 0, 1});
    }

    void render(FrameContext& frame) override
    {
        Recorder& run = frame.run();
        const Frame& picture = frame.pixels();
        reloader_.follow(frame.stream(), "liquid", settings.particles, [&] {
            count_ = Liquid::checked_count(run.context(), settings.particles);
        });
        if (!liquid_ || liquid_->tank().count != count_)
            liquid_ = new_liquid(run, picture, count_);

        const Forces forces{settings.gravity, syrup_viscosity * settings.viscosity, settings.stir};
        const std::optional<Flow> flow = flow_into(frame);
        const double elapsed = seconds_since_last(frame);
        // Catching up on all of a long gap would make a stream that is late later still.
        const double usual =
            1e-9 * double(frame_duration(frame.stream().input_info(), frame.buffer()));
        const double longest = frame.stream().is_warming_up() ? liquid_->step_length(forces)
                                                              : std::clamp(2 * usual, 0.25, 1.0);
        if (elapsed > 0)
            liquid_->advance(run, std::min(elapsed, longest), forces, flow ? &*flow : nullptr,
                             elapsed);

        const Surface surface = surface_of(run, *liquid_, picture);
        frame.send(frame.draw([&](const FieldPair& field) { draw(run, surface, field); }));
    }

    void reset() override
    {
        liquid_.reset();
        previous_.reset();
        carried_ = {};
    }

    /// A quarter of the frame's area, near the top and left of the middle, so that it sloshes.
    static Liquid new_liquid(Recorder& run, const Frame& picture, int particles)
    {
        // Morton codes fill a square, so a longer tank would be mostly unused cells.
        const double width = std::clamp(
            FrameShape::of(picture.info).pixel_aspect * picture.width / picture.height, 0.125, 8.0);
        return {run, particles, width, {0.15 * width, 0.55, 0.5 * width, 0.5}};
    }

    /// The flow from the frame before, unless this is the first.
    std::optional<Flow> flow_into(FrameContext& frame)
    {
        Recorder& run = frame.run();
        const std::optional<FlowPyramid> before = std::exchange(previous_, std::nullopt);
        if (auto flow = carried_.next(run, frame.buffer(), frame.stream().input_info()))
            return flow;
        previous_.emplace(run, frame.pixels(), FlowPreset::fast);
        if (!before || !before->pairs_with(*previous_))
            return std::nullopt;
        return estimator_.estimate_vectors(run, *before, *previous_);
    }

    /// By the timestamps, which fall in reverse play, or else by the frame rate.
    double seconds_since_last(FrameContext& frame)
    {
        const GstClockTime now = GST_BUFFER_PTS(frame.buffer());
        const GstClockTime before = std::exchange(last_time_, now);
        if (frame.index() == 0)
            return 0;
        if (GST_CLOCK_TIME_IS_VALID(before) && GST_CLOCK_TIME_IS_VALID(now))
            return 1e-9 * std::abs(double(GST_CLOCK_DIFF(before, now)));
        return 1e-9 * double(frame_duration(frame.stream().input_info(), frame.buffer()));
    }

    Surface surface_of(Recorder& run, const Liquid& liquid, const Frame& picture) const
    {
        const Tank& tank = liquid.tank();
        const bool shows_particles = settings.view == View::particles;
        const double pixel = tank.height / double(picture.height); // In the tank's cells.
        const double radius =
            shows_particles ? std::max(0.3, 1.5 * pixel) : std::max(1.1, 3 * pixel);
        const int shift = std::clamp(std::ilogb(radius / pixel / 5), 0, 2);
        const Grid cells(((picture.width - 1) >> shift) + 1, ((picture.height - 1) >> shift) + 1);
        Surface surface{shift, cells, run.scratch(cells.bytes(Surface::plane_count))};

        const Bvh tree(run, liquid.codes(), liquid.particles(), tank.plane, tank.count);
        const int lanes = run.traits().lanes;
        const int tile_rows = run.traits().is_cpu ? 4 : 2;
        const std::array pitch{tank.width / float(picture.width) * float(1 << shift),
                               float(pixel * (1 << shift))};
        run.launch(
            {"fluid/shade", {{"SHOWS_PARTICLES", shows_particles}, {"TILE_ROWS", tile_rows}}},
            {(cells.width + lanes - 1) / lanes, (cells.height + tile_rows - 1) / tile_rows},
            into(surface.planes), cells, liquid.particles(), tank, tree.nodes, tree.count, pitch,
            radius, float(picture.height));
        return surface;
    }

    void draw(Recorder& run, const Surface& surface, const FieldPair& field) const
    {
        // Below white, a PQ signal goes roughly as this power of the SDR signal for the same light.
        const float power = transfer_of(field.out.info) == TransferKind::pq ? 0.55F : 1;
        const float white = white_signal(field.out.info);
        std::array colour = rgba_of(settings.color);
        for (float& channel : std::span(colour).first(3))
            channel = white * std::pow(channel, power);
        run.draw({"fluid/fluid"}, field.out, field.in, surface.planes, surface.cells, surface.shift,
                 colour, white, field.first_row, field.row_step);
    }

    Reloader<int> reloader_;
    int count_ = 0; // The last number of particles that the device could take.
    std::optional<Liquid> liquid_;
    CarriedFlow carried_;
    FlowEstimator estimator_;
    std::optional<FlowPyramid> previous_;
    GstClockTime last_time_ = GST_CLOCK_TIME_NONE;
};

bool register_fluid(GstPlugin* plugin)
{
    return register_filter<Fluid>(
        plugin, {.name = "oclfluid",
                 .title = "OpenCL fluid",
                 .description = "Pours a liquid over the picture, which its motion stirs",
                 .properties = fluid_properties()});
}

const Registration registration(register_fluid);

} // namespace
} // namespace ocl
