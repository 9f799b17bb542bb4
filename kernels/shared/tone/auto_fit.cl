// The second pass of curve=auto: one work-group fits a curve to the histogram of the whole frame.
//
// The curve is drawn in stops against stops, where a slope of 1 keeps contrast. The scene's range
// has to fit under white, so each interval between two knots gets the slope
//     weight / (weight + pressure)
// where its weight says how much of the picture needs it, and the pressure is the least that makes
// the curve fit. Pressure also lowers the exposure. A scene that fits has none, and is left alone.
#include "shared/tone/auto_weights.cl"

#define EACH_IN_GROUP(index, count)                                                                \
    for (int index = get_local_id(0); index < (count); index += get_local_size(0))

// The tiles' statistics are summed as vectors of four, in several parts side by side.
enum { QUADS = sizeof(statistics) / sizeof(float4), PARTS = 14 };

// The pressures that are tried, each 1.4 times the one before.
enum { TRIALS = 64 };
INLINE float pressure_of(int trial) { return exp2(0.5f * trial - 22.0f); }

// Matches Adaptation in gst/shared/auto_curve.hpp.
typedef struct {
    float darkening, brightening; // The share of a change that one frame follows; 1 at the start.
} adaptation;

// The level that is shown for the first knot. `range` is how many stops the scene reaches above
// white.
INLINE float exposure(float range, float pressure)
{
    return -2.1f * KNOTS_PER_STOP * saturation(pressure * range, 1.8f);
}

// The level that is shown for a knot.
INLINE float shown_level(local const float* weights, float range, float pressure, int knot)
{
    float level = exposure(range, pressure);
    for (int interval = 0; interval < KNOTS - 1; ++interval)
        level += interval < knot ? saturation(weights[interval], pressure) : 0.0f;
    return level;
}

// The level that is shown for the end of the scene.
INLINE float last_level(local const float* weights, local const float* extents, float range,
                        float pressure)
{
    float level = exposure(range, pressure);
    for (int interval = 0; interval < KNOTS - 1; ++interval)
        level += extents[interval] * saturation(weights[interval], pressure);
    return level;
}

// The gain in stops, between the two trials whose curves end on either side of white.
INLINE float fitted_gain(local const float* weights, local const float* ends, float range, int knot)
{
    int trial = 0;
    for (int next = 1; next < TRIALS - 1; ++next)
        trial += ends[next] > WHITE_KNOT;
    const float between = (ends[trial] - WHITE_KNOT) / fmax(ends[trial] - ends[trial + 1], 1e-9f);
    const float level =
        mix(shown_level(weights, range, pressure_of(trial), knot),
            shown_level(weights, range, pressure_of(trial + 1), knot), clamp(between, 0.0f, 1.0f));
    return (level - knot) / KNOTS_PER_STOP;
}

// The share of the way to its new fit that the curve goes in this frame, whatever the time
// constants. A cut changes most tiles, and suddenly, unlike a fast pan. In a fade they all move
// alike, and a curve that lagged would still be moving after the fade had ended.
INLINE float urgency(local const statistics* frame, float lit, float last_change)
{
    if (frame->change / lit > 0.35f + fmin(last_change, 0.4f))
        return 1.0f;
    const float agreement =
        smoothstep(0.5f, 0.85f, frame->rise * frame->rise / (lit * frame->rise_squared + 1e-12f));
    return fmin(agreement * fabs(frame->rise) / lit / 0.03f, 1.0f);
}

// The stops by which a pixel at `knot` is pushed away from surroundings at `other`. This gives back
// the contrast of lightness that the curve takes between the two. Beside an edge half the
// surroundings push, so one limit holds a halo under 3 levels of 8 bits. The other keeps a tile's
// curve from falling.
INLINE float detail_between(local const float* gains, int knot, int other)
{
    if (knot == other || min(knot, other) < 1 || other >= KNOTS)
        return 0.0f;
    const float gain = 0.5f * (gains[knot] + gains[other]);
    const float slope = 1.0f + KNOTS_PER_STOP * (gains[knot] - gains[other]) / (knot - other);
    const float shown_stops = gain + (0.5f * (knot + other) - WHITE_KNOT) / KNOTS_PER_STOP;
    const float lost = exp2(-gain / 3) - slope;
    const float limit = fmin(0.34f * exp2(-shown_stops / 2.4f), 2.0f * slope);
    return fmin(lost, limit) / (KNOTS_PER_STOP * (knot - other));
}

kernel void auto_fit(global scene_curve* curve, global const measured_tile* measured,
                     int tile_count, adaptation follow, float peak_stops)
{
    local float4 parts[PARTS][QUADS];
    local statistics frame;
    local float logos_gone[KNOTS], histogram[KNOTS];
    local float weights[KNOTS], extents[KNOTS], is_reached[KNOTS];
    local float ends[TRIALS], gains[KNOTS];

    EACH_IN_GROUP (job, PARTS * QUADS) {
        float4 sum = 0.0f;
        // A GPU then has several loads under way at once.
#pragma unroll 8
        for (int index = job / QUADS; index < tile_count; index += PARTS)
            sum += ((global const float4*)(measured + index))[job % QUADS];
        parts[job / QUADS][job % QUADS] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_IN_GROUP (quad, QUADS) {
        float4 sum = 0.0f;
        for (int part = 0; part < PARTS; ++part)
            sum += parts[part][quad];
        vstore4(sum / tile_count, quad, (local float*)&frame);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_IN_GROUP (knot, KNOTS)
        logos_gone[knot] = without_logos(frame.broad, knot);
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_IN_GROUP (knot, KNOTS)
        histogram[knot] = without_specks(logos_gone, knot);
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_IN_GROUP (interval, KNOTS) {
        const float brighter = share_from(histogram, interval + 1);
        const float under_peak =
            clamp(WHITE_KNOT + KNOTS_PER_STOP * peak_stops - interval, 0.0f, 1.0f);
        weights[interval] = under_peak * weight_of(histogram, interval, brighter);
        extents[interval] = extent_of(histogram, interval, brighter);
        is_reached[interval] = saturation(brighter, 0.05f);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const float range = share_from(is_reached, WHITE_KNOT) / KNOTS_PER_STOP;
    EACH_IN_GROUP (trial, TRIALS)
        ends[trial] = last_level(weights, extents, range, pressure_of(trial));
    barrier(CLK_LOCAL_MEM_FENCE);

    // Black bars do not dilute a cut, but a few lit tiles on black do not make one.
    const float lit = fmax(frame.lit, 0.5f);
    EACH_IN_GROUP (knot, KNOTS) {
        const float target = fitted_gain(weights, ends, range, knot);
        const float last = curve->gain[knot];
        const float share = fmax(target < last ? follow.darkening : follow.brightening,
                                 urgency(&frame, lit, curve->change));
        curve->gain[knot] = gains[knot] = last * (1.0f - share) + target * share;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    EACH_IN_GROUP (job, (2 * DETAIL_KNOTS + 1) * KNOTS) {
        const int knot = job % KNOTS;
        curve->detail[job / KNOTS][knot] =
            detail_between(gains, knot, knot + job / KNOTS - DETAIL_KNOTS);
    }
    if (get_local_id(0) == 0)
        curve->change = frame.change / lit;
}
