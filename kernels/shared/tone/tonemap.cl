// Changes a frame's transfer function and primaries: from HDR to SDR by a curve, else by clipping.
// With ADAPTIVE, each pixel first gets the gain of its surroundings. Every gain scales the three
// channels alike, so hue holds.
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

// Within 0.47 of a level either way, so that black and white stay flat. It is Roberts's R2
// sequence, whose noise is nearly all at high frequencies, and the same in every frame.
INLINE real dither(place at)
{
    const bits phase = as_bits(LANE_INDEX) * 0xC13FA9A9u +
                       ((uint)(at.x + at.shift) * 0xC13FA9A9u + (uint)at.y * 0x91E10DA5u);
    return 0.94f * as_real(phase >> 9 | 0x3F800000u) - 0.94f * 1.5f;
}

// The light is linear * gain. Fitting the gamut needs no gain, and so does not wait for it.
INLINE pixel compressed(SHAPE(out), place at, colour_space_change change, global const float* curve,
                        pixel linear, real gain)
{
    const pixel fitted = fit_gamut(change, linear);
    const pixel shown = scaled(fitted, gain * curve_gain(curve, gain * largest_channel(fitted)));
    if (SAMPLE_BYTES(out_format) != 1)
        return from_rgb(out, from_light(TO, change.to, shown));

    // The same noise in each channel, and none in chroma, leaves grey neutral.
    pixel p = from_rgb(out, TO == BT1886 ? MAP_CHANNELS(shown, rough_gamma)
                                         : from_light(TO, change.to, shown));
    const real noise = out.luma.scale * dither(at);
    p.a += noise;
    if (MODEL_OF(out_format) == RGB) {
        p.b += noise;
        p.c += noise;
    }
    return p;
}

INLINE pixel mapped(SHAPE(out), FRAME(in), place at, colour_space_change change,
                    global const float* curve, global const float* gains, int2 cells,
                    float2 per_pixel)
{
    const pixel source = read_pixel(in, at, 0, 0);
    pixel rgb = to_rgb(in, source);
    if (IS_HDR(FROM) && !IS_HDR(TO)) {
        const pixel linear = linear_rgb(FROM, change.from, rgb);
        real gain = display_gain(FROM, change.from, linear);
        if (ADAPTIVE)
            gain *= local_gain(gains, cells, per_pixel, at,
                               level_of_light(change.from, scaled(linear, gain)));
        return compressed(WITH_SHAPE(out), at, change, curve, linear, gain);
    }
    if (ADAPTIVE)
        rgb = lifted(rgb,
                     local_gain(gains, cells, per_pixel, at, level_of_luma(to_luma(in, source))));
    return from_rgb(out, SAME_COLOUR_SPACE ? rgb : convert_colour_space(FROM, TO, change, rgb));
}

kernel void tonemap(TARGET(out), SOURCE(in), colour_space_change change, global const float* curve,
                    global const float* gains, int2 cells, float2 per_pixel)
{
    DRAW(out, 0,
         mapped(WITH_SHAPE(out), WITH_FRAME(in), at, change, curve, gains, cells, per_pixel))
}
