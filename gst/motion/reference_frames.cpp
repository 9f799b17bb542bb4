#include "motion/reference_frames.hpp"

#include <algorithm>

namespace ocl {
namespace {

constexpr double fit_noise = 0.1; // In cells. A fixed camera's steps are smaller.

/// How far it moves the picture at most, in cells.
double length_of(const Move& move, const FlowPyramid& picture)
{
    const double right = picture.shape().right_edge();
    double farthest = 0;
    for (const Point corner :
         {Point(right, 1), Point(right, -1), Point(-right, 1), Point(-right, -1)})
        farthest = std::max(farthest, std::abs(move(corner) - corner));
    return farthest * picture.levels.front().cells.height / 2;
}

} // namespace

const ReferenceFrame& ReferenceFrames::middle(double now) const
{
    const double age = std::min(0.3, (now - oldest().time) / 4);
    return *std::ranges::find_if(frames_,
                                 [&](const auto& frame) { return now - frame.time >= age; });
}

void ReferenceFrames::follow(const std::optional<Move>& step, const FlowPyramid& picture)
{
    if (auto earlier = std::exchange(before_cut_, {}); !step && !earlier.empty())
        frames_ = std::move(earlier);
    const Move back = step.value_or(Move{}).inverse();
    const double length = std::max(length_of(back, picture) - fit_noise, 0.0);
    for (ReferenceFrame& frame : frames_) {
        frame.back = back.then(frame.back);
        frame.path += length;
    }
    // A lens's distortion grows with the distance, and the errors of the fits with the path.
    while (frames_.size() > 2 && (length_of(oldest().back, picture) > 6 || oldest().path > 40))
        frames_.pop_back();
}

bool ReferenceFrames::is_camera_fixed(const FlowPyramid& picture) const
{
    return oldest().path < 1 && length_of(oldest().back, picture) < 1;
}

void ReferenceFrames::forget_moves()
{
    for (ReferenceFrame& frame : frames_)
        frame = {frame.luma, frame.time};
}

void ReferenceFrames::add(const FlowPyramid& picture, double now)
{
    constexpr double oldest_age = 2; // In seconds.
    frames_.push_front({picture.levels.front().luma, now});
    const auto age = [&](std::size_t index) { return now - frames_[index].time; };
    while (frames_.size() > 2 && age(frames_.size() - 2) >= oldest_age)
        frames_.pop_back();
    for (std::size_t index = 1; index + 1 < frames_.size(); ++index)
        if (age(index + 1) <= 1.5 * age(index - 1) + 0.02)
            frames_.erase(frames_.begin() + std::ptrdiff_t(index));
}

} // namespace ocl
