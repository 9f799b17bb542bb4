// The base of a flow pyramid: a frame's luma, at full size or, with HALF_SIZE, at half.
#include "lib/draw.cl"
#include "shared/flow/grid.cl"

INLINE real summed_rows(FRAME(in), int x, int y, int rows, bool inside)
{
    const place at = {x, y, 0, inside};
    return read_luma_code(in, at, 0, 0) + read_luma_code(in, at, 0, rows - 1);
}

// `rows` of `in` make two rows of the picture: 1 for a field, else 2.
INLINE real mean_code(FRAME(in), int x, int y, int rows, bool inside)
{
    if (!HALF_SIZE)
        return read_luma_code(in, ((place){x, y * rows >> 1, 0, inside}), 0, 0);
    const real left = summed_rows(WITH_FRAME(in), 2 * x, y * rows, rows, inside);
    const real right = summed_rows(WITH_FRAME(in), 2 * x + LANES, y * rows, rows, inside);
    return 0.25f * ((real)(left.even, right.even) + (real)(left.odd, right.odd));
}

INLINE real luma_of(FRAME(in), int x, int y, int rows)
{
    const bool inside = !READ_IMAGES && is_inside(in, (x << HALF_SIZE) + HALF_SIZE * LANES, 0);
    const real code = inside ? mean_code(WITH_FRAME(in), x, y, rows, true)
                             : mean_code(WITH_FRAME(in), x, y, rows, false);
    return code * in.luma.scale + in.luma.bias;
}

kernel void flow_luma(global float* restrict luma, grid cells, SOURCE(in), int rows)
{
    FILL_WITH_MARGIN(luma, cells, (int)get_global_id(1), x, y, luma_of(WITH_FRAME(in), x, y, rows))
}
