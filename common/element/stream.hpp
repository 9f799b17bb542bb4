// A filter's input and output. Most effects need only what a FrameContext gives them of this.
#pragma once

#include "element/placement.hpp"
#include "video/recorder.hpp"

namespace ocl {

/// An output buffer, and its pixels as kernels see them.
struct Picture {
    Owned<GstBuffer> buffer;
    Frame frame;
};

/// An input that an effect keeps. Events that came after it wait until it is destroyed, so send
/// what is made of it first, and let such frames go in the order they came.
struct HeldFrame {
    Owned<GstBuffer> buffer;
    std::shared_ptr<void> place_in_line;
};

/// For the streaming thread.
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

    /// Takes an input through the effect's analyse() and render().
    virtual void analyse_and_render(GstBuffer* input) = 0;

    /// Posts a warning, and lets the stream go on.
    virtual void warn(const Error& error) = 0;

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

} // namespace ocl
