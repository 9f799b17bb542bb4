// Finds where a level of the pyramid is aliased, because a pattern is too fine for it. The moire
// seems to move the wrong way, or by whole periods, so the pattern is left to a finer level. This
// file needs 8 lanes.
#include "shared/flow/compare.cl"

// Matches Finer in gst/shared/flow/estimator.cpp.
typedef struct {
    grid cells[2];     // The two levels below.
    float leaks[2];    // The share of each one's contrast that can reach this level as aliasing.
    float least_ratio; // Real detail has at least this ratio of steps over two cells to one.
} finer_levels;

// Gives the mean step in luma over one cell and over two, in `rows` rows of 8 cells around (x, y).
// It keeps clear of the level's edge, where the margin makes any pattern look like real detail.
INLINE float2 contrast_at(global const float* luma, grid cells, int x, int y, const int rows)
{
    luma += index_of(cells, 2 + held(x - PATCH / 2 - 2, max(cells.width - PATCH - 4, 0)),
                     2 + held(y - rows / 2 - 2, max(cells.height - rows - 4, 0)));
    real over_one = 0.0f, over_two = 0.0f;
    UNROLLED_FOR (row, PATCH)
        if (row < rows) {
            global const float* line = luma + row * cells.stride;
            const real here = load_unaligned_reals(line, 0);
            const real right = load_unaligned_reals(line, 1),
                       below = load_unaligned_reals(line + cells.stride, 0);
            over_one += magnitude(right - here) + magnitude(below - here);
            over_two += magnitude(right - load_unaligned_reals(line, -1)) +
                        magnitude(below - load_unaligned_reals(line - cells.stride, 0));
        }
    return (float2)(total(over_one), total(over_two)) * (1.0f / (PATCH * rows));
}

// `below` and `further_below` are the lumas of the finer levels, or null. A little is taken off
// each contrast, so that faint noise does not count as moire.
INLINE bool is_moire(global const float* luma, grid cells, int x, int y, finer_levels finer,
                     global const float* below, global const float* further_below)
{
    if (!below)
        return false;
    const float2 own = contrast_at(luma, cells, x, y, 6);
    float leak = finer.leaks[0] * (contrast_at(below, finer.cells[0], 2 * x, 2 * y, 4).x - 0.02f);
    if (further_below)
        leak =
            fmax(leak, finer.leaks[1] *
                           (contrast_at(further_below, finer.cells[1], 4 * x, 4 * y, 4).x - 0.02f));
    // At a period of three cells or less, steps over two cells are no larger than those over one.
    return own.x < leak || own.y < finer.least_ratio * (own.x - 0.01f);
}
