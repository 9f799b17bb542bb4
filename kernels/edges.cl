// The gradient of luma from a 3x3 operator: a difference along one axis, smoothed along the other
// with the weights (side, centre, side).
#include "lib/draw.cl"

enum { MAGNITUDE, ALONG_X, ALONG_Y, DIRECTION, OVERLAY };

// Sums of 8-bit codes fit in 16 bits, of which a CPU's vectors hold twice as many.
#if BYTE_LUMA && WIDE_CORES
typedef LANED(short) sum;
#define to_sum(x) LANED(convert_short)(to_whole(x))
#else
typedef real sum;
#define to_sum(x) (x)
#endif

INLINE real neighbour(FRAME(in), place at, int dx, int dy)
{
    const real code = read_luma_code(in, at, dx, dy);
    if (!ZERO_BORDER)
        return code;
    const whole x = at.x + at.shift + dx + LANE_INDEX;
    const int last = at.y + dy >= 0 && at.y + dy < in.height ? in.width - 1 : -1;
    return (x >= 0) & (x <= last) ? code : in.luma.zero * (1 << in.shift);
}

// The colour wheel: red points right, and the hue turns clockwise on the screen.
INLINE pixel hue_of(real gx, real gy, real value)
{
    const real sector = 3.0f + 3.0f * fast_atan2pi(-gy, -gx);
    return (pixel){value * unit(magnitude(sector - 3.0f) - 1.0f),
                   value * unit(2.0f - magnitude(sector - 2.0f)),
                   value * unit(2.0f - magnitude(sector - 4.0f)), 1.0f};
}

INLINE pixel edge(SHAPE(out), FRAME(in), place at, int side, int centre, float gain,
                  float threshold, float4 color)
{
#define AT(dx, dy) to_sum(neighbour(WITH_FRAME(in), at, dx, dy))
#define ACROSS(dy) (AT(1, dy) - AT(-1, dy))
#define DOWN(dx) (AT(dx, 1) - AT(dx, -1))
    const real gx = to_real((sum)side * (ACROSS(-1) + ACROSS(1)) + (sum)centre * ACROSS(0));
    const real gy = to_real((sum)side * (DOWN(-1) + DOWN(1)) + (sum)centre * DOWN(0));
    const float scale = gain * in.luma.scale / (2 * side + centre);

    const bool is_signed = MODE == ALONG_X || MODE == ALONG_Y;
    const real along = MODE == ALONG_X ? gx : gy;
    real strength = least(scale * (is_signed ? magnitude(along) : root(gx * gx + gy * gy)), 1.0f);
    if (threshold > 0.0f)
        strength = strength >= threshold ? (real)1.0f : 0.0f;

    if (is_signed)
        return from_luma(out, 0.5f + 0.5f * (along < 0.0f ? -strength : strength));
    if (MODE == DIRECTION)
        return from_rgb(out, hue_of(gx, gy, strength));
    if (MODE == OVERLAY) {
        pixel paint = from_rgb(out, uniform_pixel(color));
        paint.alpha = 1.0f;
        return mix_pixels(recode(in, out, read_pixel(in, at, 0, 0)), paint, strength * color.w);
    }
    return from_luma(out, strength);
}

kernel void edges(TARGET(out), SOURCE(in), int side, int centre, float gain, float threshold,
                  float4 color)
{
    DRAW(out, 1, edge(WITH_SHAPE(out), WITH_FRAME(in), at, side, centre, gain, threshold, color))
}
