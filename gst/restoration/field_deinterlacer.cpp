#include "restoration/field_deinterlacer.hpp"

#include "restoration/adaptive_deinterlacer.hpp"

#include <algorithm>

namespace ocl {
namespace {

using Draft = CompensatedDeinterlacer::Draft;

Draft* draft_at(Recorder& run, const FieldRun& fields, int offset, const GstVideoInfo& info)
{
    InputField* field = fields.at(offset);
    if (field && !field->draft) {
        const Frame frame = run.scratch(info);
        deinterlace_adaptively(run, fields.window_at(offset), nullptr, frame);
        field->draft.emplace(run, frame);
    }
    return field ? &field->draft.value() : nullptr;
}

} // namespace

FieldRun::FieldRun(std::span<InputField* const> fields, const InputField* own)
{
    const auto alternate = [](const InputField* one, const InputField* other) {
        return one && other && one->rows.parity != other->rows.parity;
    };
    const auto place = std::ranges::find(fields, own);
    auto first = place;
    auto end = place + 1;
    while (first != fields.begin() && alternate(first[-1], first[0]))
        --first;
    while (end != fields.end() && alternate(end[-1], end[0]))
        ++end;
    fields_ = {first, end};
    own_ = int(place - first);
}

InputField* FieldRun::at(int offset) const
{
    const int index = own_ + offset;
    return index >= 0 && index < std::ssize(fields_) ? fields_[index] : nullptr;
}

// In a run of two fields there is nothing to show that the picture is still. A field with the wrong
// rows then stands in for the earlier one, so that all detail counts as motion.
FieldWindow FieldRun::window_at(int offset) const
{
    const InputField& own = *fields_[own_ + offset];
    const auto first_of = [&](std::initializer_list<int> steps) -> const FieldRows& {
        for (const int step : steps)
            if (const InputField* field = at(offset + step))
                return field->rows;
        return own.rows;
    };
    return {own.rows, first_of({-1, 1}), first_of({1, -1}), first_of({-2, 2, -1, 1})};
}

void FieldDeinterlacer::make(Recorder& run, const FieldRun& fields, DeinterlacePreset preset,
                             const Frame& out)
{
    const StorageRef& film = judge_film(run, fields);
    deinterlace_adaptively(run, fields.window_at(0), film, out);
    if (preset == DeinterlacePreset::fast || (!fields.at(-1) && !fields.at(1)))
        return;

    const Draft* previous = draft_at(run, fields, -1, out.info);
    Draft* own = draft_at(run, fields, 0, out.info);
    const Draft* next = draft_at(run, fields, 1, out.info);
    compensated_.finish(run, previous, *own, next, fields.at(0)->rows.parity, film, out);
    if (previous)
        fields.at(-1)->draft.reset();
}

void FieldDeinterlacer::skip(Recorder& run, const FieldRun& fields) { judge_film(run, fields); }

const StorageRef& FieldDeinterlacer::judge_film(Recorder& run, const FieldRun& fields)
{
    return film_.judge(run, fields.window_at(fields.at(1) ? 1 : 0), fields.fields_ahead());
}

} // namespace ocl
