// oclstabilize: steadies a shaking camera, in one pass.
#include "element/effect.hpp"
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

class Stabilize : public Effect<StabilizeSettings> {
    void receive(Stream& stream, GstBuffer* input) override
    {
        HeldFrame frame =
            settings.lookahead > 0 ? stream.hold(input) : HeldFrame{another_reference(input), {}};
        Frame pixels = stream.import(frame.buffer.get());
        const FlowPyramid picture(stream.run(), pixels, FlowPreset::fast);
        const std::optional<Move> step =
            tracker_.next(stream.run(), input, stream.input_info(), picture.no_wider_than(512),
                          settings.mode == Mode::lock);
        // The frames before a cut leave at their own pace, along their own path.
        if (!step)
            path_ = std::make_shared<CameraPath>();
        path_->add(step.value_or(Move{}));
        held_.push_back({std::move(frame), std::move(pixels), path_});
        while (int(held_.size()) > settings.lookahead)
            send_oldest(stream);
    }

    void drain(Stream& stream) override
    {
        while (send_oldest(stream)) {
        }
    }

    void reset() override
    {
        held_.clear();
        tracker_.reset();
    }

    GstClockTime latency(const GstVideoInfo& in) const override
    {
        return settings.lookahead * frame_duration(in);
    }

    bool send_oldest(Stream& stream) override
    {
        if (held_.empty())
            return false;
        const auto [frame, in, path] = std::move(held_.front());
        held_.pop_front();

        // Part of the margin is left for the shake itself.
        const double margin = 1 - 1 / std::max(settings.zoom, StabilizeSettings{}.zoom);
        const bool is_locked = settings.mode == Mode::lock;
        const Move correction = path->next_correction({.radius = settings.smoothing,
                                                       .is_locked = is_locked,
                                                       .half_width = 0.5 * in.width,
                                                       .half_height = 0.5 * in.height,
                                                       .reach = is_locked ? 0.5 : 0.8 * margin});
        if (stream.skips_as_late(GST_BUFFER_PTS(frame.buffer.get())))
            return true;
        const Move source = Move{1 / settings.zoom, 0}.then(correction.inverse());

        const Point centre(0.5 * in.width, 0.5 * in.height);
        Picture output = stream.allocate(
            frame.buffer.get(), Placement::of([move = source.inverse(), centre](Point at) {
                return centre + move.factor * (at - centre) + move.shift;
            }));
        for (const FieldPair& field : field_pairs(in, output.frame))
            stream.run().draw({.file = "motion/stabilize", .most_lanes = 8}, field.out, field.in,
                              source.displacement(), field.first_row - 0.5 * (in.height - 1),
                              field.row_step);
        stream.send(std::move(output.buffer));
        return true;
    }

    struct Waiting {
        HeldFrame frame;
        Frame pixels;
        std::shared_ptr<CameraPath> path;
    };

    CameraTracker tracker_;
    std::shared_ptr<CameraPath> path_;
    std::deque<Waiting> held_;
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
