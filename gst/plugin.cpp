// Registration makes no OpenCL call, so the registry is the same with or without a driver.
#include "plugin.hpp"

#include <algorithm>

namespace {

std::vector<bool (*)(GstPlugin*)>& registrations()
{
    static std::vector<bool (*)(GstPlugin*)> all;
    return all;
}

gboolean register_elements(GstPlugin* plugin) noexcept
{
    ocl::add_kernel_files(ocl::plugin_kernels());
    return std::ranges::all_of(registrations(), [&](auto* add) { return add(plugin); });
}

} // namespace

ocl::Registration::Registration(bool (*add)(GstPlugin*)) { registrations().push_back(add); }

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, opencl, "Video elements that run on OpenCL",
                  register_elements, VERSION, "LGPL", PACKAGE, ORIGIN)
