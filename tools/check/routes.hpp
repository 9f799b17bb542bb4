// How frames in each kind of memory reach a device, as found by sending some.
#pragma once

#include "device/context.hpp"

namespace ocl::check {

/// Prints a line for each kind, and says whether all gave the right pixels.
bool check_routes(const std::shared_ptr<Context>& context);

} // namespace ocl::check
