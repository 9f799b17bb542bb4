#include "motion/camera_path.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace ocl {
namespace {

/// A move in terms that can be averaged.
struct Pose {
    static Pose of(const Move& move) { return {std::log(move.factor), move.shift}; }
    Move move() const { return {std::exp(turn), shift}; }

    Pose operator+(const Pose& other) const { return {turn + other.turn, shift + other.shift}; }
    Pose operator-(const Pose& other) const { return *this + other * -1; }
    Pose operator*(double scale) const { return {turn * scale, shift * scale}; }

    std::complex<double> turn;
    std::complex<double> shift;
};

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
        const double nearness = std::max(1 - std::pow(time / (radius + 1.0), 2), 0.0);
        const double weight = nearness * nearness;
        weights += weight;
        times += weight * time;
        squares += weight * time * time;
        poses = poses + pose * weight;
        products = products + pose * (weight * time);
    }
    const double spread = squares - times * times / weights;
    const Pose velocity =
        (products - poses * (times / weights)) * (spread / (spread * spread + doubt * doubt));
    return {(poses - velocity * times) * (1 / weights), velocity};
}

/// How far a pose moves the corners, as a share of the half width or height, whichever is more.
double extent_of(const Pose& pose, const CameraPath::Style& style)
{
    double extent = 0;
    for (const double x : {-style.half_width, style.half_width})
        for (const double y : {-style.half_height, style.half_height}) {
            const std::complex<double> moved = pose.turn * std::complex(x, y) + pose.shift;
            extent = std::max({extent, std::abs(moved.real() / x), std::abs(moved.imag() / y)});
        }
    return extent;
}

} // namespace

Move Move::of(const GlobalMotion& motion)
{
    return {std::polar(motion.zoom, motion.rotation), {motion.u, motion.v}};
}

Move Move::then(const Move& next) const
{
    return {next.factor * factor, next.factor * shift + next.shift};
}

Move Move::inverse() const { return {1.0 / factor, -shift / factor}; }

std::array<float, 4> Move::displacement() const
{
    return {float(factor.real() - 1), float(factor.imag()), float(shift.real()),
            float(shift.imag())};
}

Move CameraPath::next_correction(const Style& style)
{
    const Move step = ahead_.front();
    ahead_.pop_front();
    const bool is_first = !std::exchange(has_begun_, true);
    if (!is_first)
        behind_.push_front(step);
    behind_.resize(std::min<std::size_t>(behind_.size(), style.radius));

    std::vector<Sighting> sightings{{0, {}}};
    Move total;
    for (int index = 0; index < int(behind_.size()); ++index) {
        total = total.then(behind_[index].inverse());
        sightings.push_back({-1 - index, Pose::of(total)});
    }
    total = {};
    for (int index = 0; index < std::min(int(ahead_.size()), style.radius); ++index) {
        total = total.then(ahead_[index]);
        sightings.push_back({1 + index, Pose::of(total)});
    }

    // The fitted position jitters as frames enter the window, and the velocity far less. So the
    // view coasts at that velocity, and is drawn gently to that position.
    Pose view = is_first ? Pose{} : Pose::of(step.inverse().then(correction_));
    if (!style.is_locked) {
        const Line trend = fit_line(sightings, style.radius, 0.1 * style.radius * style.radius);
        view = is_first ? trend.position : view + trend.velocity;
        view = view + (trend.position - view) * std::min(3.0 / style.radius, 1.0);
    }

    // Measured from the camera itself, this limit would let the shake back in whenever it applied.
    const Pose camera = fit_line(sightings, std::min(style.radius, 6), 4).position;
    if (const double lag = extent_of(view - camera, style); lag > style.reach)
        view = camera + (view - camera) * (style.reach / lag);
    return correction_ = view.move();
}

} // namespace ocl
