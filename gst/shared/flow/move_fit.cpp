// Iteratively reweighted least squares: each Gauss-Newton step weighs the votes by the errors that
// the last step left. A move is near the identity, so the derivatives are taken there.
#include "shared/flow/move_fit.hpp"

#include <algorithm>
#include <utility>

namespace ocl {
namespace {

// The rows come first. Each is coupled to few others, so eliminating them first is cheap.
constexpr int row_parameters = 3 * (Move::bands + 1);
enum { shift_u = row_parameters, shift_v, zoom, turn, stretch, shear, yaw, pitch, parameter_count };

/// The range of parameters that a fit may change.
struct Model {
    int begin, end;
};
constexpr Model similarity{shift_u, stretch};
constexpr Model homography{shift_u, parameter_count};
constexpr Model rolling_shutter{0, parameter_count};

using Parameters = std::array<double, parameter_count>;

Move move_of(const Parameters& p)
{
    Move move{{{1 + p[zoom] + p[stretch], p[shear] - p[turn], p[shift_u], p[shear] + p[turn],
                1 + p[zoom] - p[stretch], p[shift_v], p[yaw], p[pitch], 1}}};
    for (int band = 0; band <= Move::bands; ++band)
        move.rows[band] = {p[3 * band], p[3 * band + 1], p[3 * band + 2]};
    return move;
}

/// Calls `visit(x, weight, error_u, error_v)` for each packet of a row. The weight includes the
/// votes' agreement.
template <class Visit>
void each_error(const Votes& votes, const Votes::Row& row, const Move& move, float tolerance,
                const Visit& visit)
{
    const Matrix& h = move.homography;
    const Move::RowShift shift = move.shift_of_row(row.y);
    const auto along_row = [&](int first) {
        return [slope = float(h[first]), offset = float(h[first + 1] * row.y + h[first + 2])](
                   Floats x) { return slope * x + offset; };
    };
    const auto to_x = along_row(0);
    const auto to_y = along_row(3);
    const auto depth = along_row(6);
    const float scale = 1 / (tolerance * tolerance);
    for (const auto& [x, u, v, weight] : votes.packets_of(row)) {
        const Floats nearness = 1 / depth(x);
        const Floats error_u = x + u - to_x(x) * nearness - float(shift.u);
        const Floats error_v =
            row.y + v - to_y(x) * nearness - float(shift.v) - float(shift.slope) * x;
        visit(x, weight * agreement(scale * (error_u * error_u + error_v * error_v)), error_u,
              error_v);
    }
}

/// Along a row, a parameter adds a multiple of one power of x to u, and of another to v.
struct Derivative {
    double u;
    int u_power;
    double v;
    int v_power;
};

/// Weighted sums over a row: of the powers of x, and of the errors times those powers.
template <class T> struct RowSums {
    std::array<T, 5> powers{};
    std::array<T, 3> u_errors{};
    std::array<T, 2> v_errors{};
};

RowSums<double> sums_of(const Votes& votes, const Votes::Row& row, const Move& move,
                        float tolerance)
{
    RowSums<Floats> sums;
    auto& p = sums.powers;
    auto& u = sums.u_errors;
    auto& v = sums.v_errors;
    each_error(votes, row, move, tolerance,
               [&](Floats x, Floats weight, Floats error_u, Floats error_v) {
                   const Floats first = weight * x;
                   const Floats second = first * x;
                   p = {p[0] + weight, p[1] + first, p[2] + second, p[3] + second * x,
                        p[4] + second * x * x};
                   u = {u[0] + weight * error_u, u[1] + first * error_u, u[2] + second * error_u};
                   v = {v[0] + weight * error_v, v[1] + first * error_v};
               });
    return {{sum_of(p[0]), sum_of(p[1]), sum_of(p[2]), sum_of(p[3]), sum_of(p[4])},
            {sum_of(u[0]), sum_of(u[1]), sum_of(u[2])},
            {sum_of(v[0]), sum_of(v[1])}};
}

/// A model, and how the votes lie around it. `leniency` widens their tolerance.
struct Fit {
    Fit(const Votes& votes, const Parameters& parameters, float leniency = 1)
        : parameters(parameters)
    {
        const Move move = move_of(parameters);
        rows.reserve(votes.rows.size());
        for (const Votes::Row& row : votes.rows) {
            rows.push_back(sums_of(votes, row, move, leniency * votes.tolerance));
            support += rows.back().powers[0];
        }
    }

    Parameters parameters;
    std::vector<RowSums<double>> rows;
    double support = 0;
};

/// The normal equations for a step in a model's parameters. Only the upper half is used.
class Equations {
public:
    Equations(const Parameters& from, Model model) : from_(from), model_(model) {}

    void add_row(double y, const RowSums<double>& sums)
    {
        const auto [band, lower] = Move::band_of(y);
        const double upper = 1 - lower;
        // Those of the two edges of the band, and then those of the homography.
        constexpr int of_edges = 6;
        constexpr int count = of_edges + parameter_count - row_parameters;
        // clang-format off
        const std::array<Derivative, count> derivatives{{
            {upper, 0, 0, 0}, {0, 0, upper, 0}, {0, 0, upper, 1},
            {lower, 0, 0, 0}, {0, 0, lower, 0}, {0, 0, lower, 1},
            {1, 0, 0, 0}, {0, 0, 1, 0}, {1, 1, y, 0}, {-y, 0, 1, 1},
            {1, 1, -y, 0}, {y, 0, 1, 1}, {-1, 2, -y, 1}, {-y, 1, -y * y, 0}}};
        // clang-format on
        const auto parameter = [first = 3 * band](int n) {
            return n + (n < of_edges ? first : shift_u - of_edges);
        };
        // Unrolled, the powers and the indices are constants.
#pragma GCC unroll count
        for (int n = 0; n < count; ++n) {
            if (parameter(n) < model_.begin || parameter(n) >= model_.end)
                continue;
            const auto [u, u_power, v, v_power] = derivatives[n];
            sides_[parameter(n)] += u * sums.u_errors[u_power] + v * sums.v_errors[v_power];
#pragma GCC unroll count
            for (int m = n; m < count; ++m) {
                const Derivative& other = derivatives[m];
                matrix_[parameter(n)][parameter(m)] +=
                    u * other.u * sums.powers[u_power + other.u_power] +
                    v * other.v * sums.powers[v_power + other.v_power];
            }
        }
    }

    /// Draws a sum of parameters towards zero, as strongly as `weight` votes would. They are every
    /// third from `first`, each times its factor.
    void restrain(double weight, int first, std::initializer_list<double> factors = {1})
    {
        const int count = int(factors.size());
        const double* factor = factors.begin();
        for (int n = 0; n < count; ++n)
            for (int m = 0; m < count; ++m) {
                const double product = weight * factor[n] * factor[m];
                matrix_[first + 3 * n][first + 3 * m] += product;
                sides_[first + 3 * n] -= product * from_[first + 3 * m];
            }
    }

    /// The parameters after the step, by Gaussian elimination.
    Parameters solve()
    {
        const auto [begin, end] = model_;
        for (int n = begin; n < end; ++n) {
            Parameters& row = matrix_[n];
            // The diagonal is stored as its reciprocal. The lower limit leaves a parameter
            // unchanged when no vote bears on it.
            row[n] = 1 / std::max(row[n], 1e-4);
            for (int m = n + 1; m < end; ++m) {
                if (row[m] == 0)
                    continue;
                const double factor = row[m] * row[n];
                sides_[m] -= factor * sides_[n];
                for (int k = m; k < end; ++k)
                    matrix_[m][k] -= factor * row[k];
            }
        }
        Parameters result = from_;
        for (int n = end - 1; n >= begin; --n) {
            const double step = sides_[n] * matrix_[n][n];
            result[n] += step;
            for (int k = begin; k < n; ++k)
                sides_[k] -= matrix_[k][n] * step;
        }
        return result;
    }

private:
    const Parameters& from_;
    Model model_;
    std::array<Parameters, parameter_count> matrix_{};
    Parameters sides_{};
};

Fit stepped(const Votes& votes, const Fit& fit, Model model, float leniency = 1)
{
    Equations equations(fit.parameters, model);
    for (std::size_t row = 0; row < votes.rows.size(); ++row)
        if (fit.rows[row].powers[0] > 0)
            equations.add_row(votes.rows[row].y, fit.rows[row]);

    // Where the picture shows nothing, the move stays rigid and its rows follow their neighbours.
    // The rows get only what the homography cannot do.
    const double reach = votes.right_edge * votes.right_edge;
    const double firmness = model.begin < row_parameters ? 0.1 : 1;
    for (const int parameter : {zoom, turn})
        equations.restrain(firmness * fit.support * votes.tolerance * votes.tolerance, parameter);
    for (const int parameter : {stretch, shear, yaw, pitch})
        equations.restrain(firmness * 0.03 * (1 + reach), parameter);
    for (int parameter = model.begin; parameter < row_parameters; ++parameter) {
        const double stiffness = parameter % 3 == 2 ? 3 * reach : 1;
        equations.restrain(0.02 * stiffness, parameter);
        if (parameter + 6 < row_parameters)
            equations.restrain(0.5 * stiffness, parameter, {1, -2, 1});
    }
    return {votes, equations.solve(), leniency};
}

/// Whether a step has changed no parameter by more than a hundredth of the tolerance.
bool has_converged(const Votes& votes, const Parameters& before, const Parameters& after)
{
    return std::ranges::equal(before, after, [&](double one, double other) {
        return std::abs(one - other) < 0.01 * votes.tolerance;
    });
}

/// Each step reaches votes that were too far off before, so this goes on while the support grows.
Fit grown(const Votes& votes, Fit fit, Model model, int least_steps = 1)
{
    for (int step = 1; step <= 5; ++step) {
        const Fit before = std::exchange(fit, stepped(votes, fit, model));
        if (has_converged(votes, before.parameters, fit.parameters) ||
            (step >= least_steps && fit.support < 1.015 * before.support))
            break;
    }
    return fit;
}

Fit similarity_from(const Votes& votes, const Move& guess)
{
    const Matrix& h = guess.homography;
    Parameters start{};
    std::ranges::copy(std::array{h[2], h[5], h[0] - 1, h[3]}, &start[shift_u]);
    return grown(votes, {votes, start}, similarity, 3);
}

/// A sharp jolt can bend the rows faster than the fit grows along them. So where many votes lie
/// out of its reach, it starts again with a wide tolerance, and narrows that step by step.
Fit rows_from(const Votes& votes, const Fit& planar)
{
    Fit near = grown(votes, planar, rolling_shutter);
    float leniency = near.support < 0.3 * votes.weight ? 27 : 9;
    Fit wide(votes, near.parameters, leniency);
    if (near.support > 0.8 * wide.support)
        return near;
    for (; leniency >= 1; leniency /= 3) {
        wide = stepped(votes, wide, rolling_shutter, leniency);
        if (wide.support < 0.3 * votes.weight)
            return near;
    }
    wide = grown(votes, wide, rolling_shutter);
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
    const std::vector<Floats> before = support_of(votes, move_of(plain.parameters));
    const std::vector<Floats> after = support_of(votes, move_of(rich.parameters));
    Floats lost{};
    for (std::size_t index = 0; index < before.size(); ++index)
        lost += positive_part(before[index] - 2 * after[index]);
    return rich.support - 4 * sum_of(lost) > margin * plain.support;
}

} // namespace

std::vector<Floats> support_of(const Votes& votes, const Move& move)
{
    std::vector<Floats> weights(votes.packets.size());
    auto next = weights.begin();
    for (const Votes::Row& row : votes.rows)
        each_error(votes, row, move, votes.tolerance,
                   [&](Floats, Floats weight, Floats, Floats) { *next++ = weight; });
    return weights;
}

Move fit_similarity(const Votes& votes, const Move& guess)
{
    return move_of(similarity_from(votes, guess).parameters);
}

Move fit_move(const Votes& votes, const Move& guess)
{
    // More parameters always fit noise a little better, and the margins allow for that. Above this
    // support there is next to no room for them.
    const double ample = 0.9 * votes.weight;
    const Fit rigid = similarity_from(votes, guess);
    if (rigid.support > ample)
        return move_of(rigid.parameters);
    const Fit planar = grown(votes, rigid, homography);
    const Fit& flat = is_better(votes, planar, rigid, 1.035) ? planar : rigid;
    if (flat.support > ample)
        return move_of(flat.parameters);
    const Fit rolling = rows_from(votes, planar);
    return move_of((is_better(votes, rolling, flat, 1.08) ? rolling : flat).parameters);
}

} // namespace ocl
