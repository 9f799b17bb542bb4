// Where an element puts its input's picture in its output. Regions of interest follow that, and
// navigation events go the other way.
#pragma once

#include "base/handles.hpp"

#include <gst/video/video.h>

#include <complex>
#include <optional>

namespace ocl {

/// Pixels from a frame's top left corner: x is the real part.
using Point = std::complex<double>;

/// An affine map from the input's pixels to the output's.
struct Placement {
    /// The whole input stretched over the whole output.
    static Placement scaling(const GstVideoInfo& in, const GstVideoInfo& out);

    /// For any affine function from Point to Point.
    template <class Function> static Placement of(const Function& place)
    {
        const Point origin = place(Point());
        return {origin, place(Point(1, 0)) - origin, place(Point(0, 1)) - origin};
    }

    Point operator()(Point in) const { return origin + in.real() * across + in.imag() * down; }
    Point source_of(Point out) const;

    /// Whether the two differ only by rounding.
    bool is_near(const Placement& other) const;

    Point origin;       // Where the input's top left corner goes,
    Point across{1, 0}; // a step to the right,
    Point down{0, 1};   // and a step down.
};

/// The position in a navigation event, if it has one.
std::optional<Point> pointer_of(GstEvent* event);

/// A navigation event with its position taken back to the input. Others are returned as given.
Owned<GstEvent> pointing_at_input(Owned<GstEvent> event, const Placement& placement);

} // namespace ocl
