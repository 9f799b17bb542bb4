// The denoiser's passes over overlapping blocks of DCT coefficients. They are one kernel, since
// their transforms take most of the time that it needs to compile.
#include "restoration/denoise_gains.cl"
#include "restoration/noise_model.cl"

// Matches FilterPass in gst/restoration/denoiser_best.cpp.
enum { MERGE, THRESHOLD, WIENER, HALF_SIZE };

// The means of 2x2 samples, in which white noise has a quarter of its variance.
INLINE void load_halved_block(SAMPLES samples, sample_plane plane, int x, int y, real* rows)
{
    EACH_BLOCK_ROW (row) {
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
    return fmax(0.25f * (upper[0] + upper[1] + lower[0] + lower[1]), 0.01f);
}

// The arguments of the kernel.
typedef struct {
    int pass;
    denoise_layout planes;
    global const short *in, *other, *current;
    global const float* variance;
    global const noise_model* models;
    global const float4* vectors;
    float strength;
} filter_inputs;

// The powers of a block's coefficients, where the noise is `scale` times (`spectrum` + `added`).
INLINE void find_powers(const real* rows, global const float* spectrum, float added, float scale,
                        real* powers)
{
    EACH_BLOCK_ROW (row)
        powers[row] =
            squared(rows[row]) *
            rough_inverse(scale * (load_unaligned_reals(spectrum, BLOCK * row) + added) + 1e-3f);
}

// Leaves the block's filtered coefficients in `rows`.
INLINE block_result filter_block(const filter_inputs* inputs, int channel, int2 corner, real* rows)
{
    const int pass = inputs->pass;
    const sample_plane plane = plane_of(inputs->planes, channel);
    NOISE noise = inputs->models + channel;
    const int2 middle = (corner + BLOCK / 2) << (int)(pass == HALF_SIZE);
    const float variance = block_variance(inputs->variance, plane, middle);
    const float gain = inputs->strength *
                       noise_gain_about(noise, inputs->current, inputs->planes.luma, plane, middle);
    const float scale = pass == MERGE ? gain : gain * variance;
    const float of_codec = inputs->models->codec_variance;

    real other_powers[BLOCK];
    if (pass == MERGE || pass == WIENER) {
        load_block(inputs->other, plane, corner.x, corner.y, rows);
        dct(rows);
        find_powers(rows, noise->spectrum, of_codec, scale, other_powers);
    }
    if (pass == HALF_SIZE)
        load_halved_block(inputs->in, plane, 2 * corner.x, 2 * corner.y, rows);
    else
        load_block(inputs->in, plane, corner.x, corner.y, rows);
    dct(rows);
    if (pass == HALF_SIZE)
        return find_blotches(rows, 0.25f * scale * noise->spectrum[0]);

    real powers[BLOCK];
    find_powers(rows, noise->spectrum, of_codec, scale, powers);
    if (pass == THRESHOLD)
        return threshold(rows, powers);
    if (pass == WIENER)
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
                           int pass, int grids, denoise_layout planes, SAMPLES in, SAMPLES other,
                           global const float* restrict in_variance, SAMPLES current, NOISE models,
                           global const float4* restrict vectors, float strength)
{
    local tile_memory memory;
    const tile own = own_tile(planes, pass == HALF_SIZE);
    if (own.corner.x >= own.size.x)
        return;
    const filter_inputs inputs = {pass,        planes, in,      other,   current,
                                  in_variance, models, vectors, strength};
    clear_tile(&memory);

    NOT_UNROLLED
    for (int grid = 0; grid < grids; ++grid) {
        EACH_ITEM (item, SPAN * SPAN) {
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
    EACH_ITEM (item, TILE * TILE / BLOCK) {
        const int across = item % (SPAN - 1) * BLOCK;
        const int down = item / (SPAN - 1);
        const int x = own.corner.x + across;
        const int y = own.corner.y + down;
        if (x >= own.size.x || y >= own.size.y)
            continue;
        const row_mean mean = mean_of_row(&memory, grids, across, down);
        const int index = sample_index(plane, x, y);
        if (pass == HALF_SIZE)
            subtract_enlarged(out, in, plane, x, y, mean.samples);
        else
            store_samples(out, index,
                          mean.samples + (pass == MERGE ? load_samples(other, index) : 0));
        if (pass == MERGE && y % CELL == 1)
            vstore2(mean.variance.s25, 0, out_variance + cell_index(plane, x, y));
    }
}
