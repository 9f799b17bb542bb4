// Tells where a level of the pyramid shows a pattern that is too fine for it. Such a pattern seems
// to move the wrong way, or by whole periods, so it is left to a finer level. It needs 8 lanes.
#include "shared/flow/compare.cl"

// Matches Finer in gst/shared/flow/estimator.cpp.
typedef struct {
    grid cells[2];     // Of the two levels below.
    float leaks[2];    // Less than these shares of their contrast is all leakage.
    float least_ratio; // Of the steps over two cells to those over one.
} finer_levels;

// The mean step in luma over one cell and over two, in `rows` rows of 8 cells around (x, y). They
// keep clear of the level's edge, where the margin makes any pattern look like real detail.
INLINE float2 contrast_at(global const float* luma, grid cells, int x, int y, const int rows)
{
    luma += index_of(cells, 2 + held(x - PATCH / 2 - 2, max(cells.width - PATCH - 4, 0)),
                     2 + held(y - rows / 2 - 2, max(cells.height - rows - 4, 0)));
    real over_one = 0.0f, over_two = 0.0f;
    UNROLLED
    for (int row = 0; row < PATCH; ++row)
        if (row < rows) {
            global const float* line = luma + row * cells.stride;
            const real here = load_unaligned_reals(line, 0);
            const real right = load_unaligned_reals(line, 1), below = load_unaligned_reals(line + cells.stride, 0);
            over_one += magnitude(right - here) + magnitude(below - here);
            over_two += magnitude(right - load_unaligned_reals(line, -1)) +
                        magnitude(below - load_unaligned_reals(line - cells.stride, 0));
        }
    return (float2)(total(over_one), total(over_two)) * (1.0f / (PATCH * rows));
}

// `below` and `further_below` are the lumas of the finer levels, or null. Faint noise is no moire.
INLINE bool is_moire(global const float* luma, grid cells, int x, int y, finer_levels finer,
                     global const float* below, global const float* further_below)
{
    if (!below)
        return false;
    const float2 own = contrast_at(luma, cells, x, y, 6);
    float leak = finer.leaks[0] * (contrast_at(below, finer.cells[0], 2 * x, 2 * y, 4).x - 0.02f);
    if (further_below)
        leak = fmax(leak, finer.leaks[1] * (contrast_at(further_below, finer.cells[1], 4 * x, 4 * y, 4).x - 0.02f));
    // Steps over two cells are as small as those over one where the period is three cells.
    return own.x < leak || own.y < finer.least_ratio * (own.x - 0.01f);
}
