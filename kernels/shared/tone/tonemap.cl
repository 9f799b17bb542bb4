// Changes a frame's transfer function and primaries: from HDR to SDR by a fixed curve, else by
// clipping. With ADAPTIVE, each pixel first gets the gain of its surroundings. Every gain scales
// the three channels alike, so hue holds.
#include "shared/tone/output.cl"

// The pixel's light is linear * gain. They are passed apart, so that a CPU can fit the gamut while
// it still works out the gain.
INLINE pixel compressed(SHAPE(out), place at, colour_space_change change, global const float* curve,
                        pixel linear, real gain)
{
    const pixel fitted = fit_gamut(change, linear);
    const pixel shown = scaled(fitted, gain * curve_gain(curve, gain * largest_channel(fitted)));
    const bool is_rough = TO == BT1886 && SAMPLE_BYTES(out_format) == 1;
    return dithered(WITH_SHAPE(out), at,
                    is_rough ? MAP_CHANNELS(shown, rough_gamma) : from_light(TO, change.to, shown));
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
