// The passes of optical flow that visit every cell of a grid: building the pyramid, filtering a
// field, and variational refinement. gst/shared/flow/pyramid.cpp and estimator.cpp run them.
// Vectors are in cells.
#include "lib/draw.cl"
#include "lib/filtering.cl"
#include "shared/flow/patch.cl"

// The position of LANES neighbouring cells, in any plane of a grid.
typedef struct {
    int index, stride;
} grid_block;

INLINE grid_block block_at(grid cells, int x, int y)
{
    return (grid_block){index_of(cells, x, y), cells.stride};
}

INLINE real load_block(global const float* plane, grid_block block)
{
    return load_reals(plane, block.index);
}

// Loads the cells that lie dx columns to the right of the block's, and dy rows below them.
INLINE real load_near(global const float* plane, grid_block block, int dx, int dy)
{
    return load_unaligned_reals(plane + block.index + (long)dy * block.stride, dx);
}

INLINE void store_block(global float* plane, grid_block block, real values)
{
    store_reals(plane, block.index, values);
}

// ---- The pyramid ----

// A soft census transform: it measures how much brighter a cell is than the ring of cells around
// it. Each difference counts twice. The first term saturates at one 8-bit level, so that faint
// detail counts and the lighting matters little. The second saturates at `strong`, so that a thin,
// strong shape outweighs the faint detail behind it.
INLINE real census(global const float* luma, grid_block block, int reach, float strong,
                   float strong_weight)
{
    const float faint = 0.004f;
    real sum = 0.0f;
    UNROLLED_FOR (side, 8) {
        const int2 ring[] = {{1, 1}, {1, -1}, {-1, 1}, {-1, -1}, {2, 0}, {-2, 0}, {0, 2}, {0, -2}};
        const real step = load_block(luma, block) -
                          load_near(luma, block, reach * ring[side].x, reach * ring[side].y);
        sum += step * (rough_inverse_root(step * step + faint * faint) +
                       strong_weight * rough_inverse_root(step * step + strong * strong));
    }
    return sum * (1.0f / 7);
}

// The texture is what patches are compared on. `breadth`, from 0 to 1, mixes in a census whose ring
// is twice as wide.
INLINE real texture_of(global const float* luma, grid_block block, float breadth)
{
    const real fine = census(luma, block, 1, 0.1f, 1.8f);
    return breadth > 0.0f ? lerp(fine, census(luma, block, 2, 0.3f, 1.0f), breadth) : fine;
}

INLINE real filtered_columns(global const float* luma, grid_block block, int dx)
{
    return load_near(luma, block, dx, -1) + load_near(luma, block, dx, 2) +
           3.0f * (load_near(luma, block, dx, 0) + load_near(luma, block, dx, 1));
}

// Filters with the weights 1, 3, 3, 1 on both axes, and keeps every second cell.
INLINE real halved(global const float* luma, grid_block block)
{
    const real a = filtered_columns(luma, block, -1), b = filtered_columns(luma, block, LANES - 1);
    const real c = filtered_columns(luma, block, 1), d = filtered_columns(luma, block, LANES + 1);
    return ((real)(a.even, b.even) + (real)(c.odd, d.odd) +
            3.0f * ((real)(a.odd, b.odd) + (real)(c.even, d.even))) *
           (1.0f / 64);
}

// The first `texture_rows` rows of work make this level's texture, and the rest
// the next level's luma.
kernel void flow_level(global const float* restrict luma, grid cells,
                       global float* restrict texture, int texture_rows,
                       global float* restrict next_luma, grid next, float breadth)
{
    const int row = get_global_id(1);
    if (row < texture_rows) {
        FILL_WITH_MARGIN(texture, cells, row, x, y,
                         texture_of(luma, block_at(cells, x, y), breadth))
    } else if (next_luma) {
        FILL_WITH_MARGIN(next_luma, next, row - texture_rows, x, y,
                         halved(luma, block_at(cells, 2 * x, 2 * y)))
    }
}

// ---- Filters ----

// Moves from the weighted mean of nine vectors to their densest cluster. Like a median it drops
// outliers and keeps edges, and it also averages within the cluster.
INLINE void find_mode(const real* u, const real* v, const real* weights, real spread, int steps,
                      real* mode_u, real* mode_v)
{
    UNROLLED
    for (int step = 0; step <= steps; ++step) {
        real sum_u = 0.0f, sum_v = 0.0f, sum = 1e-20f;
        UNROLLED_FOR (n, 9) {
            real weight = weights[n];
            if (step > 0)
                weight *= rough_inverse(squared(u[n] - *mode_u) + squared(v[n] - *mode_v) +
                                        spread * spread);
            sum_u += weight * u[n];
            sum_v += weight * v[n];
            sum += weight;
        }
        const real scale = quotient(1.0f, sum);
        *mode_u = sum_u * scale;
        *mode_v = sum_v * scale;
    }
}

// A weight that falls from 1 to a half where two lumas differ by `step`. An edge in the picture is
// often an edge in the flow too, so vectors should not spread across it.
INLINE real likeness(real one, real other, float step)
{
    return rough_inverse(1.0f + squared((one - other) * (1.0f / step)));
}

// Gives doubtful patches the motion of confident ones nearby that look like them.
kernel void flow_vote(global float* restrict out, global const float* restrict patches, grid cells,
                      int spacing)
{
    global const float* confidence = patches + CONFIDENCE * cells.plane;
    global const float* luma = patches + LUMA * cells.plane;
    EACH_GRID_BLOCK (cells, x, y) {
        const grid_block block = block_at(cells, x, y);
        real u[9], v[9], weights[9], votes = 0.0f, blank_votes = 0.0f;
        UNROLLED_FOR (n, 9) {
            const int dx = (n % 3 - 1) * spacing, dy = (n / 3 - 1) * spacing;
            const real vote =
                (squared(load_near(confidence, block, dx, dy)) + 0.001f) *
                likeness(load_near(luma, block, dx, dy), load_block(luma, block), 0.03f);
            u[n] = load_near(patches, block, dx, dy);
            v[n] = load_near(patches + cells.plane, block, dx, dy);
            weights[n] = on_grid(cells, x + dx, y + dy) ? vote : 0.0f;
            votes += weights[n];
            blank_votes += load_near(confidence, block, dx, dy) < 0.0f ? weights[n] : 0.0f;
        }
        weights[4] *= 2.0f;
        real mode_u, mode_v;
        // For a doubtful patch the cluster is wider, so it gets a vector nearer to the mean.
        const real spread = 0.2f + 3.0f * unit(1.0f - 1.5f * load_block(confidence, block));
        find_mode(u, v, weights, spread, 3, &mode_u, &mode_v);

        const whole was_blank = load_block(confidence, block) < 0.0f;
        const whole is_blank = was_blank | (blank_votes > 0.7f * votes);
        const real borrowed = root(most(votes - blank_votes, 0.0f)) * (1.0f / 9);
        store_block(out, block, was_blank ? 0.0f : mode_u);
        store_block(out + cells.plane, block, was_blank ? 0.0f : mode_v);
        store_block(out + CONFIDENCE * cells.plane, block,
                    is_blank ? BLANK : most(load_block(confidence, block), borrowed));
        store_block(out + LUMA * cells.plane, block, load_block(luma, block));
    }
}

// Moves the edges of a field onto the nearby edges of the picture.
kernel void flow_snap(global float* restrict out, global const float* restrict field,
                      global const float* restrict luma, grid cells)
{
    EACH_GRID_BLOCK (cells, x, y) {
        const grid_block block = block_at(cells, x, y);
        real u[9], v[9], weights[9];
        UNROLLED_FOR (n, 9) {
            const int dx = (n % 3 - 1) * 3, dy = (n / 3 - 1) * 3;
            u[n] = load_near(field, block, dx, dy);
            v[n] = load_near(field + cells.plane, block, dx, dy);
            weights[n] = on_grid(cells, x + dx, y + dy) ? likeness(load_near(luma, block, dx, dy),
                                                                   load_block(luma, block), 0.033f)
                                                        : 0.0f;
        }
        real mode_u, mode_v;
        find_mode(u, v, weights, 0.1f, 2, &mode_u, &mode_v);
        store_block(out, block, mode_u);
        store_block(out + cells.plane, block, mode_v);
    }
}

// ---- Variational refinement: constant luma and gradients, and total variation of the field ----

// One work-item finds the mean luma and the mean gradient of the coarsest level. Comparing those of
// two frames shows how the brightness and the contrast have changed.
kernel void flow_light(global float2* light, global const float* luma, grid cells)
{
    real sum = 0.0f, slopes = 0.0f;
    for (int y = 0; y < cells.height; ++y)
        for (int x = 0; x < cells.width; x += LANES) {
            const grid_block block = block_at(cells, x, y);
            const real steps = magnitude(load_near(luma, block, 1, 0) - load_block(luma, block)) +
                               magnitude(load_near(luma, block, 0, 1) - load_block(luma, block));
            sum += on_grid(cells, x, y) ? load_block(luma, block) : 0.0f;
            slopes += on_grid(cells, x, y) ? steps + 0.002f : 0.0f;
        }
    *light = (float2)(total(sum), total(slopes)) / (float)(cells.width * cells.height);
}

// The weights of a cubic B-spline for the samples at -1, 0, 1 and 2, from a position t in 0 to 1.
INLINE void spline_weights(real t, real* weights)
{
    const real rest = 1.0f - t;
    weights[0] = rest * rest * rest * (1.0f / 6);
    weights[1] = 2.0f / 3 + t * t * (0.5f * t - 1.0f);
    weights[2] = 2.0f / 3 + rest * rest * (0.5f * rest - 1.0f);
    weights[3] = t * t * t * (1.0f / 6);
}

// Samples a plane through a B-spline, at positions that lie on the grid.
INLINE real gather_spline(global const float* plane, grid cells, real x, real y)
{
    const whole corner = cells.origin + (to_whole(y) - 1) * cells.stride + to_whole(x) - 1;
    real across[4], down[4];
    spline_weights(x - to_real(to_whole(x)), across);
    spline_weights(y - to_real(to_whole(y)), down);

    // Each lane loads its four rows as vectors, which takes a quarter of the loads of a gather.
#define ROW(digit, row) down[row].s##digit* load_four(plane, corner.s##digit + (row)*cells.stride)
#define BLEND(digit) columns_##digit = ROW(digit, 0) + ROW(digit, 1) + ROW(digit, 2) + ROW(digit, 3)
#define FIRST(digit) columns_##digit.s0
#define SECOND(digit) columns_##digit.s1
#define THIRD(digit) columns_##digit.s2
#define FOURTH(digit) columns_##digit.s3
    const float4 EACH_LANE(BLEND);
    return across[0] * (real)(EACH_LANE(FIRST)) + across[1] * (real)(EACH_LANE(SECOND)) +
           across[2] * (real)(EACH_LANE(THIRD)) + across[3] * (real)(EACH_LANE(FOURTH));
#undef ROW
#undef BLEND
#undef FIRST
#undef SECOND
#undef THIRD
#undef FOURTH
}

// Samples a plane through the same B-spline at whole positions, where its weights are 1, 4, 1.
INLINE real load_spline(global const float* plane, grid_block block)
{
    real rows[3];
    UNROLLED_FOR (n, 3)
        rows[n] = 4.0f * load_near(plane, block, 0, n - 1) + load_near(plane, block, -1, n - 1) +
                  load_near(plane, block, 1, n - 1);
    return (4.0f * rows[1] + rows[0] + rows[2]) * (1.0f / 36);
}

// Writes two planes: the second frame's luma, warped onto the first by the field, and the first
// frame's luma. Both go through a B-spline, which blurs equally at every position. If only one were
// blurred, the difference would be taken for motion, and that error would add up along a track.
kernel void flow_align(global float* restrict out, global const float* restrict first,
                       global const float* restrict second, global const float* restrict field,
                       grid cells)
{
    EACH_GRID_BLOCK (cells, x, y) {
        const grid_block block = block_at(cells, x, y);
        const real to_x =
            within(to_real(x + LANE_INDEX) + load_block(field, block), 0.0f, cells.width - 1);
        const real to_y =
            within((float)y + load_block(field + cells.plane, block), 0.0f, cells.height - 1);
        store_block(out, block, gather_spline(second, cells, to_x, to_y));
        store_block(out + cells.plane, block, load_spline(first, block));
    }
}

// The planes of each cell's equations: (UU UV; UV VV) (u; v) = (U_SIDE; V_SIDE), and how strongly
// it is tied to the cells on its right and below.
enum { UU, UV, VV, U_SIDE, V_SIDE, TIE_RIGHT, TIE_DOWN };

// The weight that makes least squares minimise the absolute error. It falls faster at large
// distances, where the frames do not match at all.
INLINE real robust_weight(real squared_distance)
{
    return rough_inverse_root(squared_distance + 0.01f) *
           rough_inverse(1.0f + 0.3f * squared_distance);
}

// How strongly the vector of a cell is tied to that of its neighbour at (dx, dy).
INLINE real tie_to(global const float* luma, grid_block block, int dx, int dy)
{
    return 1.8f *
           (0.05f + likeness(load_near(luma, block, dx, dy), load_block(luma, block), 0.05f));
}

// Sets up each cell's equations, linearised around `field`. `aligned` comes from flow_align.
kernel void flow_linearise(global float* restrict terms, global const float* restrict aligned,
                           global const float* restrict field, grid cells,
                           global const float* restrict patches, grid patch_cells,
                           global const float2* first_light, global const float2* second_light)
{
    global const float* first = aligned + cells.plane;
    // A change of contrast is divided out of the gradients. Luma itself is compared only while the
    // brightness is steady.
    const float gain = (*first_light).y / (*second_light).y;
    const float steadiness = 1.0f - fmin(fabs((*first_light).x - (*second_light).x) / 0.02f, 1.0f);
    EACH_GRID_BLOCK (cells, x, y) {
        const grid_block block = block_at(cells, x, y);
        // The 3x3 cells around each one: the mean of the two frames, and their difference.
        real mean[3][3], change[3][3];
        UNROLLED_FOR (n, 9) {
            const real before = load_near(first, block, n % 3 - 1, n / 3 - 1);
            const real after = gain * load_near(aligned, block, n % 3 - 1, n / 3 - 1);
            mean[n / 3][n % 3] = 0.5f * (after + before);
            change[n / 3][n % 3] = after - before;
        }
        // The first and second derivatives of luma, in x, y and time.
        const real gx = 0.5f * (mean[1][2] - mean[1][0]);
        const real gy = 0.5f * (mean[2][1] - mean[0][1]);
        const real gt = load_block(aligned, block) - load_block(first, block);
        const real xx = mean[1][2] + mean[1][0] - 2.0f * mean[1][1];
        const real yy = mean[2][1] + mean[0][1] - 2.0f * mean[1][1];
        const real xy = 0.25f * (mean[2][2] + mean[0][0] - mean[0][2] - mean[2][0]);
        const real xt = 0.5f * (change[1][2] - change[1][0]);
        const real yt = 0.5f * (change[2][1] - change[0][1]);

        // Dividing by its slope turns each residual into a distance.
        const float noise = 0.008f;
        real along_luma = rough_inverse(gx * gx + gy * gy + noise * noise);
        real along_x = rough_inverse(xx * xx + xy * xy + noise * noise);
        real along_y = rough_inverse(yy * yy + xy * xy + noise * noise);
        const real confidence = gather_reals(
            patches + CONFIDENCE * patch_cells.plane,
            index_of(patch_cells, x / PATCH_PITCH, (y + PATCH_PITCH / 2) / PATCH_PITCH) +
                (LANE_INDEX + PATCH_PITCH / 2) / PATCH_PITCH);
        const real u = load_block(field, block), v = load_block(field + cells.plane, block);
        const real column = to_real(x + LANE_INDEX), row = y;
        const float right = cells.width - 1, bottom = cells.height - 1;
        const whole is_seen = (least(column, column + u) > 0.0f) &
                              (most(column, column + u) < right) & (least(row, row + v) > 0.0f) &
                              (most(row, row + v) < bottom);
        const real trust = is_seen ? unit(4.0f * confidence) : 0.0f;
        const real weight = trust * robust_weight(along_x * xt * xt + along_y * yt * yt);
        along_luma *= 0.3f * steadiness * trust * robust_weight(along_luma * gt * gt);
        along_x *= weight;
        along_y *= weight;

        const real uu = along_luma * gx * gx + along_x * xx * xx + along_y * xy * xy;
        const real uv = along_luma * gx * gy + (along_x * xx + along_y * yy) * xy;
        const real vv = along_luma * gy * gy + along_x * xy * xy + along_y * yy * yy;
        store_block(terms + UU * cells.plane, block, uu);
        store_block(terms + UV * cells.plane, block, uv);
        store_block(terms + VV * cells.plane, block, vv);
        store_block(terms + U_SIDE * cells.plane, block,
                    uu * u + uv * v - along_luma * gx * gt - along_x * xx * xt - along_y * xy * yt);
        store_block(terms + V_SIDE * cells.plane, block,
                    uv * u + vv * v - along_luma * gy * gt - along_x * xy * xt - along_y * yy * yt);
        store_block(terms + TIE_RIGHT * cells.plane, block, tie_to(first, block, 1, 0));
        store_block(terms + TIE_DOWN * cells.plane, block, tie_to(first, block, 0, 1));
    }
}

// Takes one Jacobi step from `field`. To converge faster, it then adds `momentum` times the change
// since `before`, which is the field of the step before. `out` may be `before`.
kernel void flow_relax(global float* out, global const float* restrict field,
                       global const float* before, global const float* restrict terms, grid cells,
                       float momentum)
{
    EACH_GRID_BLOCK (cells, x, y) {
        const grid_block block = block_at(cells, x, y);
        const real u = load_block(field, block), v = load_block(field + cells.plane, block);
        real ties = 1e-4f, pull_u = 0.0f, pull_v = 0.0f;
        UNROLLED_FOR (side, 4) {
            const int2 sides[] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
            const int dx = sides[side].x, dy = sides[side].y;
            const real du = load_near(field, block, dx, dy) - u,
                       dv = load_near(field + cells.plane, block, dx, dy) - v;
            real tie = load_near(terms + (dx ? TIE_RIGHT : TIE_DOWN) * cells.plane, block,
                                 -(dx < 0), -(dy < 0));
            tie *= rough_inverse_root(du * du + dv * dv + 0.001f);
            tie = on_grid(cells, x + dx, y + dy) ? tie : 0.0f;
            ties += tie;
            pull_u += tie * du;
            pull_v += tie * dv;
        }
        real term[TIE_RIGHT];
        UNROLLED_FOR (n, TIE_RIGHT)
            term[n] = load_block(terms + n * cells.plane, block);
        pull_u += term[U_SIDE] - term[UU] * u - term[UV] * v;
        pull_v += term[V_SIDE] - term[UV] * u - term[VV] * v;

        // The extra twentieth damps a chequerboard pattern, which Jacobi's method would keep.
        const real uu = term[UU] + 1.05f * ties, uv = term[UV], vv = term[VV] + 1.05f * ties;
        const real scale = quotient(1.0f, most(uu * vv - uv * uv, ties * ties));
        const real new_u = u + (vv * pull_u - uv * pull_v) * scale;
        const real new_v = v + (uu * pull_v - uv * pull_u) * scale;
        const whole is_on_grid = on_grid(cells, x, y);
        store_block(out, block,
                    is_on_grid ? new_u + momentum * (new_u - load_block(before, block)) : 0.0f);
        store_block(out + cells.plane, block,
                    is_on_grid
                        ? new_v + momentum * (new_v - load_block(before + cells.plane, block))
                        : 0.0f);
    }
}
