// The first pass of the fast preset: a running average of each sample, in place. Each 4x4 cell has
// a Kalman gain, which rises where the frame differs from the average by more than its noise.
#include "restoration/denoise_frames.cl"
#include "restoration/noise_model.cl"

// Gives each lane the mean of its cell, from the sums of the cell's columns.
INLINE real cell_mean(real sums)
{
#define VALUE(digit) sums.s##digit
#define PARTNER(digit) lanes[0x##digit ^ distance]
    UNROLLED
    for (int distance = 1; distance <= 2; ++distance) {
        const float lanes[] = {EACH_LANE(VALUE)};
        sums += (real)(EACH_LANE(PARTNER));
    }
#undef PARTNER
#undef VALUE
    return sums * (1.0f / 16);
}

INLINE void store_cells(global float* cells, int index, real values)
{
    UNROLLED_FOR (cell, LANES / CELL)
        cells[index + cell] = ((const float*)&values)[CELL * cell];
}

// The brightness at a row of cells, whose own samples are `rows`.
INLINE real luma_of_cells(FRAME(in), int channel, int x, int y, const real* rows)
{
    if (channel == 0)
        return cell_mean(rows[0] + rows[1] + rows[2] + rows[3]);
    y = (y + 1) << HALVED_Y(in_format);
#define LUMA_FROM(column)                                                                          \
    (is_inside_channel(WITH_SHAPE(in), 0, column)                                                  \
         ? read_channel(WITH_FRAME(in), 0, column, y, true)                                        \
         : read_channel(WITH_FRAME(in), 0, column, y, false))
    return cell_mean(4 * (HALVED_X(in_format)
                              ? (real)(LUMA_FROM(2 * x).even, LUMA_FROM(2 * x + LANES).even)
                              : LUMA_FROM(x)));
#undef LUMA_FROM
}

// `shares` holds the variance that is left in the average as a share of the input's, and
// `variances` that variance itself. `strength` scales variances.
kernel void denoise_temporal(global short* restrict average, global float* restrict shares,
                             global float* restrict variances, denoise_layout planes, SOURCE(in),
                             NOISE models, float strength, int is_first)
{
    const int2 position = channel_and_strip(planes, get_global_id(1), CELL);
    const sample_plane plane = plane_of(planes, position.x);
    const int y = position.y * CELL;
    NOISE noise = models + position.x;
    // Coarse noise varies more from cell to cell, and the eye forgives a lag in chroma more
    // readily.
    const float coarseness = clamp(noise->low_variance / (noise->variance + 1e-3f), 1.0f, 16.0f);
    const float tolerance = (position.x == 0 ? 1.3f : 2.4f) * (0.94f + 0.06f * coarseness);
    EACH_BLOCK (x, position.x < planes.channels ? plane.width : 0) {
        real rows[CELL];
        real changes[CELL];
        real sum = 0;
        real squares = 0;
        read_cell_rows(WITH_FRAME(in), position.x, x, y, rows);
        EACH_CELL_ROW (row) {
            changes[row] =
                is_first ? 0 : rows[row] - load_samples(average, sample_index(plane, x, y + row));
            sum += changes[row];
            squares += squared(changes[row]);
        }
        const real gain =
            strength * noise_gain(noise, luma_of_cells(WITH_FRAME(in), position.x, x, y, rows));
        const real variance = gain * noise->variance + 1e-3f;
        const real mean = cell_mean(sum);
        // Both are about 1 for noise alone.
        const real surprise = cell_mean(squares) * rough_inverse(variance);
        const real mean_surprise =
            16 * squared(mean) * rough_inverse(gain * noise->low_variance + 1e-3f);

        const int cell = cell_index(plane, x, y);
        const real prior = (is_first ? 1 : load_cells(shares, cell)) + 0.01f +
                           0.85f * excess(surprise, tolerance) + 0.02f * excess(mean_surprise, 6);
        // The cell's mean has a gain of its own, so that a slow change of light leaves no trail.
        const real kept = quotient(1.0f, 1.0f + prior);
        const real mean_kept = quotient(1.0f, 1.05f + prior + 0.34f * excess(mean_surprise, 6));
        // No sample is held back by more than three deviations, however small the thing that moved.
        const real limit = 3 * variance * rough_inverse_root(variance);
        EACH_CELL_ROW (row) {
            const real held_back = kept * changes[row] + (mean_kept - kept) * mean;
            store_samples(average, sample_index(plane, x, y + row),
                          rows[row] - within(held_back, -limit, limit));
        }
        // An average that equals its input, as of a frozen picture, has all of that input's noise.
        const real share = most(1.0f - kept, 1.0f - 5 * surprise);
        store_cells(shares, cell, share);
        store_cells(variances, cell, variance * (share + 0.01f));
    }
}
