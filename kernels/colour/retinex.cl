// libCL's tone map: RGB * L / blur(L)^0.45, where L is luma.
#include "lib/transfer.cl"
#include "shared/gaussian.cl"

kernel void retinex_gather(GATHERING(pass), SOURCE(in))
{
    GATHER_BLUR(pass, in, 1, ((pixel){unit(read_luma(in, at, 0, 0)), 0.0f, 0.0f, 1.0f}))
}

INLINE pixel divided(SHAPE(out), FRAME(in), place at, real surround, float strength)
{
    const real gain = unit(read_luma(in, at, 0, 0)) * fast_power(most(surround, 1e-6f), -0.45f);
    return from_rgb(out, scaled(read_rgb(in, at, 0, 0), lerp(1.0f, gain, strength)));
}

kernel void retinex(TARGET(out), SOURCE(in), BLURRED(soft), float strength)
{
    DRAW(out, 0,
         divided(WITH_SHAPE(out), WITH_FRAME(in), at, read_blurred(soft, 1, at).a, strength))
}
