// Stand-ins for a mixer's inputs, with the same formats and settings. They do not refer to the
// pads, so they may outlive them or go to another thread.
#pragma once

#include "mixer/mix_effect.hpp"

namespace ocl {

class BlankInputs {
public:
    explicit BlankInputs(std::span<const Input> inputs);

    /// They have no pictures.
    const std::vector<Input>& inputs() const { return inputs_; }

    /// Gives each a picture of zeros and runs the effect on them, which builds its kernels.
    void process(MixEffectBase& effect, Recorder& run, const Frame& out);

private:
    class Pad;

    std::vector<std::shared_ptr<Pad>> pads_;
    std::vector<Input> inputs_;
};

} // namespace ocl
