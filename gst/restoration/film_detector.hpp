// Finds the fields that belong to one frame of film, in any cadence. The verdict stays on the
// device, so the host never waits for it.
#pragma once

#include "restoration/field_window.hpp"
#include "video/recorder.hpp"

namespace ocl {

class FilmDetector {
public:
    /// Call it for every field in turn. `fields_ahead` counts the fields after that one, and
    /// `following` is the window of the first of them. If there is none, any window will do, and
    /// the next call starts afresh. The result holds until the next call. Kernels read it through
    /// kernels/restoration/film_role.cl.
    const StorageRef& judge(Recorder& run, const FieldWindow& following, int fields_ahead);

private:
    StorageRef state_;
    int index_ = 0; // Of the field, which matters only at the start.
};

} // namespace ocl
