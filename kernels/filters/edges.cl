// The gradient of luma from a 3x3 operator: a difference along one axis, smoothed along the other
// with the weights (SIDE, CENTRE, SIDE).
#define ROWS 3
#define COLUMNS 3
#define FIXED_WEIGHTS 1
#include "filters/matrix.cl"

enum { MAGNITUDE, ALONG_X, ALONG_Y, DIRECTION, OVERLAY };

constant float operator_weights[] = {-SIDE, 0, SIDE, -CENTRE, 0,       CENTRE,
                                     -SIDE, 0, SIDE, -SIDE,   -CENTRE, -SIDE,
                                     0,     0, 0,    SIDE,    CENTRE,  SIDE};

// The colour wheel: red points right, and the hue turns clockwise on the screen.
INLINE pixel hue_of(real gx, real gy, real value)
{
    const real sector = 3.0f + 3.0f * fast_atan2pi(-gy, -gx);
    return (pixel){value * unit(magnitude(sector - 3.0f) - 1.0f),
                   value * unit(2.0f - magnitude(sector - 2.0f)),
                   value * unit(2.0f - magnitude(sector - 4.0f)), 1.0f};
}

INLINE pixel edge(SHAPE(out), FRAME(in), place at, float gain, float threshold, float4 color)
{
    const real gx = weigh_luma(WITH_FRAME(in), at, operator_weights);
    const real gy = weigh_luma(WITH_FRAME(in), at, operator_weights + ROWS * COLUMNS);
    const float scale = gain * in.luma.scale * (1.0f / (2 * SIDE + CENTRE));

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

kernel void edges(TARGET(out), SOURCE(in), float gain, float threshold, float4 color)
{
    DRAW(out, matrix_reach(out, 2 * get_global_id(1)),
         edge(WITH_SHAPE(out), WITH_FRAME(in), at, gain, threshold, color))
}
