// Turns a frame's histogram into the weights of auto_fit.cl. An interval runs from a knot to the
// next, and its weight says how much the picture needs contrast there. A histogram's values are
// shares of the picture's area.
#include "shared/tone/auto_curve.cl"

INLINE float sum_from(local const float* values, int first_knot)
{
    float sum = 0.0f;
    for (int knot = 0; knot < KNOTS; ++knot)
        sum += knot >= first_knot ? values[knot] : 0.0f;
    return sum;
}

INLINE float fourth_power(float x) { return x * x * (x * x); }

// Rises from 0 towards 1, and is a half where x equals `middle`.
INLINE float soft_step(float x, float middle) { return x * (1.0f / (x + middle)); }

// A flat logo is a narrow spike at the top of the histogram, which a morphological opening removes.
// The spike stays if it and what is brighter cover more than LARGEST_LOGO, as a clipped sky does.
INLINE float without_logos(local const float* histogram, int knot)
{
    const float LARGEST_LOGO = 0.04f;
    float near[5];
    UNROLLED_FOR (index, 5)
        near[index] = knot + index - 2 < KNOTS ? histogram[max(knot + index - 2, 0)] : 0.0f;
    const float sides = fmax(fmin(near[0], near[1]), fmin(near[3], near[4]));
    const float opened = fmin(near[2], fmax(sides, fmin(near[1], near[3])));
    const float size = sum_from(histogram, knot - 1) / LARGEST_LOGO;
    return mix(opened, near[2], soft_step(fourth_power(size), 1.0f));
}

// The very brightest part of the picture counts for little, so that a glint does not dim the rest.
INLINE float without_glints(local const float* histogram, int knot)
{
    const float LARGEST_GLINT = 0.012f;
    const float size = sum_from(histogram, knot) / LARGEST_GLINT;
    return histogram[knot] * soft_step(size * size, 1.0f);
}

// How much of the picture lies near an interval: the histogram, blurred by half a stop. `brighter`
// is the share of the picture above the interval, and keeps the blur from passing the scene's peak.
INLINE float density_at(local const float* histogram, int interval, float brighter)
{
    float density = 0.0f;
    for (int knot = 0; knot < KNOTS; ++knot) {
        const float distance = interval + 0.5f - knot;
        density += 2.5f * histogram[knot] * exp2(-0.25f * distance * distance);
    }
    return interval >= WHITE_KNOT ? fmin(density, 8.0f * brighter) : density;
}

// Each highlight lends some weight to the intervals above it. That gives the curve a shoulder, on
// which light that was not counted rolls off. A large flat area lends no more than a fifth of the
// picture would.
INLINE float shoulder_at(local const float* histogram, int interval)
{
    float shoulder = 0.0f;
    for (int knot = WHITE_KNOT + 1; knot < KNOTS; ++knot) {
        const float around =
            histogram[knot - 1] + histogram[knot] + histogram[min(knot + 1, KNOTS - 1)];
        const float lent = 0.4f * histogram[knot] / fmax(5.0f * around, 1.0f);
        shoulder += knot <= interval ? lent * exp2(-0.48f * (interval + 0.5f - knot)) : 0.0f;
    }
    return shoulder;
}

INLINE float weight_of(local const float* histogram, int interval, float brighter)
{
    // Gaps in the histogram keep some slope, and the darker half of the picture nearly all of it.
    const float least_weight = 1e-4f + 0.1f * brighter + 4.5f * fourth_power(brighter);
    // An interval that is a stop brighter counts for about a tenth less.
    const float importance = exp2(-0.048f * (interval + 0.5f - WHITE_KNOT));
    return importance * (density_at(histogram, interval, brighter) +
                         shoulder_at(histogram, interval) + least_weight);
}

// The share of an interval that has to fit under white. That is all of it, unless the scene ends
// abruptly inside it, as at a clipped sky. Such a sky would otherwise come out darker or brighter
// by where it lies between two knots.
INLINE float extent_of(local const float* histogram, int interval, float brighter)
{
    const float NEGLIGIBLE = 0.005f;
    const float beyond_end = brighter - histogram[min(interval + 1, KNOTS - 1)];
    const float from_start = brighter + histogram[interval] + NEGLIGIBLE;
    // A spike between two knots is shared between them, so their ratio gives its position.
    const float filled = (brighter + 16.0f * beyond_end + NEGLIGIBLE) / from_start;
    // A scene that slopes up to its peak, and does not jump there, gets a margin.
    const float margin = 0.45f * histogram[max(interval - 1, 0)] / from_start;
    return fmin(filled + margin, 1.0f);
}
