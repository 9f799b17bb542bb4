// ocltonemap: HDR to SDR, and shadows lifted by their surroundings.
#include "device/error.hpp"
#include "element/effect.hpp"
#include "plugin.hpp"
#include "shared/gaussian.hpp"
#include "shared/resample.hpp"
#include "shared/tone_mapper.hpp"

namespace ocl {
namespace {

enum class Operator { adaptive, retinex };

struct TonemapSettings : ToneSettings {
    Operator local_operator = Operator::adaptive;
};

Properties tonemap_properties()
{
    using S = TonemapSettings;
    return {
        choice<S, Curve>(&S::curve, "curve", "How HDR highlights are compressed", "GstOclToneCurve",
                         {{"bt2390", "ITU-R BT.2390: leaves shadows and mid-tones as they are"},
                          {"spline", "Darkens mid-tones a little, for more contrast in highlights"},
                          {"bt2446a", "ITU-R BT.2446 method A"},
                          {"hable", "Hable's filmic curve"},
                          {"reinhard", "Reinhard's x / (x + 1)"},
                          {"mobius", "Linear up to 0.3 of white, then a shoulder"},
                          {"clip", "Linear up to white"},
                          {"auto", "Fits the scene, and keeps the detail in highlights"}}),
        number<S>(&S::peak, "peak", "Brightest light of the input, in nits; 0 measures it", 0,
                  10000),
        number<S>(&S::white, "white", "Light that SDR white stands for, in nits", 50, 1000),
        number<S>(&S::local, "local", "Strength of the local operator; 0 is off", 0, 1),
        number<S>(&S::sigma, "sigma",
                  "Reach of the local operator, in pixels; 0 follows the frame's size", 0,
                  Gaussian::largest_sigma),
        choice(&S::local_operator, "operator", "The local operator", "GstOclToneOperator",
               {{"adaptive", "Lifts shadows, with no halos"},
                {"retinex", "libCL's RGB * L / blur(L)^0.45, which darkens and has halos"}}),
    };
}

/// YUV becomes 4:2:0 as well, which every player takes.
GstVideoFormat eight_bit_format_for(const GstVideoFormatInfo& deep)
{
    const bool has_alpha = GST_VIDEO_FORMAT_INFO_HAS_ALPHA(&deep);
    if (GST_VIDEO_FORMAT_INFO_IS_GRAY(&deep))
        return GST_VIDEO_FORMAT_GRAY8;
    if (GST_VIDEO_FORMAT_INFO_IS_RGB(&deep))
        return has_alpha ? GST_VIDEO_FORMAT_RGBA : GST_VIDEO_FORMAT_RGBx;
    if (has_alpha)
        return GST_VIDEO_FORMAT_A420;
    return deep.n_planes == 2 ? GST_VIDEO_FORMAT_NV12 : GST_VIDEO_FORMAT_I420;
}

class Tonemap : public Effect<TonemapSettings> {
    void prefer(GstVideoInfo& out) const override
    {
        if (!is_hdr(out))
            return;
        if (GST_VIDEO_INFO_COMP_DEPTH(&out, 0) > 8)
            out.finfo = gst_video_format_get_info(eight_bit_format_for(*out.finfo));
        out.colorimetry.transfer = GST_VIDEO_TRANSFER_BT709;
        out.colorimetry.primaries = GST_VIDEO_COLOR_PRIMARIES_BT709;
        if (GST_VIDEO_INFO_IS_YUV(&out))
            gst_video_colorimetry_from_string(&out.colorimetry, GST_VIDEO_COLORIMETRY_BT709);
    }

    bool is_idle(const GstVideoInfo& in, const GstVideoInfo& out) const override
    {
        return settings.local == 0 && !is_hdr(in) && same_colour_space(in, out);
    }

    int passes() const override
    {
        const int local = settings.local == 0 ? 0
                          : settings.local_operator == Operator::adaptive
                              ? 1
                              : 2 + Gaussian::passes(settings.sigma);
        return 2 * local + int(settings.peak > 0);
    }

    void process(Recorder& run, const Frame& in, const Frame& out) override
    {
        if (is_hdr(out.info))
            throw Error(Error::Kind::format,
                        "ocltonemap gives SDR, but HDR is asked of it. Use oclconvert for that.");
        if (settings.local == 0 || settings.local_operator == Operator::adaptive)
            return mapper_.draw(run, in, out, settings);

        const Frame sdr = same_colour_space(in.info, out.info) ? in : mapped_globally(run, in, out);
        const double sigma = std::min(settings.reach_in(in), Gaussian::largest_sigma);
        const Blurred soft =
            gaussian_.blur(run, sigma, 1, {"colour/retinex", {}, "retinex_gather"}, sdr);
        run.draw({"colour/retinex"}, out, sdr, soft.grid, soft.values, settings.local);
    }

    Frame mapped_globally(Recorder& run, const Frame& in, const Frame& out)
    {
        ToneSettings global = settings;
        global.local = 0;
        Frame sdr = frame_between(run, out.info, out);
        mapper_.draw(run, in, sdr, global);
        return sdr;
    }

    void observe(Stream& /*stream*/, GstEvent* event) override { mapper_.observe(event); }
    void reset() override { mapper_.reset(); }

    ToneMapper mapper_;
    Gaussian gaussian_;
};

bool register_tonemap(GstPlugin* plugin)
{
    return register_filter<Tonemap>(
        plugin,
        {.name = "ocltonemap",
         .title = "OpenCL tone mapper",
         .category = "Filter/Converter/Effect/Video",
         .description = "Turns HDR into SDR, and lifts shadows without halos",
         .properties = tonemap_properties()},
        {.colour_space = true});
}

const Registration registration(register_tonemap);

} // namespace
} // namespace ocl
