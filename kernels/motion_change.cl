// How much each block of 4x4 cells of luma has changed, once the camera's move and the light are
// taken out. It needs 8 lanes: a `real` is one row of the window around a block.
#include "lib/flow_compare.cl"
#include "lib/move.cl"

enum { BLOCK = 4, RIM = (PATCH - BLOCK) / 2 };

INLINE real row_at(global const float* luma, grid cells, int x, int y)
{
    return load_unaligned_reals(luma, index_of(cells, x, y));
}

INLINE float change_at(global const float* earlier, global const float* now, grid cells, int x,
                       int y, float2 back)
{
    window before;
    load_window(&before, earlier, cells, (float2)(x, y) + back);
    real after[PATCH], sum_before = 0.0f, sum_after = 0.0f;
    UNROLLED
    for (int row = 0; row < PATCH; ++row) {
        after[row] = row_at(now, cells, x, y + row);
        sum_before += before.rows[row];
        sum_after += after[row];
    }
    const float mean_before = total(sum_before) * (1.0f / (PATCH * PATCH));
    const float mean_after = total(sum_after) * (1.0f / (PATCH * PATCH));

    // Light scales and offsets a window as a whole: fit that by least squares.
    real variance = 0.0f, covariance = 0.0f;
    UNROLLED
    for (int row = 0; row < PATCH; ++row) {
        before.rows[row] -= mean_before;
        after[row] -= mean_after;
        variance += squared(before.rows[row]);
        covariance += before.rows[row] * after[row];
    }
    const float light =
        fabs(mean_after - mean_before) / (fmax(mean_after, mean_before) + 0.1f) + 0.02f;
    const float gain = bounded(total(covariance) / (total(variance) + 1e-6f), 1.0f - 1.5f * light,
                               1.0f + 2.5f * light);

    // Misalignment by a fraction of a cell leaves errors on slopes, and new light clips contrast.
    real sum = 0.0f;
    UNROLLED
    for (int row = RIM; row < RIM + BLOCK; ++row) {
        const real slope =
            magnitude(row_at(now, cells, x + 1, y + row) - row_at(now, cells, x - 1, y + row)) +
            magnitude(after[row + 1] - after[row - 1]);
        const real expected = gain * before.rows[row];
        const real excess = magnitude(after[row] - expected) - 0.15f * slope -
                            light * most(magnitude(after[row]), magnitude(expected));
        const real was = before.rows[row] + mean_before, is = after[row] + mean_after;
        const whole may_clip = (most(was, is) > 0.85f) & (least(was, is) > 0.55f);
        sum += squared(most(excess - (may_clip ? (real)light : 0.0f), 0.0f)) *
               lane_of(before.seen_rows, row);
    }
    const whole counts = (as_bits(LANE_INDEX - RIM) < BLOCK) & (x + LANE_INDEX < cells.width);
    return sqrt(total(counts ? sum * before.seen_columns : 0.0f) * (1.0f / (BLOCK * BLOCK)));
}

// `back` leads from this frame to the earlier one, in pixels. A cell is `step` of them.
kernel void motion_change(global float* restrict changes, int columns, int rows,
                          global const float* earlier, global const float* now, grid cells,
                          float4 back, float2 centre, float step)
{
    const int j = get_global_id(1);
    EACH_PATCH (i, j < rows ? columns : 0) {
        const float2 middle = step * BLOCK * ((float2)(i, j) + 0.5f) - centre;
        const motion moved = moved_by(back, middle.x, middle.y);
        const float2 vector = (float2)(moved.u.s0, moved.v.s0) / step;
        changes[j * columns + i] =
            change_at(earlier, now, cells, BLOCK * i - RIM, BLOCK * j - RIM, vector);
    }
}
