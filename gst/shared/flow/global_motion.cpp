#include "shared/flow/global_motion.hpp"

#include "shared/flow/move_fit.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

namespace ocl {
namespace {

/// RANSAC with a fixed sequence: each pair of votes implies a shift, turn and zoom, and the one
/// that most votes agree with wins.
Move best_guess(const Votes& votes)
{
    struct Placed {
        Point position;
        Point vector;
        float weight;
    };
    std::vector<Placed> some;
    const std::size_t stride = votes.all.size() / 120 | 1;
    std::size_t index = 0;
    for (const Votes::Row& row : votes.rows)
        for (; index < row.end; index += stride) {
            const auto [x, u, v, weight] = votes.all[index];
            some.push_back({{x, row.y}, {u, v}, weight});
        }

    const double scale = 1 / (votes.tolerance * votes.tolerance);
    Move best;
    float best_support = 0;
    for (std::size_t guess = 0; guess < 32; ++guess) {
        const Placed& one = some[(guess * 7919 + 13) % some.size()];
        const Placed& other = some[(guess * 104729 + 257) % some.size()];
        // The complex factor is a rotation and a zoom. Every second guess is a plain shift, which
        // needs only one vote to be right.
        const Point turn = guess % 2 == 0 || &one == &other
                               ? Point()
                               : (one.vector - other.vector) / (one.position - other.position);
        const Point shift = one.vector - turn * one.position;
        float support = 0;
        for (const auto& [at, vector, weight] : some) {
            // Spelled out, since std::complex multiplies through a call that minds infinities.
            const Point turned = turn.real() * at + turn.imag() * Point(-at.imag(), at.real());
            const Point error = shift + turned - vector;
            support += weight * agreement(float(scale * (error.real() * error.real() +
                                                         error.imag() * error.imag())));
        }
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
        const auto strip = [](double at) {
            return std::clamp(int(strips * (at + 1) / 2), 0, strips - 1);
        };
        std::array<float, strips> columns{};
        std::array<float, strips> rows{};
        const std::vector<float> weights = support_of(votes, move);
        for (const Votes::Row& row : votes.rows)
            for (std::size_t index = row.begin; index < row.end; ++index) {
                const float weight =
                    std::abs(row.y) > 0.6F ? 0.4F * weights[index] : weights[index];
                columns[strip(votes.all[index].x / votes.right_edge)] += weight;
                rows[strip(row.y)] += weight;
                claim += weight;
                support += weights[index];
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
std::vector<bool> GlobalMotionFitter::find_overlays(std::span<const FlowSample> samples)
{
    const auto is_sure = [](const FlowSample& sample) { return sample.confidence > 0.3F; };
    const int count = int(samples.size());
    travels_.resize(count);
    std::vector<float> some;
    int columns = 0;
    for (int index = 0; index < count; ++index) {
        const FlowSample& sample = samples[index];
        travels_[index] = 0.85F * travels_[index] + std::abs(sample.u) + std::abs(sample.v);
        if (index % 3 == 0 && is_sure(sample))
            some.push_back(travels_[index]);
        if (columns == 0 && sample.x < samples[std::max(index - 1, 0)].x)
            columns = index;
    }
    std::vector<bool> is_overlay(count);
    if (some.empty())
        return is_overlay;
    const auto usual = some.begin() + std::ssize(some) * 3 / 4;
    std::ranges::nth_element(some, usual);

    // The patches beside an overlay see a part of it, and are slowed by that.
    for (int index = 0; index < count; ++index)
        if (travels_[index] < 0.35F * *usual && is_sure(samples[index]))
            for (const int near : {index - columns, index - 1, index, index + 1, index + columns})
                if (near >= 0 && near < count)
                    is_overlay[near] = true;
    return is_overlay;
}

GlobalMotion GlobalMotionFitter::next(std::span<const FlowSample> samples, const FrameShape& shape)
{
    const std::vector<bool> is_overlay = find_overlays(samples);
    const Matrix scale = shape.normalising();
    const float tolerance = std::max(1.5F, float(std::max(shape.width, shape.height)) / 640);
    Votes votes{.tolerance = float(tolerance * std::max(scale[0], scale[4])),
                .right_edge = shape.right_edge()};
    Votes free_votes = votes;
    Votes slow_votes = votes;
    votes.all.reserve(samples.size());
    free_votes.all.reserve(samples.size());
    int blanks = 0;
    double in_motion = 0;
    double at_rest = 0;
    for (std::size_t index = 0; index < samples.size(); ++index) {
        const FlowSample& sample = samples[index];
        blanks += int(sample.coarse_confidence < 0);
        if (sample.coarse_confidence < 0 || sample.confidence <= 0)
            continue;
        const auto y = float(scale[4] * sample.y + scale[5]);
        const Votes::Vote vote{float(scale[0] * sample.x + scale[2]), float(scale[0] * sample.u),
                               float(scale[4] * sample.v), sample.confidence};
        votes.add(y, vote);
        (is_overlay[index] ? slow_votes : free_votes).add(y, vote);
        const float speed = std::abs(sample.u) + std::abs(sample.v);
        in_motion += speed > tolerance / 6 ? vote.weight : 0;
        at_rest += speed < tolerance / 2 ? vote.weight : 0;
    }
    if (votes.all.empty())
        return {};

    // Either the camera moves, and what stays put is an overlay, or it rests, and things pass it.
    const auto fit = model_ == Model::similarity ? fit_similarity : fit_move;
    std::optional<Candidate> best;
    if (in_motion > 0.15 * votes.weight && !free_votes.all.empty())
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
