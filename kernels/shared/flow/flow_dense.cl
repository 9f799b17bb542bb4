// The passes of optical flow that visit every cell of a grid: building the pyramid, filtering a
// field, and variational refinement. common/ops/flow_*.cpp run them. Vectors are in cells.
#include "lib/draw.cl"
#include "lib/filtering.cl"
#include "shared/flow/patch.cl"

// These read a plane at the block `index` of the grid `cells`, which every function here so names.
#define NEAR(plane, dx, dy) load_unaligned_reals(plane + index + (long)(dy)*cells.stride, dx)
#define HERE(plane) load_reals(plane, index)

// ---- The pyramid ----

// A soft census: how far a cell stands above the ring around it. Part of each comparison saturates
// at one 8-bit level, so that faint detail counts and light matters little. The other part
// saturates at `strong`, so that a thin, strong shape is not outvoted by the faint detail behind
// it.
INLINE real census(global const float* luma, grid cells, int index, int reach, float strong,
                   float strong_weight)
{
    const float faint = 0.004f;
    real sum = 0.0f;
    UNROLLED
    for (int side = 0; side < 8; ++side) {
        const int2 ring[] = {{1, 1}, {1, -1}, {-1, 1}, {-1, -1}, {2, 0}, {-2, 0}, {0, 2}, {0, -2}};
        const real step = HERE(luma) - NEAR(luma, reach * ring[side].x, reach * ring[side].y);
        sum += step * (rough_inverse_root(step * step + faint * faint) +
                       strong_weight * rough_inverse_root(step * step + strong * strong));
    }
    return sum * (1.0f / 7);
}

// `breadth` is the share of a census with a ring twice as wide.
INLINE real texture_of(global const float* luma, grid cells, int index, float breadth)
{
    const real fine = census(luma, cells, index, 1, 0.1f, 1.8f);
    return breadth > 0.0f ? lerp(fine, census(luma, cells, index, 2, 0.3f, 1.0f), breadth) : fine;
}

// Filters 1-3-3-1 on both axes, and keeps every second cell.
INLINE real halved(global const float* luma, grid cells, int index)
{
#define COLUMNS(dx)                                                                                \
    (NEAR(luma, dx, -1) + NEAR(luma, dx, 2) + 3.0f * (NEAR(luma, dx, 0) + NEAR(luma, dx, 1)))
    const real a = COLUMNS(-1), b = COLUMNS(LANES - 1), c = COLUMNS(1), d = COLUMNS(LANES + 1);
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
                         texture_of(luma, cells, index_of(cells, x, y), breadth))
    } else if (next_luma) {
        FILL_WITH_MARGIN(next_luma, next, row - texture_rows, x, y,
                         halved(luma, cells, index_of(cells, 2 * x, 2 * y)))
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
        UNROLLED
        for (int n = 0; n < 9; ++n) {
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

// Falls to a half where two lumas differ by `step`: an edge in the picture may be one in the flow.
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
        const int index = index_of(cells, x, y);
        real u[9], v[9], weights[9], votes = 0.0f, blank_votes = 0.0f;
        UNROLLED
        for (int n = 0; n < 9; ++n) {
            const int dx = (n % 3 - 1) * spacing, dy = (n / 3 - 1) * spacing;
            const real vote = (squared(NEAR(confidence, dx, dy)) + 0.001f) *
                              likeness(NEAR(luma, dx, dy), HERE(luma), 0.03f);
            u[n] = NEAR(patches, dx, dy);
            v[n] = NEAR(patches + cells.plane, dx, dy);
            weights[n] = on_grid(cells, x + dx, y + dy) ? vote : 0.0f;
            votes += weights[n];
            blank_votes += NEAR(confidence, dx, dy) < 0.0f ? weights[n] : 0.0f;
        }
        weights[4] *= 2.0f;
        real mode_u, mode_v;
        // A doubtful patch takes something nearer to the mean, which is never far wrong.
        const real spread = 0.2f + 3.0f * unit(1.0f - 1.5f * HERE(confidence));
        find_mode(u, v, weights, spread, 3, &mode_u, &mode_v);

        const whole was_blank = HERE(confidence) < 0.0f;
        const whole is_blank = was_blank | (blank_votes > 0.7f * votes);
        const real borrowed = root(most(votes - blank_votes, 0.0f)) * (1.0f / 9);
        store_reals(out, index, was_blank ? 0.0f : mode_u);
        store_reals(out + cells.plane, index, was_blank ? 0.0f : mode_v);
        store_reals(out + CONFIDENCE * cells.plane, index,
                    is_blank ? BLANK : most(HERE(confidence), borrowed));
        store_reals(out + LUMA * cells.plane, index, HERE(luma));
    }
}

// Draws the edges of a field to those of the picture.
kernel void flow_snap(global float* restrict out, global const float* restrict field,
                      global const float* restrict luma, grid cells)
{
    EACH_GRID_BLOCK (cells, x, y) {
        const int index = index_of(cells, x, y);
        real u[9], v[9], weights[9];
        UNROLLED
        for (int n = 0; n < 9; ++n) {
            const int dx = (n % 3 - 1) * 3, dy = (n / 3 - 1) * 3;
            u[n] = NEAR(field, dx, dy);
            v[n] = NEAR(field + cells.plane, dx, dy);
            weights[n] = on_grid(cells, x + dx, y + dy)
                             ? likeness(NEAR(luma, dx, dy), HERE(luma), 0.033f)
                             : 0.0f;
        }
        real mode_u, mode_v;
        find_mode(u, v, weights, 0.1f, 2, &mode_u, &mode_v);
        store_reals(out, index, mode_u);
        store_reals(out + cells.plane, index, mode_v);
    }
}

// ---- Variational refinement: constant luma and gradients, and total variation of the field ----

// One work-item finds the mean luma and the mean slope of the coarsest level. Between two frames
// they tell how the light has changed.
kernel void flow_light(global float2* light, global const float* luma, grid cells)
{
    real sum = 0.0f, slopes = 0.0f;
    for (int y = 0; y < cells.height; ++y)
        for (int x = 0; x < cells.width; x += LANES) {
            const int index = index_of(cells, x, y);
            const real steps =
                magnitude(NEAR(luma, 1, 0) - HERE(luma)) + magnitude(NEAR(luma, 0, 1) - HERE(luma));
            sum += on_grid(cells, x, y) ? HERE(luma) : 0.0f;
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

// Writes two planes: the second frame's luma, moved onto the first by the field, and the first's.
// Both go through a B-spline, which blurs alike at every position. If only one were blurred, the
// difference would pass for motion, with the same sign in both directions of time.
kernel void flow_align(global float* restrict out, global const float* restrict first,
                       global const float* restrict luma, global const float* restrict field,
                       grid cells)
{
    EACH_GRID_BLOCK (cells, x, y) {
        const int index = index_of(cells, x, y);
        const real to_x = within(to_real(x + LANE_INDEX) + HERE(field), 0.0f, cells.width - 1);
        const real to_y = within((float)y + HERE(field + cells.plane), 0.0f, cells.height - 1);
        const whole corner =
            cells.origin + (to_whole(to_y) - 1) * cells.stride + to_whole(to_x) - 1;
        real across[4], down[4];
        spline_weights(to_x - to_real(to_whole(to_x)), across);
        spline_weights(to_y - to_real(to_whole(to_y)), down);

        // Each lane blends its four rows as vectors, which takes a quarter of a gather's loads.
#define ROW(digit, row) down[row].s##digit* load_four(luma, corner.s##digit + (row)*cells.stride)
#define BLEND(digit) columns_##digit = ROW(digit, 0) + ROW(digit, 1) + ROW(digit, 2) + ROW(digit, 3)
#define FIRST(digit) columns_##digit.s0
#define SECOND(digit) columns_##digit.s1
#define THIRD(digit) columns_##digit.s2
#define FOURTH(digit) columns_##digit.s3
        const float4 EACH_LANE(BLEND);
        store_reals(out, index,
                    across[0] * (real)(EACH_LANE(FIRST)) + across[1] * (real)(EACH_LANE(SECOND)) +
                        across[2] * (real)(EACH_LANE(THIRD)) +
                        across[3] * (real)(EACH_LANE(FOURTH)));
#define SOFTENED(dy) (4.0f * NEAR(first, 0, dy) + NEAR(first, -1, dy) + NEAR(first, 1, dy))
        store_reals(out + cells.plane, index,
                    (4.0f * SOFTENED(0) + SOFTENED(-1) + SOFTENED(1)) * (1.0f / 36));
    }
}

// The planes of each cell's equations: (UU UV; UV VV) (u; v) = (U_SIDE; V_SIDE), and how strongly
// it is tied to the cells on its right and below.
enum { UU, UV, VV, U_SIDE, V_SIDE, TIE_RIGHT, TIE_DOWN };

// Like an absolute error for small distances, and falling away for what is no match at all.
INLINE real robust_weight(real squared_distance)
{
    return rough_inverse_root(squared_distance + 0.01f) *
           rough_inverse(1.0f + 0.3f * squared_distance);
}

kernel void flow_linearise(global float* restrict terms, global const float* restrict aligned,
                           global const float* restrict field, grid cells,
                           global const float* restrict patches, grid patch_cells,
                           global const float2* first_light, global const float2* second_light)
{
    global const float* first = aligned + cells.plane;
    // Gradients hold once they are scaled. Luma itself is trusted only while the light is steady.
    const float gain = (*first_light).y / (*second_light).y;
    const float steadiness = 1.0f - fmin(fabs((*first_light).x - (*second_light).x) / 0.02f, 1.0f);
    EACH_GRID_BLOCK (cells, x, y) {
        const int index = index_of(cells, x, y);
#define MEAN(dx, dy) (0.5f * (gain * NEAR(aligned, dx, dy) + NEAR(first, dx, dy)))
#define CHANGE(dx, dy) (gain * NEAR(aligned, dx, dy) - NEAR(first, dx, dy))
        const real gx = 0.5f * (MEAN(1, 0) - MEAN(-1, 0));
        const real gy = 0.5f * (MEAN(0, 1) - MEAN(0, -1));
        const real gt = HERE(aligned) - HERE(first);
        const real xx = MEAN(1, 0) + MEAN(-1, 0) - 2.0f * MEAN(0, 0);
        const real yy = MEAN(0, 1) + MEAN(0, -1) - 2.0f * MEAN(0, 0);
        const real xy = 0.25f * (MEAN(1, 1) + MEAN(-1, -1) - MEAN(1, -1) - MEAN(-1, 1));
        const real xt = 0.5f * (CHANGE(1, 0) - CHANGE(-1, 0));
        const real yt = 0.5f * (CHANGE(0, 1) - CHANGE(0, -1));

        // Dividing by its slope turns each residual into a distance.
        const float noise = 0.008f;
        real along_luma = rough_inverse(gx * gx + gy * gy + noise * noise);
        real along_x = rough_inverse(xx * xx + xy * xy + noise * noise);
        real along_y = rough_inverse(yy * yy + xy * xy + noise * noise);
        const real confidence = gather_reals(
            patches + CONFIDENCE * patch_cells.plane,
            index_of(patch_cells, x / PATCH_PITCH, (y + PATCH_PITCH / 2) / PATCH_PITCH) +
                (LANE_INDEX + PATCH_PITCH / 2) / PATCH_PITCH);
        const real u = HERE(field), v = HERE(field + cells.plane);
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
#define PUT(name, value) store_reals(terms + (name)*cells.plane, index, value)
#define TIE(dx, dy) (1.8f * (0.05f + likeness(NEAR(first, dx, dy), HERE(first), 0.05f)))
        PUT(UU, uu);
        PUT(UV, uv);
        PUT(VV, vv);
        PUT(U_SIDE, uu * u + uv * v - along_luma * gx * gt - along_x * xx * xt - along_y * xy * yt);
        PUT(V_SIDE, uv * u + vv * v - along_luma * gy * gt - along_x * xy * xt - along_y * yy * yt);
        PUT(TIE_RIGHT, TIE(1, 0));
        PUT(TIE_DOWN, TIE(0, 1));
    }
}

// One Jacobi step, carried on past its result by `momentum` times the way from the field before.
// `out` may be `before`.
kernel void flow_relax(global float* out, global const float* restrict field,
                       global const float* before, global const float* restrict terms, grid cells,
                       float momentum)
{
    EACH_GRID_BLOCK (cells, x, y) {
        const int index = index_of(cells, x, y);
#define TERM(name) HERE(terms + (name)*cells.plane)
        const real u = HERE(field), v = HERE(field + cells.plane);
        real ties = 1e-4f, pull_u = 0.0f, pull_v = 0.0f;
        UNROLLED
        for (int side = 0; side < 4; ++side) {
            const int dx = side == 0   ? 1
                           : side == 1 ? -1
                                       : 0,
                      dy = side == 2   ? 1
                           : side == 3 ? -1
                                       : 0;
            const real du = NEAR(field, dx, dy) - u, dv = NEAR(field + cells.plane, dx, dy) - v;
            real tie =
                NEAR(terms + (dx ? TIE_RIGHT : TIE_DOWN) * cells.plane, -(dx < 0), -(dy < 0));
            tie *= rough_inverse_root(du * du + dv * dv + 0.001f);
            tie = on_grid(cells, x + dx, y + dy) ? tie : 0.0f;
            ties += tie;
            pull_u += tie * du;
            pull_v += tie * dv;
        }
        pull_u += TERM(U_SIDE) - TERM(UU) * u - TERM(UV) * v;
        pull_v += TERM(V_SIDE) - TERM(UV) * u - TERM(VV) * v;

        // The extra twentieth damps the chequerboard that Jacobi's method leaves alone.
        const real uu = TERM(UU) + 1.05f * ties, uv = TERM(UV), vv = TERM(VV) + 1.05f * ties;
        const real scale = quotient(1.0f, most(uu * vv - uv * uv, ties * ties));
        const real new_u = u + (vv * pull_u - uv * pull_v) * scale;
        const real new_v = v + (uu * pull_v - uv * pull_u) * scale;
        const whole is_real = on_grid(cells, x, y);
        store_reals(out, index, is_real ? new_u + momentum * (new_u - HERE(before)) : 0.0f);
        store_reals(out + cells.plane, index,
                    is_real ? new_v + momentum * (new_v - HERE(before + cells.plane)) : 0.0f);
    }
}
