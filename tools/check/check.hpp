// `gst-ocl-devices --check`: whether every element gives the known values on a device.
#pragma once

#include "device/devices.hpp"

namespace ocl::check {

/// Prints a line for each of `elements`, or if that is empty for every element of the plugin, and
/// says whether all passed. The elements find `device` by GST_OCL_DEVICE.
bool check_device(const Device& device, std::vector<std::string> elements);

/// The option by which check_device() runs this program again for one element, so that a driver
/// that crashes or hangs fails only that element.
constexpr const char* child_option = "--check-one";

/// What such a child does. It throws the reason for a failure.
void check_element(const std::string& element);

} // namespace ocl::check
