// Hides areas of a frame in place. For one thread at a time.
#pragma once

#include "shared/areas.hpp"
#include "shared/rectangle.hpp"
#include "video/recorder.hpp"

namespace ocl {

enum class RedactMethod { pixelate, blur, fill };

class Redactor {
public:
    /// `color` is the fill's red, green and blue. Any number of areas take the same launches.
    void hide(Recorder& run, const Frame& frame, const std::vector<Area>& areas,
              RedactMethod method, std::array<float, 4> color);

private:
    void make_tables(Recorder& run);

    std::vector<Area> areas_;
    Rectangle frame_;

    // These follow from the two above.
    Rectangle bounds_;
    int mosaic_count_ = 0;
    StorageRef mosaics_;
    StorageRef spans_;
    StorageRef row_starts_; // For each row and one more, the index of its first span.
};

} // namespace ocl
