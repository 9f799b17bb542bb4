#include "vision/redactor.hpp"

#include "video/colour_space.hpp"

#include <bit>
#include <cmath>
#include <numeric>

namespace ocl {
namespace {

// These are as in the kernel.
constexpr int most_cells = 8;    // On a side of a mosaic.
constexpr int most_samples = 16; // On a side of a cell.

/// The cells, as near to squares as fit, that cover one area.
struct Mosaic {
    explicit Mosaic(const Rectangle& box) : box(box)
    {
        // Faces can be recognised from about 16 samples across, and plates read from about 20.
        const auto [shorter, longer] = std::minmax(box.width, box.height);
        const double side = std::max({longer / double(most_cells), shorter / 6.0, 4.0});
        columns = std::max(1, int(std::lround(box.width / side)));
        rows = std::max(1, int(std::lround(box.height / side)));
    }

    Rectangle box;
    int columns, rows;
};
OCL_MIRROR(Rectangle, "vision/redact", rectangle, x, y, width, height);
OCL_MIRROR(Mosaic, "vision/redact", mosaic, box, columns, rows);

struct HiddenSpan {
    int left, right, mosaic;
};
OCL_MIRROR(HiddenSpan, "vision/redact", span, left, right, mosaic);

struct Coverage {
    Rectangle box;
    std::vector<Span> spans;
};

/// The pixels of each area that has any. The kernel lets a later span cover an earlier one and the
/// coarsest mosaic must win, so the largest comes last.
std::vector<Coverage> coverage_of(const std::vector<Area>& areas, const Rectangle& frame)
{
    std::vector<Coverage> all;
    for (const Area& area : areas) {
        std::vector<Span> spans = rasterise(area, frame.width, frame.height);
        if (spans.empty())
            continue;
        const int left = std::ranges::min(spans, {}, &Span::left).left;
        const int right = std::ranges::max(spans, {}, &Span::right).right;
        const int top = spans.front().row;
        all.push_back({{left, top, right - left, spans.back().row + 1 - top}, std::move(spans)});
    }
    std::ranges::stable_sort(all, {}, [](const Coverage& each) { return each.box.area(); });
    return all;
}

/// Tables of a few sizes are recycled, where each new size would be a new allocation.
template <class T> StorageRef padded_table(Recorder& run, std::vector<T> values)
{
    values.resize(std::bit_ceil(values.size()), values.back());
    return run.table(values);
}

} // namespace

void Redactor::make_tables(Recorder& run)
{
    const std::vector<Coverage> all = coverage_of(areas_, frame_);
    mosaic_count_ = int(all.size());
    if (all.empty())
        return;

    bounds_ = all.front().box;
    std::vector<int> row_starts(frame_.height + 1);
    for (const Coverage& coverage : all) {
        bounds_ = bounds_.joined(coverage.box);
        for (const Span& span : coverage.spans)
            ++row_starts[span.row + 1];
    }
    std::partial_sum(row_starts.begin(), row_starts.end(), row_starts.begin());
    row_starts_ = run.table(row_starts);

    std::vector<Mosaic> mosaics;
    std::vector<HiddenSpan> spans(row_starts.back());
    for (const Coverage& coverage : all) {
        for (const auto [row, left, right] : coverage.spans)
            spans[row_starts[row]++] = {left, right, int(mosaics.size())};
        mosaics.emplace_back(coverage.box);
    }
    mosaics_ = padded_table(run, std::move(mosaics));
    spans_ = padded_table(run, std::move(spans));
}

void Redactor::hide(Recorder& run, const Frame& frame, const std::vector<Area>& areas,
                    RedactMethod method, std::array<float, 4> color)
{
    if (const Rectangle whole{0, 0, frame.width, frame.height};
        areas != areas_ || whole != frame_) {
        areas_ = areas;
        frame_ = whole;
        make_tables(run);
    }
    if (mosaic_count_ == 0)
        return;

    const int cells = mosaic_count_ * most_cells * most_cells;
    const StorageRef means = run.scratch(4 * sizeof(float) * std::bit_ceil(unsigned(cells)));
    if (method != RedactMethod::fill)
        run.launch({.file = "vision/redact", .entry = "redact_means"},
                   {cells * most_samples, 1, most_samples}, into(frame), into(means), mosaics_);

    for (float& channel : color)
        channel *= white_signal(frame.info);
    for (const FieldPair& field : field_pairs(frame, frame)) {
        // Blocks start where they would in a sweep of the whole field.
        const int left = GST_ROUND_DOWN_16(bounds_.x);
        const int top = GST_ROUND_DOWN_2(bounds_.y / field.row_step);
        const int bottom = (bounds_.y + bounds_.height + field.row_step - 1) / field.row_step;
        const Rectangle part{left, top, bounds_.x + bounds_.width - left, bottom - top};
        run.sweep({"vision/redact"}, part.width, (part.height + 1) / 2, into(field.out), part,
                  field.first_row, field.row_step, row_starts_, spans_, mosaics_, means, method,
                  color);
    }
}

} // namespace ocl
