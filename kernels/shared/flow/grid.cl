// Planes of floats with a margin all round, so that reading a neighbour needs no clamp.
#include "lib/lanes.cl"

// Matches Grid in gst/shared/flow/grid.hpp. Distances are in floats.
enum { MARGIN_X = 16, MARGIN_Y = 10 };
typedef struct {
    int width, height;
    int stride; // From one row to the next.
    int origin; // From the start of the buffer to the cell (0, 0).
    int plane;  // From one plane to the next.
} grid;

INLINE float bounded(float x, float low, float high)
{
    x = x > low ? x : low;
    return x < high ? x : high;
}

INLINE int held(int x, int last) { return x < 0 ? 0 : x > last ? last : x; }
INLINE int index_of(grid cells, int x, int y) { return cells.origin + y * cells.stride + x; }

INLINE int nearest_index(grid cells, int x, int y)
{
    return index_of(cells, held(x, cells.width - 1), held(y, cells.height - 1));
}

// Which lanes of the block at (x, y) lie on the grid.
INLINE whole on_grid(grid cells, int x, int y)
{
    const int width = y >= 0 && y < cells.height ? cells.width : 0;
    return (x + LANE_INDEX >= 0) & (x + LANE_INDEX < width);
}

// Visits this work-item's blocks of row get_global_id(1), for Recorder::sweep.
#define EACH_GRID_BLOCK(cells, x, y)                                                               \
    const int y = get_global_id(1);                                                                \
    EACH_BLOCK (x, y < cells.height ? cells.width : 0)

// Fills one row of a plane, counted from the top of its margin, with `value`. That is an expression
// in the block of the grid whose column and row the caller names `x` and `y`. The margin repeats
// the nearest cell.
#define FILL_WITH_MARGIN(plane, cells, row, x, y, value)                                           \
    EACH_BLOCK (margin_column, (row) < cells.height + 2 * MARGIN_Y ? cells.stride : 0) {           \
        const int x = held(margin_column - MARGIN_X, (cells.width - 1) & -LANES);                  \
        const int y = held((row)-MARGIN_Y, cells.height - 1);                                      \
        store_reals(plane, (row)*cells.stride + margin_column,                                     \
                    extended(value, margin_column - MARGIN_X, cells.width));                       \
    }

// Replaces the lanes of the block at column x that lie off the grid with the nearest one on it.
INLINE real extended(real values, int x, int width)
{
    if (x < 0)
        return values.s0;
    if (x + LANES <= width)
        return values;
    float last = 0.0f;
#define KEEP_IF_LAST(digit) last = 0x##digit == (width - 1) % LANES ? values.s##digit : last
    EACH_LANE(KEEP_IF_LAST);
#undef KEEP_IF_LAST
    return x + LANE_INDEX < width ? values : last;
}
