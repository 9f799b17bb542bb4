// Each file in this folder registers its elements through one of these.
#pragma once

#include <gst/gst.h>

namespace ocl {

bool register_bilateral(GstPlugin* plugin);
bool register_blend(GstPlugin* plugin);
bool register_bloom(GstPlugin* plugin);
bool register_blur(GstPlugin* plugin);
bool register_convert(GstPlugin* plugin);
bool register_convolve(GstPlugin* plugin);
bool register_edges(GstPlugin* plugin);
bool register_flow(GstPlugin* plugin);
bool register_interpolate(GstPlugin* plugin);
bool register_kernel(GstPlugin* plugin);
bool register_motion(GstPlugin* plugin);
bool register_ssao(GstPlugin* plugin);
bool register_stabilize(GstPlugin* plugin);
bool register_tonemap(GstPlugin* plugin);
bool register_transfers(GstPlugin* plugin);
bool register_warp(GstPlugin* plugin);

} // namespace ocl
