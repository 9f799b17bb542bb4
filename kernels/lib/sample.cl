// Reads a frame between its pixels. Whole positions give the pixels themselves, exactly.
#include "lib/draw.cl"
#include "lib/filtering.cl"
#include "lib/window.cl"

// These match Interpolation and WarpBorder on the host. sample_pixel() needs both as constants.
// SHARP_SHIFT is for kernels alone: a bicubic filter that keeps more detail between pixels, for a u
// and v that are the same in every lane.
enum { BILINEAR, BICUBIC, SHARP_SHIFT };
enum { BORDER_REPLICATE, BORDER_ZERO, BORDER_MIRROR };
enum { NO_BORDER = -1 }; // For taps that are checked to lie in the frame before they are used.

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

// The samples along one axis that make up a value: two for bilinear and four for bicubic.
typedef struct {
    whole first;
    int count;
    real weights[4];
} axis_taps;

INLINE int tap_count(int interpolation) { return interpolation == BILINEAR ? 2 : 4; }

// `whole_part` and `rest` add up to the position. They are passed separately to keep their
// precision in large frames.
INLINE axis_taps taps_at(whole whole_part, real rest, int size, int interpolation, int border)
{
    if (border != NO_BORDER)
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
                     real* values)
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
    gather_component(frame, component, across.first + i + lane_taps(paired), down.first + j)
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

// A GPU gathers as fast as it loads, but a CPU does so only where neither of the following serves.
#if IS_CPU && !READ_IMAGES

// `taps` has four to a row.
INLINE real weigh_taps(const real* taps, const axis_taps* across, const axis_taps* down,
                       bool paired)
{
    real sum = -0.0f; // The compiler may drop the addition of this zero, but not of the other.
    UNROLLED_UP_TO (j, down->count, 4) {
        real row = -0.0f;
        UNROLLED_UP_TO (i, across->count, 4)
            if (!paired || i % 2 == 0)
                row += weight_across(across, i, paired) * taps[4 * j + i];
        sum += down->weights[j] * row;
    }
    return join_pairs(sum, paired);
}

// sum_taps() for four taps each way that are the same shift in every lane, and no alpha. Returns
// whether they can be loaded.
INLINE bool sum_shifted_taps(FRAME(frame), int first, int last, axis_taps across, axis_taps down,
                             real* values)
{
    const bool paired = comes_in_pairs(frame_format, first);
    const bool is_enlarged = is_chroma(frame_format, first) && HALVED_X(frame_format) && !paired;
    if (is_enlarged || across.first.s0 < 1 ||
        across.first.s0 + LANES + 6 > component_width(WITH_SHAPE(frame), first))
        return false;
    EACH_COMPONENT (component, first, last) {
        real taps[16];
        UNROLLED_FOR (n, 16) {
            const int x = across.first.s0 + n % 4;
            const place at = {0, down.first.s0 + n / 4, 0, true};
#define CHROMA(shift) read_chroma_row(WITH_FRAME(frame), component, at, shift, at.y)
            taps[n] = decode(WITH_SHAPE(frame), component,
                             paired ? (real)(CHROMA(x), CHROMA(x + 1))
                                    : read_codes(WITH_FRAME(frame), component, at, x, 0));
#undef CHROMA
        }
        values[component] = weigh_taps(taps, &across, &down, paired);
    }
    return true;
}

// sum_taps() for taps that lie in a window. Returns whether they do.
INLINE bool sum_window_taps(FRAME(frame), int first, int last, axis_taps across, axis_taps down,
                            real* values)
{
    const bool paired = comes_in_pairs(frame_format, first);
    const bool has_alpha = HAS_ALPHA(frame_format);
    sample_window window;
    if ((has_alpha && first > 0) ||
        !place_window(WITH_FRAME(frame), first, across.first + lane_taps(paired), down.first,
                      paired ? HALF_LANES / 2 : HALF_LANES, across.count, &window))
        return false;
    if (first == 0)
        prefetch_below(WITH_FRAME(frame), window, down.count);

    real alphas[16] = {0.0f};
    if (has_alpha) {
        read_window(WITH_FRAME(frame), 3, window, across.count, alphas);
        values[3] = decode(WITH_SHAPE(frame), 3, weigh_taps(alphas, &across, &down, paired));
        UNROLLED_FOR (n, 16)
            alphas[n] = nonzero_alpha(decode(WITH_SHAPE(frame), 3, alphas[n]));
    }
    EACH_COMPONENT (component, first, last) {
        real taps[16] = {0.0f};
        read_window(WITH_FRAME(frame), component, window, across.count, taps);
        if (has_alpha) {
            UNROLLED_FOR (n, 16)
                taps[n] = alphas[n] * decode(WITH_SHAPE(frame), component, taps[n]);
        }
        const real sum = weigh_taps(taps, &across, &down, paired);
        values[component] = has_alpha ? sum * per_alpha(weigh_taps(alphas, &across, &down, paired))
                                      : decode(WITH_SHAPE(frame), component, sum);
    }
    return true;
}

#endif

// Sets `values` from `first` to `last`, and alpha with the first component. (x, y) and (u, v) count
// the samples of those components.
INLINE void sample_components(FRAME(frame), int first, int last, whole x, int y, real u, real v,
                              int interpolation, int border, real* values)
{
#define TAPS(border)                                                                               \
    WITH_FRAME(frame), first, last,                                                                \
        taps_at(x, u, component_width(WITH_SHAPE(frame), first), interpolation, border),           \
        taps_at(y, v, component_height(WITH_SHAPE(frame), first), interpolation, border), values
#if IS_CPU && !READ_IMAGES
    const bool is_done = interpolation == SHARP_SHIFT && !HAS_ALPHA(frame_format)
                             ? sum_shifted_taps(TAPS(border))
                             : sum_window_taps(TAPS(NO_BORDER));
    if (__builtin_expect(is_done, true))
        return;
#endif
    sum_taps(TAPS(border));
#undef TAPS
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
