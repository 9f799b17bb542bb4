// How much each block of 4x4 cells of luma has changed, once the camera's move and the light are
// taken out. It needs 8 lanes: a `real` is one row of the window around a block.
#include "motion/move.cl"
#include "shared/flow/compare.cl"

enum { BLOCK = 4, RIM = (PATCH - BLOCK) / 2 };

// Takes the mean out of the cells that count, and gives it. The other cells become 0.
INLINE float centre_on_mean(window* w, real columns, real rows)
{
    real sum = 0.0f;
    UNROLLED
    for (int row = 0; row < PATCH; ++row)
        sum += lane_of(rows, row) * w->rows[row];
    const float mean = total(sum * columns) / (total(columns) * total(rows) + 1e-6f);
    UNROLLED
    for (int row = 0; row < PATCH; ++row)
        w->rows[row] = (w->rows[row] - mean) * columns * lane_of(rows, row);
    return mean;
}

// 1 where both windows lie on the grid, clear of its outermost cells: a shaking camera sees other
// things beyond those.
INLINE real seen_in_both(float first, float moved, int count)
{
    return seen(first - 1.5f, count - 3) * seen(first + moved - 1.5f, count - 3);
}

// The steps from each cell to its four neighbours, added up.
INLINE real roughness(real above, real row, real below)
{
    return magnitude(row - above) + magnitude(row - below) + magnitude(row - row.s00123456) +
           magnitude(row - row.s12345677);
}

INLINE float change_at(global const float* earlier, global const float* now, grid cells, int x,
                       int y, float2 back)
{
    // The two share the fraction of a cell, so that interpolation blurs them alike.
    const float2 corner = (float2)(x, y) - 0.5f * (back - ((back + 0x1.8p23f) - 0x1.8p23f));
    window before, after;
    load_window(&before, earlier, cells, corner + back);
    load_window(&after, now, cells, corner);
    const real columns = seen_in_both(corner.x, back.x, cells.width);
    const real rows = seen_in_both(corner.y, back.y, cells.height);
    const float mean_before = centre_on_mean(&before, columns, rows);
    const float mean_after = centre_on_mean(&after, columns, rows);

    // Light scales and offsets a window as a whole: fit that by least squares.
    real variance = 0.0f, covariance = 0.0f;
    UNROLLED
    for (int row = 0; row < PATCH; ++row) {
        variance += squared(before.rows[row]);
        covariance += before.rows[row] * after.rows[row];
    }
    const float light =
        fabs(mean_after - mean_before) / (fmax(mean_after, mean_before) + 0.1f) + 0.02f;
    const float gain = bounded(total(covariance) / (total(variance) + 1e-6f), 1.0f - 1.5f * light,
                               1.0f + 2.5f * light);

    // Slight misalignment leaves errors at detail, and new light bends contrast and clips it.
    real sum = 0.0f;
    UNROLLED
    for (int row = RIM; row < RIM + BLOCK; ++row) {
        const real was = before.rows[row], is = after.rows[row];
        const whole may_clip = (most(was + mean_before, is + mean_after) > 0.85f) &
                               (least(was + mean_before, is + mean_after) > 0.55f);
        const real detail = most(roughness(after.rows[row - 1], is, after.rows[row + 1]),
                                 gain * roughness(before.rows[row - 1], was, before.rows[row + 1]));
        const real allowed =
            0.15f * detail +
            light * (may_clip ? (real)1.0f : most(magnitude(is), magnitude(gain * was)));
        sum += squared(most(magnitude(is - gain * was) - allowed, 0.0f));
    }
    return sqrt(total(as_bits(LANE_INDEX - RIM) < BLOCK ? sum : 0.0f) * (1.0f / (BLOCK * BLOCK)));
}

// `back` leads from this frame to the earlier one, in pixels. A cell is `step` of them.
kernel void motion_change(global float* restrict changes, int columns, int rows,
                          global const float* earlier, global const float* now, grid cells,
                          camera_move back, float2 centre, float step)
{
    const int j = get_global_id(1);
    EACH_PATCH (i, j < rows ? columns : 0) {
        const float2 middle = step * BLOCK * ((float2)(i, j) + 0.5f) - centre;
        const motion moved = moved_by(&back, middle.x, middle.y);
        const float2 vector = (float2)(moved.u.s0, moved.v.s0) / step;
        changes[j * columns + i] =
            change_at(earlier, now, cells, BLOCK * i - RIM, BLOCK * j - RIM, vector);
    }
}
