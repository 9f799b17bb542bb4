// ocldenoise: measures the noise of a stream, and removes it.
#include "element/caps.hpp"
#include "element/effect.hpp"
#include "plugin.hpp"
#include "restoration/denoiser.hpp"
#include "restoration/reading.hpp"
#include "shared/flow/carried.hpp"

#include <cmath>
#include <map>

namespace ocl {
namespace {

enum class DenoisePreset { fast, best };

struct DenoiseSettings {
    DenoisePreset preset = DenoisePreset::best;
    double strength = 1;
    double luma_noise = 0;
    double chroma_noise = 0;
};

Properties denoise_properties()
{
    using S = DenoiseSettings;
    return {
        choice(&S::preset, "preset", "Trades speed for quality", "GstOclDenoisePreset",
               {{"fast", "Averages what stands still, and smooths along edges"},
                {"best", "Averages along the motion, and filters by frequency"}}),
        number(&S::strength, "strength", "Scales the noise that is measured; 0 is off", 0, 10),
        reading(&S::luma_noise, "luma-noise",
                "Read-only: the standard deviation of the input's noise in luma, in 8-bit levels",
                255),
        reading(&S::chroma_noise, "chroma-noise", "Read-only: the same in chroma", 255),
    };
}

/// A read-back costs a GPU's driver as much as two launches, so the readings follow at this
/// interval.
constexpr int frames_between_readings = 12;

class Denoise : public Effect<DenoiseSettings> {
    bool is_idle(const GstVideoInfo& /*in*/, const GstVideoInfo& /*out*/) const override
    {
        return settings.strength == 0;
    }

    int passes() const override { return int(settings.preset); }

    /// The base calls this only to build a preset's kernels, some of which need a second frame.
    void process(Recorder& run, const Frame& in, const Frame& out) override
    {
        for (int frame = 0; frame < 2; ++frame)
            denoise(run, in, out, std::nullopt);
    }

    void render(FrameContext& frame) override
    {
        Stream& stream = frame.stream();
        if (is_idle(stream.input_info(), stream.output_info())) {
            reset();
            return frame.send(frame.unchanged());
        }
        if (std::exchange(preset_, settings.preset) != settings.preset)
            reset();

        // A flow meta describes whole frames.
        const bool follows_meta = preset_ == DenoisePreset::best && !frame.pixels().interlaced;
        const std::optional<Flow> carried =
            follows_meta ? carried_.next(frame.run(), frame.buffer(), stream.input_info())
                         : std::nullopt;
        frame.send(frame.draw(
            [&](const FieldPair& field) { denoise(frame.run(), field.in, field.out, carried); }));
        if (!stream.is_warming_up())
            update_readings(frame);
    }

    void drain(Stream& stream) override
    {
        if (deviations_ && !stream.is_warming_up()) {
            start_reading(stream.run());
            show_reading(stream.element());
        }
    }

    void reset() override
    {
        denoisers_.clear();
        carried_ = {};
        deviations_ = nullptr;
        reading_.reset();
    }

    /// The kernels write the input's format, which spares them a variant for each pair of formats.
    void denoise(Recorder& run, const Frame& in, const Frame& out,
                 const std::optional<Flow>& carried)
    {
        // Whole frames and fields may take turns in one stream, and neither follows from the other.
        std::erase_if(denoisers_, [&](const auto& entry) {
            return (entry.first == Field::both) != (in.field == Field::both);
        });
        std::unique_ptr<Denoiser>& denoiser = denoisers_[in.field];
        if (!denoiser)
            denoiser = settings.preset == DenoisePreset::best ? make_best_denoiser(run, in)
                                                              : make_fast_denoiser(run, in);

        const bool converts = !same_pixels(in.info, out.info);
        const Frame target = converts ? scratch_like(run, in) : out;
        denoiser->denoise(run, in, target, settings.strength, carried);
        if (converts)
            run.copy(target, out);
        deviations_ = denoiser->meter().deviations();
        const KernelLayout coding(in);
        full_scale_ = {255 * coding.luma.span / coding.top_code,
                       255 * coding.chroma.span / coding.top_code};
    }

    static Frame scratch_like(Recorder& run, const Frame& field)
    {
        GstVideoInfo info = field.info;
        info.interlace_mode = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
        Frame frame =
            run.scratch(with_format(info, GST_VIDEO_INFO_FORMAT(&info), field.width, field.height));
        frame.field = field.field;
        frame.chroma_height = std::min(frame.chroma_height, field.chroma_height);
        return frame;
    }

    /// Shows the last reading if it has arrived, and never waits for it.
    void update_readings(FrameContext& frame)
    {
        if (!reading_ && (frame.index() < 2 || frame.index() % frames_between_readings == 0))
            start_reading(frame.run());
        if (reading_ && (!reading_->fence || reading_->fence->is_done()))
            show_reading(frame.stream().element());
    }

    void start_reading(Recorder& run)
    {
        reading_ =
            read_back<float>(run, deviations_, [scale = full_scale_](std::span<const float> yuv) {
                const double chroma =
                    yuv.size() > 1 ? std::hypot(yuv[1], yuv[2]) / std::sqrt(2.0) : 0;
                return Reading{scale.luma * yuv[0], scale.chroma * chroma};
            });
    }

    void show_reading(GstElement* element)
    {
        const Reading reading = std::exchange(reading_, std::nullopt).value().get();
        set_reading(element, "luma-noise", reading.luma);
        set_reading(element, "chroma-noise", reading.chroma);
    }

    struct Reading {
        double luma;
        double chroma;
    };

    DenoisePreset preset_ = DenoisePreset::best;
    std::map<Field, std::unique_ptr<Denoiser>> denoisers_;
    CarriedFlow carried_;
    StorageRef deviations_; // Of the latest measurement.
    Reading full_scale_{};  // The 8-bit levels that a deviation of 1 stands for.
    std::optional<ReadBack<Reading>> reading_;
};

bool register_denoise(GstPlugin* plugin)
{
    return register_filter<Denoise>(
        plugin, {.name = "ocldenoise",
                 .title = "OpenCL denoiser",
                 .description = "Measures the noise, and removes it along the motion",
                 .properties = denoise_properties()});
}

const Registration registration(register_denoise);

} // namespace
} // namespace ocl
