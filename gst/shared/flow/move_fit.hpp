// Robust least squares for a Move, from vectors that lie on a lattice. Plain host code.
#pragma once

#include "shared/flow/move.hpp"

#include <span>
#include <vector>

namespace ocl {

/// A SIMD register that every processor has. Compilers do not vectorise sums of floats unasked.
constexpr int packet_size = 4;
using Floats [[gnu::vector_size(packet_size * sizeof(float))]] = float;

inline float sum_of(Floats lanes) { return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]); }
inline Floats positive_part(Floats lanes) { return lanes > 0 ? lanes : Floats{}; }

/// Vectors in a frame's normalised coordinates. Those of a row share their y, so a fit needs only
/// a few sums over each row.
struct Votes {
    /// A vote in each lane. The lanes past the end of a row have no weight.
    struct Packet {
        Floats x, u, v, weight;
    };
    struct Row {
        float y;
        int first_packet;
        int count; // Of votes.
    };
    struct Vote {
        float x, y, u, v, weight;
    };

    /// Add them row by row.
    void add(const Vote& vote)
    {
        if (rows.empty() || rows.back().y != vote.y)
            rows.push_back({vote.y, int(packets.size()), 0});
        const unsigned lane = unsigned(rows.back().count++) % packet_size;
        Packet& packet = lane == 0 ? packets.emplace_back() : packets.back();
        packet.x[lane] = vote.x;
        packet.u[lane] = vote.u;
        packet.v[lane] = vote.v;
        packet.weight[lane] = vote.weight;
        weight += vote.weight;
    }

    std::span<const Packet> packets_of(const Row& row) const
    {
        return std::span(packets).subspan(row.first_packet,
                                          (row.count + packet_size - 1) / packet_size);
    }

    std::vector<Packet> packets = {};
    std::vector<Row> rows = {};
    double weight = 0;
    float tolerance = 0; // A vote that is further than this from a move has no say in it.
    double right_edge = 1;
};

/// From 1 for a vote that a move meets exactly, to 0 at the tolerance, which is the error's unit.
/// It is Tukey's biweight with a sharper peak, so that a close fit to one surface beats a loose fit
/// to two.
inline Floats agreement(Floats squared_error)
{
    const Floats nearness = positive_part(1 - squared_error);
    return nearness * nearness / (1 + 6 * squared_error);
}

/// The weights in each packet, times their votes' agreement with `move`.
std::vector<Floats> support_of(const Votes& votes, const Move& move);

/// Refines `guess`. Both it and the result are a shift, a turn and a zoom.
Move fit_similarity(const Votes& votes, const Move& guess);

/// The same, but the result has perspective, and then shifts of its rows, if each of those fits the
/// votes clearly better and explains much of the picture.
Move fit_move(const Votes& votes, const Move& guess);

} // namespace ocl
