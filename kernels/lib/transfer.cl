// Converts between signals and display light, and between primaries. Light is 1 at SDR white, and
// so above 1 in HDR highlights. The other half is common/video/colour_space.hpp.
#include "lib/colour.cl"

// A transfer function's kind is a compile-time number, which the host gets from transfer_of().
enum { BT1886, SRGB, POWER, LOGARITHM, PQ, HLG };
#define IS_HDR(kind) ((kind) >= PQ)

// Matches ColourSpace.
typedef struct {
    float shape; // POWER's exponent, or LOGARITHM's range in stops.
    float top;   // The light of an HDR signal of 1.
    float red_luminance, blue_luminance;
} colour_space;

// Matches ColourSpaceChange. Each row of the matrix sums to 1, so its green column is left out.
typedef struct {
    colour_space from, to;
    float from_red[3], from_blue[3];
} colour_space_change;

#define MAP_CHANNELS(p, of) ((pixel){of((p).a), of((p).b), of((p).c), (p).alpha})

INLINE real largest_channel(pixel rgb) { return most(most(rgb.a, rgb.b), rgb.c); }

INLINE real luminance(colour_space of, pixel light)
{
    return light.b + of.red_luminance * (light.a - light.b) +
           of.blue_luminance * (light.c - light.b);
}

// SMPTE ST 2084, where 1 is 10,000 nits. A minimax fit to the root of the light, which is within
// 0.07 of a 10-bit level and a fifth of the work of the standard's two powers.
INLINE real pq_to_linear(real x)
{
    const real above = x * (0.06727072f + x * (12.691909f + x * 28.552986f));
    const real below =
        1.0f + x * (316.98039f + x * (-442.42639f + x * (180.50313f + x * -14.730426f)));
    const real amplitude = quotient(above, below);
    return amplitude * amplitude;
}

INLINE real linear_to_pq(real x)
{
    const real y = fast_power(x, 0.1593017578125f);
    return fast_power(quotient(0.8359375f + 18.8515625f * y, 1.0f + 18.6875f * y), 78.84375f);
}

#define HLG_A 0.17883277f
#define HLG_B 0.28466892f
#define HLG_C 0.55991073f
#define HLG_SYSTEM_GAMMA 1.2f // That of a 1000-nit display.

// Cameras use HLG's signal up to 109%, which is level 1019 of limited range.
#define HLG_TOP_SIGNAL 1.09f
#define HLG_TOP_LINEAR 1.6385936f

// ITU-R BT.2100. The upper half, (exp((x - C) / A) + B) / 12, is fitted to 0.02 of a 10-bit level.
INLINE real hlg_to_linear(real x)
{
    const real t = most(x - 0.5f, 0.0f);
    const real high = 1.1957306f + t * (5.5329902f + t * (-5.5820547f + t * 11.937137f));
    return (1.0f / 3) * squared(x - t) + t * (0.33239347f + t * (0.97250526f + t * high));
}

// One channel, from 0 to 1 on both sides, or for HLG to its top. HLG's linear side is scene light.
INLINE real to_linear(int kind, colour_space of, real signal)
{
    const real x = within(signal, 0.0f, kind == HLG ? HLG_TOP_SIGNAL : 1.0f);
    if (kind == PQ)
        return pq_to_linear(x);
    if (kind == HLG)
        return hlg_to_linear(x);
    if (kind == SRGB)
        return x <= 0.04045f ? x * (1 / 12.92f) : fast_power((x + 0.055f) * (1 / 1.055f), 2.4f);
    if (kind == LOGARITHM)
        return x > 0.0f ? fast_exp2((x - 1.0f) * of.shape) : 0.0f;
    return fast_power(x, kind == BT1886 ? 2.4f : of.shape);
}

INLINE real from_linear(int kind, colour_space of, real linear)
{
    const real x = within(linear, 0.0f, kind == HLG ? HLG_TOP_LINEAR : 1.0f);
    if (kind == PQ)
        return linear_to_pq(x);
    if (kind == HLG)
        return x <= 1.0f / 12 ? root(3.0f * x)
                              : HLG_A * M_LN2_F * fast_log2(most(12.0f * x - HLG_B, 0.5f)) + HLG_C;
    if (kind == SRGB)
        return x <= 0.0031308f ? 12.92f * x : 1.055f * fast_power(x, 1 / 2.4f) - 0.055f;
    if (kind == LOGARITHM)
        return unit(1.0f + fast_log2(most(x, 1e-30f)) * (1 / of.shape));
    return fast_power(x, 1 / (kind == BT1886 ? 2.4f : of.shape));
}

INLINE pixel linear_rgb(int kind, colour_space of, pixel rgb)
{
#define DECODE(x) to_linear(kind, of, x)
    return MAP_CHANNELS(rgb, DECODE);
#undef DECODE
}

// What a display multiplies the linear channels by.
INLINE real display_gain(int kind, colour_space of, pixel linear)
{
    if (kind == HLG)
        return of.top * fast_power(luminance(of, linear), HLG_SYSTEM_GAMMA - 1);
    return kind == PQ ? of.top : 1.0f;
}

// The light that a display gives for an RGB signal.
INLINE pixel to_light(int kind, colour_space of, pixel rgb)
{
    const pixel linear = linear_rgb(kind, of, rgb);
    return scaled(linear, display_gain(kind, of, linear));
}

// The RGB signal for some light. What the signal cannot hold is clipped.
INLINE pixel from_light(int kind, colour_space of, pixel light)
{
    pixel linear = IS_HDR(kind) ? scaled(light, 1 / of.top) : light;
    if (kind == HLG)
        linear = scaled(linear, fast_power(luminance(of, linear), 1 / HLG_SYSTEM_GAMMA - 1));
#define ENCODE(x) from_linear(kind, of, x)
    return MAP_CHANNELS(linear, ENCODE);
#undef ENCODE
}

// Grey stays exactly grey. A colour outside the new primaries has a negative channel.
INLINE pixel change_primaries(colour_space_change change, pixel light)
{
    const real red = light.a - light.b;
    const real blue = light.c - light.b;
#define ROW(index) light.b + change.from_red[index] * red + change.from_blue[index] * blue
    return (pixel){ROW(0), ROW(1), ROW(2), light.alpha};
#undef ROW
}

// An RGB signal in another transfer function and primaries. It clips, with no tone mapping.
INLINE pixel convert_colour_space(int from_kind, int to_kind, colour_space_change change, pixel rgb)
{
    return from_light(to_kind, change.to,
                      change_primaries(change, to_light(from_kind, change.from, rgb)));
}
