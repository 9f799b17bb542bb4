// ocldeinterlace: makes a progressive frame of each field.
#include "element/caps.hpp"
#include "element/effect.hpp"
#include "plugin.hpp"
#include "restoration/field_deinterlacer.hpp"
#include "restoration/interlacing.hpp"
#include "restoration/stored_samples.hpp"
#include "shared/captions.hpp"
#include "video/packing.hpp"

#include <algorithm>

namespace ocl {
namespace {

struct DeinterlaceSettings {
    DeinterlacePreset preset = DeinterlacePreset::best;
    DeinterlaceMode mode = DeinterlaceMode::automatic;
    FieldChoice fields = FieldChoice::all;
    FieldOrder order = FieldOrder::automatic;

    Interlacing interlacing() const { return {mode, fields, order}; }
};

/// What analyse() finds in one input.
struct Contents {
    std::vector<int> parities;      // In the order of their timestamps.
    std::vector<InputField> fields; // In the order of sending. A progressive frame has none.
};

/// What is to come of one field.
struct Output {
    int index; // Among the fields of its input, by their timestamps.
    bool is_wanted;
    GstClockTime timestamp;
    GstClockTime duration;
};

bool is_alternate(const GstVideoInfo& info)
{
    return info.interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE;
}

GstVideoInfo as_progressive(GstVideoInfo info)
{
    info.interlace_mode = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
    GST_VIDEO_INFO_FIELD_ORDER(&info) = GST_VIDEO_FIELD_ORDER_UNKNOWN;
    return with_format(info, info.finfo->format, info.width, info.height);
}

/// How long all the fields of an input last. They end no later than the next input starts.
GstClockTime length_of(FrameContext& frame, int field_count)
{
    const GstVideoInfo& info = frame.stream().input_info();
    GstBuffer* buffer = frame.buffer();
    const FrameContext* next = frame.neighbour(1);
    const GstClockTime stated = has_duration(buffer)   ? GST_BUFFER_DURATION(buffer)
                                : has_frame_rate(info) ? frame_duration(info) * field_count / 2
                                                       : frame.stream().frame_interval();
    if (!next || !GST_BUFFER_PTS_IS_VALID(next->buffer()) ||
        GST_BUFFER_PTS(next->buffer()) <= GST_BUFFER_PTS(buffer))
        return stated;
    return std::min(stated, GST_BUFFER_PTS(next->buffer()) - GST_BUFFER_PTS(buffer));
}

class Deinterlace : public Effect<DeinterlaceSettings> {
    History history() const override { return {reach_, reach_}; }

    // A frame waits two fields for the next one. The third lets a live source be a little late.
    GstClockTime latency(const GstVideoInfo& in) const override
    {
        return settings.interlacing().applies_to(in) ? 3 * frame_duration(in) / 2 : 0;
    }

    void prefer(GstVideoInfo& out) const override { out = as_progressive(out); }

    void reset() override
    {
        deinterlacer_ = {};
        captions_ = {};
    }

    void receive(Stream& stream, GstBuffer* input) override
    {
        if (!settings.interlacing().applies_to(stream.input_info()))
            return stream.send(stream.unchanged(input));
        reach_ = is_alternate(stream.input_info()) ? FieldDeinterlacer::reach : 1;
        stream.analyse_and_render(input);
    }

    void analyse(FrameContext& frame) override
    {
        const Stream& stream = frame.stream();
        auto& [parities, fields] = frame.analysis<Contents>();
        parities = settings.interlacing().parities_in(frame);
        if (!settings.interlacing().applies_to(stream.input_info(), frame.buffer()) &&
            !stream.is_warming_up())
            return;

        Frame whole = in_one_buffer(frame.run(), frame.pixels());
        whole.interlaced = !is_alternate(stream.input_info());
        const std::vector<Frame> halves = whole.fields();
        for (const int parity : parities)
            fields.push_back({{parity == 0 ? halves.front() : halves.back(), parity}});
        if (stream.segment().rate < 0)
            std::ranges::reverse(fields);
    }

    void render(FrameContext& frame) override
    {
        captions_.take_from(frame.buffer());
        std::vector<InputField>& fields = frame.analysis<Contents>().fields;
        const std::vector<InputField*> nearby = fields_around(frame);
        auto field = fields.begin();
        for (const Output& output : plan(frame)) {
            const bool is_sent =
                output.is_wanted && !frame.stream().skips_as_late(output.timestamp);
            // A progressive frame among interlaced ones is repeated, so that the frame rate holds.
            Owned<GstBuffer> buffer;
            if (!fields.empty())
                buffer = deinterlace(frame, FieldRun(nearby, &*field++), output, is_sent);
            else if (is_sent)
                buffer = writable(frame.unchanged());
            if (buffer)
                send(frame, output, std::move(buffer));
        }
    }

    /// The fields of the frame and of its neighbours, with null for a progressive frame.
    std::vector<InputField*> fields_around(FrameContext& frame) const
    {
        std::vector<InputField*> all;
        for (int offset = -reach_; offset <= reach_; ++offset) {
            if (FrameContext* neighbour = frame.neighbour(offset)) {
                std::vector<InputField>& fields = neighbour->analysis<Contents>().fields;
                for (InputField& field : fields)
                    all.push_back(&field);
                if (fields.empty())
                    all.push_back(nullptr);
            }
        }
        return all;
    }

    /// One for each field, in the order of sending.
    std::vector<Output> plan(FrameContext& frame) const
    {
        const GstVideoInfo& info = frame.stream().input_info();
        const std::vector<int>& parities = frame.analysis<Contents>().parities;
        const int count = int(parities.size());
        const GstClockTime start = GST_BUFFER_PTS(frame.buffer());
        const GstClockTime length = length_of(frame, count);

        std::vector<Output> outputs;
        for (int index = 0; index < count; ++index) {
            const GstClockTime from = length * index / count;
            Output output{index, true, GST_CLOCK_TIME_IS_VALID(start) ? start + from : start,
                          length * (index + 1) / count - from};
            if (settings.fields == FieldChoice::first) {
                output.is_wanted = half_of(frame, index) == 0;
                output.duration = is_alternate(info) ? 2 * length : length;
            }
            outputs.push_back(output);
        }
        if (frame.stream().segment().rate < 0)
            std::ranges::reverse(outputs);
        return outputs;
    }

    /// 0 for the first field of a frame, and 1 for any other.
    int half_of(FrameContext& frame, int index) const
    {
        const GstVideoInfo& info = frame.stream().input_info();
        const int parity = frame.analysis<Contents>().parities.front();
        return is_alternate(info) ? int(!settings.interlacing().comes_first(info, parity))
                                  : std::min(index, 1);
    }

    /// Null unless the frame `is_sent`.
    Owned<GstBuffer> deinterlace(FrameContext& frame, const FieldRun& fields, const Output& output,
                                 bool is_sent)
    {
        Recorder& run = frame.run();
        const GstVideoInfo like_input = working_info(as_progressive(frame.stream().input_info()));
        if (!is_sent) {
            // `best` makes each frame from the one before, whether or not that one is wanted.
            if (!output.is_wanted && settings.preset == DeinterlacePreset::best)
                deinterlacer_.make(run, fields, settings.preset, run.scratch(like_input));
            else
                deinterlacer_.skip(run, fields);
            return nullptr;
        }

        Picture picture = frame.stream().allocate(frame.buffer());
        const bool converts = !same_pixels(like_input, picture.frame.info);
        const Frame made = converts ? run.scratch(like_input) : picture.frame;
        deinterlacer_.make(run, fields, settings.preset, made);
        if (converts)
            run.copy(made, picture.frame);
        return std::move(picture.buffer);
    }

    void send(FrameContext& frame, const Output& output, Owned<GstBuffer> buffer)
    {
        GST_BUFFER_PTS(buffer.get()) = output.timestamp;
        GST_BUFFER_DURATION(buffer.get()) = output.duration;
        relabel_as_progressive(buffer.get(), output.index,
                               settings.fields == FieldChoice::all
                                   ? std::optional(half_of(frame, output.index))
                                   : std::nullopt);
        captions_.put_on(buffer.get());
        frame.send(std::move(buffer));
    }

    int reach_ = 1; // Inputs on either side.
    FieldDeinterlacer deinterlacer_;
    CaptionQueue captions_;
};

Properties deinterlace_properties()
{
    using Settings = DeinterlaceSettings;
    return {
        choice(&Settings::preset, "preset", "Trades speed for quality", "GstOclDeinterlacePreset",
               {{"fast", "Notices motion, but does not follow it"}, {"best", "Follows the motion"}})
            .fixed_while_running(),
        choice(&Settings::mode, "mode", "Which frames are deinterlaced", "GstOclDeinterlaceMode",
               {{"auto", "Those that are flagged as interlaced"}, {"force", "All of them"}})
            .fixed_while_running(),
        choice(&Settings::fields, "fields", "Which fields become frames", "GstOclDeinterlaceFields",
               {{"all", "Every field, which doubles the frame rate"},
                {"first", "The first field of each frame"}})
            .fixed_while_running(),
        choice(&Settings::order, "field-order", "Which field of a frame is the earlier one",
               "GstOclDeinterlaceFieldOrder",
               {{"auto", "As the stream says"},
                {"top-first", "The top field"},
                {"bottom-first", "The bottom field"}}),
    };
}

Owned<GstCaps> other_side(const GstCaps* caps, GstPadDirection direction, const std::any& settings)
{
    return std::any_cast<const DeinterlaceSettings&>(settings).interlacing().other_side(caps,
                                                                                        direction);
}

bool register_deinterlace(GstPlugin* plugin)
{
    return register_filter<Deinterlace>(
        plugin,
        {.name = "ocldeinterlace",
         .title = "OpenCL deinterlacer",
         .category = "Filter/Effect/Video/Deinterlace",
         .description = "Makes a progressive frame of each field, by following the motion",
         .properties = deinterlace_properties()},
        {.interlacing = other_side});
}

const Registration registration(register_deinterlace);

} // namespace
} // namespace ocl
