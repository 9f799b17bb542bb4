// Makes a frame of each field of a stream. It knows nothing of buffers or of time.
#pragma once

#include "restoration/compensated_deinterlacer.hpp"
#include "restoration/film_detector.hpp"

namespace ocl {

enum class DeinterlacePreset { fast, best };

struct InputField {
    FieldRows rows;
    std::optional<CompensatedDeinterlacer::Draft> draft = {};
};

/// One field, and those around it for as far as they are top and bottom by turns.
class FieldRun {
public:
    /// `own` is among `fields`, and a null there is a break in the stream.
    FieldRun(std::span<InputField* const> fields, const InputField* own);

    /// The field this many steps after its own, or null.
    InputField* at(int offset) const;

    /// There must be a field at `offset`.
    FieldWindow window_at(int offset) const;

    int fields_ahead() const { return int(fields_.size()) - 1 - own_; }

private:
    std::span<InputField* const> fields_;
    int own_;
};

/// Give it every field in turn. For one thread at a time, with one recorder.
class FieldDeinterlacer {
public:
    /// It looks at this many fields on either side.
    static constexpr int reach = 2;

    /// Fills `out`, which has the fields' format.
    void make(Recorder& run, const FieldRun& fields, DeinterlacePreset preset, const Frame& out);

    /// For a field whose frame is not needed.
    void skip(Recorder& run, const FieldRun& fields);

private:
    const StorageRef& judge_film(Recorder& run, const FieldRun& fields);

    FilmDetector film_;
    CompensatedDeinterlacer compensated_;
};

} // namespace ocl
