// White balance from a colour temperature.
#pragma once

#include "video/colour_space.hpp"

namespace ocl {

/// The colour temperature, in kelvins, that needs no correction.
constexpr double daylight_kelvins = 6500;

/// Gains for the linear R, G and B of a frame. They make a white object neutral if a black body of
/// this temperature lit it, and keep the luminance of grey. They hold from 2500 to 15,000 K.
std::array<double, 3> white_balance_gains(const GstVideoInfo& info, double kelvins);

} // namespace ocl
