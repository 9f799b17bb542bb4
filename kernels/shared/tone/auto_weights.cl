// What a frame's histogram asks of curve=auto: how much each interval between two knots needs its
// contrast. A histogram holds shares of the picture.
#include "shared/tone/auto_curve.cl"

INLINE float share_from(local const float* histogram, int first)
{
    float sum = 0.0f;
    for (int knot = 0; knot < KNOTS; ++knot)
        sum += knot >= first ? histogram[knot] : 0.0f;
    return sum;
}

// Rises from 0 to 1, and is a half where x is `middle`.
INLINE float saturation(float x, float middle) { return x / (x + middle); }

// A flat logo is a narrow spike at the top of the histogram. A morphological opening removes it,
// unless more than about 4% of the picture is that bright.
INLINE float without_logos(local const float* histogram, int knot)
{
    float near[5];
    UNROLLED_FOR (index, 5)
        near[index] = knot + index - 2 < KNOTS ? histogram[max(knot + index - 2, 0)] : 0.0f;
    const float sides = fmax(fmin(near[0], near[1]), fmin(near[3], near[4]));
    const float opened = fmin(near[2], fmax(sides, fmin(near[1], near[3])));
    return mix(opened, near[2], saturation(pown(share_from(histogram, knot - 1) / 0.04f, 4), 1.0f));
}

// The brightest 2% of the picture have little say.
INLINE float without_specks(local const float* histogram, int knot)
{
    return histogram[knot] * saturation(pown(share_from(histogram, knot) / 0.018f, 2), 1.0f);
}

// The weight of the interval from a knot to the next. `brighter` is the share of the picture above.
INLINE float weight_of(local const float* histogram, int interval, float brighter)
{
    float density = 0.0f;
    float shoulder = 0.0f;
    for (int knot = 0; knot < KNOTS; ++knot) {
        const float distance = interval + 0.5f - knot;
        // A Gaussian blur of half a stop.
        density += histogram[knot] * 1.88f * exp2(-0.25f * distance * distance);
        // Highlights keep some room above them, so that what was not counted rolls off. A
        // large flat area asks for no more of it than a fifth of the picture does.
        if (knot > WHITE_KNOT) {
            const float around =
                histogram[knot - 1] + histogram[knot] + histogram[min(knot + 1, KNOTS - 1)];
            const float room = 0.4f * histogram[knot] / fmax(5.0f * around, 1.0f);
            shoulder += distance > 0.0f ? room * exp2(-0.48f * distance) : 0.0f;
        }
    }
    // The blur of the density must not carry it beyond the brightest part of the scene.
    if (interval >= WHITE_KNOT)
        density = fmin(density, 8.0f * brighter);
    // Gaps in the histogram keep some slope, and the darker half of the picture nearly all.
    const float below = 0.15f * brighter + 4.5f * pown(brighter, 4);
    // A stop more of light counts for about a tenth less.
    const float preference = exp2(-0.048f * (interval + 0.5f - WHITE_KNOT));
    return preference * (density + shoulder + below + 1e-4f);
}

// How much of an interval has to fit under white: all of it, unless the scene ends abruptly within
// it, as a clipped sky does. Such a sky would otherwise flicker as a fade takes it past each knot.
INLINE float extent_of(local const float* histogram, int interval, float brighter)
{
    const float beyond = brighter - histogram[min(interval + 1, KNOTS - 1)];
    const float from_start = brighter + histogram[interval];
    const float filled = (brighter + 16.0f * beyond + 0.005f) / (from_start + 0.005f);
    // A scene that slopes up to its end, rather than jumps there, gets a margin.
    const float margin = 0.45f * histogram[max(interval - 1, 0)] / (from_start + 0.005f);
    return fmin(filled + margin, 1.0f);
}
