#include "mixer/new_formats.hpp"

#include "video/packing.hpp"

#include <algorithm>

namespace ocl {
namespace {

/// Programs that are in the cache are often ready by then, and their input misses no frame.
constexpr std::chrono::milliseconds patience(10);

} // namespace

NewFormats::Kind NewFormats::kind_of(const GstVideoInfo& info)
{
    return {info.finfo->format, info.chroma_site, transfer_of(info),
            info.colorimetry.primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020};
}

NewFormats::Kinds NewFormats::kinds_of(const Input& input)
{
    return {kind_of(input.pad->info()),
            input.auxiliary ? std::optional(kind_of(input.auxiliary->info())) : std::nullopt};
}

std::vector<Input> NewFormats::one_of_each_kind(std::span<const Input> inputs)
{
    std::vector<Input> first_ones;
    for (const Input& input : inputs)
        if (std::ranges::count(first_ones, kinds_of(input), kinds_of) == 0)
            first_ones.push_back(input);
    return first_ones;
}

NewFormats::Key NewFormats::key_of(std::span<const Input> inputs, const GstVideoInfo& out)
{
    Key key{{}, kind_of(out)};
    std::ranges::transform(one_of_each_kind(inputs), std::back_inserter(key.first), kinds_of);
    return key;
}

void NewFormats::admit(std::span<const Input> inputs, const GstVideoInfo& out)
{
    builds_.note_built(key_of(inputs, out));
    admitted_.emplace(one_of_each_kind(inputs));
    is_holding_back_ = false;
}

void NewFormats::ask_to_admit(std::span<const Input> inputs, const GstVideoInfo& out,
                              const Recorder& run, const Factory& create)
{
    const Key key = key_of(inputs, out);
    if (!builds_.is_built(key) && !builds_.is_busy()) {
        auto launch = [effect = create(), blanks = BlankInputs(inputs),
                       out](Recorder& own) mutable {
            draw_blank_output(own, out,
                              [&](const Frame& target) { blanks.process(*effect, own, target); });
        };
        builds_.start(key, run, std::move(launch));
    }
    is_holding_back_ = true;
    if (builds_.is_built(key, patience))
        admit(inputs, out);
}

void NewFormats::hold_back(std::vector<Input>& inputs) const
{
    if (!admitted_)
        return;
    const auto is_new = [&](InputPad* pad, InputPad* Input::*role) {
        return pad && std::ranges::none_of(admitted_->inputs(), [&](const Input& known) {
                   return known.*role && kind_of((known.*role)->info()) == kind_of(pad->info());
               });
    };
    std::erase_if(inputs, [&](const Input& input) { return is_new(input.pad, &Input::pad); });
    for (Input& input : inputs)
        if (is_new(input.auxiliary, &Input::auxiliary))
            input.auxiliary = nullptr;
}

void NewFormats::add_admitted(std::vector<Input>& inputs) const
{
    if (admitted_)
        inputs.insert(inputs.begin(), admitted_->inputs().begin(), admitted_->inputs().end());
}

} // namespace ocl
