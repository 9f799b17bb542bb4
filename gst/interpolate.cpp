// oclinterpolate: changes the frame rate, and makes the frames between by motion compensation.
#include "element/effect.hpp"
#include "element/gstoclflow.h"
#include "element/output_clock.hpp"
#include "element/stretch.hpp"
#include "element/tracking.hpp"
#include "elements.hpp"
#include "ops/interpolator.hpp"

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
    GstClockTime latency(const GstVideoInfo& in) const override { return frame_duration(in); }

    void prefer(GstVideoInfo& out) const override
    {
        if (out.fps_n == 0 && settings.rate != 1) {
            out.fps_n = 30;
            out.fps_d = 1;
        }
    }

    void receive(Stream& stream, GstBuffer* input) override
    {
        if (stream.output_info().fps_n == 0)
            return send_retimed(stream, input);

        const GstClockTime timestamp = timestamp_of(stream, input);
        if (!clock_ || (!last_ && std::abs(clock_->time_of(timestamp) - clock_->next_tick()) >
                                      clock_->period()))
            clock_.emplace(timestamp, stream.output_info(), stream.speed(),
                           stream.segment().rate < 0);
        Input next{stream.hold(input), clock_->time_of(timestamp),
                   carried_.next(stream.run(), input, stream.input_info())};
        if (last_ && stream.is_rehearsing())
            rehearse(stream, *last_, next);
        else if (last_)
            send_until(stream, *clock_, *last_, next.time, &next);
        last_ = std::move(next);
    }

    void drain(Stream& stream) override
    {
        std::optional<Input> last = std::exchange(last_, std::nullopt);
        if (!last || !clock_ || stream.is_rehearsing())
            return;
        const GstClockTime duration = frame_duration(stream.input_info(), last->held.buffer.get());
        send_until(stream, *clock_, *last, last->time + double(duration) / stream.speed(), nullptr);
    }

    void reset() override
    {
        last_.reset();
        clock_.reset();
        carried_ = {};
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
        Owned<GstBuffer> output(gst_buffer_make_writable(stream.unchanged(input).release()));
        GST_BUFFER_PTS(output.get()) = stretched(GST_BUFFER_PTS(input), 1 / stream.speed());
        GST_BUFFER_DURATION(output.get()) =
            stretched(GST_BUFFER_DURATION(input), 1 / stream.speed());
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
            clock.stamp(output.get());
            stream.send(std::move(output));
        }
    }

    void rehearse(Stream& stream, Input& from, Input& to)
    {
        between(stream, from, to, measure(stream, from, to), 0.5);
        original(stream, from);
    }

    Interpolator::Motion measure(Stream& stream, Input& from, Input& to)
    {
        for (Input* input : {&from, &to})
            if (!input->end.pyramid)
                input->end.frame = stream.import(input->held.buffer.get());
        return interpolator_.measure(stream.run(), from.end, to.end, to.flow);
    }

    /// Captions and the like must come out once, so only an input's first output has its metas.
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
            return Owned<GstBuffer>(gst_buffer_make_writable(stream.unchanged(input).release()));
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
    GstClockTime expected_ = 0;
};

} // namespace

bool register_interpolate(GstPlugin* plugin)
{
    return register_filter<Interpolate>(
        plugin,
        {.name = "oclinterpolate",
         .title = "OpenCL frame interpolator",
         .description = "Changes the frame rate or the speed by motion compensation",
         .properties = {number(&InterpolateSettings::rate, "rate",
                               "The speed of the result: 0.25 is four times as slow", 0.001, 1000)
                            .fixed_while_running()}},
        {.rate = true});
}

} // namespace ocl
