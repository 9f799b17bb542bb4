// oclstabilize: steadies a shaking camera, in one pass.
#include "element/effect.hpp"
#include "motion/kernel_move.hpp"
#include "motion/tracking.hpp"
#include "plugin.hpp"

namespace ocl {
namespace {

enum class Mode { smooth, lock };

struct StabilizeSettings {
    Mode mode = Mode::smooth;
    int smoothing = 30;
    int lookahead = 15;
    double zoom = 1.1;
};

Properties stabilize_properties()
{
    using S = StabilizeSettings;
    return {
        choice(&S::mode, "mode", "What becomes of the camera's motion", "GstOclStabilizeMode",
               {{"smooth", "Shake is removed, and a pan is followed"},
                {"lock", "The view stays put, as on a tripod"}}),
        number(&S::smoothing, "smoothing",
               "Frames on either side over which the camera's path is smoothed", 1, 1000),
        number(&S::lookahead, "lookahead",
               "Frames that are held back to see where the camera goes; they add to the latency", 0,
               120),
        number(&S::zoom, "zoom", "Enlarges the picture, so that its edges stay out of view", 1, 2),
    };
}

/// The affine map that agrees with a move at the frame's centre, and halfway from there to its
/// sides.
Placement placement_of(const Move& move, const FrameShape& shape)
{
    const double right = 0.5 * shape.right_edge();
    const auto in_pixels = [&](Point step) {
        return Point(step.real() / shape.pixel_aspect, step.imag()) * (0.5 * shape.height);
    };
    const Point centre(0.5 * shape.width, 0.5 * shape.height);
    const Point across = in_pixels(move(right) - move(-right)) / centre.real();
    const Point down = in_pixels(move({0, 0.5}) - move({0, -0.5})) / centre.imag();
    return {centre + in_pixels(move(0)) - centre.real() * across - centre.imag() * down, across,
            down};
}

class Stabilize : public Effect<StabilizeSettings> {
    struct Analysis {
        std::shared_ptr<CameraPath> path;
        Move to_bottom_field;
    };

    History history() const override { return {.later = settings.lookahead}; }

    void analyse(FrameContext& frame) override
    {
        Recorder& run = frame.run();
        const auto pyramid_of = [&](Field field) {
            return FlowPyramid(run, frame.pixels(), FlowPreset::fast, field).no_wider_than(512);
        };
        const FlowPyramid picture = pyramid_of(Field::top);
        const auto step = tracker_.next(run, frame.buffer(), frame.stream().input_info(), picture,
                                        settings.mode == Mode::lock);
        const auto field_step =
            frame.pixels().interlaced
                ? tracker_.between_fields(run, picture, pyramid_of(Field::bottom))
                : already_read(Move{});
        frame.when_read(step, [this, &frame, field_step](std::optional<Move> move) {
            // The frames before a cut leave at their own pace, on their own path.
            if (!move)
                path_ = std::make_shared<CameraPath>();
            path_->add(move.value_or(Move{}));
            frame.analysis<Analysis>().path = path_;
            frame.when_read(field_step, [&frame](const Move& found) {
                frame.analysis<Analysis>().to_bottom_field = found;
            });
        });
    }

    void reset() override { tracker_.reset(); }

    void render(FrameContext& frame) override
    {
        const Frame& in = frame.pixels();

        // Part of the margin is left for the shake itself.
        const double margin = 1 - 1 / std::max(settings.zoom, StabilizeSettings{}.zoom);
        const bool is_locked = settings.mode == Mode::lock;
        const FrameShape shape = FrameShape::of(frame.stream().input_info());
        const CameraPath::Style style{.radius = settings.smoothing,
                                      .is_locked = is_locked,
                                      .right_edge = shape.right_edge(),
                                      .reach = is_locked ? 0.5 : 0.8 * margin};
        const auto& [path, to_bottom_field] = frame.analysis<Analysis>();
        const Move zoom = Move::similarity(1 / settings.zoom);
        const Move source = zoom.then(path->next_view(style));
        const Move bottom_source =
            in.interlaced ? zoom.then(path->bottom_view(to_bottom_field, style)) : source;
        if (frame.stream().skips_as_late(GST_BUFFER_PTS(frame.buffer())))
            return;

        const auto draw_field = [&](const FieldPair& field) {
            Recorder& run = frame.run();
            run.draw({.file = "motion/stabilize", .most_lanes = run.traits().register_lanes},
                     field.out, field.in,
                     KernelMove(field.first_row == 0 ? source : bottom_source, shape),
                     field.first_row - 0.5 * (in.height - 1), field.row_step);
        };
        frame.send(frame.draw(draw_field, placement_of(source.inverse(), shape)));
    }

    CameraTracker tracker_;
    std::shared_ptr<CameraPath> path_;
};

bool register_stabilize(GstPlugin* plugin)
{
    return register_filter<Stabilize>(plugin,
                                      {.name = "oclstabilize",
                                       .title = "OpenCL stabilizer",
                                       .description = "Steadies a shaking camera, in one pass",
                                       .properties = stabilize_properties()},
                                      {.positions = true});
}

const Registration registration(register_stabilize);

} // namespace
} // namespace ocl
