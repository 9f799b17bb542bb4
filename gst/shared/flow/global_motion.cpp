#include "shared/flow/global_motion.hpp"

#include "shared/flow/move_fit.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

namespace ocl {
namespace {

/// About 120 of the votes, evenly spread, from any rows.
class FewVotes {
public:
    explicit FewVotes(const Votes& votes) : scale_(1 / (votes.tolerance * votes.tolerance))
    {
        int total = 0;
        for (const Votes::Row& row : votes.rows)
            total += row.count;
        const int stride = total / 120 | 1;
        packets_.resize(total / stride / packet_size + 1);
        int index = 0;
        for (const Votes::Row& row : votes.rows) {
            for (; index < row.count; index += stride, ++count_) {
                const Votes::Packet& from = votes.packets_of(row)[index / packet_size];
                Packet& to = packets_[count_ / packet_size];
                for (const auto part : {&Packet::x, &Packet::u, &Packet::v, &Packet::weight})
                    (to.*part)[count_ % packet_size] = (from.*part)[index % packet_size];
                to.y[count_ % packet_size] = row.y;
            }
            index -= row.count;
        }
    }

    /// The position and the vector of a vote. The index wraps around.
    std::pair<Point, Point> operator[](int index) const
    {
        const Packet& packet = packets_[index % count_ / packet_size];
        const int lane = index % count_ % packet_size;
        return {{packet.x[lane], packet.y[lane]}, {packet.u[lane], packet.v[lane]}};
    }

    /// For the vectors `shift + turn * position`.
    float support_of(std::complex<float> shift, std::complex<float> turn) const
    {
        Floats support{};
        for (const Packet& vote : packets_) {
            const Floats u = shift.real() + turn.real() * vote.x - turn.imag() * vote.y - vote.u;
            const Floats v = shift.imag() + turn.real() * vote.y + turn.imag() * vote.x - vote.v;
            support += vote.weight * agreement(scale_ * (u * u + v * v));
        }
        return sum_of(support);
    }

private:
    struct Packet : Votes::Packet {
        Floats y;
    };

    std::vector<Packet> packets_;
    int count_ = 0;
    float scale_;
};

/// RANSAC with a fixed sequence: each pair of votes implies a shift, turn and zoom, and the one
/// that most votes agree with wins.
Move best_guess(const Votes& votes)
{
    const FewVotes some(votes);
    Move best;
    float best_support = 0;
    for (int guess = 0; guess < 32; ++guess) {
        const auto [position, vector] = some[guess * 7919 + 13];
        const auto [other_position, other_vector] = some[guess * 104729 + 257];
        // The complex factor is a rotation and a zoom. Every second guess is a plain shift, which
        // needs only one vote to be right.
        const Point turn = guess % 2 == 0 || position == other_position
                               ? Point()
                               : (vector - other_vector) / (position - other_position);
        const Point shift = vector - turn * position;
        const float support =
            some.support_of(std::complex<float>(shift), std::complex<float>(turn));
        if (support > best_support) {
            best = Move::similarity(std::abs(1.0 + turn), std::arg(1.0 + turn), shift);
            best_support = support;
        }
    }
    return best;
}

/// The share of `sums` that reach half of their typical size. Smaller ones count in part.
double share_filled(std::span<const float> sums)
{
    const double total = std::accumulate(sums.begin(), sums.end(), 0.0);
    const double usual = std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0) / total;
    double filled = 0;
    for (const float sum : sums)
        filled += sum > 0 ? std::min(sum / (0.5 * usual), 1.0) : 0;
    return filled / double(sums.size());
}

/// A move, and its claim to be the background's. The claim is its support, times the shares of the
/// frame's width and height that the support covers. That keeps text from winning: text has much
/// detail, but in few rows. Rows near the top and the bottom, where text usually lies, count less.
struct Candidate {
    Candidate(const Votes& votes, const Move& move) : move(move)
    {
        constexpr int strips = 16;
        const auto strip = [](float at) {
            return std::clamp(int(0.5F * strips * (at + 1)), 0, strips - 1);
        };
        const auto per_edge = float(1 / votes.right_edge);
        std::array<float, strips> columns{};
        std::array<float, strips> rows{};
        const std::vector<Floats> weights = support_of(votes, move);
        auto weight = weights.begin();
        for (const Votes::Row& row : votes.rows) {
            const float share = std::abs(row.y) > 0.6F ? 0.4F : 1;
            Floats of_row{};
            for (const Votes::Packet& packet : votes.packets_of(row)) {
                for (int lane = 0; lane < packet_size; ++lane)
                    columns[strip(packet.x[lane] * per_edge)] += share * (*weight)[lane];
                of_row += *weight++;
            }
            rows[strip(row.y)] += share * sum_of(of_row);
            claim += share * sum_of(of_row);
            support += sum_of(of_row);
        }
        claim *= share_filled(columns) * share_filled(rows);
    }

    Move move;
    double support = 0;
    double claim = 0;
};

} // namespace

GlobalMotion GlobalMotion::of(const Move& move, const FrameShape& shape)
{
    // The similarity that is nearest to the homography at the centre.
    const Matrix& h = move.homography;
    const Point centre = h(0);
    const Point factor = Point(h[0] + h[4] - centre.real() * h[6] - centre.imag() * h[7],
                               h[3] - h[1] - centre.imag() * h[6] + centre.real() * h[7]) /
                         (2 * h[8]);
    const double pixels = 0.5 * shape.height;
    return {centre.real() * pixels / shape.pixel_aspect, centre.imag() * pixels, std::arg(factor),
            std::abs(factor), move};
}

// An overlay is a place that has moved far less than most others over the last few frames. One
// frame is not enough to go by, since a rolling shutter can leave some of its rows at rest.
std::vector<char> GlobalMotionFitter::find_overlays(std::span<const FlowSample> samples)
{
    const auto is_sure = [](const FlowSample& sample) { return sample.confidence > 0.3F; };
    const int count = int(samples.size());
    travels_.resize(count);
    std::vector<float> some;
    some.reserve(count / 3 + 1);
    int columns = 0;
    for (int index = 0; index < count; ++index) {
        const FlowSample& sample = samples[index];
        travels_[index] = 0.85F * travels_[index] + std::abs(sample.u) + std::abs(sample.v);
        if (index % 3 == 0 && is_sure(sample))
            some.push_back(travels_[index]);
        if (columns == 0 && sample.x < samples[std::max(index - 1, 0)].x)
            columns = index;
    }
    std::vector<char> is_overlay(count);
    if (some.empty())
        return is_overlay;
    const auto usual = some.begin() + std::ssize(some) * 3 / 4;
    std::ranges::nth_element(some, usual);

    // The patches beside an overlay see a part of it, and are slowed by that.
    for (int index = 0; index < count; ++index)
        if (travels_[index] < 0.35F * *usual && is_sure(samples[index]))
            for (const int near : {index - columns, index - 1, index, index + 1, index + columns})
                if (near >= 0 && near < count)
                    is_overlay[near] = 1;
    return is_overlay;
}

GlobalMotion GlobalMotionFitter::next(std::span<const FlowSample> samples, const FrameShape& shape)
{
    const std::vector<char> is_overlay = find_overlays(samples);
    const Matrix scale = shape.normalising();
    const float tolerance = std::max(1.5F, float(std::max(shape.width, shape.height)) / 640);
    Votes votes{.tolerance = float(tolerance * std::max(scale[0], scale[4])),
                .right_edge = shape.right_edge()};
    Votes free_votes = votes;
    Votes slow_votes = votes;
    for (Votes* each : {&votes, &free_votes, &slow_votes})
        each->packets.reserve(samples.size() / 3);
    int blanks = 0;
    double in_motion = 0;
    double at_rest = 0;
    for (std::size_t index = 0; index < samples.size(); ++index) {
        const FlowSample& sample = samples[index];
        blanks += int(sample.coarse_confidence < 0);
        if (sample.coarse_confidence < 0 || sample.confidence <= 0)
            continue;
        const Votes::Vote vote{float(scale[0] * sample.x + scale[2]),
                               float(scale[4] * sample.y + scale[5]), float(scale[0] * sample.u),
                               float(scale[4] * sample.v), sample.confidence};
        votes.add(vote);
        (is_overlay[index] ? slow_votes : free_votes).add(vote);
        const float speed = std::abs(sample.u) + std::abs(sample.v);
        in_motion += speed > tolerance / 6 ? vote.weight : 0;
        at_rest += speed < tolerance / 2 ? vote.weight : 0;
    }
    if (votes.rows.empty())
        return {};

    // Either the camera moves, and what stays put is an overlay, or it rests, and things pass it.
    const auto fit = model_ == Model::similarity ? fit_similarity : fit_move;
    std::optional<Candidate> best;
    if (in_motion > 0.15 * votes.weight && !free_votes.rows.empty())
        best.emplace(votes, fit(free_votes, best_guess(free_votes)));
    // Beside a large, fast object, a slow background looks like an overlay too.
    if (best && best->claim < slow_votes.weight) {
        const Candidate slow(votes, fit(slow_votes, best_guess(slow_votes)));
        best = slow.claim > best->claim ? slow : *best;
    }
    // Blank places count a little for a resting camera. That is enough to outvote one object before
    // a plain wall, but not a skyline under a clear sky.
    const double blank_claim = 0.015 * blanks;
    if (!best || best->claim < at_rest + blank_claim) {
        Candidate resting(votes, fit_similarity(votes, {}));
        if (resting.support < 0.1 * blanks)
            resting.move = {};
        if (!best || best->claim < resting.claim + blank_claim)
            best = resting;
    }
    GlobalMotion motion = GlobalMotion::of(best->move, shape);
    motion.support = best->support / double(samples.size() - blanks);
    return motion;
}

} // namespace ocl
