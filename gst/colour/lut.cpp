#include "colour/lut.hpp"

#include <algorithm>
#include <cmath>

namespace ocl {
namespace {

OCL_MIRROR(LutAxes, "colour/lut", lut_axes, size, first, points_per_unit);
OCL_MIRROR(LutPacking, "colour/lut", lut_packing, is_compact, lowest, step);
OCL_MIRROR(LutLayout, "colour/lut", lut_layout, curves, cube, packing);

constexpr int compact_bits = 10;
constexpr int wide_bits = 21;

// Results are clipped to 0..1, but only after interpolation. A point that lies further out than
// this is moved in, since it would take precision from all the others.
constexpr float farthest_value = 64;

LutAxes axes_of(const CubeTable& table)
{
    LutAxes axes{.size = table.size, .first = table.domain_min};
    for (int channel = 0; channel < 3; ++channel)
        axes.points_per_unit[channel] =
            float(table.size - 1) / (table.domain_max[channel] - table.domain_min[channel]);
    return axes;
}

/// Compact words halve the table, so that more of it stays in the cache. They are used where their
/// error is at most a quarter of the output's level.
LutPacking packing_for(const CubeTable& cube, int output_depth)
{
    float lowest = 0;
    float highest = 1;
    for (const Rgb& row : cube.rows)
        for (const float value : row) {
            lowest = std::clamp(value, -farthest_value, lowest);
            highest = std::clamp(value, highest, farthest_value);
        }
    const bool is_compact = output_depth <= 8 && highest - lowest <= 2;
    const int top_number = (1 << (is_compact ? compact_bits : wide_bits)) - 1;
    return {is_compact, lowest, (highest - lowest) / float(top_number)};
}

template <class Word, int bits>
std::vector<Word> packed(const CubeTable& cube, const LutPacking& packing)
{
    std::vector<Word> words(cube.rows.size());
    std::ranges::transform(cube.rows, words.begin(), [&](const Rgb& row) {
        Word word = 0;
        for (int channel = 0; channel < 3; ++channel) {
            const float number = (row[channel] - packing.lowest) / packing.step;
            word |= Word(std::lround(std::clamp<float>(number, 0, (1 << bits) - 1)))
                    << bits * channel;
        }
        return word;
    });
    return words;
}

} // namespace

Lut::Lut(Recorder& run, const CubeFile& file, int output_depth)
    : layout{axes_of(file.curves), axes_of(file.cube), packing_for(file.cube, output_depth)}
{
    if (file.curves.size > 0)
        curves = run.table(file.curves.rows);
    if (file.cube.size > 0)
        cube = layout.packing.is_compact
                   ? run.table(packed<std::uint32_t, compact_bits>(file.cube, layout.packing))
                   : run.table(packed<std::uint64_t, wide_bits>(file.cube, layout.packing));
}

} // namespace ocl
