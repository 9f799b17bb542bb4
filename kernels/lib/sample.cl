// Reads a frame between its pixels. Whole positions give the pixels themselves, exactly.
#include "lib/draw.cl"
#include "lib/filtering.cl"

// These match Interpolation and WarpBorder on the host. sample_pixel() needs both as constants.
// SHARP_SHIFT is for kernels alone: a bicubic filter that keeps more detail between pixels, for a u
// and v that are the same in every lane.
enum { BILINEAR, BICUBIC, SHARP_SHIFT };
enum { BORDER_REPLICATE, BORDER_ZERO, BORDER_MIRROR };

// The pixels that lie (u, v) away from those of `at`, in the frame's own model. Any u and v are
// safe. BORDER_ZERO is black, and transparent where the frame has alpha.
#define sample_pixel(frame, at, u, v, interpolation, border)                                       \
    sample_frame(WITH_FRAME(frame), at, u, v, interpolation, border)

// Takes the place of DRAW for an effect that reads through sample_pixel() alone. That function
// chooses between loads and gathers itself, so the effect is compiled once rather than twice.
// Chroma that two rows share is worked out for the upper row only.
#define DRAW_SAMPLED(out, effect)                                                                  \
    {                                                                                              \
        const int block_y = 2 * get_global_id(1);                                                  \
        EACH_BLOCK (block_x, block_y < out.height ? out.width : 0) {                               \
            pixel_block block_pixels;                                                              \
            UNROLLED_FOR (block_tap, TAPS_OF(out##_format)) {                                      \
                const place at = place_of_tap(block_x, block_y, false, block_tap);                 \
                block_pixels.tap[block_tap] = effect;                                              \
            }                                                                                      \
            if (HALVED_Y(out##_format) && PAIRS_CHROMA(out##_format)) {                            \
                block_pixels.tap[1].b = block_pixels.tap[0].b;                                     \
                block_pixels.tap[1].c = block_pixels.tap[0].c;                                     \
            }                                                                                      \
            if (block_y + 1 < out.height && is_inside(out, block_x, 0))                            \
                write_block(WITH_FRAME(out), place_of_tap(block_x, block_y, true, 0),              \
                            &block_pixels);                                                        \
            else                                                                                   \
                write_block(WITH_FRAME(out), place_of_tap(block_x, block_y, false, 0),             \
                            &block_pixels);                                                        \
        }                                                                                          \
    }

// The samples along one axis that make up a value: two for bilinear, four for bicubic, and one more
// after line_up().
typedef struct {
    whole first;
    int count;
    real weights[6];
} axis_taps;

INLINE int tap_count(int interpolation) { return interpolation == BILINEAR ? 2 : 4; }

// `whole_part` and `rest` add up to the position. They are passed separately to keep their
// precision in large frames.
INLINE axis_taps taps_at(whole whole_part, real rest, int size, int interpolation, int border)
{
    rest = within(rest, -0x1p20f, 0x1p20f);
    if (border == BORDER_MIRROR) {
        const real from_edge = to_real(whole_part) + rest + 0.5f;
        const whole period = 2 * size * nearest(from_edge * (0.5f / size));
        const whole is_reversed = from_edge < to_real(period);
        whole_part = is_reversed ? period - 1 - whole_part : whole_part - period;
        rest = is_reversed ? -rest : rest;
    }
    // Rounds down as nearest() rounds, with no conversion. A whole number may leave a fraction
    // of 1.
    const real shifted = (rest - 0.5f) + 0x1.8p23f;
    const whole steps = as_whole(shifted) - as_int(0x1.8p23f);
    const real fraction = rest - (shifted - 0x1.8p23f);

    axis_taps axis = {whole_part + steps, tap_count(interpolation), {1.0f - fraction, fraction}};
    if (interpolation != BILINEAR) {
        axis.first -= 1;
        cubic_weights(fraction, axis.weights);
    }
    if (interpolation == SHARP_SHIFT) {
        // Catmull-Rom's filter softens most halfway. This term is even, so it moves nothing.
        const real boost = 0.66f * squared(fraction * (1.0f - fraction));
        UNROLLED_FOR (n, 4)
            axis.weights[n] += n % 3 ? boost : -boost;
    }
    if (border == BORDER_ZERO) {
        UNROLLED
        for (int n = 0; n < 4; ++n)
            axis.weights[n] = as_bits(axis.first + n) < (uint)size ? axis.weights[n] : 0.0f;
    }
    return axis;
}

INLINE bool comes_in_pairs(int format, int component)
{
    return is_chroma(format, component) && PAIRS_CHROMA(format);
}

// Fetches one tap for each lane. Taps that are `lined_up` are neighbours in memory, and need no
// gather.
INLINE real fetch_tap(FRAME(frame), int component, whole x, whole y, bool lined_up)
{
    const bool paired = comes_in_pairs(frame_format, component);
    if (!lined_up)
        return gather_component(frame, component, x + lane_taps(paired), y);
    const place at = {0, y.s0, 0, true};
    return decode(WITH_SHAPE(frame), component,
                  paired ? (real)(read_chroma_row(WITH_FRAME(frame), component, at, x.s0, y.s0),
                                  read_chroma_row(WITH_FRAME(frame), component, at, x.s0 + 1, y.s0))
                         : read_codes(WITH_FRAME(frame), component, at, x.s0, 0));
}

INLINE real weight_across(const axis_taps* across, int tap, bool paired)
{
    return paired ? (real)(across->weights[tap].lo, across->weights[tap + 1].hi)
                  : across->weights[tap];
}

// A GPU unrolls this loop as UNROLLED_UP_TO does, since a loop that stayed would keep the weights
// in memory. A CPU keeps the loop.
#define EACH_TAP(n, count)                                                                         \
    UNROLL_ON_GPU                                                                                  \
    for (int n = 0; n < (IS_CPU ? count : 4); ++n)                                                 \
        if (n < count)

// Sums the taps of the components from `first` to `last`, whose samples lie at the same positions.
INLINE void sum_taps(FRAME(frame), int first, int last, axis_taps across, axis_taps down,
                     bool lined_up, real* values)
{
    const bool paired = comes_in_pairs(frame_format, first);
    const bool is_halved = first > 0 && HALVED_X(frame_format);
    real sums[4] = {0.0f, 0.0f, 0.0f, 0.0f};
    real opacities = 0.0f;
    EACH_TAP (j, down.count) {
        EACH_TAP (i, across.count) {
            if (paired && i % 2)
                continue;
#define TAP(component)                                                                             \
    fetch_tap(WITH_FRAME(frame), component, across.first + i, down.first + j, lined_up)
            real weight = weight_across(&across, i, paired) * down.weights[j];
            if (HAS_ALPHA(frame_format)) {
                const real alpha =
                    is_halved
                        ? gather_chroma_alpha(WITH_FRAME(frame),
                                              across.first + i + lane_taps(paired), down.first + j)
                        : TAP(3);
                sums[3] += weight * alpha;
                weight *= nonzero_alpha(alpha);
                opacities += weight;
            }
            EACH_COMPONENT (component, first, last)
                sums[component] += weight * TAP(component);
#undef TAP
        }
    }
    const real scale = HAS_ALPHA(frame_format) ? per_alpha(join_pairs(opacities, paired)) : 1.0f;
    EACH_COMPONENT (component, first, last)
        values[component] = join_pairs(sums[component], paired) * scale;
    if (HAS_ALPHA(frame_format) && !is_halved)
        values[3] = sums[3];
}

// sum_taps() for four taps that are lined up already, and no alpha. Being this simple, it can be
// unrolled on a CPU, and filter each row before it weighs that.
INLINE void sum_shifted_taps(FRAME(frame), int first, int last, axis_taps across, axis_taps down,
                             real* values)
{
    const bool paired = comes_in_pairs(frame_format, first);
    EACH_COMPONENT (component, first, last) {
        real sum = 0.0f;
        UNROLLED_FOR (j, 4) {
            real row = 0.0f;
            UNROLLED_FOR (i, 4)
                if (!paired || i % 2 == 0)
                    row += weight_across(&across, i, paired) *
                           fetch_tap(WITH_FRAME(frame), component, across.first + i, down.first + j,
                                     true);
            sum += down.weights[j] * row;
        }
        values[component] = join_pairs(sum, paired);
    }
}

// Where motion is smooth, the lanes' first taps are within one sample of `run`, a row of
// consecutive samples. This makes them all start on that run, at the cost of one more tap, and
// returns whether it could.
INLINE bool line_up(axis_taps* axis, whole run)
{
    const whole moved = axis->first - run;
    const whole lag = moved - min(moved.s0, ((const int*)&moved)[LANES - 1]);
    if (all_lanes(lag == 0))
        return true;
    if (!all_lanes(as_bits(lag) <= 1))
        return false;
    UNROLLED
    for (int n = 4; n >= 0; --n)
        if (n <= axis->count)
            axis->weights[n] = lag == 0 ? axis->weights[n] : n == 0 ? 0.0f : axis->weights[n - 1];
    axis->first -= lag;
    axis->count += 1;
    return true;
}

INLINE void sample_components(FRAME(frame), int first, int last, whole x, int y, real u, real v,
                              int interpolation, int border, real* values)
{
    const int width = component_width(WITH_SHAPE(frame), first);
    axis_taps across = taps_at(x, u, width, interpolation, border);
    axis_taps down =
        taps_at(y, v, component_height(WITH_SHAPE(frame), first), interpolation, border);
    const bool paired = comes_in_pairs(frame_format, first);

    // Only a CPU gains by lining the taps up, since a GPU gathers as fast as it loads.
    const bool is_enlarged = is_chroma(frame_format, first) && HALVED_X(frame_format) && !paired;
    const bool may_load = IS_CPU && !READ_IMAGES && !is_enlarged && across.first.s0 >= 1 &&
                          across.first.s0 + LANES + 6 <= width;
    if (may_load && interpolation == SHARP_SHIFT && !HAS_ALPHA(frame_format))
        sum_shifted_taps(WITH_FRAME(frame), first, last, across, down, values);
    else if (may_load && line_up(&across, lane_columns(paired)) && line_up(&down, 0))
        sum_taps(WITH_FRAME(frame), first, last, across, down, true, values);
    else
        sum_taps(WITH_FRAME(frame), first, last, across, down, false, values);
}

INLINE pixel sample_frame(FRAME(frame), place at, real u, real v, int interpolation, int border)
{
    const int format = frame_format;
    const whole x = at.x + at.shift + LANE_INDEX;
    real values[4] = {0.0f, 0.0f, 0.0f, 1.0f};
    const int last = MODEL_OF(format) == GREY || HALVED_X(format) ? 0 : 2;
    sample_components(WITH_FRAME(frame), 0, last, x, at.y, u, v, interpolation, border, values);

    if (HALVED_X(format)) {
        const int row = at.y >> HALVED_Y(format);
        if (comes_in_pairs(format, 1)) {
            const half_real pair_u = 0.25f * (u.even + u.odd);
            const half_real pair_v = (HALVED_Y(format) ? 0.25f : 0.5f) * (v.even + v.odd);
            sample_components(WITH_FRAME(frame), 1, 2, (at.x >> 1) + lane_columns(true), row,
                              (real)(pair_u, pair_u), (real)(pair_v, pair_v), interpolation, border,
                              values);
        } else {
            u = 0.5f * (u + to_real(x & 1) - (COSITED_X(format) ? 0.0f : 0.5f));
            v = HALVED_Y(format) ? 0.5f * (v + (at.y & 1) - frame.chroma_site_y) : v;
            sample_components(WITH_FRAME(frame), 1, 2, x >> 1, row, u, v, interpolation, border,
                              values);
        }
    }
    return (pixel){values[0], values[1], values[2], values[3]};
}
