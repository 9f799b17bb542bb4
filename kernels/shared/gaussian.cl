// The first and last steps of a Gaussian blur, which an effect puts in its own kernels. GATHER_BLUR
// feeds the blur, and read_blurred gives the result. gst/shared/gaussian.hpp describes the method.
#include "lib/draw.cl"
#include "lib/filtering.cl"
#include "shared/opaque.cl"
#include "shared/prefetch.cl"

// Matches Blurred::Grid. Each channel is a plane of floats, with a sample for each 2^level pixels
// in both directions. Above level 0, sample i lies just before pixel (i - 1) * 2^level.
typedef struct {
    int width, height, stride, plane_size, level;
} blur_grid;

// Matches BlurFilter: a separable filter, whose weights begin `left` and `above` from a sample. Its
// table holds the weights across and then the weights down. Those have 2^level zeros on each side,
// for the source rows that only one of the gathered rows needs.
typedef struct {
    int left, taps_across, above, taps_down;
    int span;    // The columns that a work-group holds in local memory.
    int advance; // The columns that a work-group finishes.
} blur_filter;

#define BLURRED(name) const blur_grid name, global const float *restrict name##_values
#define WITH_BLURRED(name) name, name##_values
#define read_blurred(name, channels, at) read_blurred_grid(WITH_BLURRED(name), channels, at)

// The first parameters of a kernel that uses GATHER_BLUR. The variable `name` itself is the grid.
#define GATHERING(name)                                                                            \
    const blur_grid name, global float *restrict name##_values, const blur_filter name##_taps,     \
        global const float *restrict name##_weights, local real *name##_columns
#define WITH_GATHERING(name) name, name##_values, name##_taps, name##_weights, name##_columns

// A work-group makes two rows, so that it reads the source rows that they share only once. A line
// is one channel of one of those rows.
enum { GATHERED_ROWS = 2, BLUR_LINES = GATHERED_ROWS * 4 };

#define EACH_BLUR_LINE(line, channels) UNROLLED_UP_TO (line, GATHERED_ROWS * (channels), BLUR_LINES)
#define EACH_GROUP_BLOCK(x, width)                                                                 \
    for (int x = get_local_id(0) * LANES; x < (width); x += get_local_size(0) * LANES)

// Stores every 2^level-th of the columns from x on, since only those have a sample in the grid.
INLINE void store_blur_samples(global float* row, int level, int x, real values)
{
    if (level == 0) {
        store_reals(row, x, values);
    } else if (level == 1) {
        *(global half_real*)(row + (x >> 1)) = values.even;
    } else {
#define KEEP(digit)                                                                                \
    (0x##digit % 4 == 0 && ((x + 0x##digit) & ((1 << level) - 1)) == 0                             \
         ? row[(x + 0x##digit) >> level] = values.s##digit                                         \
         : 0.0f)
        EACH_LANE(KEEP);
#undef KEEP
    }
}

// A work-group finishes blur_width() columns from blur_left() on, in the rows from blur_top() on.
INLINE int blur_left(blur_filter filter) { return get_group_id(0) * filter.advance; }
INLINE int blur_top(void) { return get_global_id(1) * GATHERED_ROWS; }

INLINE int blur_width(blur_grid shape, blur_filter filter)
{
    return min(filter.advance, (shape.width << shape.level) - blur_left(filter));
}

// The source pixels that the work-group's samples depend on.
INLINE pixel_area blur_source_area(blur_grid shape, blur_filter filter)
{
    const int left = blur_left(filter) - filter.left;
    const int top = (blur_top() << shape.level) - filter.above;
    return (pixel_area){left, top, left + filter.advance + filter.taps_across - 1,
                        top + filter.taps_down + ((GATHERED_ROWS - 1) << shape.level)};
}

// Adds the pixels of the work-group's source row number `tap` to the sums of each gathered row.
INLINE void add_source_row(GATHERING(pass), int channels, int tap, pixel value, real* sums)
{
    UNROLLED_FOR (row, GATHERED_ROWS) {
        const float weight =
            pass_weights[pass_taps.taps_across + tap + ((GATHERED_ROWS - 1 - row) << pass.level)];
        EACH_CHANNEL (channel, channels)
            sums[row * channels + channel] += weight * channel_of(value, channel);
    }
}

// A GPU takes two source rows at a time, so that more loads are under way at once.
enum { BLUR_ROWS_AT_ONCE = IS_CPU ? 1 : 2 };

#define ADD_SOURCE_ROWS(pass, channels, x, top, inside, effect, sums)                              \
    for (int pass##_row = 0;                                                                       \
         pass##_row < pass##_taps.taps_down + ((GATHERED_ROWS - 1) << pass.level);                 \
         pass##_row += BLUR_ROWS_AT_ONCE) {                                                        \
        UNROLLED_FOR (pass##_more, BLUR_ROWS_AT_ONCE) {                                            \
            const int pass##_tap = pass##_row + pass##_more;                                       \
            const place at = {x, (top) + pass##_tap, 0, inside};                                   \
            add_source_row(WITH_GATHERING(pass), channels, pass##_tap, effect, sums);              \
        }                                                                                          \
    }

// Filters `effect` down into local memory. As in DRAW, `effect` is an expression in the place `at`.
// `is_safe` is an expression in the column that the caller names `x`, and says whether the block
// there lies inside the source.
#define BLUR_DOWN(pass, channels, x, is_safe, effect)                                              \
    {                                                                                              \
        const int pass##_top = (blur_top() << pass.level) - pass##_taps.above;                     \
        EACH_GROUP_BLOCK (pass##_column, blur_width(pass, pass##_taps) + pass##_taps.span -        \
                                             pass##_taps.advance) {                                \
            const int x = blur_left(pass##_taps) - ((pass##_taps.left + 3) & -4) + pass##_column;  \
            real pass##_sums[BLUR_LINES];                                                          \
            EACH_BLUR_LINE (line, channels)                                                        \
                pass##_sums[line] = 0.0f;                                                          \
            if (is_safe)                                                                           \
                ADD_SOURCE_ROWS(pass, channels, x, pass##_top, true, effect, pass##_sums)          \
            else                                                                                   \
                ADD_SOURCE_ROWS(pass, channels, x, pass##_top, false, effect, pass##_sums)         \
            EACH_BLUR_LINE (line, channels)                                                        \
                pass##_columns[line * (pass##_taps.span / LANES) + pass##_column / LANES] =        \
                    pass##_sums[line];                                                             \
        }                                                                                          \
        if (!IS_CPU) /* A CPU's work-groups have one item. */                                      \
            barrier(CLK_LOCAL_MEM_FENCE);                                                          \
    }

// Filtering down reads many rows at once, which a CPU's own prefetcher does not always follow. This
// asks for the pixels of the work-group below. Above level 2 that one's rows would not stay in the
// cache, so it asks for those further along the row.
INLINE void prefetch_ahead(FRAME(frame), int level, place at)
{
    const int2 ahead = level <= 2 ? (int2)(0, GATHERED_ROWS << level) : (int2)(64, 0);
    prefetch_pixel(frame, at.x + ahead.x, at.y + ahead.y);
}

// This is BLUR_DOWN for an `effect` that reads `frame`.
#define BLUR_FRAME_DOWN(pass, frame, channels, effect)                                             \
    BLUR_DOWN(pass, channels, pass##_x, !READ_IMAGES && is_inside(frame, pass##_x, 0),             \
              (prefetch_ahead(WITH_FRAME(frame), pass.level, at), effect))

// Filters local memory across, and sets each line's sum for the block at blur_left() + column.
INLINE void blur_across(GATHERING(pass), int channels, int column, real* sums)
{
    const int skipped = -pass_taps.left & 3;
    EACH_BLUR_LINE (line, channels)
        sums[line] = 0.0f;
    // A GPU takes the taps in aligned fours, which share their loads.
    enum { AT_ONCE = IS_CPU ? 1 : 4 };
    for (int first = skipped & -AT_ONCE; first < skipped + pass_taps.taps_across; first += AT_ONCE)
        UNROLLED_FOR (rest, AT_ONCE) {
            const int tap = first + rest - skipped;
            const float weight =
                IS_CPU || (uint)tap < pass_taps.taps_across ? pass_weights[tap] : 0.0f;
            EACH_BLUR_LINE (line, channels)
                sums[line] += weight * load_slid(local,
                                                 (local float*)pass_columns +
                                                     line * pass_taps.span + column + first,
                                                 rest);
        }
}

// Stores the sums of blur_across() in the grid.
INLINE void store_blur_sums(GATHERING(pass), int channels, int column, const real* sums)
{
    UNROLLED_FOR (row, GATHERED_ROWS)
        EACH_CHANNEL (channel, channels) {
            global float* samples =
                pass_values + channel * pass.plane_size + (blur_top() + row) * pass.stride;
            const int x = blur_left(pass_taps) + column;
            PREFETCH(samples + (x >> pass.level), sizeof(float) * GATHERED_ROWS * pass.stride);
            store_blur_samples(samples, pass.level, x, sums[row * channels + channel]);
        }
}

// Finishes a pass after BLUR_DOWN.
INLINE void blur_across_into_grid(GATHERING(pass), int channels)
{
    EACH_GROUP_BLOCK (column, blur_width(pass, pass_taps)) {
        real sums[BLUR_LINES];
        blur_across(WITH_GATHERING(pass), channels, column, sums);
        store_blur_sums(WITH_GATHERING(pass), channels, column, sums);
    }
}

// Feeds the blur with the first `channels` of `effect`. That is a pixel made from `frame` at the
// place `at`, which may lie outside the frame.
#define GATHER_BLUR(pass, frame, channels, effect)                                                 \
    {                                                                                              \
        BLUR_FRAME_DOWN(pass, frame, channels, effect)                                             \
        blur_across_into_grid(WITH_GATHERING(pass), channels);                                     \
    }

// Above level 1, four neighbouring lanes lie between the same two samples, and share their loads.
#if LANES == 4
#define EACH_FOUR(of) of(0)
#elif LANES == 8
#define EACH_FOUR(of) of(0), of(4)
#else
#define EACH_FOUR(of) of(0), of(4), of(8), of(12)
#endif

INLINE real read_blurred_plane(blur_grid shape, int level, global const float* plane, place at)
{
    const int y = max(at.y, 0);
    const int mask = (1 << level) - 1;
    const float spacing = as_float((127 - level) << 23); // 2^-level
    const float down = ((y & mask) + 0.5f) * spacing;
    global const float* upper = plane + ((y >> level) + 1) * shape.stride + 1;
    global const float* lower = upper + shape.stride;

    if (level == 0 && at.shift == 0)
        return load_reals(plane, y * shape.stride + at.x);
    if (level == 1 && at.shift == 0) {
#define BETWEEN(x)                                                                                 \
    ((1.0f - down) * FLOATS_AT(half_real, upper + (x)) + down * FLOATS_AT(half_real, lower + (x)))
        const half_real left = BETWEEN(at.x >> 1);
        const half_real rise = BETWEEN((at.x >> 1) + 1) - left;
#undef BETWEEN
        return interleave(left + 0.25f * rise, left + 0.75f * rise);
    }

    const whole x = whole_within(at.x + at.shift + LANE_INDEX, 0, INT_MAX);
    const real across = (to_real(x & mask) + 0.5f) * spacing;
    if (at.shift == 0) {
#define BETWEEN(x) (float4)((1.0f - down) * upper[x] + down * lower[x])
#define LEFT(lane) BETWEEN((at.x + lane) >> level)
#define RIGHT(lane) BETWEEN(((at.x + lane) >> level) + 1)
        return lerp((real)(EACH_FOUR(LEFT)), (real)(EACH_FOUR(RIGHT)), across);
#undef RIGHT
#undef LEFT
#undef BETWEEN
    }
    if (level == 0)
        return gather_reals(plane, y * shape.stride + x);
    return gather_bilinear(upper, shape.stride, x >> level, across, down);
}

INLINE pixel read_blurred_level(BLURRED(shape), int level, int channels, place at)
{
    real values[4];
    EACH_CHANNEL (channel, channels)
        values[channel] =
            read_blurred_plane(shape, level, shape_values + channel * shape.plane_size, at);
    return pixel_of(values, channels);
}

// Branches on the level once for all channels, so that a GPU loads them at the same time.
INLINE pixel read_blurred_grid(BLURRED(shape), int channels, place at)
{
#define AT_LEVEL(level) read_blurred_level(WITH_BLURRED(shape), level, channels, at)
    return at.shift != 0      ? AT_LEVEL(shape.level)
           : shape.level == 0 ? AT_LEVEL(0)
           : shape.level == 1 ? AT_LEVEL(1)
                              : AT_LEVEL(shape.level);
#undef AT_LEVEL
}
