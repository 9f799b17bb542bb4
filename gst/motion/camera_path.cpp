#include "motion/camera_path.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace ocl {
namespace {

/// (I + scale * matrix) / (I - scale * matrix).
Matrix ratio_of(const Matrix& matrix, double scale)
{
    Matrix above;
    Matrix below;
    for (int index = 0; index < 9; ++index) {
        above[index] += scale * matrix[index];
        below[index] -= scale * matrix[index];
    }
    return above * below.inverse();
}

/// Where the current frame's picture lies, `time` frames later.
struct Sighting {
    int time;
    Pose pose;
};

struct Line {
    Pose position;
    Pose velocity;
};

/// Weighted least squares. A short history says little about the velocity, so `doubt` draws that
/// towards zero.
Line fit_line(const std::vector<Sighting>& sightings, int radius, double doubt)
{
    double weights = 0;
    double times = 0;
    double squares = 0;
    Pose poses;
    Pose products;
    for (const auto& [time, pose] : sightings) {
        if (std::abs(time) > radius)
            continue;
        const double nearness = 1 - std::pow(time / (radius + 1.0), 2);
        const double weight = nearness * nearness;
        weights += weight;
        times += weight * time;
        squares += weight * time * time;
        poses.add(pose, weight);
        products.add(pose, weight * time);
    }
    const double spread = squares - times * times / weights;
    const Pose velocity =
        (products - poses * (times / weights)) * (spread / (spread * spread + doubt * doubt));
    return {(poses - velocity * times) * (1 / weights), velocity};
}

/// How far a pose moves the frame's sides, as a share of the half width or height.
double extent_of(const Pose& pose, double right_edge)
{
    const Move move = pose.move();
    double extent = 0;
    for (int band = 0; band <= Move::bands; ++band)
        for (const double x : {-right_edge, right_edge}) {
            const Point point(x, Move::edge_of(band));
            const Point moved = move(point) - point;
            extent = std::max({extent, std::abs(moved.real() / x), std::abs(moved.imag())});
        }
    return extent;
}

Pose limited(const Pose& pose, double reach, double right_edge)
{
    const double extent = extent_of(pose, right_edge);
    return extent > reach ? pose * (reach / extent) : pose;
}

/// The shift, turn and zoom in a pose.
Pose rigid_part(const Pose& pose)
{
    const auto& t = pose.terms;
    const double zoom = 0.5 * (t[0] + t[4]);
    const double turn = 0.5 * (t[3] - t[1]);
    return {{zoom, -turn, t[2], turn, zoom, t[5], 0, 0, t[8]}};
}

} // namespace

Pose Pose::of(const Move& move)
{
    const Matrix ratio = ratio_of(move.homography, -1 / std::cbrt(move.homography.determinant()));
    Pose pose;
    auto term = std::ranges::transform(ratio.entries, pose.terms.begin(), [](double entry) {
                    return -2 * entry;
                }).out;
    for (const auto& [u, v, slope] : move.rows)
        term = std::ranges::copy(std::array{u, v, slope}, term).out;
    return pose;
}

Move Pose::move() const
{
    Matrix matrix;
    std::copy_n(terms.begin(), 9, matrix.entries.begin());
    Move move{ratio_of(matrix, 0.5)};
    for (int band = 0; band <= Move::bands; ++band)
        move.rows[band] = {terms[9 + 3 * band], terms[10 + 3 * band], terms[11 + 3 * band]};
    return move;
}

Pose& Pose::add(Pose other, double scale)
{
    for (std::size_t index = 0; index < terms.size(); ++index)
        terms[index] += scale * other.terms[index];
    return *this;
}

Move CameraPath::next_view(const Style& style)
{
    const Pose step = ahead_.front();
    ahead_.pop_front();
    const bool is_first = !std::exchange(has_begun_, true);
    if (!is_first)
        behind_.push_front(step);
    behind_.resize(std::min<std::size_t>(behind_.size(), style.radius));

    std::vector<Sighting> sightings;
    sightings.reserve(1 + behind_.size() + ahead_.size());
    sightings.push_back({0, {}});
    Pose total;
    for (int index = 0; index < int(behind_.size()); ++index)
        sightings.push_back({-1 - index, total.add(behind_[index], -1)});
    total = {};
    for (int index = 0; index < std::min(int(ahead_.size()), style.radius); ++index)
        sightings.push_back({1 + index, total.add(ahead_[index], 1)});

    // The fitted position jitters as frames enter the window, and the velocity far less. So the
    // view coasts at that velocity, and is drawn gently to that position.
    const Line trend = style.is_locked
                           ? Line{}
                           : fit_line(sightings, style.radius, 0.1 * style.radius * style.radius);
    const Move coasted = (trend.velocity * -1).move().then(view_).then(step.move());
    Pose view = is_first ? trend.position : Pose::of(coasted) * -1;
    if (!style.is_locked)
        view = view + (trend.position - view) * std::min(3.0 / style.radius, 1.0);

    // The view may trail a lightly smoothed camera by only so much. Measured from the raw camera,
    // the limit would let the shake back in. Parallax can pass for perspective, so the limit on
    // bending is lower than that on moving.
    const Pose camera = fit_line(sightings, std::min(style.radius, 6), 4).position;
    const Pose rigid = rigid_part(view - camera);
    const Pose lag = rigid + limited(view - camera - rigid, 0.4 * style.reach, style.right_edge);
    return view_ = ((camera + limited(lag, style.reach, style.right_edge)) * -1).move();
}

Move CameraPath::bottom_view(const Move& step, const Style& style)
{
    const Pose change = Pose::of(step) - usual_field_step_;
    usual_field_step_ =
        style.is_locked ? Pose{} : usual_field_step_ + change * (1.0 / style.radius);
    return (usual_field_step_ * -1).move().then(view_).then(step);
}

} // namespace ocl
