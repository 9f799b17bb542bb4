// Measures the noise in the flattest blocks of each range of brightness. The measure is a block's
// difference from the previous frame, or the block itself where that frame has nothing to add.
//
// Choosing blocks for their low energy would underrate the noise. So half of the DCT coefficients,
// in a checkerboard, choose the block and the other half are measured, and then the reverse.
#include "restoration/denoise_dct.cl"
#include "restoration/noise_histogram.cl"

INLINE float count_of(whole holds) { return total(as_real(holds & as_int(1.0f))); }

enum { NOISY, GRAPHIC, BLACK };

// Text and drawings have runs of equal samples between strong edges, which noise never leaves.
INLINE int classify(const real* rows)
{
    float equal_pairs = 0;
    real squares = 0;
    EACH_BLOCK_ROW (row) {
        equal_pairs +=
            count_of(rows[row] == rows[row].s12345670) + count_of(rows[row] == rows[(row + 1) & 7]);
        squares += squared(rows[row] - rows[0].s0);
    }
    // A block has 128 pairs. Black bars say nothing about the picture between them.
    if (equal_pairs > 120)
        return block_mean(rows) < 2 * LEVEL ? BLACK : GRAPHIC;
    return equal_pairs > 60 && total(squares) > 64 * 36 * LEVEL * LEVEL ? GRAPHIC : NOISY;
}

INLINE void count_half(global noise_histogram* histogram, float brightness, const real* picture,
                       const real* measured, int parity, bool is_spatial)
{
    real activity = 0;
    EACH_BLOCK_ROW (row)
        activity += ((LANE_INDEX + row) & 1) == parity ? picture[row] + measured[row] : 0.0f;
    const float octaves = log2(fmax(total(activity) / (64 * LEAST_VARIANCE), 1.0f));
    const int grade = min((int)(GRADES_PER_OCTAVE * octaves), GRADES - 1);
    const int range = min((int)(RANGES * brightness), RANGES - 1);
    global histogram_bin* bin = &histogram->bins[range][grade];
    atomic_inc(&bin->count);
    atomic_add(&bin->brightness, (uint)(BRIGHTNESS_STEPS * brightness + 0.5f));
    if (is_spatial)
        atomic_inc(&bin->spatial_count);

    const float scale = 0.5f * ENERGY_STEPS / grade_energy(grade);
    UNROLLED
    for (int row = 0; row < 8; row += 2) {
        const real other = (LANE_INDEX & 1) == parity ? measured[row + 1] : measured[row];
        const float4 bands = fmin(scale * (other.even + other.odd), 64 * ENERGY_STEPS) + 0.5f;
        atomic_add(&bin->energy[2 * row], (uint)bands.x);
        atomic_add(&bin->energy[2 * row + 1], (uint)bands.y);
        atomic_add(&bin->energy[2 * row + 2], (uint)bands.z);
        atomic_add(&bin->energy[2 * row + 3], (uint)bands.w);
    }
}

INLINE void find_energies(real* rows, float scale)
{
    dct(rows);
    EACH_BLOCK_ROW (row)
        rows[row] = scale * squared(rows[row]);
}

INLINE void count_finest(global noise_histogram* histogram, SAMPLES luma, sample_plane plane,
                         int2 corner)
{
    NOT_UNROLLED
    for (int is_on_grid = 0; is_on_grid < 2; ++is_on_grid) {
        const int2 start = is_on_grid ? corner & -BLOCK : corner;
        real rows[BLOCK];
        load_block(luma, plane, start.x, start.y, rows);
        find_energies(rows, 1);
        const real highest = rows[6] + rows[7];
        const uint energy = fmin((highest.s6 + highest.s7) / (4 * LEAST_VARIANCE), 1e5f);
        atomic_add(histogram->finest + is_on_grid, energy);
    }
}

INLINE float mismatch(SAMPLES current, SAMPLES previous, sample_plane plane, int2 corner,
                      int2 moved)
{
    real squares = 0;
    UNROLLED_ON_GPU
    for (int row = 0; row < BLOCK; ++row)
        squares += squared(load_samples(current, sample_index(plane, corner.x, corner.y + row)) -
                           load_clamped_samples(previous, plane, moved.x, moved.y + row));
    return total(squares);
}

// Where a block was in the previous frame, by a search of up to 7 samples each way. Among many
// places one matches the noise a little better by chance, so a move must gain much more than that.
INLINE int2 search_nearby(SAMPLES current, SAMPLES previous, sample_plane plane, int2 corner)
{
    const float in_place = mismatch(current, previous, plane, corner, corner);
    float least_error = in_place;
    int2 best = corner;
    for (int step = 4; step > 0; step /= 2) {
        const int2 centre = best;
        NOT_UNROLLED
        for (int side = 0; side < 4; ++side) {
            const int2 place = centre + (side & 1 ? step : -step) * (int2)(side < 2, side >= 2);
            const float error = mismatch(current, previous, plane, corner, place);
            best = error < least_error ? place : best;
            least_error = fmin(error, least_error);
        }
    }
    return least_error < 0.5f * in_place ? best : corner;
}

INLINE void measure_block(global noise_histogram* histogram, float brightness, SAMPLES current,
                          SAMPLES previous, sample_plane plane, int2 corner, int2 moved)
{
    real picture[BLOCK];
    real measured[BLOCK];
    load_block(current, plane, corner.x, corner.y, picture);
    real change = 0;
    EACH_BLOCK_ROW (row) {
        measured[row] =
            picture[row] - load_clamped_samples(previous, plane, moved.x, moved.y + row);
        change += magnitude(measured[row]);
    }
    find_energies(picture, 1);
    find_energies(measured, 0.5f); // A difference holds the noise of two frames.

    // The mean and the slopes belong to the picture, so its lowest band rests on what is left. That
    // coefficient must not help to choose the blocks in which a difference's is measured.
    const bool is_spatial = total(change) == 0;
    picture[0].s0 = picture[1].s1;
    picture[0].s1 = picture[1].s0 = is_spatial ? picture[1].s1 : 0;
    measured[0].s0 = measured[1].s1;
    if (is_spatial)
        EACH_BLOCK_ROW (row)
            measured[row] = picture[row];
    NOT_UNROLLED
    for (int parity = 0; parity < 2; ++parity)
        count_half(histogram, brightness, picture, measured, parity, is_spatial);
}
