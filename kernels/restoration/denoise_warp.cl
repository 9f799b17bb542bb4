// Moves the running average onto the current frame, a 4x4 cell at a time. It has four lanes.
#include "restoration/denoise_planes.cl"

enum { TAPS = 8 };

// A Lanczos filter's weights for the samples from -3 to 4. The average is resampled at every frame,
// so a shorter filter would soon blur it.
INLINE void lanczos_weights(float share, float* weights)
{
    // At these distances sin(pi x) only changes its sign, and the sum divides it out.
    const float8 x = (float8)(-3, -2, -1, 0, 1, 2, 3, 4) - clamp(share, 1e-6f, 1 - 1e-6f);
    const float8 s = x * x;
    // sinc(x / 4), as its zeros at 4 times a polynomial.
    const float8 window = (1 - s / 16) * (1 + s * (-0.04017f + s * 0.000565f));
    const float8 raw = (float8)(-1, 1, -1, 1, -1, 1, -1, 1) * window / x;
    vstore8(raw / dot(raw.lo + raw.hi, (float4)1), 0, weights);
}

INLINE void resample_cell(SAMPLES samples, sample_plane plane, float2 position, real* rows)
{
    const float2 corner = floor(position);
    float across[TAPS];
    float down[TAPS];
    lanczos_weights(position.x - corner.x, across);
    lanczos_weights(position.y - corner.y, down);
    const int2 first = convert_int2(corner) - 3;
    float16 lines[11];
    UNROLLED_FOR (line, 11) {
#define FOUR_FROM(column) load_clamped_samples(samples, plane, first.x + column, first.y + line)
        lines[line] = (float16)(FOUR_FROM(0), FOUR_FROM(4), FOUR_FROM(8), (real)0);
#undef FOUR_FROM
    }
    EACH_CELL_ROW(row)
    {
        float16 line = 0;
        UNROLLED_FOR (tap, 8)
            line += down[tap] * lines[row + tap];
        rows[row] = across[0] * line.s0123 + across[1] * line.s1234 + across[2] * line.s2345 +
                    across[3] * line.s3456 + across[4] * line.s4567 + across[5] * line.s5678 +
                    across[6] * line.s6789 + across[7] * line.s789a;
    }
}

// The variance of the moved average, as a share of the input's.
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
    const int2 position = channel_and_cell_row(planes);
    const sample_plane plane = plane_of(planes, position.x);
    const int y = position.y * CELL;
    EACH_COLUMN(column, position.x < planes.channels ? plane.width / CELL : 0)
    {
        const int x = column * CELL;
        const float4 vector = vector_at(vectors, planes.luma, plane, (int2)(x, y));
        const float2 from = (float2)(x, y) + vector.xy;
        const bool is_still = vector.x == 0 && vector.y == 0;
        real moved[CELL];
        real change = 0;
        if (is_still) {
            EACH_CELL_ROW(row)
            {
                const int index = sample_index(plane, x, y + row);
                moved[row] = load_samples(average, index);
                change += magnitude(load_samples(current, index) - load_samples(previous, index));
            }
        } else {
            resample_cell(average, plane, from, moved);
        }
        // The flag is luma's, and chroma may have changed all the same.
        const bool is_repeated = vector.z != 0 && total(change) == 0;
        EACH_CELL_ROW(row)
        {
            const int index = sample_index(plane, x, y + row);
            store_samples(prediction, index, moved[row]);
            store_samples(innovation, index,
                          is_repeated ? 0 : load_samples(current, index) - moved[row]);
        }
        predicted_variance[cell_index(plane, x, y)] =
            moved_variance(variance, plane, from, is_still, is_repeated);
    }
}
