// Compares a patch of one frame with another frame at any position. It needs 8 lanes: a `real` is
// one row of a patch.
#include "shared/flow/patch.cl"

// Like EACH_BLOCK, for work that is counted in patches.
#define EACH_PATCH(i, count)                                                                       \
    for (int i = IS_CPU ? 0 : get_global_id(0); i < (count); i = IS_CPU ? i + 1 : INT_MAX)

typedef struct {
    real rows[PATCH];
    float2 corner;
    float strength; // The mean magnitude of its texture.
    float chance;   // The mean difference to expect from an unrelated patch.
} patch;

INLINE void load_patch(patch* p, global const float* texture, grid cells, int x, int y)
{
    real sum = 0.0f;
    UNROLLED_FOR (row, PATCH) {
        p->rows[row] = load_unaligned_reals(texture, index_of(cells, x, y + row));
        sum += magnitude(p->rows[row]);
    }
    p->corner = (float2)(x, y);
    p->strength = total(sum) * (1.0f / (PATCH * PATCH));
    p->chance = M_SQRT2_F * p->strength + 0.02f;
}

// A patch of the second frame at any position, and which of its columns and rows are in the frame.
typedef struct {
    real rows[PATCH];
    real seen_columns, seen_rows;
} window;

// Gives 1 for each of the 8 positions from `first` on that lies among `count` cells, and else 0.
INLINE real seen(float first, int count)
{
    const real position = first + to_real(LANE_INDEX);
    return ((position >= -0.5f) & (position <= count - 0.5f)) ? (real)1.0f : 0.0f;
}

INLINE real load_shifted_row(global const float* row, float fraction)
{
    return lerp(load_unaligned_reals(row, 0), load_unaligned_reals(row, 1), fraction);
}

INLINE void load_window(window* w, global const float* texture, grid cells, float2 corner)
{
    // Adding PATCH keeps the position positive, so that truncating it rounds down.
    const float x = bounded(corner.x, -PATCH, cells.width) + PATCH;
    const float y = bounded(corner.y, -PATCH, cells.height) + PATCH;
    const float across = BLEND_FOR(x - (int)x), down = BLEND_FOR(y - (int)y);
    texture += index_of(cells, (int)x - PATCH, (int)y - PATCH);
    real above = load_shifted_row(texture, across);
    UNROLLED_FOR (row, PATCH) {
        texture += cells.stride;
        const real below = load_shifted_row(texture, across);
        w->rows[row] = lerp(above, below, down);
        above = below;
    }
    w->seen_columns = seen(corner.x, cells.width);
    w->seen_rows = seen(corner.y, cells.height);
}

INLINE float lane_of(real values, int lane)
{
    const float lanes[] = {values.s0, values.s1, values.s2, values.s3,
                           values.s4, values.s5, values.s6, values.s7};
    return lanes[lane];
}

typedef struct {
    float2 vector;
    float error; // The mean absolute difference.
    float seen;  // The share of the patch that lands in the frame.
} match;

INLINE match compare(const patch* p, global const float* second, grid cells, float2 vector)
{
    window w;
    load_window(&w, second, cells, p->corner + vector);
    real sum = 0.0f;
    UNROLLED_FOR (row, PATCH)
        sum += lane_of(w.seen_rows, row) * magnitude(w.rows[row] - p->rows[row]);

    // The part that leaves the frame gets a small weight, and half the error of a chance match.
    const float share = total(w.seen_columns) * total(w.seen_rows) * (1.0f / (PATCH * PATCH));
    const float unseen = 0.3f * (1.0f - share);
    const float error = total(sum * w.seen_columns) * (1.0f / (PATCH * PATCH));
    return (match){vector, (error + unseen * 0.5f * p->chance) / (share + unseen), share};
}
