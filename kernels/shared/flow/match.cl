// Finds the vector of one patch: the best of several candidates, then a descent.
#include "shared/flow/compare.cl"

// The wide search tries every whole vector from (-16, -15) to (15, 15).
enum { SEARCH_X = 16, SEARCH_Y = 15, SEARCH_ROWS = 2 * SEARCH_Y + 1 };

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

// The match's error, plus a penalty for each neighbour that its vector differs from. The first term
// is the cost of an edge in the flow. The second grows with the distance, because a distant match
// is more often a chance one.
INLINE float cost_of(match m, neighbours around)
{
    const real gaps = distances(around, m.vector);
    return m.error +
           total(around.weight * (0.04f * least(gaps, 1.5f) + 0.017f * least(gaps, 20.0f)));
}

// Interpolation blurs the second frame but not the first, and at an edge the difference looks like
// motion. This gives the bias in the error's gradient for each unit of the blur's variance: .lo for
// a horizontal blur, and .hi for a vertical one.
INLINE float4 blur_slopes(global const float* first, grid cells)
{
    real sums[4] = {0.0f};
    NOT_UNROLLED
    for (int row = 0; row < PATCH; ++row, first += cells.stride) {
        const real twice = 2.0f * load_unaligned_reals(first, 0);
        const real left = load_unaligned_reals(first, -1), right = load_unaligned_reals(first, 1);
        const real above = load_unaligned_reals(first, -cells.stride),
                   below = load_unaligned_reals(first, cells.stride);
        sums[0] += (right - left) * (right + left - twice);
        sums[1] += (below - above) * (right + left - twice);
        sums[2] += (right - left) * (below + above - twice);
        sums[3] += (below - above) * (below + above - twice);
    }
    return 0.6f * (float4)(total(sums[0]), total(sums[1]), total(sums[2]), total(sums[3]));
}

// Refines a vector by Gauss-Newton steps, with the first frame's gradients. A spring pulls it
// towards the neighbours that agree with it, and settles what the patch alone cannot, such as
// motion along an edge. With `is_precise`, the bias from interpolation is taken out.
INLINE float2 descend(const patch* p, global const float* first, global const float* second,
                      grid cells, match start, neighbours around, int steps, bool is_precise)
{
    first += index_of(cells, (int)p->corner.x, (int)p->corner.y);
    const float4 blur = is_precise ? blur_slopes(first, cells) : (float4)0.0f;
    real gx[PATCH], gy[PATCH], xx = 0.0f, xy = 0.0f, yy = 0.0f;
    UNROLLED_FOR (row, PATCH) {
        global const float* line = first + (long)row * cells.stride;
        gx[row] = load_unaligned_reals(line, 1) - load_unaligned_reals(line, -1);
        gy[row] =
            load_unaligned_reals(line, cells.stride) - load_unaligned_reals(line, -cells.stride);
        xx += gx[row] * gx[row];
        xy += gx[row] * gy[row];
        yy += gy[row] * gy[row];
    }

    const real du = around.u - start.vector.x, dv = around.v - start.vector.y;
    const real agreement =
        around.weight * squared(rough_inverse(1.0f + 2.4f * (du * du + dv * dv)));
    const float agreed = total(agreement) + 0.001f;
    const float2 anchor =
        start.vector + (float2)(total(agreement * du), total(agreement * dv)) / agreed;
    const float spring = 7.0f * agreed * (start.error + 0.05f);

    // The differences are twice the gradients, so 0.5 would give Newton's step. A lower value takes
    // longer steps, which makes up for the spring.
    const float stiffness = 0.375f;
    const float uu = stiffness * total(xx) + spring + 0.02f;
    const float uv = stiffness * total(xy);
    const float vv = stiffness * total(yy) + spring + 0.02f;
    const float scale = 1.0f / (uu * vv - uv * uv);

    float2 vector = start.vector;
    NOT_UNROLLED
    for (int step = 0; step < steps; ++step) {
        window w;
        load_window(&w, second, cells, p->corner + vector);
        real along_x = 0.0f, along_y = 0.0f;
        UNROLLED_FOR (row, PATCH) {
            const real error = lane_of(w.seen_rows, row) * (w.rows[row] - p->rows[row]);
            along_x += error * gx[row];
            along_y += error * gy[row];
        }
        // Adding and subtracting 1.5 * 2^23 rounds to the nearest whole number.
        const float2 fraction = fabs(vector - ((vector + 0x1.8p23f) - 0x1.8p23f));
        const float2 variance = fraction - fraction * fraction;
        const float2 slope =
            (float2)(total(along_x * w.seen_columns), total(along_y * w.seen_columns)) +
            spring * (vector - anchor) - variance.x * blur.lo - variance.y * blur.hi;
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
} candidates;

// What the last pass says about one patch.
typedef struct {
    float2 own;
    neighbours around;
    bool is_blank;
    bool borders_blank;
} prior;

// The indices of the eight cells that lie `reach` away from one. Where `between` is 1, the ring's
// middle is halfway from that cell to the next, and the ring is one cell narrower.
INLINE whole ring_around(grid cells, int2 centre, int reach, int2 between)
{
    const whole dx = (whole)(-1, 1, 0, 0, -1, 1, -1, 1), dy = (whole)(0, 0, -1, 1, -1, -1, 1, 1);
    const whole x = centre.x + reach * dx + (dx < 0 ? (whole)between.x : 0);
    const whole y = centre.y + reach * dy + (dy < 0 ? (whole)between.y : 0);
    return cells.origin + whole_within(y, 0, cells.height - 1) * cells.stride +
           whole_within(x, 0, cells.width - 1);
}

// The mean, weighted by confidence, of the coarser patches that a patch lies between. Taking only
// the first of them would shift the field at each level, and always in the same direction.
INLINE float2 mean_of_parents(global const float* patches, grid cells, int2 first, int2 between)
{
    float2 sum = 0.0f;
    float weights = 0.0f;
    UNROLLED_FOR (n, 4) {
        const int index =
            nearest_index(cells, first.x + (n & between.x), first.y + (n >> 1 & between.y));
        const float weight = fabs(patches[index + CONFIDENCE * cells.plane]) + 0.05f;
        sum += weight * vector_at(patches, cells, index);
        weights += weight;
    }
    return sum / weights;
}

INLINE prior prior_of(candidates from, global const float* patches, global const float* vectors,
                      int i, int j)
{
    const int2 parent = (int2)(i, j) >> from.level_shift;
    const int2 between = (int2)(i, j) & (from.vector_pitch == 1 ? from.level_shift : 0);
    global const float* confidences = patches + CONFIDENCE * from.patches.plane;
    const real nearby = gather_reals(confidences, ring_around(from.patches, parent, 1, between));
    const real votes = magnitude(nearby) + 0.05f;

    const int2 cell = (int2)(i, j) * from.vector_pitch >> from.level_shift;
    const whole ring = ring_around(from.vectors, cell, from.vector_pitch, between);
    const float scale = 1 << from.level_shift;

    prior earlier;
    earlier.own =
        scale * (between.x | between.y ? mean_of_parents(patches, from.patches, parent, between)
                                       : vector_at(vectors, from.vectors,
                                                   nearest_index(from.vectors, cell.x, cell.y)));
    earlier.around.u = scale * gather_reals(vectors, ring);
    earlier.around.v = scale * gather_reals(vectors + from.vectors.plane, ring);
    // The weights add up to less than 1, and to much less where the neighbours are doubtful.
    earlier.around.weight = votes * (1.0f / (total(votes) + 1.8f));
    earlier.is_blank = confidences[nearest_index(from.patches, parent.x, parent.y)] < 0.0f;
    earlier.borders_blank = !all_lanes(nearby >= 0.0f);
    return earlier;
}

// The best vector that flow_search found for a patch, with its error in .z. The error is MAXFLOAT
// if a distant row of the search matched as well, as it does on a repeating pattern.
INLINE float3 best_found(global const float2* found, int patch)
{
    float3 best = (float3)(0.0f, 0.0f, MAXFLOAT);
    for (int row = 0; row < SEARCH_ROWS; ++row) {
        const float2 entry = found[patch * SEARCH_ROWS + row];
        if (entry.y < best.z)
            best = (float3)(entry.x, row - SEARCH_Y, entry.y);
    }
    float rival = MAXFLOAT;
    for (int row = 0; row < SEARCH_ROWS; ++row) {
        const float error = found[patch * SEARCH_ROWS + row].y;
        rival = error < rival && fabs(row - SEARCH_Y - best.y) > 1.5f ? error : rival;
    }
    best.z = best.z + 0.01f < 0.95f * rival ? best.z : MAXFLOAT;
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
        UNROLLED_FOR (n, LANES) {
            vectors[count] = (float2)(lane_of(around.u, n), lane_of(around.v, n));
            const bool is_new = lane_of(gap, n) > apart;
            gap = least(gap, distances(around, vectors[count]) + (is_new ? 0.0f : 2 * apart));
            count += is_new;
        }
    }
    vectors[count] = wide.xy;
    count += wide.z < 0.47f * p->chance;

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
