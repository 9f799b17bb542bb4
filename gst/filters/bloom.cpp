// oclbloom: bright pixels glow.
#include "element/effect.hpp"
#include "plugin.hpp"
#include "shared/gaussian.hpp"
#include "video/colour_space.hpp"

namespace ocl {
namespace {

struct BloomSettings {
    double threshold = 0.8;
    double sigma = 12;
    double intensity = 1;
};

class Bloom : public Effect<BloomSettings> {
    bool is_idle(const GstVideoInfo& /*in*/, const GstVideoInfo& /*out*/) const override
    {
        return settings.intensity == 0;
    }

    int passes() const override { return Gaussian::passes(settings.sigma); }

    void process(Recorder& run, const Frame& in, const Frame& out) override
    {
        const int channels = GST_VIDEO_INFO_IS_GRAY(&in.info) ? 1 : 3;
        const TransferKind transfer = is_hdr(in.info) ? transfer_of(in.info) : TransferKind::bt1886;
        const std::vector<Define> defines{{"CHANNELS", channels}, {"TRANSFER", int(transfer)}};
        const ColourSpace space(in.info);
        const Blurred glow = gaussian_.blur(run, settings.sigma, channels,
                                            {"filters/bloom", defines, "bloom_gather"}, in, space,
                                            settings.threshold);
        run.draw({"filters/bloom", defines}, out, in, glow.grid, glow.values, space,
                 settings.intensity);
    }

    Gaussian gaussian_;
};

bool register_bloom(GstPlugin* plugin)
{
    using S = BloomSettings;
    return register_filter<Bloom>(
        plugin,
        {.name = "oclbloom",
         .title = "OpenCL bloom",
         .description = "Makes the bright parts of the picture glow",
         .properties = {
             number(&S::threshold, "threshold", "Luma above which a pixel glows", 0, 1),
             number(&S::sigma, "sigma", "Reach of the glow, as a standard deviation in pixels", 0,
                    Gaussian::largest_sigma),
             number(&S::intensity, "intensity", "Strength of the glow; 0 is off", 0, 100),
         }});
}

const Registration registration(register_bloom);

} // namespace
} // namespace ocl
