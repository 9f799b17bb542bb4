// Registration makes no OpenCL call, so the registry is the same with or without a driver.
#include "elements.hpp"

#include <algorithm>

namespace {

gboolean register_elements(GstPlugin* plugin) noexcept
{
    const auto all = {
        ocl::register_bilateral, ocl::register_blend,   ocl::register_bloom,
        ocl::register_blur,      ocl::register_convert, ocl::register_convolve,
        ocl::register_edges,     ocl::register_flow,    ocl::register_interpolate,
        ocl::register_kernel,    ocl::register_motion,  ocl::register_ssao,
        ocl::register_stabilize, ocl::register_tonemap, ocl::register_transfers,
        ocl::register_warp,
    };
    return std::ranges::all_of(all, [&](auto* add) { return add(plugin); });
}

} // namespace

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, opencl, "Video elements that run on OpenCL",
                  register_elements, VERSION, "LGPL", PACKAGE, "Unknown package origin")
