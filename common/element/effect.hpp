// What the author of an element writes: settings, a property table and process(). The filter base
// does the rest. A new effect is made at each start, and only the streaming thread calls it.
#pragma once

#include "element/description.hpp"
#include "element/frame_context.hpp"
#include "element/timing.hpp"

namespace ocl {

/// How many input frames an effect looks at on either side of the one that it renders.
struct History {
    int earlier = 0;
    int later = 0; // These are held back, and count as latency.
};

class EffectBase {
public:
    virtual ~EffectBase() = default;

    /// Called as the element starts. Throw to refuse the settings before any data flows.
    virtual void check_settings() const {}

    /// Fills `out` from `in`. Interlaced video comes a field at a time.
    virtual void process(Recorder& /*run*/, const Frame& /*in*/, const Frame& /*out*/) {}

    /// Makes and sends the output for one input, or several outputs, or none. Override it in place
    /// of process() for the frame's time or metas, for whole interlaced frames, or for neighbours.
    virtual void render(FrameContext& frame);

    /// Sees each input as it arrives, before it is any frame's neighbour.
    virtual void analyse(FrameContext& /*frame*/) {}

    virtual History history() const { return {}; }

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

    /// Takes one input. Override it only where outputs do not belong to single inputs, as at a
    /// change of frame rate.
    virtual void receive(Stream& stream, GstBuffer* input) { stream.analyse_and_render(input); }

    /// Sends or drops every HeldFrame. It comes before reset(), except at a flush, and on its own
    /// at a new segment, a gap or a drain query.
    virtual void drain(Stream& /*stream*/) {}

    /// How long a frame is held back. In a live stream the base renders a frame without its later
    /// neighbours rather than hold it for longer.
    virtual GstClockTime latency(const GstVideoInfo& in) const
    {
        return history().later * frame_duration(in);
    }

    /// Seconds of input in a second of output, asked once at the start. The base scales the times
    /// in events and queries by it, and the effect scales its frames' timestamps.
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
