// The last pass of curve=auto: each pixel takes its gain from the curves at the corners of its
// tile, gets back its fine texture, and pales if it is very bright. With ADAPTIVE, shadows are then
// lifted.
#include "shared/tone/auto_curve.cl"
#include "shared/tone/output.cl"

// Texture is told from its surroundings by the pixels this far away.
enum { TEXTURE_REACH = 4 };

// The curve of the corner at `above`, mixed with that of the corner below it, at each lane's knot.
INLINE real gain_at_side(global const float* above, int stride, float down, whole knot)
{
#if LANES == 16 && defined(__clang__)
    // A curve fits two vectors, and a CPU shuffles those many times faster than it gathers.
    // OpenCL's own shuffle2() runs lane by lane on PoCL.
    const real low = lerp(load_reals(above, 0), load_reals(above + stride, 0), down);
    const real high = lerp(load_reals(above, LANES), load_reals(above + stride, LANES), down);
    return knot < LANES ? __builtin_shufflevector(low, knot) : __builtin_shufflevector(high, knot);
#else
    return lerp(gather_reals(above, knot), gather_reals(above + stride, knot), down);
#endif
}

// The gain in stops, between the curves at the corners of the pixel's tile.
INLINE real gain_at_knot(global const float* gains, tile_grid tiles, place at, whole knot)
{
    const int column = (at.x + 0.5f) * tiles.columns_per_pixel;
    const real across =
        (to_real(at.x + at.shift + LANE_INDEX) + 0.5f) * tiles.columns_per_pixel - (float)column;
    const float y = (at.y + 0.5f) * tiles.rows_per_pixel;
    const int row = clamp((int)y, 0, tiles.rows - 1);
    const int stride = (tiles.columns + 1) * KNOTS;
    global const float* corner = gains + row * stride + column * KNOTS;
    return lerp(gain_at_side(corner, stride, y - row, knot),
                gain_at_side(corner + KNOTS, stride, y - row, knot), across);
}

// The stops by which a pixel stands out from the median of itself and a pixel to either side. That
// is 0 at any edge or slope, so it casts no halo. Four stops or more are graphics, not texture.
INLINE real texture_along(FRAME(in), place at, int dx, int dy)
{
    const real own = read_luma_code(in, at, 0, 0);
    const real one = read_luma_code(in, at, dx, dy);
    const real other = read_luma_code(in, at, -dx, -dy);
    const float stops_per_code = in.luma.scale * (FROM == PQ ? 13.3f : 10.0f); // In highlights.
    const real stops = stops_per_code * (own - within(own, least(one, other), most(one, other)));
    return stops * most(1.0f - 0.25f * magnitude(stops), 0.0f);
}

// The other channels close in on the brightest, which keeps the shading of a bright colour. Green
// leads at first, or red and blue would seem to turn purple as they pale (the Abney effect). A
// strong channel leads too, as on film, which keeps skin and fire from turning pink.
INLINE pixel paled(pixel ratios, real amount)
{
    const real lagging = 0.42f + 0.65f * amount * amount;
#define PALED(x, pace) x + amount*((1.0f - x) * lerp(pace, 0.8f, x))
    return (pixel){PALED(ratios.a, lagging), PALED(ratios.b, 0.92f), PALED(ratios.c, lagging),
                   ratios.alpha};
#undef PALED
}

// log2 within 0.0002. A CPU would wait for the division in fast_log2.
INLINE real stops_of(real light)
{
    if (!IS_CPU)
        return fast_log2(most(light, 1e-30f));
    const real t = as_real(as_whole(light) & 0x7FFFFF | 0x3F800000) - 1.0f;
    const real high = t * (0.31700062f - 0.08030156f * t) - 0.67476666f;
    return to_real((as_whole(light) >> 23) - 127) + 1.4380676f * t + t * t * high;
}

// What the curve does to a pixel: its gain in stops, and the share of contrast in lightness that it
// takes by that gain and by its slope.
typedef struct {
    real gain, contrast_lost;
} compression;

INLINE compression compression_at(global const float* gains, tile_grid tiles, place at, real stops)
{
    const real level = level_of_stops(stops);
    const whole knot = to_whole(level);
    const real low = gain_at_knot(gains, tiles, at, knot);
    const real step = gain_at_knot(gains, tiles, at, knot + 1) - low;
    const real gain = low + step * (level - to_real(knot));
    return (compression){gain, most(-0.27f * gain - KNOTS_PER_STOP * step, 0.0f)};
}

// The stops of fine texture to give back. Saturated colour gets little, since paling already keeps
// its shading, and skin would turn blotchy.
INLINE real texture_stops(FRAME(in), place at, pixel ratios, real contrast_lost)
{
    const real found = texture_along(WITH_FRAME(in), at, TEXTURE_REACH, 0) +
                       texture_along(WITH_FRAME(in), at, 0, TEXTURE_REACH);
    const real whiteness = least(least(ratios.a, ratios.b), ratios.c);
    return within(0.54f * found * least(contrast_lost, 0.25f + whiteness), -0.4f, 0.4f);
}

// The BT.1886 signal of each channel over that of the brightest one.
INLINE pixel signal_ratios(SHAPE(out), pixel light, real brightest)
{
#define SIGNAL(x) SAMPLE_BYTES(out_format) == 1 ? rough_gamma(x) : fast_power(x, 1 / 2.4f)
    const pixel ratios = scaled(light, quotient(1.0f, brightest));
    return MAP_CHANNELS(ratios, SIGNAL);
#undef SIGNAL
}

// The BT.1886 signal of a colour whose brightest channel has a light of `stops`.
INLINE pixel coloured(pixel ratios, real stops, real gain, real texture)
{
    const real signal = fast_exp2(least(stops + gain + texture, 0.0f) * (1 / 2.4f));
    // What lies above the end of the curve is clipped, and pales all the same.
    const real paleness = within(0.23f * most(-gain, stops) - 0.13f, 0.0f, 0.78f);
    // Blue has little luminance for its brightest channel, so a sky would come out dull.
    const real blueness = most(ratios.c - ratios.b, 0.0f) * unit(-gain);
    const real raised = signal + blueness * (signal - signal * signal);
    return scaled(paled(ratios, paleness * squared(squared(signal))), raised);
}

INLINE pixel in_transfer_of_output(colour_space to, pixel signal)
{
    return TO == BT1886 ? signal : from_light(TO, to, to_light(BT1886, to, signal));
}

// Each step is taken for all the taps of a block before the next one. A pixel's steps wait for each
// other, and this gives a CPU other work in the meantime: it is a quarter faster than DRAW.
INLINE void draw_block(const int out_format, TARGET(out), FRAME(in), int x, int y, bool inside,
                       colour_space_change change, global const float* gains, tile_grid tiles,
                       global const float* lifts, int2 cells, float2 per_pixel)
{
    const int taps = TAPS_OF(out_format);
    pixel_block block;
    pixel* const p = block.tap;
    place at[6];
    real scale[6], lift[6], brightest[6], stops[6];
    compression curve[6];
    UNROLLED_UP_TO (tap, taps, 6) {
        at[tap] = place_of_tap(x, y, inside, tap);
        p[tap] = linear_rgb(FROM, change.from, read_rgb(in, at[tap], 0, 0));
    }
    UNROLLED_UP_TO (tap, taps, 6) {
        scale[tap] = display_gain(FROM, change.from, p[tap]);
        if (ADAPTIVE)
            lift[tap] = local_gain(lifts, cells, per_pixel, at[tap],
                                   level_of_light(change.from, scaled(p[tap], scale[tap])));
    }
    UNROLLED_UP_TO (tap, taps, 6)
        p[tap] = fit_gamut(change, p[tap]);
    UNROLLED_UP_TO (tap, taps, 6) {
        brightest[tap] = most(largest_channel(p[tap]), 1e-20f);
        stops[tap] = stops_of(scale[tap] * brightest[tap]);
    }
    UNROLLED_UP_TO (tap, taps, 6)
        p[tap] = signal_ratios(WITH_SHAPE(out), p[tap], brightest[tap]);
    UNROLLED_UP_TO (tap, taps, 6)
        curve[tap] = compression_at(gains, tiles, at[tap], stops[tap]);
    UNROLLED_UP_TO (tap, taps, 6)
        p[tap] = coloured(p[tap], stops[tap], curve[tap].gain,
                          texture_stops(WITH_FRAME(in), at[tap], p[tap], curve[tap].contrast_lost));
    UNROLLED_UP_TO (tap, taps, 6) {
        const pixel signal = ADAPTIVE ? lifted(p[tap], lift[tap]) : p[tap];
        p[tap] = dithered(WITH_SHAPE(out), at[tap], in_transfer_of_output(change.to, signal));
    }
    write_block(WITH_FRAME(out), at[0], &block);
}

kernel void auto_draw(TARGET(out), SOURCE(in), colour_space_change change,
                      global const float* gains, tile_grid tiles, global const float* lifts,
                      int2 cells, float2 per_pixel)
{
    const int y = 2 * get_global_id(1);
    if (y < out.height)
        EACH_BLOCK (x, out.width) {
            if (!READ_IMAGES && y + 1 < out.height && is_inside(out, x, TEXTURE_REACH))
                draw_block(WITH_FRAME(out), WITH_FRAME(in), x, y, true, change, gains, tiles, lifts,
                           cells, per_pixel);
            else
                draw_block(WITH_FRAME(out), WITH_FRAME(in), x, y, false, change, gains, tiles,
                           lifts, cells, per_pixel);
        }
}
