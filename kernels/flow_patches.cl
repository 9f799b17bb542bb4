// The passes of optical flow that work on patches, after Dense Inverse Search (Kroeger, Timofte,
// Dai and Van Gool, 2016). common/ops/flow_estimator.cpp runs them.
// Vectors are in cells of the level.
#include "lib/flow_compare.cl"

// Like EACH_BLOCK, for work that is counted in patches.
#define EACH_PATCH(i, count)                                                                       \
    for (int i = WIDE_CORES ? 0 : get_global_id(0); i < (count); i = WIDE_CORES ? i + 1 : INT_MAX)

// The wide search tries every whole vector from (-16, -12) to (15, 12).
enum { SEARCH_X = 16, SEARCH_Y = 12, SEARCH_ROWS = 2 * SEARCH_Y + 1 };

INLINE int corner_of(int patch, int cells)
{
    return held(PATCH_PITCH * patch - PATCH / 2, cells > PATCH ? cells - PATCH : 0);
}

INLINE float2 vector_at(global const float* field, grid cells, int index)
{
    return (float2)(field[index], field[index + cells.plane]);
}

// ---- Matching ----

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
}

// Where a pass takes its candidates from. Matches Candidates in common/ops/flow_estimator.cpp.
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
    const real votes =
        magnitude(gather_reals(confidences, ring_around(from.patches, parent, from.spacing))) +
        0.05f;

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

// Gives each patch the best of its own earlier vector, its neighbours' and the wide search's, then
// refines that. `found` may be null. `is_coarse` says that a patch is too large for a real surface
// to show nothing in it.
kernel void flow_match(global float* restrict out, grid patches, global const float* first,
                       global const float* second, global const float* first_luma,
                       global const float* second_luma, grid cells, candidates from,
                       global const float* from_patches, global const float* from_vectors,
                       global const float2* found, int is_coarse)
{
    const int j = get_global_id(1);
    EACH_PATCH (i, j < patches.height ? patches.width : 0) {
        const int x = corner_of(i, cells.width), y = corner_of(j, cells.height);
        patch p;
        load_patch(&p, first, cells, x, y);

        const prior earlier = prior_of(from, from_patches, from_vectors, i, j);
        const float3 wide = found ? best_found(found, j * patches.width + i) : (float3)(MAXFLOAT);
        match best = best_candidate(&p, second, cells, earlier.own, earlier.around, wide);
        const match refined =
            compare(&p, second, cells, descend(&p, first, second, cells, best, earlier.around));
        if (refined.error < 1.2f * best.error)
            best = refined;

        // Full where the error is a fifth of chance, and none from four fifths.
        float confidence = bounded((0.8f - best.error / p.chance) * (1.0f / 0.6f), 0.0f, 1.0f) *
                           best.seen * p.strength / (p.strength + 0.05f);

        // Noise matches something a little by luck, so leaving the blank takes a better match.
        const int index = index_of(cells, x, y);
        const bool is_unmatched =
            best.error + 0.005f > (earlier.is_blank ? 0.78f : 0.99f) * p.strength;
        if (is_unmatched &&
            (is_coarse ? is_unchanged(first_luma, second_luma, cells, index) : earlier.is_blank)) {
            best.vector = 0.0f;
            confidence = BLANK;
        }

        // The luma at the patch's centre guides the vote.
        float4 middle = 0.0f;
        UNROLLED
        for (int row = -2; row < 2; ++row)
            middle +=
                load_four(first_luma, index_of(cells, PATCH_PITCH * i - 2, PATCH_PITCH * j + row));
        global float* result = out + index_of(patches, i, j);
        result[ALONG_U * patches.plane] = best.vector.x;
        result[ALONG_V * patches.plane] = best.vector.y;
        result[CONFIDENCE * patches.plane] = confidence;
        result[LUMA * patches.plane] = (middle.x + middle.y + middle.z + middle.w) * (1.0f / 16);
    }
}

// A pyramid loses small things that move far. This tries every vector for the patches that are
// still in doubt, and writes the best u and its error for each v.
kernel void flow_search(global float2* restrict found, global const float* matched, grid patches,
                        global const float* first, global const float* second, grid cells)
{
    const int j = get_global_id(1) / SEARCH_ROWS, search_row = get_global_id(1) % SEARCH_ROWS;
    EACH_PATCH (i, j < patches.height ? patches.width : 0) {
        const int x = corner_of(i, cells.width), y = corner_of(j, cells.height);
        const int to_y = y + search_row - SEARCH_Y;
        const float confidence = matched[index_of(patches, i, j) + CONFIDENCE * patches.plane];
        float2 best = (float2)(0.0f, MAXFLOAT);
        if (confidence < 0.5f && to_y >= 0 && to_y + PATCH <= cells.height) {
            // Here the lanes are neighbouring vectors.
            enum { BLOCKS = 2 * SEARCH_X / LANES };
            real errors[BLOCKS] = {0.0f};
            NOT_UNROLLED
            for (int row = 0; row < PATCH; ++row)
                UNROLLED
            for (int column = 0; column < PATCH; ++column)
                UNROLLED
            for (int n = 0; n < BLOCKS; ++n)
                errors[n] += magnitude(
                    load_unaligned_reals(
                        second, index_of(cells, x - SEARCH_X + n * LANES + column, to_y + row)) -
                    first[index_of(cells, x + column, y + row)]);
            UNROLLED
            for (int n = 0; n < 2 * SEARCH_X; ++n) {
                const int u = n - SEARCH_X;
                const float error =
                    lane_of(errors[n / LANES], n % LANES) * (1.0f / (PATCH * PATCH));
                best = error < best.y && x + u >= 0 && x + u + PATCH <= cells.width
                           ? (float2)(u, error)
                           : best;
            }
        }
        found[(j * patches.width + i) * SEARCH_ROWS + search_row] = best;
    }
}

// ---- From patches to cells ----

// Fills the 4x4 cells between four patches' centres. Each cell favours the vectors that match its
// own 3x3 surroundings. Here a `real` holds two rows of those cells.
kernel void flow_densify(global float* restrict field, grid cells, global const float* first,
                         global const float* second, global const float* matched, grid patches)
{
    const int j = get_global_id(1), y = PATCH_PITCH * j;
    EACH_PATCH (i, j < patches.height - 1 ? patches.width - 1 : 0) {
        const int x = PATCH_PITCH * i;
        float2 vectors[4];
        UNROLLED
        for (int n = 0; n < 4; ++n)
            vectors[n] = vector_at(matched, patches, index_of(patches, i + n % 2, j + n / 2));
        const real spread = (real)(vectors[0] - vectors[3], vectors[1] - vectors[2],
                                   vectors[0] - vectors[1], vectors[0] - vectors[2]);
        const bool agree = total(magnitude(spread)) < 0.5f;

        real sum_u[2] = {0.0f}, sum_v[2] = {0.0f}, sum[2] = {0.0f};
        UNROLLED
        for (int n = 0; n < 4; ++n) {
            real fit[2] = {(real)1.0f, (real)1.0f};
            if (!agree) {
                window w;
                load_window(&w, second, cells, (float2)(x - 1, y - 1) + vectors[n]);
                const float unseen = 0.4f;
                real errors[6];
                UNROLLED
                for (int row = 0; row < 6; ++row)
                    errors[row] = lerp(
                        unseen,
                        magnitude(w.rows[row] -
                                  load_unaligned_reals(first, index_of(cells, x - 1, y - 1 + row))),
                        lane_of(w.seen_rows, row) * w.seen_columns);
                UNROLLED
                for (int pair = 0; pair < 2; ++pair) {
                    const real shared = errors[2 * pair + 1] + errors[2 * pair + 2];
                    const real upper = errors[2 * pair] + shared,
                               lower = shared + errors[2 * pair + 3];
                    const real error = (real)(upper.s0123, lower.s0123) +
                                       (real)(upper.s1234, lower.s1234) +
                                       (real)(upper.s2345, lower.s2345);
                    fit[pair] = rough_inverse(squared(squared(error * (1.0f / 9) + 0.04f)));
                }
            }
            const float confidence =
                matched[index_of(patches, i + n % 2, j + n / 2) + CONFIDENCE * patches.plane];
            UNROLLED
            for (int pair = 0; pair < 2; ++pair) {
                const real right = (to_real(LANE_INDEX % 4) + 0.5f) * 0.25f;
                const real down = (to_real(LANE_INDEX / 4 + 2 * pair) + 0.5f) * 0.25f;
                const real nearness = (n % 2 ? right : 1.0f - right) * (n / 2 ? down : 1.0f - down);
                const real weight = fit[pair] * (nearness + 0.05f) * (magnitude(confidence) + 0.2f);
                sum_u[pair] += weight * vectors[n].x;
                sum_v[pair] += weight * vectors[n].y;
                sum[pair] += weight;
            }
        }
        UNROLLED
        for (int pair = 0; pair < 2; ++pair) {
            const real scale = quotient(1.0f, sum[pair]);
            const real u = sum_u[pair] * scale, v = sum_v[pair] * scale;
            global float* upper = field + index_of(cells, x, y + 2 * pair);
            *(global float4*)upper = u.lo;
            *(global float4*)(upper + cells.stride) = u.hi;
            *(global float4*)(upper + cells.plane) = v.lo;
            *(global float4*)(upper + cells.plane + cells.stride) = v.hi;
        }
    }
}

// Matches FlowSample in common/ops/flow_summary.hpp.
typedef struct {
    float x, y, u, v, confidence, coarse_confidence, structure;
} sample;

INLINE float slope_at(global const float* luma, grid cells, int index)
{
    return fabs(luma[index + 1] - luma[index - 1]) +
           fabs(luma[index + cells.stride] - luma[index - cells.stride]);
}

// A lattice of samples for the host. `step` is the pixels in a cell of the finest level, and the
// coarse level lies `levels` above that.
kernel void flow_survey(global sample* samples, int columns, int rows, global const float* matched,
                        grid patches, float step, global const float* coarse_matched,
                        grid coarse_patches, global const float* first_luma,
                        global const float* second_luma, grid coarse, int levels)
{
    const int row = get_global_id(1);
    EACH_PATCH (column, row < rows ? columns : 0) {
        const int i = (2 * column + 1) * patches.width / (2 * columns);
        const int j = (2 * row + 1) * patches.height / (2 * rows);
        const int index = index_of(patches, i, j);
        const int cell =
            nearest_index(coarse, PATCH_PITCH * i >> levels, PATCH_PITCH * j >> levels);
        const int coarse_index =
            nearest_index(coarse_patches, (2 * i >> levels) + 1 >> 1, (2 * j >> levels) + 1 >> 1);
        const float2 vector = step * vector_at(matched, patches, index);
        samples[row * columns + column] =
            (sample){step * PATCH_PITCH * i - 0.5f,
                     step * PATCH_PITCH * j - 0.5f,
                     vector.x,
                     vector.y,
                     fmax(matched[index + CONFIDENCE * patches.plane], 0.0f),
                     coarse_matched[coarse_index + CONFIDENCE * coarse_patches.plane],
                     fmax(slope_at(first_luma, coarse, cell), slope_at(second_luma, coarse, cell))};
    }
}
