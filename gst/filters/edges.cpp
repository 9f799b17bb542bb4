// oclsobel and oclscharr: the gradient of luma.
#include "element/effect.hpp"
#include "filters/border.hpp"
#include "plugin.hpp"

namespace ocl {
namespace {

enum class Mode { magnitude, x, y, direction, overlay };

struct EdgeSettings {
    double gain = 1;
    double threshold = 0;
    Mode mode = Mode::magnitude;
    Border border = Border::replicate;
    guint color = 0xFFFF0000;
};

Properties edge_properties()
{
    using S = EdgeSettings;
    return {
        number(&S::gain, "gain", "Scales the gradient; at 1 a step from black to white gives white",
               0, 1000),
        number(&S::threshold, "threshold",
               "Strength from which a pixel is an edge, and below which it is none; 0 is off", 0,
               1),
        choice(&S::mode, "mode", "What the output shows", "GstOclEdgeMode",
               {{"magnitude", "Strength of the gradient"},
                {"x", "Its horizontal part, signed around mid-grey"},
                {"y", "Its vertical part, signed around mid-grey"},
                {"direction", "Its angle as hue, and its strength as brightness"},
                {"overlay", "Edges in `color` over the picture"}}),
        border_property(&S::border),
        color(&S::color, "color", "Colour of edges in overlay mode, as 0xAARRGGBB"),
    };
}

class Edges : public Effect<EdgeSettings> {
public:
    /// The operator smooths across its difference with the weights (side, centre, side).
    Edges(int side, int centre) : side_(side), centre_(centre) {}

private:
    void process(Recorder& run, const Frame& in, const Frame& out) override
    {
        const bool byte_luma = in.info.finfo->bits == 8 && !GST_VIDEO_INFO_IS_RGB(&in.info);
        const Kernel kernel{"filters/edges",
                            {{"MODE", settings.mode},
                             {"ZERO_BORDER", settings.border == Border::zero},
                             {"SHORT_SUMS", byte_luma},
                             {"SIDE", side_},
                             {"CENTRE", centre_}}};
        run.draw(kernel, out, in, settings.gain, settings.threshold, rgba_of(settings.color));
    }

    int side_;
    int centre_;
};

bool register_edges(GstPlugin* plugin)
{
    return register_filter<Edges>(plugin,
                                  {.name = "oclsobel",
                                   .title = "OpenCL Sobel",
                                   .description = "Finds edges with the Sobel operator",
                                   .properties = edge_properties()},
                                  {}, 1, 2) &&
           register_filter<Edges>(
               plugin,
               {.name = "oclscharr",
                .title = "OpenCL Scharr",
                .description = "Finds edges with the Scharr operator, which is truer on diagonals",
                .properties = edge_properties()},
               {}, 3, 10);
}

const Registration registration(register_edges);

} // namespace
} // namespace ocl
