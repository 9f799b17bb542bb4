// out(x, y) = in(x + amount * u, y + amount * v).
#include "lib/sample.cl"
#include "shared/flow/flow.cl"

// The frame's row y is the flow's row `first_row + row_step * y`: a field has every second one.
INLINE pixel warped(SHAPE(out), FRAME(in), FLOW(flow), place at, float amount, int is_dense,
                    float2 global_motion, int first_row, int row_step)
{
    motion moved = {global_motion.x, global_motion.y};
    if (is_dense)
        moved = read_flow(flow, ((place){at.x, first_row + row_step * at.y, at.shift, at.inside}));
    const float down = row_step == 1 ? amount : 0.5f * amount;
    return recode(in, out,
                  sample_pixel(in, at, amount * moved.u, down * moved.v, INTERPOLATION, BORDER));
}

kernel void warp(TARGET(out), SOURCE(in), FLOW(flow), float amount, int is_dense,
                 float2 global_motion, int first_row, int row_step)
{
    DRAW_SAMPLED(out, warped(WITH_SHAPE(out), WITH_FRAME(in), WITH_FLOW(flow), at, amount, is_dense,
                             global_motion, first_row, row_step))
}
