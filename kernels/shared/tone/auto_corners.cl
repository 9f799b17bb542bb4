// The third pass of curve=auto: each corner of the tiles gets the scene's curve, made steeper at
// the light that the four tiles around it hold. That is an unnormalised bilateral filter (Aubry et
// al., 2014) on a bilateral grid. Only lights under a stop apart act on each other, so the two
// sides of a hard edge do not. Here lanes run over knots.
#include "lib/draw.cl"
#include "shared/tone/auto_curve.cl"

kernel void auto_corners(global float* gains, global const scene_curve* curve,
                         global const measured_tile* measured, tile_grid tiles)
{
    const int row = get_global_id(1);
    const int width = (tiles.columns + 1) * KNOTS;
    if (row <= tiles.rows)
        EACH_BLOCK (x, width) {
            const int knot = x % KNOTS;
            real detail = 0.0f;
            UNROLLED_FOR (around, 4) {
                const int index = clamp(row - around / 2, 0, tiles.rows - 1) * tiles.columns +
                                  clamp(x / KNOTS - around % 2, 0, tiles.columns - 1);
                UNROLLED_FOR (other, 2 * DETAIL_KNOTS + 1)
                    detail += load_reals(curve->detail[other], knot) *
                              load_unaligned_reals(measured[index].histogram, knot + other);
            }
            store_reals(gains, row * width + x, load_reals(curve->gain, knot) + 0.25f * detail);
        }
}
