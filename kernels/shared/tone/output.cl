// What the kernels that draw a tone-mapped frame share.
#include "lib/draw.cl"
#include "shared/tone/tone.cl"

// Interpolates the grid of tone_base.cl, whose nodes lie at the middles of the cells.
INLINE real local_gain(global const float* gains, int2 cells, float2 per_pixel, place at,
                       real level)
{
    const real x = most((to_real(at.x + at.shift + LANE_INDEX) + 0.5f) * per_pixel.x - 0.5f, 0.0f);
    const float y = clamp((at.y + 0.5f) * per_pixel.y - 0.5f, 0.0f, cells.y - 0.5f);
    const whole column = whole_within(nearest(x - 0.5f), 0, cells.x - 1);
    const whole node = nearest(level - 0.49999f);
    const whole index = column * NODES + node;
    const int stride = (cells.x + 1) * NODES;
    global const float* above = gains + (int)y * stride;
#define AT(offset) gather_reals(above + (offset), index)
#define DOWN(offset) lerp(AT(offset), AT((offset) + stride), y - (int)y)
#define ACROSS(offset) lerp(DOWN(offset), DOWN((offset) + NODES), x - to_real(column))
    return lerp(ACROSS(0), ACROSS(1), level - to_real(node));
}

// The gain eases off as the brightest channel nears 1, so that saturated colour does not clip.
INLINE pixel lifted(pixel rgb, real gain)
{
    const real brightest = unit(largest_channel(rgb));
    const real room = 1.0f - brightest;
    const real wanted = (gain - 1.0f) * brightest;
    const real share = quotient(room, root(room * room + wanted * wanted + 1e-12f));
    return scaled(rgb, 1.0f + (gain - 1.0f) * share);
}

// Gives up to 0.47 of a level either way, so that black and white stay flat. The pattern is
// Roberts's R2 sequence, which is nearly all high frequencies. It is the same in every frame.
INLINE real dither(place at)
{
    const bits phase = as_bits(LANE_INDEX) * 0xC13FA9A9u +
                       ((uint)(at.x + at.shift) * 0xC13FA9A9u + (uint)at.y * 0x91E10DA5u);
    return 0.94f * as_real(phase >> 9 | 0x3F800000u) - 0.94f * 1.5f;
}

// Converts RGB to the model of `out`, and dithers it if that has 8 bits. R, G and B get the same
// noise and chroma gets none, so grey stays neutral.
INLINE pixel dithered(SHAPE(out), place at, pixel rgb)
{
    pixel p = from_rgb(out, rgb);
    if (SAMPLE_BYTES(out_format) != 1)
        return p;
    const real noise = out.luma.scale * dither(at);
    p.a += noise;
    if (MODEL_OF(out_format) == RGB) {
        p.b += noise;
        p.c += noise;
    }
    return p;
}
