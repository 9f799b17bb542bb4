#include "lib/draw.cl"

INLINE pixel brighten(SHAPE(out), FRAME(in), place at, float gain)
{
    const pixel rgb = read_rgb(in, at, 0, 0);
    const pixel brighter = {gain * rgb.a, gain * rgb.b, gain * rgb.c, rgb.alpha};
    return from_rgb(out, brighter);
}

kernel void bright(TARGET(out), SOURCE(in), float gain)
{
    DRAW(out, 0, brighten(WITH_SHAPE(out), WITH_FRAME(in), at, gain))
}
