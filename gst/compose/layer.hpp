// One picture in a mix: where it goes and how it weighs. Plain values.
#pragma once

#include "shared/rectangle.hpp"
#include "video/frame.hpp"

#include <optional>
#include <span>

namespace ocl {

/// What a layer of weight w and colour p does to the colour c and the weight W of those below it.
enum class Operation {
    average,  // c = (W c + w p) / (W + w), and W grows by w.
    over,     // Porter and Duff's.
    dissolve, // c = (1 - w) c + w p, whatever W is.
    source,   // It replaces them, alpha included.
    add,      // The colour of `over`, and the sum of the weights.
};

enum class FadeShape { dissolve, wipe_left, wipe_right, wipe_up, wipe_down, circle };

struct Layer {
    Frame picture;
    std::optional<Frame> mask; // Its luma, stretched over the whole picture.
    Rectangle crop;            // The part of the picture that is shown,
    Rectangle place;           // and where in the output.
    Operation operation = Operation::average;
    double alpha = 1;
    double fade = 1; // Like alpha, but it also holds back Operation::source.
    FadeShape fade_shape = FadeShape::dissolve;
    double feather = 0;

    /// Whether the fade has uncovered a part of it, and left the rest hidden.
    bool is_being_wiped() const { return fade_shape != FadeShape::dissolve && fade < 1; }

    /// Whether its weight is 1 all over, given the picture's format.
    bool is_solid(const GstVideoInfo& info) const
    {
        return !GST_VIDEO_INFO_HAS_ALPHA(&info) && !mask && alpha * fade == 1 && feather == 0;
    }
};

/// The rows of a layer that land in the output's top field (0) or its bottom field (1).
Layer in_field(Layer layer, int parity);

/// Regions start at multiples of this, which keeps vectors aligned and the chequer in step.
constexpr int region_grain = 16;

/// The smallest region that holds what `layers` cover of `frame`.
Rectangle region_around(std::span<const Layer> layers, const Rectangle& frame);

} // namespace ocl
