// Finds the vector of one patch: the best of several candidates, then a descent.
#include "shared/flow/compare.cl"

// The wide search tries every whole vector from (-16, -12) to (15, 12).
enum { SEARCH_X = 16, SEARCH_Y = 12, SEARCH_ROWS = 2 * SEARCH_Y + 1 };

INLINE float2 vector_at(global const float* field, grid cells, int index)
{
    return (float2)(field[index], field[index + cells.plane]);
}

// The vectors of the eight patches around one, and their shares of the vote.
typedef struct {
    real u, v, weight;
} neighbours;

INLINE real distances(neighbours around, float2 vector)
{
    return magnitude(around.u - vector.x) + magnitude(around.v - vector.y);
}

// A vector pays for each neighbour that it differs from, up to the price of an edge in the flow.
INLINE float cost_of(match m, neighbours around)
{
    return m.error + 0.06f * total(around.weight * least(distances(around, m.vector), 3.0f));
}

// Gauss-Newton steps with the first frame's gradients, held towards the neighbours that agree. The
// hold decides what the patch cannot, such as motion along an edge.
INLINE float2 descend(const patch* p, global const float* first, global const float* second,
                      grid cells, match start, neighbours around)
{
    first += index_of(cells, (int)p->corner.x, (int)p->corner.y);
    real gx[PATCH], gy[PATCH], xx = 0.0f, xy = 0.0f, yy = 0.0f;
    UNROLLED
    for (int row = 0; row < PATCH; ++row) {
#define BESIDE(offset) load_unaligned_reals(first + (long)row * cells.stride, offset)
        gx[row] = BESIDE(1) - BESIDE(-1);
        gy[row] = BESIDE(cells.stride) - BESIDE(-cells.stride);
        xx += gx[row] * gx[row];
        xy += gx[row] * gy[row];
        yy += gy[row] * gy[row];
#undef BESIDE
    }

    const real du = around.u - start.vector.x, dv = around.v - start.vector.y;
    const real agreement =
        around.weight * squared(rough_inverse(1.0f + 2.4f * (du * du + dv * dv)));
    const float agreed = total(agreement) + 0.001f;
    const float2 anchor =
        start.vector + (float2)(total(agreement * du), total(agreement * dv)) / agreed;
    const float hold = 20.0f * agreed * (start.error + 0.05f);

    // The differences are twice the gradients, so 0.5 would give Newton's step. Less goes further,
    // which makes up for the hold.
    const float stiffness = 0.375f;
    const float uu = stiffness * total(xx) + hold + 0.02f;
    const float uv = stiffness * total(xy);
    const float vv = stiffness * total(yy) + hold + 0.02f;
    const float scale = 1.0f / (uu * vv - uv * uv);

    float2 vector = start.vector;
    NOT_UNROLLED
    for (int step = 0; step < 3; ++step) {
        window w;
        load_window(&w, second, cells, p->corner + vector);
        real along_x = 0.0f, along_y = 0.0f;
        UNROLLED
        for (int row = 0; row < PATCH; ++row) {
            const real error = lane_of(w.seen_rows, row) * (w.rows[row] - p->rows[row]);
            along_x += error * gx[row];
            along_y += error * gy[row];
        }
        const float2 slope =
            (float2)(total(along_x * w.seen_columns), total(along_y * w.seen_columns)) +
            hold * (vector - anchor);
        const float2 move =
            scale * (float2)(vv * slope.x - uv * slope.y, uu * slope.y - uv * slope.x);
        vector -= (float2)(bounded(move.x, -1.0f, 1.0f), bounded(move.y, -1.0f, 1.0f));
        if (move.x * move.x + move.y * move.y < 0.03f * 0.03f)
            break;
    }
    return vector;
}

// Whether the frames differ here by no more than noise and an even change of light.
INLINE bool is_unchanged(global const float* first, global const float* second, grid cells,
                         int index)
{
#define CHANGE(row)                                                                                \
    (load_unaligned_reals(first, index + (row)*cells.stride) -                                     \
     load_unaligned_reals(second, index + (row)*cells.stride))
    real sum = 0.0f, deviation = 0.0f;
    for (int row = 0; row < PATCH; ++row)
        sum += CHANGE(row);
    const float mean = total(sum) * (1.0f / (PATCH * PATCH));
    for (int row = 0; row < PATCH; ++row)
        deviation += magnitude(CHANGE(row) - mean);
    return total(deviation) < 0.012f * PATCH * PATCH;
#undef CHANGE
}

// Where a pass takes its candidates from. Matches Candidates in gst/shared/flow/estimator.cpp.
typedef struct {
    grid patches;
    grid vectors;     // Those patches again, or a dense field that was made from them.
    int vector_pitch; // Cells of `vectors` from one patch to the next.
    int level_shift;  // 1 if they are from the level above, else 0.
    int spacing;      // Patches from one candidate to the next.
} candidates;

// What the last pass says about one patch.
typedef struct {
    float2 own;
    neighbours around;
    bool is_blank;
    bool borders_blank;
} prior;

// The indices of the eight cells that lie `reach` away from one.
INLINE whole ring_around(grid cells, int2 centre, int reach)
{
    const whole x = centre.x + reach * (whole)(-1, 1, 0, 0, -1, 1, -1, 1);
    const whole y = centre.y + reach * (whole)(0, 0, -1, 1, -1, -1, 1, 1);
    return cells.origin + whole_within(y, 0, cells.height - 1) * cells.stride +
           whole_within(x, 0, cells.width - 1);
}

INLINE prior prior_of(candidates from, global const float* patches, global const float* vectors,
                      int i, int j)
{
    const int2 parent = (int2)(i, j) >> from.level_shift;
    global const float* confidences = patches + CONFIDENCE * from.patches.plane;
    const real nearby = gather_reals(confidences, ring_around(from.patches, parent, from.spacing));
    const real votes = magnitude(nearby) + 0.05f;

    const int2 cell = (int2)(i, j) * from.vector_pitch >> from.level_shift;
    const whole ring = ring_around(from.vectors, cell, from.spacing * from.vector_pitch);
    const float scale = 1 << from.level_shift;

    // Neighbours with little confidence between them leave part of the vote uncast.
    prior earlier;
    earlier.own =
        scale * vector_at(vectors, from.vectors, nearest_index(from.vectors, cell.x, cell.y));
    earlier.around.u = scale * gather_reals(vectors, ring);
    earlier.around.v = scale * gather_reals(vectors + from.vectors.plane, ring);
    earlier.around.weight = votes * (1.0f / (total(votes) + 1.28f));
    earlier.is_blank = confidences[nearest_index(from.patches, parent.x, parent.y)] < 0.0f;
    earlier.borders_blank = !all_lanes(nearby >= 0.0f);
    return earlier;
}

// The best vector that flow_search found for a patch.
INLINE float3 best_found(global const float2* found, int patch)
{
    float3 best = (float3)(0.0f, 0.0f, MAXFLOAT);
    for (int row = 0; row < SEARCH_ROWS; ++row) {
        const float2 entry = found[patch * SEARCH_ROWS + row];
        if (entry.y < best.z)
            best = (float3)(entry.x, row - SEARCH_Y, entry.y);
    }
    return best;
}

// The best of a patch's own vector, its neighbours', and the wide search's if that is a good match.
INLINE match best_candidate(const patch* p, global const float* second, grid cells, float2 own,
                            neighbours around, float3 wide)
{
    // Vectors that the descent would bring to the same place are tried once.
    const float apart = 0.7f;
    float2 vectors[10];
    vectors[0] = own;
    int count = 1;
    real gap = distances(around, own);
    if (total(most(gap, apart)) > LANES * apart + 0.001f) {
        UNROLLED
        for (int n = 0; n < LANES; ++n) {
            vectors[count] = (float2)(lane_of(around.u, n), lane_of(around.v, n));
            const bool is_new = lane_of(gap, n) > apart;
            gap = least(gap, distances(around, vectors[count]) + (is_new ? 0.0f : 2 * apart));
            count += is_new;
        }
    }
    vectors[count] = wide.xy;
    count += wide.z < 0.5f * p->chance;

    // Choosing by index leaves no branch between one comparison and the next.
    match tried[10];
    int best = 0;
    float best_cost = MAXFLOAT;
    for (int n = 0; n < count; ++n) {
        tried[n] = compare(p, second, cells, vectors[n]);
        const float cost = cost_of(tried[n], around);
        best = cost < best_cost ? n : best;
        best_cost = cost < best_cost ? cost : best_cost;
    }
    return tried[best];
}
