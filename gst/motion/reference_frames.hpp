// The earlier frames that a motion detector compares with, and where the camera pointed in each.
#pragma once

#include "shared/flow/flow.hpp"

#include <deque>
#include <utility>

namespace ocl {

struct ReferenceFrame {
    StorageRef luma{};
    double time = 0; // In seconds.
    Move back{};     // From the current frame to this one.
    double path = 0; // How far the camera has moved since, back and forth, in cells.
};

/// Keeps about fifteen frames of the last three seconds, which lie closer together the newer they
/// are. The three that it offers may be the same at the start.
class ReferenceFrames {
public:
    bool is_empty() const { return frames_.empty(); }

    const ReferenceFrame& previous() const { return frames_.front(); }
    const ReferenceFrame& middle(double now) const; // About a third of a second old.
    const ReferenceFrame& oldest() const { return frames_.back(); }

    /// Takes in the camera's move from the previous frame to `picture`, if it could be found.
    void follow(const std::optional<Move>& step, const FlowPyramid& picture);

    /// Whether the camera has stayed within a cell of where it is, since the oldest frame.
    bool is_camera_fixed(const FlowPyramid& picture) const;

    /// Takes it that the camera has not moved after all.
    void forget_moves();

    /// Sets the frames aside. They come back if the very next frame breaks with the new scene,
    /// which was then only a flash or a damaged frame.
    void start_new_scene() { before_cut_ = std::exchange(frames_, {}); }

    void add(const FlowPyramid& picture, double now);

private:
    std::deque<ReferenceFrame> frames_; // The newest first.
    std::deque<ReferenceFrame> before_cut_;
};

} // namespace ocl
