// Iteratively reweighted least squares: each Gauss-Newton step weighs the votes by the errors that
// the last step left. A move is near the identity, so the derivatives are taken there.
#include "shared/flow/move_fit.hpp"

#include <algorithm>

namespace ocl {
namespace {

// Each model has the parameters of the one before, and more.
enum { shift_u, shift_v, zoom, turn, stretch, shear, yaw, pitch, first_row };
constexpr int similarity_size = stretch;
constexpr int homography_size = first_row;
constexpr int rolling_size = first_row + 3 * (Move::bands + 1);

using Parameters = std::array<double, rolling_size>;

Move move_of(const Parameters& p)
{
    Move move{{{1 + p[zoom] + p[stretch], p[shear] - p[turn], p[shift_u], p[shear] + p[turn],
                1 + p[zoom] - p[stretch], p[shift_v], p[yaw], p[pitch], 1}}};
    for (int band = 0; band <= Move::bands; ++band)
        move.rows[band] = {p[first_row + 3 * band], p[first_row + 3 * band + 1],
                           p[first_row + 3 * band + 2]};
    return move;
}

/// Calls `visit(x, weight, error_u, error_v)` for each vote of a row. The weight includes the
/// vote's agreement.
template <class Visit>
void each_error(const Votes& votes, const Votes::Row& row, const Move& move, float tolerance,
                const Visit& visit)
{
    const Matrix& h = move.homography;
    const Move::RowShift shift = move.shift_of_row(row.y);
    const auto along_row = [&](int first) {
        return [slope = float(h[first]), offset = float(h[first + 1] * row.y + h[first + 2])](
                   float x) { return slope * x + offset; };
    };
    const auto to_x = along_row(0);
    const auto to_y = along_row(3);
    const auto depth = along_row(6);
    const float scale = 1 / (tolerance * tolerance);
    for (std::size_t index = row.begin; index < row.end; ++index) {
        const auto [x, u, v, weight] = votes.all[index];
        const float nearness = 1 / depth(x);
        const float error_u = x + u - to_x(x) * nearness - float(shift.u);
        const float error_v =
            row.y + v - to_y(x) * nearness - float(shift.v) - float(shift.slope) * x;
        visit(x, weight * agreement(scale * (error_u * error_u + error_v * error_v)), error_u,
              error_v);
    }
}

/// Along a row, a parameter adds a parabola in x to u, and a line to v. These are their
/// coefficients: of 1, x and x^2 in u, then of 1 and x in v.
using Polynomials = std::array<double, 5>;

/// Weighted sums over a row: of the powers of x, and of the errors times each term above.
struct RowSums {
    std::array<float, 5> powers{};
    std::array<float, 5> errors{};
};

/// A model, and how the votes lie around it. `leniency` widens their tolerance.
struct Fit {
    Fit(const Votes& votes, const Parameters& parameters, float leniency = 1)
        : parameters(parameters)
    {
        const Move move = move_of(parameters);
        rows.reserve(votes.rows.size());
        for (const Votes::Row& row : votes.rows) {
            RowSums sums;
            each_error(votes, row, move, leniency * votes.tolerance,
                       [&](float x, float weight, float u, float v) {
                           const float first = weight * x;
                           const float second = first * x;
                           auto& [p, e] = sums;
                           p = {p[0] + weight, p[1] + first, p[2] + second, p[3] + second * x,
                                p[4] + second * x * x};
                           e = {e[0] + weight * u, e[1] + first * u, e[2] + second * u,
                                e[3] + weight * v, e[4] + first * v};
                       });
            support += sums.powers[0];
            rows.push_back(sums);
        }
    }

    Parameters parameters;
    std::vector<RowSums> rows;
    double support = 0;
};

/// The normal equations for a step in the first `size` parameters. Only the lower half is kept.
class Equations {
public:
    Equations(const Parameters& from, int size) : from_(from), size_(size) {}

    void add_row(double y, const RowSums& sums)
    {
        const auto [band, lower] = Move::band_of(y);
        const double upper = 1 - lower;
        // clang-format off
        const std::array<Polynomials, homography_size + 6> effects{{
            {1, 0, 0, 0, 0}, {0, 0, 0, 1, 0}, {0, 1, 0, y, 0}, {-y, 0, 0, 0, 1},
            {0, 1, 0, -y, 0}, {y, 0, 0, 0, 1}, {0, 0, -1, 0, -y}, {0, -y, 0, -y * y, 0},
            {upper, 0, 0, 0, 0}, {0, 0, 0, upper, 0}, {0, 0, 0, 0, upper},
            {lower, 0, 0, 0, 0}, {0, 0, 0, lower, 0}, {0, 0, 0, 0, lower}}};
        // clang-format on
        const auto parameter = [first = 3 * band](int n) { return n < first_row ? n : n + first; };
        const auto& p = sums.powers;
        for (int n = 0; n < std::min(size_, int(effects.size())); ++n) {
            const auto& [a, b, c, d, e] = effects[n];
            const Polynomials weighted{
                a * p[0] + b * p[1] + c * p[2], a * p[1] + b * p[2] + c * p[3],
                a * p[2] + b * p[3] + c * p[4], d * p[0] + e * p[1], d * p[1] + e * p[2]};
            sides_[parameter(n)] += dot(effects[n], sums.errors);
            for (int m = 0; m <= n; ++m)
                matrix_[parameter(n)][parameter(m)] += dot(effects[m], weighted);
        }
    }

    /// Draws a sum of parameters towards zero, as strongly as `weight` votes would. They are every
    /// third from `first`, each times its factor.
    void restrain(double weight, int first, std::initializer_list<double> factors = {1})
    {
        const int count = int(factors.size());
        if (first + 3 * (count - 1) >= size_)
            return;
        const double* factor = factors.begin();
        for (int n = 0; n < count; ++n)
            for (int m = 0; m < count; ++m) {
                const double product = weight * factor[n] * factor[m];
                matrix_[first + 3 * n][first + 3 * m] += product;
                sides_[first + 3 * n] -= product * from_[first + 3 * m];
            }
    }

    /// The parameters after the step, by Cholesky's method.
    Parameters solve()
    {
        for (int n = 0; n < size_; ++n) {
            Parameters& row = matrix_[n];
            for (int m = 0; m <= n; ++m) {
                double rest = row[m];
                for (int k = 0; k < m; ++k)
                    rest -= row[k] * matrix_[m][k];
                // The diagonal is stored as its reciprocal. The lower limit leaves a parameter
                // unchanged when no vote bears on it.
                row[m] = m < n ? rest * matrix_[m][m] : 1 / std::sqrt(std::max(rest, 1e-4));
            }
            for (int k = 0; k < n; ++k)
                sides_[n] -= row[k] * sides_[k];
            sides_[n] *= row[n];
        }
        Parameters result = from_;
        for (int n = size_ - 1; n >= 0; --n) {
            const double step = sides_[n] * matrix_[n][n];
            result[n] += step;
            for (int k = 0; k < n; ++k)
                sides_[k] -= matrix_[n][k] * step;
        }
        return result;
    }

private:
    template <class T> static double dot(const Polynomials& a, const std::array<T, 5>& b)
    {
        return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] + a[4] * b[4];
    }

    const Parameters& from_;
    int size_;
    std::array<Parameters, rolling_size> matrix_{};
    Parameters sides_{};
};

Fit stepped(const Votes& votes, const Fit& fit, int size, float leniency = 1)
{
    Equations equations(fit.parameters, size);
    for (std::size_t row = 0; row < votes.rows.size(); ++row)
        if (fit.rows[row].powers[0] > 0)
            equations.add_row(votes.rows[row].y, fit.rows[row]);

    // Where the picture shows nothing, the move stays rigid and its rows follow their neighbours.
    // The rows get only what the homography cannot do.
    const double reach = votes.right_edge * votes.right_edge;
    const double firmness = size == rolling_size ? 0.1 : 1;
    for (const int parameter : {zoom, turn})
        equations.restrain(firmness * fit.support * votes.tolerance * votes.tolerance, parameter);
    for (const int parameter : {stretch, shear, yaw, pitch})
        equations.restrain(firmness * 0.03 * (1 + reach), parameter);
    for (int parameter = first_row; parameter < size; ++parameter) {
        const double stiffness = (parameter - first_row) % 3 == 2 ? 3 * reach : 1;
        equations.restrain(0.02 * stiffness, parameter);
        equations.restrain(0.5 * stiffness, parameter, {1, -2, 1});
    }
    return {votes, equations.solve(), leniency};
}

/// Each step reaches votes that were too far off before, so this goes on while the support grows.
Fit grown(const Votes& votes, Fit fit, int size, int least_steps = 1)
{
    for (int step = 1; step <= 5; ++step) {
        const double before = fit.support;
        fit = stepped(votes, fit, size);
        if (step >= least_steps && fit.support < 1.015 * before)
            break;
    }
    return fit;
}

Fit similarity_from(const Votes& votes, const Move& guess)
{
    const Matrix& h = guess.homography;
    return grown(votes, {votes, {h[2], h[5], h[0] - 1, h[3]}}, similarity_size, 3);
}

/// A sharp jolt can bend the rows faster than the fit grows along them. So where many votes lie
/// out of its reach, it starts again with a wide tolerance, and narrows that step by step.
Fit rows_from(const Votes& votes, const Fit& planar)
{
    Fit near = grown(votes, planar, rolling_size);
    float leniency = near.support < 0.3 * votes.weight ? 27 : 9;
    Fit wide(votes, near.parameters, leniency);
    if (near.support > 0.8 * wide.support)
        return near;
    for (; leniency >= 1; leniency /= 3) {
        wide = stepped(votes, wide, rolling_size, leniency);
        if (wide.support < 0.3 * votes.weight)
            return near;
    }
    wide = grown(votes, wide, rolling_size);
    return wide.support > 1.04 * near.support ? wide : near;
}

/// Whether a model with more parameters has over `margin` times the support of a plainer one, and
/// explains much of the picture. A truer model keeps the plainer one's votes, while one that bends
/// to follow a large object gives up the background beside it, so lost votes count against it.
bool is_better(const Votes& votes, const Fit& rich, const Fit& plain, double margin)
{
    // A scene with depth, or with many moving things, fits no model well. Nor does a violent
    // wobble, but there the plainer model fits next to nothing.
    const double least_share = rich.support > 2.5 * plain.support ? 0.25 : 0.38;
    if (rich.support <= std::max(margin * plain.support, least_share * votes.weight))
        return false;
    const std::vector<float> before = support_of(votes, move_of(plain.parameters));
    const std::vector<float> after = support_of(votes, move_of(rich.parameters));
    double lost = 0;
    for (std::size_t index = 0; index < before.size(); ++index)
        lost += std::max(before[index] - 2 * after[index], 0.0F);
    return rich.support - 4 * lost > margin * plain.support;
}

} // namespace

void Votes::add(float y, const Vote& vote)
{
    if (rows.empty() || rows.back().y != y)
        rows.push_back({y, all.size(), 0});
    all.push_back(vote);
    rows.back().end = all.size();
    weight += vote.weight;
}

std::vector<float> support_of(const Votes& votes, const Move& move)
{
    std::vector<float> weights;
    weights.reserve(votes.all.size());
    for (const Votes::Row& row : votes.rows)
        each_error(votes, row, move, votes.tolerance,
                   [&](float, float weight, float, float) { weights.push_back(weight); });
    return weights;
}

Move fit_similarity(const Votes& votes, const Move& guess)
{
    return move_of(similarity_from(votes, guess).parameters);
}

Move fit_move(const Votes& votes, const Move& guess)
{
    const Fit rigid = similarity_from(votes, guess);
    if (rigid.support > 0.9 * votes.weight)
        return move_of(rigid.parameters);
    const Fit planar = grown(votes, rigid, homography_size);
    const Fit rolling = rows_from(votes, planar);

    // More parameters always fit noise a little better, and the margins allow for that.
    const Fit& flat = is_better(votes, planar, rigid, 1.035) ? planar : rigid;
    return move_of((is_better(votes, rolling, flat, 1.08) ? rolling : flat).parameters);
}

} // namespace ocl
