// The bilateral filter: a mean over a disc, weighted by Gaussians of distance and of the difference
// in luma. A first pass unpacks the frame into padded planes, so that the second, which reads each
// pixel dozens of times, has no border to check and nothing to convert.
#include "lib/draw.cl"

// Matches Padding. `stride` and `plane_size` count floats, and `left` and `top` are the margins in
// pixels.
typedef struct {
    int stride, plane_size, left, top;
} padding;

// Matches FourTaps: four taps side by side, each with the log2 of its weight by distance. The first
// `skipped`, and those from `end` on, lie outside the disc.
typedef struct __attribute__((aligned(16))) {
    float exponent[4];
    int dx, dy, skipped, end;
} four_taps;

// Scales luma so that a difference d has the weight 2^(-d * d).
INLINE float contrast(float range) { return sqrt(0.5f * M_LOG2E_F * ROUGH_EXP2_UNIT) / range; }

INLINE void unpack(FRAME(in), global float* row, padding pad, place at, float scale)
{
    pixel p = read_pixel(in, at, 0, 0);
    const real luma = to_luma(in, p);
    if (MODEL_OF(in_format) == RGB)
        p = (pixel){luma, p.c - luma, p.a - luma, p.alpha};
    p.a *= scale;
    EACH_CHANNEL (channel, CHANNELS)
        store_reals(row + channel * pad.plane_size, at.x + pad.left, channel_of(p, channel));
}

kernel void bilateral_unpack(global float* restrict planes, padding pad, SOURCE(in), int first_row,
                             float range)
{
    const int y = first_row + get_global_id(1) - pad.top;
    const int start = get_global_id(1) * pad.stride;
    if (start >= pad.plane_size)
        return;
    const float scale = contrast(range);
    EACH_BLOCK (column, pad.stride) {
        const int x = column - pad.left;
        if (is_inside(in, x, 0))
            unpack(WITH_FRAME(in), planes + start, pad, (place){x, y, 0, true}, scale);
        else
            unpack(WITH_FRAME(in), planes + start, pad, (place){x, y, 0, false}, scale);
    }
}

INLINE pixel smoothed(SHAPE(in), global const float* planes, padding pad,
                      global const four_taps* taps, int count, place at, float unscale)
{
    planes += (at.y + pad.top) * pad.stride + at.x + pad.left;
#define SAMPLE(channel, offset, dx)                                                                \
    load_slid(global, planes + (channel)*pad.plane_size + (offset), at.shift + (dx))
    const real own = SAMPLE(0, 0, 0);
    real sums[3] = {0.0f, 0.0f, 0.0f};
    real weights = 1e-12f;
    for (global const four_taps* four = taps; four < taps + count; ++four) {
        const int offset = four->dy * pad.stride + four->dx;
        // These are loaded ahead of the branches, so that a GPU's four taps share two loads.
        real others[4][4];
        UNROLLED_FOR (dx, 4)
            EACH_CHANNEL (channel, CHANNELS)
                others[dx][channel] = SAMPLE(channel, offset, dx);
        const four_taps these = *four;
        UNROLLED_FOR (dx, 4) {
            if (dx < these.skipped || dx >= these.end)
                continue;
            const pixel other = pixel_of(others[dx], CHANNELS);
            const real difference = other.a - own;
            const float exponent = these.exponent[dx] * ROUGH_EXP2_UNIT + ROUGH_EXP2_ZERO;
            const real weight = other.alpha * rough_exp2(exponent - difference * difference);
            weights += weight;
            sums[0] += weight * difference;
            if (CHANNELS > 1) {
                sums[1] += weight * other.b;
                sums[2] += weight * other.c;
            }
        }
    }

    const real inverse = quotient(1.0f, weights);
    const pixel p = {(own + sums[0] * inverse) * unscale, sums[1] * inverse, sums[2] * inverse,
                     CHANNELS == 4 ? SAMPLE(3, 0, 0) : 1.0f};
#undef SAMPLE
    if (MODEL_OF(in_format) != RGB)
        return p;
    const real green = p.a - (in.red_weight * p.c + in.blue_weight * p.b) * (1 / in.green_weight);
    return (pixel){p.a + p.c, green, p.a + p.b, p.alpha};
}

kernel void bilateral(TARGET(out), SOURCE(in), global const float* restrict planes, padding pad,
                      global const four_taps* restrict taps, int count, float range)
{
    const float unscale = 1.0f / contrast(range);
    DRAW(out, 0, recode(in, out, smoothed(WITH_SHAPE(in), planes, pad, taps, count, at, unscale)))
}
