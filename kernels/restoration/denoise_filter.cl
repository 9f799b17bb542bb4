// The denoiser's passes over overlapping blocks of DCT coefficients. The host chooses one as PASS.
#include "restoration/denoise_gains.cl"
#include "restoration/denoise_model.cl"

// Matches FilterPass in gst/restoration/denoiser_best.cpp.
enum { MERGE, THRESHOLD, WIENER, HALF_SIZE };

// The means of 2x2 samples, in which white noise has a quarter of its variance.
INLINE void load_halved_block(SAMPLES samples, sample_plane plane, int x, int y, real* rows)
{
    EACH_BLOCK_ROW(row)
    {
        const int index = sample_index(plane, x, y + 2 * row);
        const real left = load_samples(samples, index) + load_samples(samples, index + plane.width);
        const real right =
            load_samples(samples, index + 8) + load_samples(samples, index + 8 + plane.width);
        rows[row] = 0.25f * ((real)(left.even, right.even) + (real)(left.odd, right.odd));
    }
}

// The mean of the cells about the middle of a block. Without cells, nothing has been averaged yet.
INLINE float block_variance(global const float* cells, sample_plane plane, int2 middle)
{
    if (!cells)
        return 1;
    global const float* upper = cells + cell_index(plane, middle.x - 2, middle.y - 2);
    global const float* lower = upper + plane.width / CELL;
    return 0.25f * (upper[0] + upper[1] + lower[0] + lower[1]);
}

typedef struct {
    denoise_layout planes;
    global const short *in, *other, *current;
    global const float* variance;
    global const noise_model* models;
    global const float4* vectors;
    float strength;
} filter_inputs;

// A block's coefficients and their powers, where the noise is `scale.x` times `spectrum` plus
// `scale.y`.
INLINE void analyse_block(SAMPLES samples, sample_plane plane, int2 corner,
                          global const float* spectrum, float2 scale, real* rows, real* powers)
{
    load_block(samples, plane, corner.x, corner.y, rows);
    dct(rows);
    EACH_BLOCK_ROW(row)
    powers[row] = squared(rows[row]) *
                  rough_inverse(scale.x * load_unaligned_reals(spectrum, BLOCK * row) + scale.y);
}

// Leaves the block's filtered coefficients in `rows`.
INLINE block_result filter_block(const filter_inputs* inputs, int channel, int2 corner, real* rows)
{
    const sample_plane plane = plane_of(inputs->planes, channel);
    NOISE noise = inputs->models + channel;
    const int2 middle = (corner + BLOCK / 2) << (int)(PASS == HALF_SIZE);
    const float variance = block_variance(inputs->variance, plane, middle);
    const float gain = inputs->strength *
                       noise_gain_about(noise, inputs->current, inputs->planes.luma, plane, middle);
    if (PASS == HALF_SIZE) {
        load_halved_block(inputs->in, plane, 2 * corner.x, 2 * corner.y, rows);
        dct(rows);
        return find_blotches(rows, 0.25f * gain * variance * noise->spectrum[0]);
    }

    // A codec's errors follow the picture, so averaging over time does not lessen them.
    const float of_codec = inputs->strength * inputs->models->codec_variance;
    const float2 scale =
        PASS == MERGE ? (float2)(gain, 1e-3f) : (float2)(gain * variance, of_codec + 1e-3f);
    real other_powers[8];
    real powers[8];
    if (PASS != THRESHOLD)
        analyse_block(inputs->other, plane, corner, noise->spectrum, scale, rows, other_powers);
    analyse_block(inputs->in, plane, corner, noise->spectrum, scale, rows, powers);
    if (PASS == THRESHOLD)
        return threshold(rows, powers);
    if (PASS == WIENER)
        return wiener(rows, powers, other_powers);
    const float2 vector = vector_at(inputs->vectors, inputs->planes.luma, plane, middle).xy;
    return merge(rows, powers, other_powers, noise->spectrum, variance, vector);
}

INLINE void subtract_enlarged(global short* out, SAMPLES in, sample_plane plane, int x, int y,
                              real values)
{
    UNROLLED_FOR (part, 4) {
        const int index = sample_index(plane, 2 * x + (part & 1) * BLOCK, 2 * y + part / 2);
        store_samples(out, index,
                      load_samples(in, index) - (part & 1 ? values.s44556677 : values.s00112233));
    }
}

// MERGE filters the innovation `in`, adds the prediction `other`, and writes `out_variance` too.
// THRESHOLD filters the average `in`. WIENER does that again, with the first result as `other`.
// HALF_SIZE finishes what WIENER gave. `strength` scales variances.
kernel void denoise_filter(global short* restrict out, global float* restrict out_variance,
                           denoise_layout planes, SAMPLES in, SAMPLES other,
                           global const float* restrict in_variance, SAMPLES current, NOISE models,
                           global const float4* restrict vectors, float strength)
{
    local tile_memory memory;
    const tile own = own_tile(planes, PASS == HALF_SIZE);
    if (own.corner.x >= own.size.x)
        return;
    const filter_inputs inputs = {planes,      in,     other,   current,
                                  in_variance, models, vectors, strength};
    clear_tile(&memory);

    NOT_UNROLLED
    for (int grid = 0; grid < GRIDS; ++grid) {
        EACH_ITEM(item, SPAN * SPAN)
        {
            const int2 corner = block_corner(grid, item);
            block_result result = {0, 0};
            if (is_needed(own, corner)) {
                real rows[8];
                result = filter_block(&inputs, own.channel, own.corner + corner - BLOCK, rows);
                inverse_dct(rows);
                add_block(&memory, corner, rows, result.weight);
            }
            *result_at(&memory, grid, corner.x, corner.y) = result;
        }
        wait_for_group();
    }

    const sample_plane plane = plane_of(planes, own.channel);
    EACH_ITEM(item, TILE * TILE / BLOCK)
    {
        const int across = item % (SPAN - 1) * BLOCK;
        const int down = item / (SPAN - 1);
        const int x = own.corner.x + across;
        const int y = own.corner.y + down;
        if (x >= own.size.x || y >= own.size.y)
            continue;
        const row_mean mean = mean_of_row(&memory, across, down);
        const int index = sample_index(plane, x, y);
        if (PASS == HALF_SIZE)
            subtract_enlarged(out, in, plane, x, y, mean.samples);
        else
            store_samples(out, index,
                          mean.samples + (PASS == MERGE ? load_samples(other, index) : 0));
        if (PASS == MERGE && y % CELL == 1)
            vstore2(mean.variance.s25, 0, out_variance + cell_index(plane, x, y));
    }
}
