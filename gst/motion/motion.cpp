// oclmotion: says when and where something moves, and can pass frames only then.
#include "motion/gate.hpp"
#include "motion/moving_regions.hpp"
#include "motion/tracking.hpp"
#include "plugin.hpp"
#include "video/colour_space.hpp"

namespace ocl {
namespace {

struct MotionSettings {
    double threshold = 0.02;
    double min_area = 0.001;
    double hold = 2;
    bool draw = false;
    bool gate = false;
    double pre_roll = 1;
};

Properties motion_properties()
{
    using S = MotionSettings;
    return {
        number(&S::threshold, "threshold",
               "The least change in luma that counts, as a share of white; noise raises it", 0.001,
               1),
        number(&S::min_area, "min-area", "The smallest region that counts, as a share of the frame",
               0, 1),
        number(&S::hold, "hold", "Seconds of stillness after which motion has ended", 0, 86400),
        toggle(&S::draw, "draw", "Outlines the moving regions"),
        toggle(&S::gate, "gate", "Passes frames only during motion"),
        number(&S::pre_roll, "pre-roll",
               "Seconds before motion that the gate passes too; they add to the latency", 0, 30),
    };
}

GstClockTime from_seconds(double seconds) { return GstClockTime(seconds * GST_SECOND); }

class Motion : public Effect<MotionSettings> {
    using Regions = std::vector<Box>;

    void analyse(FrameContext& frame) override
    {
        const FlowPyramid picture =
            FlowPyramid(frame.run(), frame.pixels(), FlowPreset::fast).no_wider_than(512);
        frame.when_read(
            tracker_.next(frame.run(), frame.buffer(), frame.stream().input_info(), picture),
            [this, &frame, picture](std::optional<Move> step) { detect(frame, picture, step); });
    }

    void render(FrameContext& frame) override
    {
        Stream& stream = frame.stream();
        const Regions& regions = frame.analysis<Regions>();
        if (!regions.empty())
            last_motion_ = now_;
        element_ = stream.element();
        const bool is_held = is_moving_ && now_ - last_motion_ <= from_seconds(settings.hold);
        announce(!regions.empty() || is_held);

        if (is_moving_ || !settings.gate || stream.is_warming_up())
            gate_.pass(stream, marked(frame, regions));
        else
            gate_.keep(stream,
                       settings.pre_roll > 0 ? frame.hold()
                                             : HeldFrame{another_reference(frame.buffer()), {}},
                       now_, from_seconds(settings.pre_roll));
        // The gate's copy is built now, rather than at the first still frame.
        if (settings.gate && stream.is_warming_up())
            frame.hold();
    }

    void drain(Stream& stream) override { gate_.drain(stream); }

    void reset() override
    {
        announce(false);
        tracker_.reset();
        reference_.reset();
        gate_ = {};
        timestamp_ = GST_CLOCK_TIME_NONE;
    }

    GstClockTime latency(const GstVideoInfo& in) const override
    {
        return settings.gate && settings.pre_roll > 0
                   ? from_seconds(settings.pre_roll) + frame_duration(in)
                   : 0;
    }

    void advance_clock(Stream& stream, GstBuffer* input)
    {
        const SegmentTimes before =
            std::exchange(times_, times_of(stream.segment(), timestamp_ = GST_BUFFER_PTS(input)));
        const bool is_known = GST_CLOCK_TIME_IS_VALID(times_.running_time) &&
                              times_.running_time > before.running_time;
        now_ += is_known ? times_.running_time - before.running_time
                         : frame_duration(stream.input_info(), input);
    }

    /// While nothing moves, frames are compared with one up to half a second old, so that slow
    /// motion adds up.
    void detect(FrameContext& frame, const FlowPyramid& picture, const std::optional<Move>& step)
    {
        advance_clock(frame.stream(), frame.buffer());
        if (!step || !reference_) {
            reference_ = {picture, now_, {}};
            return;
        }
        reference_->camera = reference_->camera.then(*step);
        frame.when_read(moving_regions(frame.run(), reference_->picture, picture,
                                       reference_->camera, {settings.threshold, settings.min_area}),
                        [this, &frame, picture, since = reference_->time](const Regions& regions) {
                            frame.analysis<Regions>() = regions;
                            if (!regions.empty() || now_ - since >= GST_SECOND / 2)
                                reference_ = {picture, now_, {}};
                        });
    }

    void announce(bool is_moving)
    {
        if (std::exchange(is_moving_, is_moving) == is_moving)
            return;
        GstStructure* fields =
            gst_structure_new(is_moving ? "motion-start" : "motion-end", "timestamp", G_TYPE_UINT64,
                              timestamp_, "stream-time", G_TYPE_UINT64, times_.stream_time,
                              "running-time", G_TYPE_UINT64, times_.running_time, nullptr);
        gst_element_post_message(element_, gst_message_new_element(GST_OBJECT(element_), fields));
    }

    Owned<GstBuffer> marked(FrameContext& frame, const Regions& regions) const
    {
        // In the warm-up, one frame is outlined and the other is passed on, so both are built.
        const bool has_outlines =
            frame.stream().is_warming_up() ? frame.index() == 0 : !regions.empty();
        Owned<GstBuffer> output =
            settings.draw && has_outlines ? outlined(frame, regions) : frame.unchanged();
        for (const Box& box : regions) {
            output = writable(std::move(output));
            gst_buffer_add_video_region_of_interest_meta(output.get(), "motion", box.left, box.top,
                                                         box.width(), box.height())
                ->id = int(&box - regions.data());
        }
        return output;
    }

    static Owned<GstBuffer> outlined(FrameContext& frame, Regions regions)
    {
        const std::size_t count = regions.size();
        regions.resize(most_regions); // Tables of one size are recycled.
        const StorageRef boxes = frame.run().table(regions);
        const int thickness = 2 * (1 + frame.pixels().height / 1000);
        const float green = white_signal(frame.stream().output_info());
        return frame.draw([&](const FieldPair& field) {
            frame.run().draw({"motion/motion_outline"}, field.out, field.in, boxes, count,
                             thickness, green, field.first_row, field.row_step);
        });
    }

    struct Reference {
        FlowPyramid picture;
        GstClockTime time;
        Move camera; // From it to the latest frame.
    };

    CameraTracker tracker_;
    std::optional<Reference> reference_;
    Gate gate_;
    GstElement* element_ = nullptr;
    GstClockTime timestamp_ = GST_CLOCK_TIME_NONE; // Of the latest frame,
    SegmentTimes times_;                           // and what its segment makes of that.
    GstClockTime now_ = 0;                         // Only ever goes forward.
    GstClockTime last_motion_ = 0;
    bool is_moving_ = false;
};

bool register_motion(GstPlugin* plugin)
{
    return register_filter<Motion>(plugin, {.name = "oclmotion",
                                            .title = "OpenCL motion detector",
                                            .category = "Filter/Analyzer/Video",
                                            .description = "Says when and where something moves",
                                            .properties = motion_properties()});
}

const Registration registration(register_motion);

} // namespace
} // namespace ocl
