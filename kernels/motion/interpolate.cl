// Draws the frame that a plan describes. A cell of the plan is 2^shift pixels each way.
#include "lib/sample.cl"
#include "motion/plan_planes.cl"
#include "shared/flow/flow.cl"

// The frame's row y is the plan's row `first_row + row_step * y`: a field has every second one.
INLINE pixel between(SHAPE(out), FRAME(first), FRAME(second), global const float* plan, grid cells,
                     int shift, place at, float phase, int first_row, int row_step)
{
    const place in_plan = {at.x, first_row + row_step * at.y, at.shift, false};
#define PLANNED(name) read_field(plan + name * cells.plane, cells, shift, in_plan)
    const real u = PLANNED(MOTION_U);
    const real v = PLANNED(MOTION_V) * (row_step == 1 ? 1.0f : 0.5f);
    const float rest = 1.0f - phase;
    pixel result = mix_pixels(
        sample_pixel(first, at, -phase * u, -phase * v, BICUBIC, BORDER_REPLICATE),
        sample_pixel(second, at, rest * u, rest * v, BICUBIC, BORDER_REPLICATE), PLANNED(SHARE));

    const real doubt = PLANNED(DOUBT);
    if (!all_lanes(doubt == 0.0f))
        result = mix_pixels(
            result, mix_pixels(read_pixel(first, at, 0, 0), read_pixel(second, at, 0, 0), phase),
            doubt);
    return recode(first, out, result);
}

kernel void interpolate(TARGET(out), SOURCE(first), SOURCE(second), global const float* plan,
                        grid cells, int shift, float phase, int first_row, int row_step)
{
    DRAW_SAMPLED(out, between(WITH_SHAPE(out), WITH_FRAME(first), WITH_FRAME(second), plan, cells,
                              shift, at, phase, first_row, row_step))
}
