// Mirrors a frame ACROSS, DOWN or both, and repacks it as copy.cl does.
#include "lib/draw.cl"

INLINE real reversed(real values)
{
#define FROM_THE_END(digit) ((const float*)&values)[LANES - 1 - 0x##digit]
    return (real)(EACH_LANE(FROM_THE_END));
#undef FROM_THE_END
}

INLINE pixel flipped(FRAME(in), place at)
{
    if (DOWN)
        at.y = in.height - 1 - at.y;
    if (!ACROSS)
        return read_pixel(in, at, 0, 0);
    const place opposite = {in.width - LANES - at.x, at.y, -at.shift, at.inside};
    const pixel p = read_pixel(in, opposite, 0, 0);
    return (pixel){reversed(p.a), reversed(p.b), reversed(p.c), reversed(p.alpha)};
}

kernel void flip(TARGET(out), SOURCE(in))
{
    // A GPU's vector loads must also be aligned when counted from the right edge. Where they are
    // not, a reach of the whole width makes every block take the clamped path.
    const int reach = ACROSS && !IS_CPU && in.width % LANES != 0 ? in.width : 0;
    DRAW(out, reach, recode(in, out, flipped(WITH_FRAME(in), at)))
}
