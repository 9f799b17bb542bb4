// Bloom: the picture plus a blur of its bright pixels. TRANSFER is the kind of an HDR signal, and
// BT1886 for all SDR.
#include "lib/transfer.cl"
#include "shared/gaussian.cl"

// HDR is given SDR's gamma, with 1 at SDR white, so that the same settings give the same look.
INLINE pixel with_sdr_gamma(SHAPE(in), colour_space space, pixel p)
{
    if (!IS_HDR(TRANSFER))
        return p;
    const pixel light = to_light(TRANSFER, space, to_rgb(in, p));
#define ENCODE(x) fast_power(x, 1 / 2.4f)
    return from_rgb(in, MAP_CHANNELS(light, ENCODE));
#undef ENCODE
}

INLINE pixel bright_part(FRAME(in), colour_space space, place at, float threshold)
{
    pixel p = with_sdr_gamma(WITH_SHAPE(in), space, read_pixel(in, at, 0, 0));
    p.alpha = to_luma(in, p) > threshold ? p.alpha : 0.0f;
    return premultiplied(p);
}

kernel void bloom_gather(GATHERING(pass), SOURCE(in), colour_space space, float threshold)
{
    GATHER_BLUR(pass, in, CHANNELS, bright_part(WITH_FRAME(in), space, at, threshold))
}

// In SDR, red, green and blue are each limited to white, so that every format saturates alike.
INLINE real added(real own, real glow)
{
    return IS_HDR(TRANSFER) ? fast_power(own + most(glow, 0.0f), 2.4f)
                            : most(least(own + glow, 1.0f), own);
}

INLINE pixel glowing(SHAPE(out), FRAME(in), BLURRED(soft), colour_space space, place at,
                     float intensity)
{
    const pixel own = to_rgb(in, with_sdr_gamma(WITH_SHAPE(in), space, read_pixel(in, at, 0, 0)));
    const pixel glow = to_rgb(in, read_blurred(soft, CHANNELS, at));
    const pixel sum = {added(own.a, intensity * glow.a), added(own.b, intensity * glow.b),
                       added(own.c, intensity * glow.c), own.alpha};
    return from_rgb(out, IS_HDR(TRANSFER) ? from_light(TRANSFER, space, sum) : sum);
}

kernel void bloom(TARGET(out), SOURCE(in), BLURRED(soft), colour_space space, float intensity)
{
    DRAW(out, 0, glowing(WITH_SHAPE(out), WITH_FRAME(in), WITH_BLURRED(soft), space, at, intensity))
}
