// Deinterlacing that notices motion but does not follow it.
#pragma once

#include "restoration/field_window.hpp"
#include "video/recorder.hpp"

namespace ocl {

/// Fills `out`, which has the fields' format, in one launch. `film` is FilmDetector's, or null to
/// treat the field as video.
void deinterlace_adaptively(Recorder& run, const FieldWindow& fields, const StorageRef& film,
                            const Frame& out);

} // namespace ocl
