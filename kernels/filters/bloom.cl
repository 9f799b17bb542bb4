// Bloom: the picture plus a blur of its bright pixels.
#include "shared/gaussian.cl"

INLINE pixel bright_part(FRAME(in), place at, float threshold)
{
    pixel p = read_pixel(in, at, 0, 0);
    p.alpha = to_luma(in, p) > threshold ? p.alpha : 0.0f;
    return premultiplied(p);
}

kernel void bloom_gather(GATHERING(pass), SOURCE(in), float threshold)
{
    GATHER_BLUR(pass, in, CHANNELS, bright_part(WITH_FRAME(in), at, threshold))
}

// Red, green and blue are each limited to white, so that every format saturates alike.
INLINE real added(real own, real glow) { return most(least(own + glow, 1.0f), own); }

INLINE pixel glowing(SHAPE(out), FRAME(in), BLURRED(soft), place at, float intensity)
{
    const pixel own = read_rgb(in, at, 0, 0);
    const pixel glow = to_rgb(in, read_blurred(soft, CHANNELS, at));
    const pixel sum = {added(own.a, intensity * glow.a), added(own.b, intensity * glow.b),
                       added(own.c, intensity * glow.c), own.alpha};
    return from_rgb(out, sum);
}

kernel void bloom(TARGET(out), SOURCE(in), BLURRED(soft), float intensity)
{
    DRAW(out, 0, glowing(WITH_SHAPE(out), WITH_FRAME(in), WITH_BLURRED(soft), at, intensity))
}
