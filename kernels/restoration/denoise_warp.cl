// Moves the running average onto the current frame, a block at a time.
#include "restoration/denoise_dct.cl"

// A Lanczos filter's weights for the samples from -3 to 4. The average is resampled at every frame,
// so a shorter filter would soon blur it.
INLINE real lanczos_weights(float share)
{
    // At these distances sin(pi x) only changes its sign, and the sum divides it out.
    const real x = (real)(-3, -2, -1, 0, 1, 2, 3, 4) - within(share, 1e-6f, 1 - 1e-6f);
    const real s = x * x;
    // sinc(x / 4), as its zeros at 4 times a polynomial.
    const real window = (1 - s / 16) * (1 + s * (-0.04017f + s * 0.000565f));
    const real weights = quotient((real)(-1, 1, -1, 1, -1, 1, -1, 1) * window, x);
    return weights / total(weights);
}

INLINE real resample_row(SAMPLES samples, sample_plane plane, int x, int y, real weights)
{
    const float16 line = (float16)(load_clamped_samples(samples, plane, x, y),
                                   load_clamped_samples(samples, plane, x + 8, y));
    return weights.s0 * line.s01234567 + weights.s1 * line.s12345678 + weights.s2 * line.s23456789 +
           weights.s3 * line.s3456789a + weights.s4 * line.s456789ab + weights.s5 * line.s56789abc +
           weights.s6 * line.s6789abcd + weights.s7 * line.s789abcde;
}

INLINE void resample_block(SAMPLES samples, sample_plane plane, float2 position, real* rows)
{
    const float2 corner = floor(position);
    const real across = lanczos_weights(position.x - corner.x);
    const real down = lanczos_weights(position.y - corner.y);
    real lines[15];
    UNROLLED_ON_GPU
    for (int line = 0; line < 15; ++line)
        lines[line] =
            resample_row(samples, plane, (int)corner.x - 3, (int)corner.y - 3 + line, across);
    EACH_BLOCK_ROW (row) {
        const real* line = lines + row;
        rows[row] = down.s0 * line[0] + down.s1 * line[1] + down.s2 * line[2] + down.s3 * line[3] +
                    down.s4 * line[4] + down.s5 * line[5] + down.s6 * line[6] + down.s7 * line[7];
    }
}

// The variance of the moved average at a cell, as a share of the input's.
INLINE float moved_variance(global const float* cells, sample_plane plane, float2 from,
                            bool is_still, bool is_repeated)
{
    const int2 middle = convert_int2(from + CELL / 2);
    const int2 inside = clamp(middle, (int2)0, (int2)(plane.width, plane.height) - 1);
    const float share = cells ? cells[cell_index(plane, inside.x, inside.y)] : 1;
    // A repeated frame brings no new sample, so this undoes what the merge will credit it with.
    if (is_repeated)
        return share / fmax(1 - share, 0.02f);
    // The scene is expected to change a little, which ends the average at about 22 frames if it is
    // still and 14 if it moves. Nothing is known of what comes in from outside the frame.
    return share + (is_still ? 0.002f : 0.0055f) +
           (middle.x == inside.x && middle.y == inside.y ? 0 : 2);
}

// The prediction is the moved average, and the innovation is the current frame's difference from
// it. `variance` is null while the average is of one frame.
kernel void denoise_warp(global short* restrict prediction, global short* restrict innovation,
                         global float* restrict predicted_variance, denoise_layout planes,
                         SAMPLES current, SAMPLES previous, SAMPLES average,
                         global const float* restrict variance,
                         global const float4* restrict vectors)
{
    const int2 position = channel_and_strip(planes, get_global_id(1), BLOCK);
    const sample_plane plane = plane_of(planes, position.x);
    const int y = position.y * BLOCK;
    EACH_COLUMN (column, position.x < planes.channels ? plane.width / BLOCK : 0) {
        const int x = column * BLOCK;
        const float4 vector = vector_at(vectors, planes.luma, plane, (int2)(x, y) + BLOCK / 2);
        const float2 from = (float2)(x, y) + vector.xy;
        const bool is_still = vector.x == 0 && vector.y == 0;
        // The flag is that of one block of luma, and chroma may have changed all the same.
        const bool is_repeated = vector.z != 0 && is_same_block(current, previous, plane, x, y);
        real moved[BLOCK];
        if (is_still)
            load_block(average, plane, x, y, moved);
        else
            resample_block(average, plane, from, moved);

        UNROLLED_ON_GPU
        for (int row = 0; row < BLOCK; ++row) {
            const int index = sample_index(plane, x, y + row);
            store_samples(prediction, index, moved[row]);
            store_samples(innovation, index,
                          is_repeated ? 0 : load_samples(current, index) - moved[row]);
        }
        NOT_UNROLLED
        for (int cell = 0; cell < 4; ++cell) {
            const int2 offset = CELL * (int2)(cell & 1, cell >> 1);
            predicted_variance[cell_index(plane, x + offset.x, y + offset.y)] = moved_variance(
                variance, plane, from + convert_float2(offset), is_still, is_repeated);
        }
    }
}
