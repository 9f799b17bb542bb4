// Draws the steadied frame. Each output pixel is sampled where `move` takes it in the input.
#include "lib/sample.cl"
#include "motion/move.cl"

// Row y lies `top + row_step * y` pixels below the frame's centre: a field has every second one.
INLINE pixel steadied(SHAPE(out), FRAME(in), place at, const camera_move* move, float top,
                      int row_step)
{
    const real x = to_real(LANE_INDEX) + (at.x + at.shift - 0.5f * (in.width - 1));
    const motion moved = moved_by(move, x, top + row_step * at.y);
    const real down = (row_step == 1 ? 1.0f : 0.5f) * moved.v;
    return recode(in, out, sample_pixel(in, at, moved.u, down, BICUBIC, BORDER_MIRROR));
}

kernel void stabilize(TARGET(out), SOURCE(in), camera_move move, float top, int row_step)
{
    DRAW_SAMPLED(out, steadied(WITH_SHAPE(out), WITH_FRAME(in), at, &move, top, row_step))
}
