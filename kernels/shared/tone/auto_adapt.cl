// How curve=auto moves from one frame's curve to the next: slowly as a rule, in step with a fade,
// and at once at a cut.
#include "shared/tone/auto_curve.cl"

// Matches Adaptation in gst/shared/auto_curve.hpp.
typedef struct {
    float darkening, brightening; // The share of a change that one frame follows; 1 at the start.
} adaptation;

// Turns a mean over all tiles into one over the lit tiles. Black bars then do not hide a cut, while
// a few lit tiles on black do not make one.
INLINE float mean_over_lit(local const tile_statistics* frame, float mean)
{
    return mean / fmax(frame->lit, 0.5f);
}

// A cut changes most tiles. So does a fast pan, but it changed them in the last frame too.
INLINE bool is_cut(float change, float last_change)
{
    return change > 0.35f + fmin(last_change, 0.4f);
}

// Gives 1 in a fade, where all tiles move alike by 0.03 stops a frame or more, and 0 outside one.
INLINE float fading(float rise, float rise_squared)
{
    const float agreement = smoothstep(0.5f, 0.85f, rise * rise / (rise_squared + 1e-12f));
    return fmin(agreement * fabs(rise) / 0.03f, 1.0f);
}

// The gain nearest to `target` with which no pixel moves against a fade of `rise` stops.
INLINE float gain_in_fade(global const float* last_gains, int knot, float rise, float target)
{
    const float last_position = clamp(knot - KNOTS_PER_STOP * rise, 0.0f, KNOTS - 1.001f);
    const int below = last_position;
    const float last_gain = mix(last_gains[below], last_gains[below + 1], last_position - below);
    return rise > 0.0f ? fmax(target, last_gain - rise) : fmin(target, last_gain - rise);
}

// Moves a knot's gain towards `target`. A curve that lagged behind a fade would still be moving
// after the fade had ended.
INLINE float adapted_gain(global const scene_curve* last, local const tile_statistics* frame,
                          adaptation follow, int knot, float target)
{
    const bool is_first = follow.brightening == 1.0f;
    if (is_first || is_cut(mean_over_lit(frame, frame->change), last->change))
        return target;
    const float gain = last->gain[knot];
    const float eased = mix(gain, target, target < gain ? follow.darkening : follow.brightening);
    const float rise = mean_over_lit(frame, frame->rise);
    return mix(eased, gain_in_fade(last->gain, knot, rise, target),
               fading(rise, mean_over_lit(frame, frame->rise_squared)));
}
