// Draws the frame that a plan describes.
#include "lib/sample.cl"
#include "motion/plan.cl"

typedef struct {
    global const plan_tile* tiles;
    global const tile_layer* layers;
    global const uchar* mask;
    int columns, rows;
} frame_plan;

INLINE mask_bytes mask_at(frame_plan plan, int x, int y)
{
    const int width = TILE * plan.columns;
    global const uchar* first =
        plan.mask + clamp(y, 0, TILE * plan.rows - 1) * width + clamp(x, 0, width - LANES);
    return IS_CPU ? MASK_AT(first) : LANED(vload)(0, first);
}

// Gives how surely the pixels from (x, y) on belong to an overlay, from 0 to 1. With `rim`, the
// pixels next to an overlay count too.
INLINE real overlay_at(frame_plan plan, int x, int y, bool rim)
{
    x = clamp(x, 0, TILE * plan.columns - LANES);
    y = clamp(y, 0, TILE * plan.rows - 1);
    const float strength = plan.tiles[y / TILE * plan.columns + (x + LANES / 2) / TILE].overlay;
    if (strength == 0.0f)
        return 0.0f;
    mask_bytes mask = mask_at(plan, x, y);
    if (rim)
        mask = max(max(mask, max(mask_at(plan, x - 1, y), mask_at(plan, x + 1, y))),
                   max(mask_at(plan, x, y - 1), mask_at(plan, x, y + 1)));
    return strength * (1.0f / 255) * to_real(mask);
}

INLINE real across_tile(float4 corners, real right, float down)
{
    const float2 sides = corners.lo + (corners.hi - corners.lo) * down;
    return lerp(sides.x, sides.y, right);
}

// Mixes pixels of a frame's format. Colour is weighted by alpha, so what is transparent leaves no
// fringe.
INLINE pixel crossfade(SHAPE(frame), pixel from, pixel to, real amount)
{
    if (!HAS_ALPHA(frame_format))
        return mix_pixels(from, to, amount);
    const real of_from = (1.0f - amount) * nonzero_alpha(unit(from.alpha));
    const real of_to = amount * nonzero_alpha(unit(to.alpha));
    pixel mixed = mix_pixels(from, to, of_to * per_alpha(of_from + of_to));
    mixed.alpha = of_from + of_to;
    return mixed;
}

// The frame's row y is the plan's row `first_row + row_step * y`: a field has every second one.
INLINE pixel between(SHAPE(out), FRAME(first), FRAME(second), frame_plan plan, place at,
                     float phase, int first_row, int row_step)
{
    const int x = at.x + at.shift, y = min(first_row + row_step * at.y, TILE * plan.rows - 1);
    const int index = y / TILE * plan.columns + at.x / TILE;
    const real right =
        (to_real(max(at.x % TILE + at.shift + LANE_INDEX, 0)) + 0.5f) * (1.0f / TILE);
    const float down = (y % TILE + 0.5f) * (1.0f / TILE);
    const plan_tile tile = plan.tiles[index];

    pixel result = {0.0f, 0.0f, 0.0f, 0.0f};
    real sum = 0.0f;
    NOT_UNROLLED
    for (int n = 0; n < tile.layers; ++n) {
        const tile_layer layer = plan.layers[n * plan.rows * plan.columns + index];
        const float2 down_by = (row_step == 1 ? 1.0f : 0.5f) * layer.ends.yw;
        const pixel from =
            sample_pixel(first, at, layer.ends.x, down_by.x, SHARP_SHIFT, BORDER_REPLICATE);
        const pixel to =
            sample_pixel(second, at, layer.ends.z, down_by.y, SHARP_SHIFT, BORDER_REPLICATE);

        // What lies under an overlay in one frame is taken from the other.
        real weight = across_tile(layer.weights, right, down) + 1e-6f;
        const real shared = across_tile(layer.shares, right, down) + 1e-6f * phase;
        // Adding 1.5 * 2^23 leaves the nearest whole number in the low bits.
        const int4 ends = as_int4(layer.ends + 0x1.8p23f) - as_int(0x1.8p23f);
        const real of_first =
            (1.001f * weight - shared) * (1.01f - overlay_at(plan, x + ends.x, y + ends.y, true));
        const real of_second =
            (0.001f * weight + shared) * (1.01f - overlay_at(plan, x + ends.z, y + ends.w, true));
        const pixel both =
            crossfade(WITH_SHAPE(first), from, to, quotient(of_second, of_first + of_second));
        if (tile.layers == 1) {
            result = both;
            break;
        }

        // Each pixel favours the layers whose two ends agree there.
        weight *= 0.71f +
                  rough_inverse(1.0f + squared(8.1f * (to_luma(first, from) - to_luma(first, to))));
        sum += weight;
        result = crossfade(WITH_SHAPE(first), result, both, quotient(weight, sum));
    }
    if (tile.overlay > 0.0f) {
        const pixel still = crossfade(WITH_SHAPE(first), read_pixel(first, at, 0, 0),
                                      read_pixel(second, at, 0, 0), phase);
        result = crossfade(WITH_SHAPE(first), result, still, overlay_at(plan, x, y, false));
    }
    return recode(first, out, result);
}

kernel void interpolate(TARGET(out), SOURCE(first), SOURCE(second), global const plan_tile* tiles,
                        global const tile_layer* layers, global const uchar* mask, int columns,
                        int rows, float phase, int first_row, int row_step)
{
    const frame_plan plan = {tiles, layers, mask, columns, rows};
    DRAW_SAMPLED(out, between(WITH_SHAPE(out), WITH_FRAME(first), WITH_FRAME(second), plan, at,
                              phase, first_row, row_step))
}
