// The arithmetic that the samplers share: filter weights, bilinear reading of float planes, and the
// arrangement of lanes for subsampled chroma. docs/kernels.md says which sampler is for what.
#include "lib/lanes.cl"

// Sets Catmull-Rom's weights for the samples at -1, 0, 1 and 2, for a position t between 0 and 1.
INLINE void cubic_weights(real t, real* weights)
{
    const real rest = 1.0f - t;
    weights[0] = -0.5f * t * rest * rest;
    weights[1] = 1.0f + t * t * (1.5f * t - 2.5f);
    weights[2] = 1.0f + rest * rest * (1.5f * rest - 2.5f);
    weights[3] = -0.5f * t * t * rest;
}

// The weight of a box filter: how much of the sample from `tap` to `tap` + 1 lies in a box that
// starts at `from` and is `size` samples long. A size of 1 gives linear interpolation.
INLINE real box_weight(real from, float size, float tap)
{
    return most(least(from + size, tap + 1.0f) - most(from, tap), 0.0f);
}

// Blends the corners of a square, which come in reading order. `across` and `down` run from 0 to 1.
INLINE real blend_corners(const real* corners, real across, real down)
{
    return lerp(lerp(corners[0], corners[2], down), lerp(corners[1], corners[3], down), across);
}

// Reads a plane of floats bilinearly, at a position for each lane. `index` is that of the upper
// left corner. All four corners must lie in the plane, and hold finite numbers.
INLINE real gather_bilinear(global const float* plane, int stride, whole index, real across,
                            real down)
{
    real corners[4];
    UNROLLED_FOR (corner, 4)
        corners[corner] = gather_reals(plane + corner / 2 * stride + corner % 2, index);
    return blend_corners(corners, across, down);
}

// Where chroma is `paired` (see PAIRS_CHROMA), a block needs only HALF_LANES values. Both halves of
// the lanes then stand for those same samples, and the second half fetches the next tap.
INLINE whole lane_columns(bool paired) { return paired ? LANE_INDEX % HALF_LANES : LANE_INDEX; }
INLINE whole lane_taps(bool paired) { return paired ? LANE_INDEX / HALF_LANES : 0; }

// Adds the two halves of a paired sum, and repeats each result for both pixels of its pair.
INLINE real join_pairs(real sums, bool paired)
{
    return paired ? interleave(sums.lo + sums.hi, sums.lo + sums.hi) : sums;
}
