// Keeps a live mixer's output going when its inputs bring formats that need new programs. Those
// inputs are held back until the programs have been built. For the aggregator's thread.
#pragma once

#include "element/background_builds.hpp"
#include "mixer/blank_inputs.hpp"
#include "video/colour_space.hpp"

namespace ocl {

class NewFormats {
public:
    using Factory = std::function<std::unique_ptr<MixEffectBase>()>;

    /// Says that the stream itself builds what these need.
    void admit(std::span<const Input> inputs, const GstVideoInfo& out);

    /// Admits them if their programs are built. Otherwise an effect from `create` builds those.
    void ask_to_admit(std::span<const Input> inputs, const GstVideoInfo& out, const Recorder& run,
                      const Factory& create);

    /// Whether the last inputs that were asked for are not admitted.
    bool is_holding_back() const { return is_holding_back_; }
    bool should_ask_again() { return is_holding_back_ && !builds_.is_busy(); }

    /// Drops the inputs and auxiliaries whose formats have not been admitted.
    void hold_back(std::vector<Input>& inputs) const;

    /// Adds an input with no picture for each admitted format, so that an effect keeps its program
    /// when the last input in one of them goes.
    void add_admitted(std::vector<Input>& inputs) const;

private:
    /// The part of a format that a program depends on.
    using Kind = std::tuple<GstVideoFormat, GstVideoChromaSite, TransferKind, bool>;
    using Kinds = std::pair<Kind, std::optional<Kind>>; // Of an input, and its auxiliary.
    using Key = std::pair<std::vector<Kinds>, Kind>;    // Of the inputs, and the output.

    static Kind kind_of(const GstVideoInfo& info);
    static Kinds kinds_of(const Input& input);
    static std::vector<Input> one_of_each_kind(std::span<const Input> inputs);
    static Key key_of(std::span<const Input> inputs, const GstVideoInfo& out);

    std::optional<BlankInputs> admitted_; // None unless the mixer is live.
    BackgroundBuilds<Key> builds_;
    bool is_holding_back_ = false;
};

} // namespace ocl
