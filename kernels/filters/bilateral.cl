// The bilateral filter: a mean over a disc, weighted by Gaussians of distance and of the difference
// in colour. A first pass unpacks the frame into padded planes, so that the second, which reads
// each pixel dozens of times, has no border to check and nothing to convert.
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

// The planes hold Y, U and V, whatever the frame does. A difference in chroma counts for less than
// one in luma, since a camera's chroma is noisier.
enum { YUV_PLANES = FORMAT(0, 0, 0, 0, 1, 1, 1, YUV, 0, 0, 0, 0, 0, 0) };
#define CHROMA_WEIGHT 0.5f

INLINE void unpack(FRAME(in), global float* row, padding pad, place at, float scale)
{
    pixel p = read_pixel(in, at, 0, 0);
    if (MODEL_OF(in_format) == RGB)
        p = rgb_to_model(YUV_PLANES, in, p);
    p = (pixel){scale * p.a, scale * CHROMA_WEIGHT * p.b, scale * CHROMA_WEIGHT * p.c, p.alpha};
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
    real own[3] = {0.0f, 0.0f, 0.0f};
    real sums[3] = {0.0f, 0.0f, 0.0f};
    EACH_COMPONENT (channel, 0, CHANNELS - 1)
        own[channel] = SAMPLE(channel, 0, 0);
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
            real exponent = these.exponent[dx] * ROUGH_EXP2_UNIT + ROUGH_EXP2_ZERO;
            EACH_COMPONENT (channel, 0, CHANNELS - 1) {
                others[dx][channel] -= own[channel];
                exponent -= others[dx][channel] * others[dx][channel];
            }
            const real weight = pixel_of(others[dx], CHANNELS).alpha * rough_exp2(exponent);
            weights += weight;
            EACH_COMPONENT (channel, 0, CHANNELS - 1)
                sums[channel] += weight * others[dx][channel];
        }
    }

    const real inverse = quotient(1.0f, weights);
    EACH_COMPONENT (channel, 0, CHANNELS - 1)
        own[channel] = (own[channel] + sums[channel] * inverse) *
                       (channel == 0 ? unscale : unscale / CHROMA_WEIGHT);
    const pixel p = {own[0], own[1], own[2], CHANNELS == 4 ? SAMPLE(3, 0, 0) : 1.0f};
#undef SAMPLE
    return MODEL_OF(in_format) == RGB ? model_to_rgb(YUV_PLANES, in, p) : p;
}

kernel void bilateral(TARGET(out), SOURCE(in), global const float* restrict planes, padding pad,
                      global const four_taps* restrict taps, int count, float range)
{
    const float unscale = 1.0f / contrast(range);
    DRAW(out, 0, recode(in, out, smoothed(WITH_SHAPE(in), planes, pad, taps, count, at, unscale)))
}
