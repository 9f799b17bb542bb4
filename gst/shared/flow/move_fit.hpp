// Robust least squares for a Move, from vectors that lie on a lattice. Plain host code.
#pragma once

#include "shared/flow/move.hpp"

#include <algorithm>
#include <vector>

namespace ocl {

/// Vectors in a frame's normalised coordinates. Those of a row share their y, so a fit needs only
/// a few sums over each row.
struct Votes {
    struct Vote {
        float x, u, v, weight;
    };
    struct Row {
        float y;
        std::size_t begin, end;
    };

    /// Add them row by row.
    void add(float y, const Vote& vote);

    std::vector<Vote> all = {};
    std::vector<Row> rows = {};
    double weight = 0;
    float tolerance = 0; // A vote that is further than this from a move has no say in it.
    double right_edge = 1;
};

/// From 1 for a vote that a move meets exactly, to 0 at the tolerance, which is the error's unit.
/// It is Tukey's biweight with a sharper peak, so that a close fit to one surface beats a loose fit to two.
inline float agreement(float squared_error)
{
    const float nearness = std::max(1 - squared_error, 0.0F);
    return nearness * nearness / (1 + 6 * squared_error);
}

/// The votes' weights, each times its agreement with `move`.
std::vector<float> support_of(const Votes& votes, const Move& move);

/// Refines `guess`. Both it and the result are a shift, a turn and a zoom.
Move fit_similarity(const Votes& votes, const Move& guess);

/// The same, but the result has perspective, and then shifts of its rows, if each of those fits the
/// votes clearly better and explains much of the picture.
Move fit_move(const Votes& votes, const Move& guess);

} // namespace ocl
