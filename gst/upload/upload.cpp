// oclupload and ocldownload. Other elements transfer frames as they need; these two pin the place.
#include "element/effect.hpp"
#include "plugin.hpp"

namespace ocl {
namespace {

struct NoSettings {};

class Transfer : public Effect<NoSettings> {
    void process(Recorder& run, const Frame& in, const Frame& out) override { run.copy(in, out); }
    bool is_idle(const GstVideoInfo& /*in*/, const GstVideoInfo& /*out*/) const override
    {
        return true;
    }
};

bool register_transfers(GstPlugin* plugin)
{
    return register_filter<Transfer>(plugin,
                                     {.name = "oclupload",
                                      .title = "OpenCL uploader",
                                      .category = "Filter/Video/Uploader",
                                      .description = "Moves frames into OpenCL memory"},
                                     {.output = Memory::device}) &&
           register_filter<Transfer>(plugin,
                                     {.name = "ocldownload",
                                      .title = "OpenCL downloader",
                                      .category = "Filter/Video/Downloader",
                                      .description = "Moves frames into system memory"},
                                     {.output = Memory::system});
}

const Registration registration(register_transfers);

} // namespace
} // namespace ocl
