// Measures the noise in the flattest blocks of each range of brightness. The measure is a block's
// difference from the previous frame, or the block itself where that frame has nothing to add.
//
// Choosing blocks for their low energy would underrate the noise. So half of the DCT coefficients,
// in a checkerboard, choose the block and the other half are measured, and then the reverse.
#include "restoration/denoise_dct.cl"
#include "restoration/denoise_histogram.cl"

INLINE float count_of(whole holds) { return total(as_real(holds & as_int(1.0f))); }

enum { NOISY, GRAPHIC, BLACK };

// Text and drawings have runs of equal samples between strong edges, which noise never leaves.
INLINE int classify(const real* rows)
{
    float equal_pairs = 0;
    real squares = 0;
    EACH_BLOCK_ROW (row) {
        equal_pairs += count_of(rows[row] == rows[row].s12345670) +
                       count_of(rows[row] == rows[(row + 1) & 7]);
        squares += squared(rows[row] - rows[0].s0);
    }
    // A block has 128 pairs. Black bars say nothing about the picture between them.
    if (equal_pairs > 120)
        return block_mean(rows) < 2 * LEVEL ? BLACK : GRAPHIC;
    return equal_pairs > 60 && total(squares) > 64 * 36 * LEVEL * LEVEL ? GRAPHIC : NOISY;
}

INLINE void count_half(global histogram_bin* bins, const real* picture, const real* measured,
                       int parity, bool is_spatial)
{
    real activity = 0;
    EACH_BLOCK_ROW (row)
        activity += ((LANE_INDEX + row) & 1) == parity ? picture[row] + measured[row] : 0.0f;
    const float octaves = log2(fmax(total(activity) / (64 * LEAST_VARIANCE), 1.0f));
    const int grade = min((int)(GRADES_PER_OCTAVE * octaves), GRADES - 1);
    global histogram_bin* bin = bins + grade;
    atomic_inc(&bin->count);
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

// `energies` are those of the two highest horizontal frequencies.
INLINE void count_finest(global uint* sum, real energies)
{
    atomic_add(sum, (uint)fmin((energies.s6 + energies.s7) / (4 * LEAST_VARIANCE), 1e5f));
}

// The start of the index'th of `count` blocks that are spread along a side. It lies between the
// blocks of a codec, where their quantisation shows least.
INLINE int spread(int index, int count, int side)
{
    return min((2 * index + 1) * (side / BLOCK - 1) / (2 * count) * BLOCK + 4, side - BLOCK);
}

INLINE void find_energies(real* rows, float scale)
{
    dct(rows);
    EACH_BLOCK_ROW (row)
        rows[row] = scale * squared(rows[row]);
}

INLINE void measure_block(global noise_histogram* histogram, int range, SAMPLES current,
                          SAMPLES previous, sample_plane plane, int2 corner, int2 moved)
{
    real picture[8];
    real measured[8];
    load_block(current, plane, corner.x & -BLOCK, corner.y & -BLOCK, picture);
    find_energies(picture, 1);
    count_finest(&histogram->finest_on_grid, picture[6] + picture[7]);

    load_block(current, plane, corner.x, corner.y, picture);
    real change = 0;
    EACH_BLOCK_ROW (row) {
        measured[row] = picture[row] - load_clamped_samples(previous, plane, moved.x, moved.y + row);
        change += magnitude(measured[row]);
    }
    find_energies(picture, 1);
    find_energies(measured, 0.5f); // A difference holds the noise of two frames.
    count_finest(&histogram->finest_off_grid, picture[6] + picture[7]);

    // The mean and the slopes belong to the picture, so the lowest band rests on what is left.
    picture[0].s0 = picture[0].s1 = picture[1].s0 = picture[1].s1;
    measured[0].s0 = measured[1].s1;
    const bool is_spatial = total(change) == 0;
    if (is_spatial)
        EACH_BLOCK_ROW (row)
            measured[row] = picture[row];
    count_half(histogram->bins[range], picture, measured, 0, is_spatial);
    count_half(histogram->bins[range], picture, measured, 1, is_spatial);
}

// Looks at `columns` by `rows` blocks of each channel. A first frame is its own `previous`, and
// `vectors` is null where motion is not followed.
kernel void denoise_sample(global noise_histogram* histograms, denoise_layout planes, int columns,
                           int rows, SAMPLES current, SAMPLES previous,
                           global const float4* restrict vectors)
{
    const int channel = get_global_id(1) / rows;
    const sample_plane plane = plane_of(planes, channel);
    global noise_histogram* histogram = histograms + channel;
    EACH_COLUMN (column, columns) {
        const int2 corner = {spread(column, columns, plane.width),
                             spread(get_global_id(1) % rows, rows, plane.height)};
        real luma[8];
        load_block(current, planes.luma, min(corner.x << plane.halved_x, planes.luma.width - BLOCK),
                   min(corner.y << plane.halved_y, planes.luma.height - BLOCK), luma);
        const int kind = classify(luma);
        if (kind != BLACK)
            atomic_inc(kind == NOISY ? &histogram->noisy_count : &histogram->graphic_count);
        if (kind != NOISY)
            continue;

        // Whole samples, since interpolation would smooth the noise that is to be measured.
        const float4 vector = vectors ? vector_at(vectors, planes.luma, plane, corner + BLOCK / 2) : 0;
        const int range = clamp((int)(block_mean(luma) * (RANGES / WHITE)), 0, RANGES - 1);
        measure_block(histogram, range, current, previous, plane, corner,
                      corner + convert_int2_rte(vector.xy));
    }
}
