// What is known about the noise of one channel. The variance of a DCT coefficient is the product of
// a spectrum, which says how coarse the noise is, and a gain that depends on the brightness.
#include "restoration/denoise_planes.cl"

// Variances are in stored units.
typedef struct {
    float spectrum[64]; // In the order that dct() gives.
    float gain[3];      // A polynomial in (brightness - 1/2), which gives log2 of the gain.
    float darkest;      // The range of (brightness - 1/2) that the polynomial was fitted to.
    float brightest;
    float variance;       // Of one sample, at a gain of 1.
    float low_variance;   // The spectrum at low frequencies, which a local mean keeps.
    float codec_variance; // What a codec adds to each coefficient. Luma's serves for all.
    float last_variance; // What the last frame showed of those two, whether or not it was believed.
    float last_low_variance;
    float measurements; // How many frames the model rests on.
} noise_model;

#define NOISE global const noise_model* restrict

// About the square root of luma, from 0 to 1, since noise changes most quickly in the shadows.
INLINE real brightness_of(real stored_luma)
{
    const real luma = most(stored_luma * (1 / WHITE), 1e-6f);
    return luma * rough_inverse_root(luma);
}

// `luma` is in stored units.
INLINE real noise_gain(NOISE noise, real luma)
{
    const real x = within(brightness_of(luma) - 0.5f, noise->darkest, noise->brightest);
    return fast_exp2(noise->gain[0] + x * (noise->gain[1] + x * noise->gain[2]));
}

// The gain for the luma about a place in `plane` that is at least 4 samples from its top and left.
INLINE float noise_gain_about(NOISE noise, SAMPLES picture, sample_plane luma, sample_plane plane,
                              int2 position)
{
    const int left = min((position.x << plane.halved_x) - 4, luma.width - LANES) & ~1;
    const int top = min((position.y << plane.halved_y) - 2, luma.height - 4);
    const real sums = load_samples(picture, sample_index(luma, left, top)) +
                      load_samples(picture, sample_index(luma, left, top + 3));
    return noise_gain(noise, total(sums) / (2 * LANES)).s0;
}
