// The passes of optical flow that work on patches, after Dense Inverse Search (Kroeger, Timofte,
// Dai and Van Gool, 2016). gst/shared/flow/estimator.cpp runs them. Vectors are in cells of the
// level.
#include "shared/flow/match.cl"
#include "shared/flow/moire.cl"

INLINE int corner_of(int patch, int cells)
{
    return held(PATCH_PITCH * patch - PATCH / 2, cells > PATCH ? cells - PATCH : 0);
}

// ---- Matching ----

// What a level may do with blank areas. They start only at coarse levels, where a patch is so large
// that a real surface would show something in it. One level down they may grow towards the edges of
// things, and below that they are only inherited.
enum { INHERIT, GROW, START };

// Gives each patch the best of its own earlier vector, its neighbours' and the wide search's, then
// refines that. `found` may be null.
kernel void flow_match(global float* restrict out, grid patches, global const float* first,
                       global const float* second, global const float* first_luma,
                       global const float* second_luma, grid cells, candidates from,
                       global const float* from_patches, global const float* from_vectors,
                       global const float2* found, int blanks, int steps, int is_precise,
                       finer_levels finer, global const float* below,
                       global const float* further_below)
{
    const int j = get_global_id(1);
    EACH_PATCH (i, j < patches.height ? patches.width : 0) {
        const int x = corner_of(i, cells.width), y = corner_of(j, cells.height);
        patch p;
        load_patch(&p, first, cells, x, y);

        const prior earlier = prior_of(from, from_patches, from_vectors, i, j);
        const float3 wide = found ? best_found(found, j * patches.width + i) : (float3)(MAXFLOAT);
        const match start = best_candidate(&p, second, cells, earlier.own, earlier.around, wide);
        match best =
            compare(&p, second, cells,
                    descend(&p, first, second, cells, start, earlier.around, steps, is_precise));
        if (best.error > 1.4f * start.error)
            best = start;

        // Confidence falls from 1 to 0 as the error rises from 0.2 to 0.8 of a chance match's.
        float confidence = bounded((0.8f - best.error / p.chance) * (1.0f / 0.6f), 0.0f, 1.0f) *
                           best.seen * p.strength / (p.strength + 0.05f);

        // Noise always matches a little by luck, so a blank patch needs a clear match to stop being
        // blank.
        const int index = index_of(cells, x, y);
        const bool is_unmatched =
            best.error + 0.005f > (earlier.is_blank ? 0.78f : 0.99f) * p.strength;
        const bool may_turn_blank = blanks == START || (blanks == GROW && earlier.borders_blank);
        if (is_unmatched &&
            ((earlier.is_blank && blanks != START) ||
             (may_turn_blank && is_unchanged(first_luma, second_luma, cells, index)))) {
            best.vector = 0.0f;
            confidence = BLANK;
        }
        if (is_moire(first_luma, cells, x + PATCH / 2, y + PATCH / 2, finer, below,
                     further_below)) {
            best.vector = earlier.own;
            confidence = 0.0f;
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
        if (confidence < 0.65f && to_y >= 0 && to_y + PATCH <= cells.height) {
            // Here the lanes are neighbouring vectors.
            enum { BLOCKS = 2 * SEARCH_X / LANES };
            real errors[BLOCKS] = {0.0f};
            NOT_UNROLLED
            for (int row = 0; row < PATCH; ++row)
                UNROLLED_FOR (column, PATCH)
                    UNROLLED_FOR (n, BLOCKS)
                        errors[n] +=
                            magnitude(load_unaligned_reals(
                                          second, index_of(cells, x - SEARCH_X + n * LANES + column,
                                                           to_y + row)) -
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
        UNROLLED_FOR (n, 4)
            vectors[n] = vector_at(matched, patches, index_of(patches, i + n % 2, j + n / 2));
        const real spread = (real)(vectors[0] - vectors[3], vectors[1] - vectors[2],
                                   vectors[0] - vectors[1], vectors[0] - vectors[2]);
        const bool agree = total(magnitude(spread)) < 0.5f;

        real sum_u[2] = {0.0f}, sum_v[2] = {0.0f}, sum[2] = {0.0f};
        UNROLLED_FOR (n, 4) {
            real fit[2] = {(real)1.0f, (real)1.0f};
            if (!agree) {
                window w;
                load_window(&w, second, cells, (float2)(x - 1, y - 1) + vectors[n]);
                const float unseen = 0.4f;
                real errors[6];
                UNROLLED_FOR (row, 6)
                    errors[row] = lerp(
                        unseen,
                        magnitude(w.rows[row] -
                                  load_unaligned_reals(first, index_of(cells, x - 1, y - 1 + row))),
                        lane_of(w.seen_rows, row) * w.seen_columns);
                UNROLLED_FOR (pair, 2) {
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
            UNROLLED_FOR (pair, 2) {
                const real right = (to_real(LANE_INDEX % 4) + 0.5f) * 0.25f;
                const real down = (to_real(LANE_INDEX / 4 + 2 * pair) + 0.5f) * 0.25f;
                const real nearness = (n % 2 ? right : 1.0f - right) * (n / 2 ? down : 1.0f - down);
                const real weight = fit[pair] * (nearness + 0.05f) * (magnitude(confidence) + 0.2f);
                sum_u[pair] += weight * vectors[n].x;
                sum_v[pair] += weight * vectors[n].y;
                sum[pair] += weight;
            }
        }
        UNROLLED_FOR (pair, 2) {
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

// Matches FlowSample in gst/shared/flow/summary.hpp.
typedef struct {
    float x, y, u, v, confidence, coarse_confidence, structure;
} sample;

INLINE float slope_at(global const float* luma, grid cells, int index)
{
    return fabs(luma[index + 1] - luma[index - 1]) +
           fabs(luma[index + cells.stride] - luma[index - cells.stride]);
}

// Writes a lattice of samples for the host. A cell of the finest level is `step` pixels wide, and
// the coarse level lies `levels` levels above that one.
kernel void flow_survey(global sample* samples, int columns, int rows, global const float* matched,
                        grid patches, grid cells, float step, global const float* coarse_matched,
                        grid coarse_patches, global const float* first_luma,
                        global const float* second_luma, grid coarse, int levels,
                        finer_levels finer, global const float* below,
                        global const float* further_below)
{
    const int row = get_global_id(1);
    EACH_PATCH (column, row < rows ? columns : 0) {
        const int i = (2 * column + 1) * patches.width / (2 * columns);
        const int j = (2 * row + 1) * patches.height / (2 * rows);
        const int index = index_of(patches, i, j);
        const int x = PATCH_PITCH * i >> levels, y = PATCH_PITCH * j >> levels;
        const int cell = nearest_index(coarse, x, y);
        const int coarse_index =
            nearest_index(coarse_patches, ((2 * i >> levels) + 1) / 2, ((2 * j >> levels) + 1) / 2);
        const float coarse_confidence =
            coarse_matched[coarse_index + CONFIDENCE * coarse_patches.plane];
        // Moire is never matched, so it must not count towards a cut.
        const bool counts = coarse_confidence > 0.4f ||
                            !is_moire(first_luma, coarse, x, y, finer, below, further_below);
        const float2 vector = step * vector_at(matched, patches, index);
        samples[row * columns + column] = (sample){
            step * (corner_of(i, cells.width) + PATCH / 2) - 0.5f,
            step * (corner_of(j, cells.height) + PATCH / 2) - 0.5f,
            vector.x,
            vector.y,
            fmax(matched[index + CONFIDENCE * patches.plane], 0.0f),
            coarse_confidence,
            counts ? fmax(slope_at(first_luma, coarse, cell), slope_at(second_luma, coarse, cell))
                   : 0.0f};
    }
}
