// The middle step of a Gaussian blur, which filters one grid into another of the same size.
#include "shared/gaussian.cl"

INLINE pixel read_samples(BLURRED(coarse), place at)
{
    real values[4];
    EACH_CHANNEL (channel, CHANNELS) {
        global const float* row = coarse_values + channel * coarse.plane_size +
                                  clamp(at.y, 0, coarse.height - 1) * coarse.stride;
        PREFETCH(row + at.x, sizeof(float) * GATHERED_ROWS * coarse.stride);
        if (at.inside)
            values[channel] = VECTOR_AT(const real, row + at.x);
        else
            values[channel] =
                gather_reals(row, whole_within(at.x + LANE_INDEX, 0, coarse.width - 1));
    }
    return pixel_of(values, CHANNELS);
}

kernel void gaussian(GATHERING(pass), global const float* restrict coarse)
{
    BLUR_DOWN(pass, CHANNELS, x, x >= 0 && x + LANES <= pass.width, read_samples(pass, coarse, at))
    blur_across_into_grid(WITH_GATHERING(pass), CHANNELS);
}
