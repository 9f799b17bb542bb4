// What the passes of tone mapping share. The other half is gst/shared/tone_mapper.hpp.
#include "lib/read.cl"
#include "lib/transfer.cl"
#include "shared/gather_pixel.cl"

// A float's bits are a rough logarithm, so they can index a table whose steps are 2^-precision of a
// stop wide and start at 2^first. step_of() finds a value's step, and middle_of() a step's value.
INLINE whole step_of(real value, int first, int precision, int steps)
{
    return whole_within((as_whole(value) >> (23 - precision)) - ((127 + first) << precision), 0,
                        steps - 1);
}

INLINE real middle_of(whole step, int first, int precision)
{
    return as_real(((step + ((127 + first) << precision)) << (23 - precision)) +
                   (1 << (22 - precision)));
}

// The curve is a table of gains by light, so that any curve costs a pixel one look-up.
enum { CURVE_FIRST = -14, CURVE_PRECISION = 9, CURVE_STEPS = 23 << CURVE_PRECISION };

INLINE real curve_gain(global const float* curve, real light)
{
    return gather_reals(curve, step_of(light, CURVE_FIRST, CURVE_PRECISION, CURVE_STEPS));
}

// A histogram from 1/4 to 16,384 nits, and the same in bands of a quarter of a stop.
enum { METER_FIRST = -2, METER_PRECISION = 6, BINS = 1024, BANDS = 64, BAND_BINS = BINS / BANDS };

typedef struct {
    uint bins[BINS];
    uint bands[BANDS];
    float peak_stops; // log2 of nits, smoothed over time.
} meter;

INLINE pixel gather_rgb(FRAME(in), whole x, whole y)
{
    return to_rgb(in, gather_pixel(WITH_FRAME(in), x, y));
}

// Reads LANES points of an even lattice over the frame, from (column, row) on.
INLINE pixel lattice_rgb(FRAME(in), int2 size, int column, int row)
{
    const whole x = to_whole((to_real(column + LANE_INDEX) + 0.5f) * ((float)in.width / size.x));
    const whole y = (int)((row + 0.5f) * ((float)in.height / size.y));
    return gather_rgb(WITH_FRAME(in), x, y);
}

// Light in the output's primaries. A colour whose weakest channel is under KNEE times its luminance
// is drawn towards the grey of that luminance, so that the channel nears 0 and never reaches it:
// weakest' = knee^2 / (2 knee - weakest).
INLINE pixel fit_gamut(colour_space_change change, pixel light)
{
    const float KNEE = 0.02f;
    const pixel wide = change_primaries(change, light);
    const real grey = luminance(change.to, wide);
    const real knee = KNEE * grey;
    const real weakest = least(least(wide.a, wide.b), least(wide.c, knee));
    const real divisor = knee + knee - weakest;
    const real kept = quotient(grey * divisor - knee * knee, (grey - weakest) * divisor + 1e-36f);
#define DRAWN(x) grey + kept*((x)-grey)
    return MAP_CHANNELS(wide, DRAWN);
#undef DRAWN
}

// x^(1/2.4) for x up to 1, within 0.12 of an 8-bit level, as a polynomial in the fourth root.
// A GPU has instructions for log2 and exp2, so the exact power is quicker there.
INLINE real rough_gamma(real x)
{
    if (!IS_CPU)
        return fast_power(x, 1 / 2.4f);
    const real t = root(root(most(x, 0.0f)));
    return t * (0.06334913f +
                t * (1.6442589f + t * (-1.5349274f + t * (1.2330036f + t * -0.40568423f))));
}

// The adaptive operator measures brightness in the nodes of its grid, and calls that a level. It
// follows the SDR signal up to white. Brighter HDR light approaches twice the level of white.
enum { WHITE_NODE = 15, NODES = IS_HDR(FROM) ? 32 : 16 };

INLINE real level_of_luma(real luma) { return WHITE_NODE * within(luma, 0.0f, 0.99999f); }

INLINE real level_of_light(colour_space of, pixel light)
{
    const real signal = fast_power(luminance(of, light), 1 / 2.4f);
    return WHITE_NODE * (signal < 1.0f ? signal : 2.0f - quotient(1.0f, signal));
}
