// Draws a frame in another transfer function and primaries. From HDR to SDR it measures the scene
// and applies a curve, all on the device. For one thread at a time.
#pragma once

#include "shared/auto_curve.hpp"
#include "video/colour_space.hpp"
#include "video/recorder.hpp"

namespace ocl {

enum class Curve { bt2390, spline, bt2446a, hable, reinhard, mobius, clip, automatic };

struct ToneSettings {
    Curve curve = Curve::automatic;
    double peak = 0; // In nits, or 0 to measure it.
    double white = reference_white;
    double local = 0; // Strength of the adaptive operator, which needs SDR output.
    double sigma = 0; // Its reach in a whole frame's pixels, or 0 to follow the frame's size.

    double reach_in(const Frame& frame) const;
};

class ToneMapper {
public:
    /// The frames have one size. The bottom field of a frame gets the curve of the top one.
    void draw(Recorder& run, const Frame& in, const Frame& out, const ToneSettings& settings = {});

    /// Takes the HDR metadata from a caps event, and ignores any other.
    void observe(GstEvent* event);

    /// Forgets earlier frames.
    void reset();

private:
    void update_auto_curve(Recorder& run, const Frame& in, const ColourSpaceChange& change,
                           const ToneSettings& settings);
    void update_fixed_curve(Recorder& run, const Frame& in, const ColourSpaceChange& change,
                            const ToneSettings& settings);

    static constexpr double highest_peak = 10000;

    double stated_peak_ = highest_peak;
    AutoCurve auto_curve_;
    StorageRef curve_; // The table of a fixed curve.
    StorageRef meter_;
    StorageRef last_meter_;
};

} // namespace ocl
