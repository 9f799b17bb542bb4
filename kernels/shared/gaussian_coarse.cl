// The middle of a Gaussian blur: from one grid to another of the same size.
#include "shared/gaussian.cl"

INLINE pixel read_samples(BLURRED(coarse), place at)
{
    real values[4];
    EACH_CHANNEL (channel, CHANNELS) {
        global const float* row = coarse_values + channel * coarse.plane_size +
                                  clamp(at.y, 0, coarse.height - 1) * coarse.stride;
        if (at.inside)
            values[channel] = VECTOR_AT(const real, row + at.x);
        else
            values[channel] =
                gather_reals(row, whole_within(at.x + LANE_INDEX, 0, coarse.width - 1));
    }
    return pixel_of(values, CHANNELS);
}

kernel void gaussian(GATHERING, global const float* restrict coarse)
{
    GATHER_WHERE(x >= 0 && x + LANES <= gathered.width, CHANNELS,
                 read_samples(gathered, coarse, at), KEEP_SUMS(CHANNELS))
}
