// Finds where each block of luma was in the previous frame. The optical flow, which is worked out
// at a quarter of the size, gives candidates, and a Lucas-Kanade step refines the best at full
// size.
#include "restoration/denoise_dct.cl"
#include "restoration/noise_model.cl"
#include "shared/flow/types.cl"

enum { WINDOW = 16 };

// The window of the current frame about one block, and the denoised frame before it.
typedef struct {
    global const short* current;
    global const short* reference;
    sample_plane plane;
    int x, y;
} block_window;

// Weighted sums over a window of the difference, and of its products with the gradient.
typedef struct {
    real error, squared_error, xx, xy, yy, x_error, y_error;
} window_sums;

// The weight of the samples around the block, beside that of its own.
#define OUTER_WEIGHT 0.7f

INLINE float window_weight(int index)
{
    return index < 4 || index >= WINDOW - 4 ? OUTER_WEIGHT : 1.0f;
}

// Bilinear interpolation along a row: the values, and their central differences.
INLINE void slide_row(block_window window, int x, int y, float share, real* values, real* slopes)
{
#define AT(shift) load_clamped_samples(window.reference, window.plane, x + (shift), y)
    const real left = AT(0);
    const real right = AT(1);
    *values = lerp(left, right, share);
    if (slopes)
        *slopes = 0.5f * lerp(right - AT(-1), AT(2) - left, share);
#undef AT
}

INLINE window_sums compare(block_window window, float2 vector, const bool with_gradient)
{
    const float2 whole_part = floor(vector);
    const float2 share = vector - whole_part;
    const int top = window.y + (int)whole_part.y;
    window_sums sums = {0};
    NOT_UNROLLED
    for (int column = 0; column < WINDOW; column += 8) {
        const int left = window.x + column + (int)whole_part.x;
        const real across = (LANE_INDEX < 4) == (column == 0 ? -1 : 0) ? OUTER_WEIGHT : (real)1.0f;
        real above, upper, lower, below, upper_slope, lower_slope, below_slope;
        slide_row(window, left, top - 1, share.x, &above, 0);
        slide_row(window, left, top, share.x, &upper, with_gradient ? &upper_slope : 0);
        slide_row(window, left, top + 1, share.x, &lower, with_gradient ? &lower_slope : 0);
        for (int row = 0; row < WINDOW; ++row) {
            slide_row(window, left, top + row + 2, share.x, &below,
                      with_gradient ? &below_slope : 0);
            const real weight = across * window_weight(row);
            const int index = sample_index(window.plane, window.x + column, window.y + row);
            const real error = load_samples(window.current, index) - lerp(upper, lower, share.y);
            sums.error += weight * error;
            sums.squared_error += weight * error * error;
            if (with_gradient) {
                const real dx = lerp(upper_slope, lower_slope, share.y);
                const real dy = 0.5f * lerp(lower - above, below - upper, share.y);
                sums.xx += weight * dx * dx;
                sums.xy += weight * dx * dy;
                sums.yy += weight * dy * dy;
                sums.x_error += weight * dx * error;
                sums.y_error += weight * dy * error;
                upper_slope = lower_slope;
                lower_slope = below_slope;
            }
            above = upper;
            upper = lower;
            lower = below;
        }
    }
    return sums;
}

// The weighted squared error, less most of what a change of exposure would explain.
INLINE float cost_of(block_window window, float2 vector)
{
    const window_sums sums = compare(window, vector, false);
    const float error = total(sums.error);
    const float side = 8 + 8 * OUTER_WEIGHT;
    return total(sums.squared_error) - 0.8f * error * error / (side * side);
}

// A vector in pixels, and the inverse of its covariance.
typedef struct {
    float2 vector;
    float xx, xy, yy;
    float is_repeated;
} block_match;

// Solves the 2x2 system whose matrix is the match's, with a prior of one pixel's deviation added.
INLINE float2 solve(block_match match, float2 right)
{
    const float xx = match.xx + 1;
    const float yy = match.yy + 1;
    return (float2)(yy * right.x - match.xy * right.y, xx * right.y - match.xy * right.x) /
           fmax(xx * yy - match.xy * match.xy, 1e-6f * xx * yy);
}

INLINE float2 times(block_match match, float2 vector)
{
    return (float2)(match.xx * vector.x + match.xy * vector.y,
                    match.xy * vector.x + match.yy * vector.y);
}

// One Gauss-Newton step. It is damped, since central differences understate the slopes.
INLINE block_match refined(block_window window, float2 vector, float variance)
{
    const window_sums sums = compare(window, vector, true);
    const float scale = 1 / variance;
    block_match match = {vector, scale * total(sums.xx), scale * total(sums.xy),
                         scale * total(sums.yy), 0};
    const float2 pull = scale * (float2)(total(sums.x_error), total(sums.y_error));
    match.vector += clamp(0.7f * solve(match, pull), -1.0f, 1.0f);
    return match;
}

// A flow meta may hold any number, so the result is kept within the frame's size.
INLINE float2 flow_at(flow_layout flow, global const float* vectors, float2 position)
{
    const int index =
        nearest_index(flow.vectors, (int)position.x >> flow.shift, (int)position.y >> flow.shift);
    const float2 most_cells = (float2)(flow.vectors.width, flow.vectors.height);
    return (1 << flow.shift) *
           fmin(fmax((float2)(vectors[index], vectors[index + flow.vectors.plane]), -most_cells),
                most_cells);
}

// A flow that leads forwards in time is looked up where the place came from, and turned round.
INLINE float2 way_back(flow_layout flow, global const float* vectors, bool is_forward,
                       float2 position)
{
    const float2 vector = flow_at(flow, vectors, position);
    return is_forward ? -flow_at(flow, vectors, position - vector) : vector;
}

// The best of the block's own flow, no motion, and the flow on four sides, for the edges of things.
INLINE float2 best_candidate(block_window window, float variance, flow_layout flow,
                             global const float* vectors, bool is_forward)
{
    const float2 centre = (float2)(window.x, window.y) + WINDOW / 2;
    const float2 own = way_back(flow, vectors, is_forward, centre);
    float2 best = own;
    float least_cost = INFINITY;
    NOT_UNROLLED
    for (int index = 0; index < 6; ++index) {
        const float2 side = WINDOW * (float2)(index & 1 ? 1 : -1, index & 2 ? 1 : -1);
        const float2 candidate = index == 0   ? own
                                 : index == 1 ? 0
                                              : way_back(flow, vectors, is_forward, centre + side);
        // The refinement reaches what lies this near, in pixels.
        if (index > 1 && fmin(fast_distance(candidate, own), fast_distance(candidate, best)) < 0.7f)
            continue;
        // Another candidate must win by more than noise would let it.
        const float cost = cost_of(window, candidate) + (index == 0 ? 0 : 4 * variance);
        best = cost < least_cost ? candidate : best;
        least_cost = fmin(cost, least_cost);
    }
    return best;
}

// `previous` is the previous input, and `reference` what was made of it.
kernel void denoise_match(global block_match* restrict matches, denoise_layout planes,
                          SAMPLES current, SAMPLES previous, SAMPLES reference, NOISE noise,
                          flow_layout flow, global const float* restrict vectors, int is_forward)
{
    const sample_plane plane = planes.luma;
    const int columns = plane.width / BLOCK;
    const int y = get_global_id(1) * BLOCK;
    EACH_COLUMN (column, y < plane.height ? columns : 0) {
        const int x = column * BLOCK;
        block_match match = {.is_repeated = 1};
        if (!is_same_block(current, previous, plane, x, y)) {
            const block_window window = {current, reference, plane,
                                         clamp(x - 4, 0, plane.width - WINDOW),
                                         clamp(y - 4, 0, plane.height - WINDOW)};
            const float gain =
                noise_gain_about(noise, current, plane, plane, (int2)(x, y) + BLOCK / 2);
            const float variance = gain * noise->low_variance + 0.1f * LEVEL * LEVEL;
            match = refined(window, best_candidate(window, variance, flow, vectors, is_forward),
                            variance);
        }
        matches[y / BLOCK * columns + column] = match;
    }
}

// One window holds too few samples for a precise vector under heavy noise. So each block takes the
// mean of its neighbours' vectors, weighted by their precision, as far as its own match allows
// them.
kernel void denoise_vectors(global float4* restrict vectors,
                            global const block_match* restrict matches, int columns, int rows)
{
    const int y = get_global_id(1);
    EACH_COLUMN (x, y < rows ? columns : 0) {
        const block_match own = matches[y * columns + x];
        block_match sum = {0};
        NOT_UNROLLED
        for (int down = -2; down <= 2; ++down)
            for (int across = -2; across <= 2; ++across) {
                const block_match other =
                    matches[held(y + down, rows - 1) * columns + held(x + across, columns - 1)];
                const float2 offset = other.vector - own.vector;
                const float misfit = dot(offset, 0.1f * times(own, offset) + offset);
                // The neighbours' windows overlap, so each adds less than a window of its own.
                const float weight = (across || down ? 0.5f : 1) / (1 + misfit * misfit);
                sum.vector += weight * times(other, offset);
                sum.xx += weight * other.xx;
                sum.xy += weight * other.xy;
                sum.yy += weight * other.yy;
            }
        const float2 vector = own.vector + solve(sum, sum.vector);
        // A still block is copied, which blurs nothing, so motion must exceed three deviations.
        const bool is_still = own.is_repeated || dot(vector, times(sum, vector) + vector) < 9;
        vectors[y * columns + x] = (float4)(is_still ? 0 : vector, own.is_repeated, 0);
    }
}
