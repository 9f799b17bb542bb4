// What the author of an element writes: settings, a property table and process(). The filter base
// does the rest. A new effect is made at each start, and only the streaming thread calls it.
#pragma once

#include "element/caps.hpp"
#include "element/element.hpp"
#include "element/held_frames.hpp"
#include "element/placement.hpp"
#include "element/timing.hpp"

namespace ocl {

/// A filter's input and output, as its effect sees them.
class Stream {
public:
    virtual GstElement* element() const = 0;
    virtual const GstSegment& segment() const = 0;
    virtual const GstVideoInfo& input_info() const = 0;
    virtual const GstVideoInfo& output_info() const = 0;
    virtual Recorder& run() = 0;

    /// At negotiation an effect is fed blank frames and then reset, so that its kernels are built
    /// before the first frame is due. It must then write no file and post no message.
    virtual bool is_warming_up() const = 0;

    virtual Frame import(GstBuffer* input) = 0;

    /// A blank output with the timestamps, flags and metas of `input`.
    virtual Picture allocate(GstBuffer* input) = 0;

    /// The same for an effect that turns, crops or moves the picture. Regions of interest and
    /// navigation events follow it, and other metas that name positions are left behind.
    virtual Picture allocate(GstBuffer* input, const Placement& placement) = 0;

    /// `input` as an output: the same buffer where downstream can take that, else a converted copy.
    virtual Owned<GstBuffer> unchanged(GstBuffer* input) = 0;

    /// Keeps `input` past receive(), as a copy if upstream may need its memory back. Call it before
    /// import(), and import the result.
    virtual HeldFrame hold(GstBuffer* input) = 0;

    virtual void send(Owned<GstBuffer> output) = 0;

    /// Sends a serialized event, such as a gap, after the frames sent so far.
    virtual void send_event(Owned<GstEvent> event) = 0;

    /// Whether downstream still takes frames. Ask it while making many from one input.
    virtual bool is_flowing() const = 0;

    /// Whether downstream reports that an output for this moment of the input would be too late.
    /// Ask it of held frames, which the base cannot drop on their way in.
    virtual bool skips_as_late(GstClockTime timestamp) = 0;

    /// The time between input frames of late, by their timestamps, or else by the caps.
    virtual GstClockTime frame_interval() const = 0;

    /// What EffectBase::speed() gave at the start.
    virtual double speed() const = 0;

protected:
    ~Stream() = default;
};

class EffectBase {
public:
    virtual ~EffectBase() = default;

    /// Called as the element starts. Throw to refuse the settings before any data flows.
    virtual void check_settings() const {}

    /// Fills `out` from `in`. Interlaced video comes a field at a time.
    virtual void process(Recorder& /*run*/, const Frame& /*in*/, const Frame& /*out*/) {}

    /// Whether the settings leave the picture as it is, so that process() can be skipped.
    virtual bool is_idle(const GstVideoInfo& /*in*/, const GstVideoInfo& /*out*/) const
    {
        return false;
    }

    /// A number for each set of kernels that process() may launch, where a numeric setting switches
    /// a pass on or off. A live stream keeps its old settings until a new set has been built.
    virtual int passes() const { return 0; }

    /// Adjusts the output to ask downstream for, which starts as a copy of the input.
    virtual void prefer(GstVideoInfo& /*out*/) const {}

    /// Forgets earlier frames: after a flush, new caps, or a break in the stream's rhythm.
    virtual void reset() {}

    /// Takes one input. Override it to add metas, to see whole interlaced frames, or to send other
    /// than one output for each input.
    virtual void receive(Stream& stream, GstBuffer* input);

    /// Sends or drops every HeldFrame. It comes before reset(), except at a flush, and on its own
    /// at a new segment, a gap or a drain query.
    virtual void drain(Stream& /*stream*/) {}

    /// Sends the oldest HeldFrame, if it can be sent early, and says whether it did. In a live
    /// stream the base calls it when that frame has been held for as long as latency() says.
    virtual bool send_oldest(Stream& /*stream*/) { return false; }

    /// How long receive() holds a frame back.
    virtual GstClockTime latency(const GstVideoInfo& /*in*/) const { return 0; }

    /// Seconds of input in a second of output, asked once at the start. The base stretches events
    /// and queries by it, and the effect its frames' timestamps.
    virtual double speed() const { return 1; }

    /// Sees each serialized event before it is passed on.
    virtual void observe(Stream& /*stream*/, GstEvent* /*event*/) {}

    /// An event to pass on in place of the one just observed, or null.
    virtual Owned<GstEvent> substitute(GstEvent* /*event*/) const { return nullptr; }

    virtual void set_settings(std::any snapshot) = 0;
};

template <class SettingsType, class Base = EffectBase> class Effect : public Base {
public:
    using Settings = SettingsType;

    void set_settings(std::any snapshot) final
    {
        settings = std::any_cast<Settings>(std::move(snapshot));
    }

protected:
    Settings settings; // As they stand for the current frame.
};

bool register_filter(GstPlugin* plugin, ElementInfo info, Changes changes, std::any defaults,
                     std::function<std::unique_ptr<EffectBase>()> create);

/// `arguments` go to the effect's constructor.
template <class EffectType, class... Arguments>
bool register_filter(GstPlugin* plugin, ElementInfo info, Changes changes = {},
                     Arguments... arguments)
{
    return register_filter(plugin, std::move(info), changes, typename EffectType::Settings{},
                           [=] { return std::make_unique<EffectType>(arguments...); });
}

} // namespace ocl
