#include "shared/flow/summary.hpp"

#include <algorithm>
#include <complex>
#include <vector>

namespace ocl {
namespace {

using Point = std::complex<float>;

struct Vote {
    Point position; // From the centre.
    Point vector;
    float weight;
};

/// vector = shift + turn * position. The complex factor is a rotation and a zoom.
struct Similarity {
    Point shift;
    Point turn;

    float squared_error(const Vote& vote) const
    {
        // Spelled out, since std::complex multiplies through a library call that minds infinities.
        const float x = vote.position.real();
        const float y = vote.position.imag();
        const float du = shift.real() + turn.real() * x - turn.imag() * y - vote.vector.real();
        const float dv = shift.imag() + turn.real() * y + turn.imag() * x - vote.vector.imag();
        return du * du + dv * dv;
    }

    /// Tukey's biweight: 0 from `tolerance` pixels on.
    float agreement(const Vote& vote, float tolerance) const
    {
        const float nearness = std::max(1 - squared_error(vote) / (tolerance * tolerance), 0.0F);
        return vote.weight * nearness * nearness;
    }
};

/// Of no motion, and of those that pairs of votes spread over the frame imply, the best supported.
Similarity best_guess(const std::vector<Vote>& votes, float tolerance)
{
    constexpr std::size_t guesses = 40;
    const std::size_t stride = votes.size() / 150 | 1;
    const auto support = [&](const Similarity& guess) {
        float sum = 0;
        for (std::size_t index = 0; index < votes.size(); index += stride)
            sum += guess.agreement(votes[index], tolerance);
        return sum;
    };

    Similarity best{};
    float best_support = support(best);
    for (std::size_t guess = 0; guess < guesses; ++guess) {
        const Vote& one = votes[(guess * 7919 + 13) % votes.size()];
        const Vote& other = votes[(guess * 104729 + 257) % votes.size()];
        // Every second guess is a plain shift, which needs only one vote to be right.
        const Point turn = guess % 2 == 0 || one.position == other.position
                               ? Point()
                               : (one.vector - other.vector) / (one.position - other.position);
        const Similarity tried{one.vector - turn * one.position, turn};
        if (const float found = support(tried); found > best_support) {
            best = tried;
            best_support = found;
        }
    }
    return best;
}

/// Least squares over the votes that agree with `guess`.
Similarity refit(const std::vector<Vote>& votes, const Similarity& guess, float tolerance)
{
    using Sum = std::complex<double>;
    double weights = 0;
    double spread = 0;
    Sum positions;
    Sum vectors;
    Sum products;
    for (const Vote& vote : votes) {
        const double weight = guess.agreement(vote, tolerance);
        const double x = vote.position.real();
        const double y = vote.position.imag();
        const double u = vote.vector.real();
        const double v = vote.vector.imag();
        weights += weight;
        spread += weight * (x * x + y * y);
        positions += weight * Sum(x, y);
        vectors += weight * Sum(u, v);
        products += weight * Sum(x * u + y * v, x * v - y * u);
    }
    if (weights <= 0)
        return guess;
    // The last term keeps votes that lie within a few pixels from implying a turn.
    const Sum turn = (products - std::conj(positions) * vectors / weights) /
                     (spread - std::norm(positions) / weights + 16 * weights);
    return {Point((vectors - turn * positions) / weights), Point(turn)};
}

} // namespace

GlobalMotion fit_global_motion(std::span<const FlowSample> samples, int width, int height)
{
    // Blank places vote for stillness: enough to outvote one object on a wall, but not a skyline.
    constexpr float blank_weight = 0.1F;
    const Point centre(float(width - 1) / 2, float(height - 1) / 2);
    std::vector<Vote> votes;
    votes.reserve(samples.size());
    for (const FlowSample& sample : samples) {
        const float weight = sample.coarse_confidence < 0 ? blank_weight : sample.confidence;
        if (weight > 0)
            votes.push_back({Point(sample.x, sample.y) - centre, {sample.u, sample.v}, weight});
    }
    if (votes.empty())
        return {};

    const float tolerance = std::max(1.5F, float(std::max(width, height)) / 640);
    Similarity fit = best_guess(votes, tolerance);
    for (const float share : {1.0F, 1.0F, 0.5F})
        fit = refit(votes, fit, share * tolerance);
    const std::complex<double> factor = 1.0 + std::complex<double>(fit.turn);
    return {fit.shift.real(), fit.shift.imag(), std::arg(factor), std::abs(factor)};
}

bool is_cut(std::span<const FlowSample> samples)
{
    float shown = 0;
    float matched = 0;
    for (const FlowSample& sample : samples) {
        if (sample.coarse_confidence < 0)
            continue;
        const float weight = std::clamp((sample.structure - 0.01F) / 0.02F, 0.0F, 1.0F);
        shown += weight;
        matched += weight * std::clamp((sample.coarse_confidence - 0.3F) / 0.2F, 0.0F, 1.0F);
    }
    // Unrelated pictures match by luck in a twentieth of their places, and fast action in half.
    return shown > 0.1F * float(samples.size()) && matched < 0.2F * shown;
}

} // namespace ocl
