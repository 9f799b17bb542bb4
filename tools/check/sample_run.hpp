// Runs a piece of a pipeline on a made-up clip, and sums up its output in a few numbers that any
// correct device gives alike.
#pragma once

#include "base/handles.hpp"

#include <gst/video/video.h>

#include <functional>
#include <string>
#include <vector>

namespace ocl::check {

constexpr int clip_width = 640;
constexpr int clip_height = 360;

struct SampleRun {
    /// Of the last frame, for each component and each of 4x3 tiles: the mean, then the mean
    /// difference between neighbours. Both are in 8-bit levels.
    std::vector<double> values;

    double seconds_per_frame; // From the first output to the last.
};

/// Gives empty memory for an input frame.
using Allocate = std::function<Owned<GstMemory>(std::size_t size)>;

/// `line` is as for gst-launch-1.0, with one input and one output. Its NV12 input is in system
/// memory, unless `allocate` is given. Throws what goes wrong.
SampleRun run_sample(const std::string& line, int frames = 6, const Allocate& allocate = {});

/// Says which value is too far from its known one, or nothing.
std::string compare(const std::vector<double>& values, const std::vector<double>& known);

/// The names of the plugin's elements, sorted.
std::vector<std::string> registered_elements();

} // namespace ocl::check
