// What the author of an element with several inputs writes: settings, property tables and
// process(). The mixer base does the rest. A new effect is made at each start, and one thread at a
// time calls it.
#pragma once

#include "element/effect.hpp"

namespace ocl {

/// What one pad shows during the current output frame.
class InputPad {
public:
    /// The format of the current picture, with the size of its crop.
    virtual const GstVideoInfo& info() const = 0;

    /// False before the first frame, in a gap, and after the end.
    virtual bool has_picture() const = 0;

    /// Imports the picture, once however long it is shown. One that is never asked for is free.
    virtual const Frame& frame() = 0;

    /// The same for as long as the picture is, and never the same for two pictures.
    virtual std::uint64_t serial() const = 0;

protected:
    ~InputPad() = default;
};

/// A sink pad that has caps, with the pad that accompanies it.
struct Input {
    InputPad* pad;
    InputPad* auxiliary; // Null where there is none, or it has no caps yet.
    std::any settings;

    /// Whether its picture and the output's are both interlaced, and begin with different fields.
    bool has_other_field_order = false;

    template <class PadSettings> const PadSettings& as() const
    {
        return std::any_cast<const PadSettings&>(settings);
    }
};

/// Where an input's picture lies in the output.
struct Window {
    Placement placement;
    GstVideoRectangle shown{}; // The part of the output that it fills.
};

class MixEffectBase {
public:
    virtual ~MixEffectBase() = default;

    /// Fills `out`, both fields at once if it is interlaced. The inputs are in z-order, the lowest
    /// first. `seconds` is the stream time.
    virtual void process(Recorder& run, std::span<const Input> inputs, const Frame& out,
                         double seconds) = 0;

    /// Adjusts the output to ask downstream for. It starts as a copy of the leading input, which is
    /// the largest moving picture, with the highest frame rate of all unless it is interlaced.
    virtual void prefer(std::span<const Input> /*inputs*/, GstVideoInfo& /*out*/) const {}

    /// May change the inputs' settings for one output frame, before window_of() and process().
    virtual void arrange(std::span<Input> /*inputs*/, const GstVideoInfo& /*out*/,
                         double /*seconds*/) const
    {
    }

    /// Where an input is shown. By default it covers the output.
    virtual Window window_of(const Input& input, const GstVideoInfo& out) const
    {
        return {Placement::scaling(input.pad->info(), out), {0, 0, out.width, out.height}};
    }

    /// Whether a live output stops waiting for pads that have never had a buffer.
    virtual bool ignores_inactive_pads() const { return false; }

    virtual void set_settings(std::any snapshot) = 0;
};

template <class Settings> using MixEffect = Effect<Settings, MixEffectBase>;

/// The two kinds of sink pad. Names that end in "_%u" are request pads, and an auxiliary pad (a
/// mask or a depth map) belongs to the input with its number. Other names are pads that are always
/// there.
///
/// An auxiliary pad never sets the output's format, size, rate or end, and its last picture stays.
/// So does the picture of a still: an input that ends after one buffer.
struct Pads {
    static constexpr guint most = 64; // Of each kind.

    const char* input = "sink";
    const char* auxiliary;
    Properties properties = {}; // Of each input pad,
    std::any defaults = {};     // and the struct that they are members of.

    /// Whether the output is a canvas: it may have another size than prefer() gives, and no input's
    /// orientation holds for it.
    bool is_canvas = false;
};

bool register_mixer(GstPlugin* plugin, ElementInfo info, Pads pads, std::any defaults,
                    std::function<std::unique_ptr<MixEffectBase>()> create);

template <class EffectType> bool register_mixer(GstPlugin* plugin, ElementInfo info, Pads pads)
{
    return register_mixer(plugin, std::move(info), std::move(pads), typename EffectType::Settings{},
                          [] { return std::make_unique<EffectType>(); });
}

} // namespace ocl
