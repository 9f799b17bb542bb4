// For each block of 4x4 pixels, the vectors that lead to the previous picture (side 0) and to the
// next (side 1). They are four planes: u and v of one side, then of the other.
#include "lib/draw.cl"
#include "restoration/film_role.cl"
#include "shared/flow/grid.cl"

// Visits this work-item's blocks of 4x4 cells by their first cell, for a sweep over rows of blocks.
// Film has none to visit.
#define EACH_BLOCK_AND_SIDE(cells, film, x, y, side)                                               \
    const int y = 4 * get_global_id(1);                                                            \
    EACH_BLOCK (first_##x, y < cells.height && role_in(film) == VIDEO_FIELD ? cells.width : 0)     \
        NOT_UNROLLED                                                                               \
    for (int x = first_##x; x < first_##x + LANES && x < cells.width; x += 4)                      \
        NOT_UNROLLED                                                                               \
    for (int side = 0; side < 2; ++side)

INLINE float2 block_vector(global const float* vectors, grid blocks, int index, int side)
{
    index += 2 * side * blocks.plane;
    return (float2)(vectors[index], vectors[index + blocks.plane]);
}

INLINE void set_block_vector(global float* vectors, grid blocks, int index, int side, float2 vector)
{
    index += 2 * side * blocks.plane;
    vectors[index] = vector.x;
    vectors[index + blocks.plane] = vector.y;
}
