// oclinterpolate: changes the frame rate, and makes the frames between by motion compensation.
#include "element/effect.hpp"
#include "gst/ocl/gstoclflow.h"
#include "motion/interpolator.hpp"
#include "motion/output_clock.hpp"
#include "motion/tracking.hpp"
#include "plugin.hpp"
#include "shared/captions.hpp"

#include <algorithm>

namespace ocl {
namespace {

struct InterpolateSettings {
    double rate = 1;
};

class Interpolate : public Effect<InterpolateSettings> {
    struct Input {
        HeldFrame held;
        double time;                // On the output's clock.
        std::optional<Flow> flow;   // From the frame before, if it came with that.
        Interpolator::End end = {}; // Filled in when it is first needed.
        bool has_given_metas = false;
    };

    double speed() const override { return settings.rate; }
    GstClockTime latency(const GstVideoInfo& in) const override
    {
        return std::max(frame_duration(in), longest_interval_);
    }

    void prefer(GstVideoInfo& out) const override
    {
        if (!has_frame_rate(out)) {
            out.fps_n = settings.rate == 1 ? 0 : 30;
            out.fps_d = 1;
        }
    }

    void receive(Stream& stream, GstBuffer* input) override
    {
        if (!has_frame_rate(stream.output_info()))
            return send_retimed(stream, input);

        // A frame waits for the next, which comes later than the caps say from a camera in dim
        // light.
        const GstClockTime interval = std::min<GstClockTime>(stream.frame_interval(), GST_SECOND);
        if (interval > latency(stream.input_info()) * 5 / 4)
            longest_interval_ = interval;

        const GstClockTime timestamp = timestamp_of(stream, input);
        const double step = clock_ && last_ ? clock_->time_of(timestamp) - last_->time : 0;
        const bool is_pause = step > longest_step(stream);
        if (step > longest_pause(stream) || step * stream.speed() < -double(GST_SECOND)) {
            drain(stream);
            reset();
        } else if (is_pause) {
            carried_ = {};
        }
        if (!clock_ || (!last_ && std::abs(clock_->time_of(timestamp) - clock_->next_tick()) >
                                      clock_->period()))
            clock_.emplace(timestamp, stream.output_info(), stream.speed(),
                           stream.segment().rate < 0);
        Input next{stream.hold(input), clock_->time_of(timestamp),
                   carried_.next(stream.run(), input, stream.input_info())};
        if (last_ && stream.is_warming_up())
            warm_up(stream, *last_, next);
        else if (last_)
            send_until(stream, *clock_, *last_, next.time, is_pause ? nullptr : &next);
        last_ = std::move(next);
        captions_.take_from(input);
    }

    /// The last frame is kept, to fill a pause that may follow, but events no longer wait behind
    /// it.
    void drain(Stream& stream) override
    {
        if (!last_ || !clock_ || stream.is_warming_up())
            return;
        const std::shared_ptr<void> place_in_line = std::move(last_->held.place_in_line);
        const GstBuffer* buffer = last_->held.buffer.get();
        const GstClockTime duration =
            has_duration(buffer) ? GST_BUFFER_DURATION(buffer) : stream.frame_interval();
        const double length = std::min(double(duration) / stream.speed(), longest_pause(stream));
        send_until(stream, *clock_, *last_, last_->time + length, nullptr);
        // The last inputs may lie between two ticks, and their captions need a frame.
        if (!captions_.is_empty())
            send_until(stream, *clock_, *last_, clock_->next_tick() + clock_->period(), nullptr);
    }

    void observe(Stream& stream, GstEvent* event) override
    {
        const GstEventType type = GST_EVENT_TYPE(event);
        filled_until_ = type == GST_EVENT_GAP ? fill_gap(stream, event) : std::nullopt;
        if (type == GST_EVENT_SEGMENT || type == GST_EVENT_STREAM_START)
            last_.reset();
    }

    /// A gap that has been filled with frames is passed on with no duration.
    Owned<GstEvent> substitute(GstEvent* /*event*/) const override
    {
        return Owned<GstEvent>(filled_until_ ? gst_event_new_gap(*filled_until_, 0) : nullptr);
    }

    void reset() override
    {
        last_.reset();
        clock_.reset();
        carried_ = {};
        captions_ = {};
    }

    /// Frames further apart on the output's clock have a pause between them, not motion.
    static double longest_step(const Stream& stream)
    {
        return double(frame_duration(stream.input_info()) + GST_SECOND) / stream.speed();
    }

    /// Anything longer is taken for a broken timestamp, which could ask for frames without end.
    static double longest_pause(const Stream& stream)
    {
        return std::max(600.0 * GST_SECOND, longest_step(stream));
    }

    /// Repeats the last frame through a gap event. Returns the timestamp reached, if it did.
    std::optional<GstClockTime> fill_gap(Stream& stream, GstEvent* gap)
    {
        GstClockTime end = 0;
        GstClockTime duration = 0;
        gst_event_parse_gap(gap, &end, &duration);
        if (GST_CLOCK_TIME_IS_VALID(duration) && stream.segment().rate > 0)
            end += duration;
        if (!last_ || !clock_ || clock_->time_of(end) - last_->time > longest_pause(stream))
            return std::nullopt;
        send_until(stream, *clock_, *last_, clock_->time_of(end), nullptr);
        return end;
    }

    GstClockTime timestamp_of(Stream& stream, GstBuffer* input)
    {
        const GstClockTime timestamp = GST_BUFFER_PTS_IS_VALID(input) ? GST_BUFFER_PTS(input)
                                       : clock_                       ? expected_
                                                                      : stream.segment().start;
        expected_ = timestamp + frame_duration(stream.input_info(), input);
        return timestamp;
    }

    /// With a variable output rate there is no clock to follow.
    static void send_retimed(Stream& stream, GstBuffer* input)
    {
        Owned<GstBuffer> output = writable(stream.unchanged(input));
        GST_BUFFER_PTS(output.get()) = time_scaled(GST_BUFFER_PTS(input), 1 / stream.speed());
        GST_BUFFER_DURATION(output.get()) =
            time_scaled(GST_BUFFER_DURATION(input), 1 / stream.speed());
        stream.send(std::move(output));
    }

    /// Sends the ticks from `from` up to the time `end`, which is that of `to` if there is one.
    void send_until(Stream& stream, OutputClock& clock, Input& from, double end, Input* to)
    {
        // Containers round timestamps, most to a millisecond.
        const double length = end - from.time;
        const double slack =
            std::min({GST_MSECOND / stream.speed(), std::abs(length) / 8, clock.period() / 4});
        std::optional<Interpolator::Motion> motion;
        while (clock.next_tick() < end - slack && stream.is_flowing()) {
            if (stream.skips_as_late(clock.next_input_timestamp())) {
                clock.skip();
                continue;
            }
            const double elapsed = clock.next_tick() - from.time;
            const bool is_between = to && elapsed > slack;
            if (is_between && !motion)
                motion = measure(stream, from, *to);
            Owned<GstBuffer> output = is_between && motion && !motion->forward.is_cut
                                          ? between(stream, from, *to, *motion, elapsed / length)
                                          : original(stream, from);
            // The flow would no longer lead from the frame before.
            if (GstCustomMeta* meta =
                    gst_buffer_get_custom_meta(output.get(), GST_OCL_FLOW_META_NAME))
                gst_buffer_remove_meta(output.get(), &meta->meta);
            captions_.put_on(output.get());
            clock.stamp(output.get());
            stream.send(std::move(output));
        }
    }

    void warm_up(Stream& stream, Input& from, Input& to)
    {
        stream.send(between(stream, from, to, measure(stream, from, to), 0.5));
        stream.send(original(stream, from));
    }

    Interpolator::Motion measure(Stream& stream, Input& from, Input& to)
    {
        for (Input* input : {&from, &to})
            if (!input->end.pyramid)
                input->end.frame = stream.import(input->held.buffer.get());
        return interpolator_.measure(stream.run(), from.end, to.end, to.flow);
    }

    /// Timecodes and the like must come out once, so only an input's first output has its metas.
    static Picture allocate(Stream& stream, Input& source)
    {
        GstBuffer* input = source.held.buffer.get();
        if (!std::exchange(source.has_given_metas, true))
            return stream.allocate(input);
        const Owned<GstBuffer> bare(
            gst_buffer_copy_region(input, GST_BUFFER_COPY_FLAGS, 0, gsize(-1)));
        GST_BUFFER_FLAG_UNSET(bare.get(), GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_RESYNC);
        return stream.allocate(bare.get());
    }

    static Owned<GstBuffer> original(Stream& stream, Input& source)
    {
        GstBuffer* input = source.held.buffer.get();
        if (!std::exchange(source.has_given_metas, true))
            return writable(stream.unchanged(input));
        Picture output = allocate(stream, source);
        stream.run().copy(stream.import(input), output.frame);
        return std::move(output.buffer);
    }

    static Owned<GstBuffer> between(Stream& stream, Input& from, const Input& to,
                                    const Interpolator::Motion& motion, double phase)
    {
        Picture output = allocate(stream, from);
        Interpolator::draw(stream.run(), from.end, to.end, motion, phase, output.frame);
        return std::move(output.buffer);
    }

    Interpolator interpolator_;
    CarriedFlow carried_;
    std::optional<OutputClock> clock_;
    std::optional<Input> last_;
    std::optional<GstClockTime> filled_until_; // If the latest event is a gap that was filled.
    GstClockTime expected_ = 0;
    GstClockTime longest_interval_ = 0;
    CaptionQueue captions_;
};

bool register_interpolate(GstPlugin* plugin)
{
    return register_filter<Interpolate>(
        plugin,
        {.name = "oclinterpolate",
         .title = "OpenCL frame interpolator",
         .category = "Filter/Converter/Effect/Video",
         .description = "Changes the frame rate or the speed by motion compensation",
         .properties = {number(&InterpolateSettings::rate, "rate",
                               "The speed of the result: 0.25 is four times as slow", 0.001, 1000)
                            .fixed_while_running()}},
        {.rate = true});
}

const Registration registration(register_interpolate);

} // namespace
} // namespace ocl
