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
    const int index = sample_index(plane, near.x + dx, clamp(near.y + dy, 0, plane.height - 1));
    if (IS_CPU || dx % 2 == 0)
        return load_samples(near.samples, index);
    return interleave(load_samples(near.samples, index - 1).odd,
                      load_samples(near.samples, index + 1).even);
}

INLINE real beside(neighbourhood near, int dx, int dy)
{
    const real first = load_beside(near, near.plane, dx, dy);
    return near.is_paired ? (real)(first.lo, load_beside(near, near.second_plane, dx, dy).lo)
                          : first;
}

// Across, down, the two diagonals, then across and down at twice the distance.
constant int2 directions[6] = {{1, 0}, {0, 1}, {1, 1}, {1, -1}, {2, 0}, {0, 2}};

// A direction's weight is 1 / (x + (y slope^2 + z curvature^2 + w all slopes^2) / variance)^2. Each
// row serves two directions. The numbers were chosen for the best PSNR on clips with added noise.
constant float4 weight_terms[3] = {{0.667f, 0.045f, 0.025f, 0.0073f},
                                   {0.976f, 0.066f, 0.037f, 0.0107f},
                                   {0.816f, 0.041f, 0.041f, 0.0204f}};

INLINE real smoothed(neighbourhood near, global const float* precisions)
{
    real precision = load_cells(precisions, cell_index(near.plane, near.x, near.y));
    if (near.is_paired)
        precision.hi = load_cells(precisions, cell_index(near.second_plane, near.x, near.y)).lo;
    const real centre = beside(near, 0, 0);
    real slopes[6];
    real curvatures[6];
    UNROLLED_FOR (index, 6) {
        const real ahead = beside(near, directions[index].x, directions[index].y);
        const real behind = beside(near, -directions[index].x, -directions[index].y);
        slopes[index] = squared(ahead - behind);
        curvatures[index] = ahead + behind - 2 * centre;
    }
    const real activity = precision * (slopes[0] + slopes[1] + slopes[2] + slopes[3]);
    real sum = 0;
    real weights = 1;
    UNROLLED_FOR (index, 6) {
        const float4 terms = weight_terms[index / 2];
        const real common = terms.x + terms.w * activity;
        const real own = slopes[index] + terms.z / terms.y * squared(curvatures[index]);
        const real weight = squared(rough_inverse(common + terms.y * precision * own));
        sum += weight * curvatures[index];
        weights += weight;
    }
    return centre + 0.5f * quotient(sum, weights);
}

INLINE real smoothed_channel(int format, int channel, place at, denoise_layout planes,
                             SAMPLES average, global const float* precisions)
{
    const int2 position = channel ? chroma_place(format, at) : (int2)(at.x, at.y);
    return smoothed((neighbourhood){average, plane_of(planes, channel), plane_of(planes, 2),
                                    position.x, position.y, channel && HALVED_X(format), at.inside},
                    precisions);
}

INLINE pixel denoised(FRAME(in), place at, denoise_layout planes, SAMPLES average,
                      global const float* precisions)
{
#define CHANNEL(channel) smoothed_channel(in_format, channel, at, planes, average, precisions)
    const real u = MODEL_OF(in_format) == GREY ? 0 : CHANNEL(1);
    const real v =
        MODEL_OF(in_format) == GREY || HALVED_X(in_format) ? (real)(u.hi, u.hi) : CHANNEL(2);
    return with_samples(WITH_FRAME(in), at, CHANNEL(0), u, v);
#undef CHANNEL
}

// `out` has the format of `in`, which gives it its alpha. Halved chroma reaches 4 pixels.
kernel void denoise_spatial(TARGET(out), SOURCE(in), denoise_layout planes, SAMPLES average,
                            global const float* restrict precisions)
{
    DRAW(out, 4, denoised(WITH_FRAME(in), at, planes, average, precisions))
}
