// Writes a frame from the denoiser's planes.
#include "restoration/denoise_frames.cl"
#include "restoration/noise_model.cl"

// Noise is cut off at the ends of the coded range, so its mean lifts black and dims white. This is
// the bias of the mean of a clipped normal variable, as an exponential that is fitted to it.
INLINE real clipping_bias(layout frame, real luma, NOISE noise, float strength)
{
    const float lowest = WHITE * frame.luma.bias;
    const float highest = lowest + WHITE * frame.top_code / frame.luma.span;
    const real room = most(least(luma - lowest, highest - luma), 0.0f);
    // The clipping itself makes the noise there measure a quarter too low.
    const real deviation =
        1.3f * strength * root(noise->variance * noise_gain(noise, luma)) + 1e-3f;
    const real bias =
        least(0.4f * deviation * fast_exp2(-3.36f * excess(quotient(room, deviation), 0.4f)), room);
    return luma < 0.5f * WHITE ? bias : -bias;
}

INLINE pixel denoised(FRAME(in), place at, denoise_layout planes, SAMPLES clean, NOISE noise,
                      float strength)
{
    real luma = load_samples(clean, sample_index(planes.luma, at.x, at.y));
    if (MODEL_OF(in_format) != RGB)
        luma -= clipping_bias(in, luma, noise, strength);
    const int2 chroma = chroma_place(in_format, at);
#define CHROMA(channel)                                                                            \
    (MODEL_OF(in_format) == GREY                                                                   \
         ? 0                                                                                       \
         : load_samples(clean, sample_index(plane_of(planes, channel), chroma.x, chroma.y)))
    return with_samples(WITH_FRAME(in), at, luma, CHROMA(1), CHROMA(2));
#undef CHROMA
}

// `out` has the format of `in`, which gives it its alpha.
kernel void denoise_pack(TARGET(out), SOURCE(in), denoise_layout planes, SAMPLES clean, NOISE noise,
                         float strength)
{
    DRAW(out, 0, denoised(WITH_FRAME(in), at, planes, clean, noise, strength))
}
