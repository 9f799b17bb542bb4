#include <element/effect.hpp>

#include "kernel.hpp"

struct BrightSettings {
    double gain = 1;
};

class Bright : public ocl::Effect<BrightSettings> {
    void process(ocl::Recorder& run, const ocl::Frame& in, const ocl::Frame& out) override
    {
        run.draw({.file = "bright", .text = bright_kernel}, out, in, settings.gain);
    }
};

static gboolean register_elements(GstPlugin* plugin)
{
    return ocl::register_filter<Bright>(
        plugin, {.name = "oclbright",
                 .title = "Brighten",
                 .description = "Scales the picture's values",
                 .properties = {ocl::number(&BrightSettings::gain, "gain", "The factor", 0, 10)}});
}

#define PACKAGE "bright"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, bright, "An example", register_elements,
                  "1.0", "LGPL", PACKAGE, "Unknown package origin")
