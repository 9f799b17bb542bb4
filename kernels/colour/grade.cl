// oclgrade: exposure, white balance, contrast and saturation, and then a look-up table. A step that
// is not in use is skipped at run time, so that no change of a setting builds a new program.
#include "colour/lut.cl"
#include "lib/draw.cl"
#include "lib/transfer.cl"

// Matches Adjustment in gst/colour/grade.cpp.
typedef struct {
    int is_used;
    float gain[3]; // For R, G and B, from the exposure and the white balance.
    float contrast, saturation;
} adjustment;

// Adjustments work on light to the power of 1 / 2.4, which exceeds 1 in HDR highlights. They then
// look the same in SDR and in HDR, and ordinary video needs no conversion.
INLINE real gamma_of_light(real light) { return fast_power(light, 1 / 2.4f); }
INLINE real light_of_gamma(real gamma) { return fast_power(gamma, 2.4f); }

INLINE pixel to_gamma(colour_space space, pixel signal)
{
    if (TRANSFER == BT1886)
        return signal;
    const pixel light = to_light(TRANSFER, space, signal);
    return MAP_CHANNELS(light, gamma_of_light);
}

INLINE pixel from_gamma(colour_space space, pixel gamma)
{
    if (TRANSFER == BT1886)
        return MAP_CHANNELS(gamma, unit);
    return from_light(TRANSFER, space, MAP_CHANNELS(gamma, light_of_gamma));
}

// Multiplies each channel's distance from mid-grey, in stops.
INLINE pixel with_contrast(pixel gamma, float contrast)
{
    const float MID_GREY = 0.48943709f; // 0.18 ^ (1 / 2.4)
#define CONTRASTED(x) MID_GREY* fast_power((x) * (1 / MID_GREY), contrast)
    return MAP_CHANNELS(gamma, CONTRASTED);
#undef CONTRASTED
}

INLINE pixel adjusted(layout frame, colour_space space, adjustment adjust, pixel signal)
{
    pixel p = to_gamma(space, signal);
    p = (pixel){adjust.gain[0] * p.a, adjust.gain[1] * p.b, adjust.gain[2] * p.c, p.alpha};
    if (adjust.contrast != 1.0f)
        p = with_contrast(p, adjust.contrast);
    const real luma = weigh_rgb(frame, p);
    return from_gamma(space, mix_pixels((pixel){luma, luma, luma, p.alpha}, p, adjust.saturation));
}

INLINE pixel graded(SHAPE(out), FRAME(in), place at, colour_space space, adjustment adjust,
                    lut_layout lut, global const float* curves, global const void* cube,
                    float strength)
{
    pixel rgb = read_rgb(in, at, 0, 0);
    if (adjust.is_used)
        rgb = adjusted(in, space, adjust, rgb);
    pixel found = rgb;
    if (lut.curves.size > 0)
        found = through_curves(curves, lut.curves, found);
    if (lut.cube.size > 0) {
        if (SAMPLE_BYTES(out_format) == 1 && lut.packing.is_compact)
            found = through_cube(cube, lut, true, found);
        else
            found = through_cube(cube, lut, false, found);
    }
    return from_rgb(out, mix_pixels(rgb, MAP_CHANNELS(found, unit), strength));
}

kernel void grade(TARGET(out), SOURCE(in), colour_space space, adjustment adjust, lut_layout lut,
                  global const float* curves, global const uint* cube, float strength)
{
    DRAW(out, 0,
         graded(WITH_SHAPE(out), WITH_FRAME(in), at, space, adjust, lut, curves, cube, strength))
}
