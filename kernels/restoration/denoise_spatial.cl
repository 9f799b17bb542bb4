// The second pass of the fast preset: it smooths the running average along those directions in
// which the picture changes by no more than the noise that is left, and writes the frame.
#include "restoration/denoise_frames.cl"

// The samples about a place. Halved chroma fills the lanes with U and then V.
typedef struct {
    global const short* samples;
    sample_plane plane, second_plane;
    int x, y;
    bool is_paired, inside;
} neighbourhood;

INLINE real load_beside(neighbourhood near, sample_plane plane, int dx, int dy)
{
    if (!near.inside)
        return load_clamped_samples(near.samples, plane, near.x + dx, near.y + dy);
    SAMPLES row =
        near.samples + sample_index(plane, 0, clamp(near.y + dy, 0, plane.height - 1)) + dx;
    if (IS_CPU || dx % 2 == 0)
        return load_samples(row, near.x);
    return interleave(load_samples(row - 1, near.x).odd, load_samples(row + 1, near.x).even);
}

INLINE real beside(neighbourhood near, int dx, int dy)
{
    const real first = load_beside(near, near.plane, dx, dy);
    return near.is_paired ? (real)(first.lo, load_beside(near, near.second_plane, dx, dy).lo)
                          : first;
}

// Across and down, the same at twice the distance, and the two diagonals, which chroma does
// without.
constant int2 directions[6] = {{1, 0}, {0, 1}, {2, 0}, {0, 2}, {1, 1}, {1, -1}};

// About numerator / x, by subtracting their logarithms, as rough_inverse() does.
INLINE real rough_quotient(float numerator, real x)
{
    return as_real(as_int(numerator) - as_whole(x) + 0x3F7311C7);
}

// A direction counts for less the more its two samples differ from the centre, and the more the
// nearest four do. The numbers were chosen for the best PSNR on clips with added noise.
INLINE real smoothed(neighbourhood near, int count, global const float* variances)
{
    real variance = load_cells(variances, cell_index(near.plane, near.x, near.y));
    if (near.is_paired)
        variance.hi = load_cells(variances, cell_index(near.second_plane, near.x, near.y)).lo;
    const real centre = beside(near, 0, 0);
    real pulls[6];
    real squares[6];
    UNROLLED_UP_TO (index, count, 6) {
        const real ahead = beside(near, directions[index].x, directions[index].y) - centre;
        const real behind = beside(near, -directions[index].x, -directions[index].y) - centre;
        pulls[index] = ahead + behind;
        squares[index] = squared(ahead) + squared(behind);
    }
    const real common = 6.0f * variance + 0.25f * (squares[0] + squares[1]);
    real sum = 0;
    real weights = squared(rough_inverse(variance));
    UNROLLED_UP_TO (index, count, 6) {
        const float scale = index < 2 ? 14 : index < 4 ? 9 : 8;
        const real weight = squared(rough_quotient(scale, common + squares[index]));
        sum += weight * pulls[index];
        weights += weight;
    }
    return centre + 0.5f * quotient(sum, weights);
}

INLINE real smoothed_channel(int format, int channel, place at, denoise_layout planes,
                             SAMPLES average, global const float* variances)
{
    const int2 position = channel ? chroma_place(format, at) : (int2)(at.x, at.y);
    return smoothed((neighbourhood){average, plane_of(planes, channel), plane_of(planes, 2),
                                    position.x, position.y, channel && HALVED_X(format), at.inside},
                    channel ? 4 : 6, variances);
}

INLINE pixel denoised(FRAME(in), place at, denoise_layout planes, SAMPLES average,
                      global const float* variances)
{
#define CHANNEL(channel) smoothed_channel(in_format, channel, at, planes, average, variances)
    const real u = MODEL_OF(in_format) == GREY ? 0 : CHANNEL(1);
    const real v =
        MODEL_OF(in_format) == GREY || HALVED_X(in_format) ? (real)(u.hi, u.hi) : CHANNEL(2);
    return with_samples(WITH_FRAME(in), at, CHANNEL(0), u, v);
#undef CHANNEL
}

// `out` has the format of `in`, which gives it its alpha. Halved chroma reaches 4 pixels.
kernel void denoise_spatial(TARGET(out), SOURCE(in), denoise_layout planes, SAMPLES average,
                            global const float* restrict variances)
{
    DRAW(out, 4, denoised(WITH_FRAME(in), at, planes, average, variances))
}
