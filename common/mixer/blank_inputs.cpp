#include "mixer/blank_inputs.hpp"

#include "video/packing.hpp"

namespace ocl {

class BlankInputs::Pad final : public InputPad {
public:
    explicit Pad(const GstVideoInfo& info) : info_(info)
    {
        // These serial numbers count down, so that they never meet those of real pictures.
        static std::atomic<std::uint64_t> blanks;
        serial_ = --blanks;
    }

    /// With null it has no picture.
    void draw_on(Recorder* run)
    {
        run_ = run;
        frame_.reset();
    }

    const GstVideoInfo& info() const override { return info_; }
    bool has_picture() const override { return run_ != nullptr; }
    std::uint64_t serial() const override { return serial_; }

    const Frame& frame() override
    {
        if (!frame_)
            frame_ = blank_input_frame(*run_, info_);
        return *frame_;
    }

private:
    GstVideoInfo info_;
    std::uint64_t serial_;
    Recorder* run_ = nullptr;
    std::optional<Frame> frame_;
};

BlankInputs::BlankInputs(std::span<const Input> inputs) : inputs_(inputs.begin(), inputs.end())
{
    for (Input& input : inputs_)
        for (InputPad** pad : {&input.pad, &input.auxiliary})
            if (*pad)
                *pad = pads_.emplace_back(std::make_shared<Pad>((*pad)->info())).get();
}

void BlankInputs::process(MixEffectBase& effect, Recorder& run, const Frame& out)
{
    for (const auto& pad : pads_)
        pad->draw_on(&run);
    effect.arrange(inputs_, out.info, 0);
    effect.process(run, inputs_, out, 0);
    for (const auto& pad : pads_)
        pad->draw_on(nullptr);
}

} // namespace ocl
