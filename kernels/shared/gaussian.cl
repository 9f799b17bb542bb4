// The two ends of a Gaussian blur, for an effect to put in its own kernels: GATHER_BLUR feeds it,
// and read_blurred gives the result. gst/shared/gaussian.hpp has the method.
#include "lib/draw.cl"

// Planes of floats, one for each channel, with a sample for each 2^level pixels in both directions.
// Above level 0, sample i lies just before pixel (i - 1) * 2^level.
typedef struct {
    int width, height, stride, plane_size, level;
} grid;

// A separable filter. Its weights, across and then down, begin `left` and `above` from a sample.
typedef struct {
    int left, taps_across, above, taps_down;
    int span;    // Columns that a work-group holds in local memory,
    int advance; // and those that it finishes.
} window;

#define BLURRED(name) const grid name, global const float *restrict name##_values
#define WITH_BLURRED(name) name, name##_values
#define read_blurred(name, channels, at) interpolate_grid(WITH_BLURRED(name), channels, at)

// The first parameters of a kernel that uses GATHER_BLUR.
#define GATHERING                                                                                  \
    const grid gathered, global float *restrict gathered_values, const window taps,                \
        global const float *restrict weights, local real *columns

enum { GATHERED_ROWS = 2 }; // By each work-group, which reads the rows that they share only once.

#define EACH_GATHERED_ROW(row) EACH_CHANNEL (row, GATHERED_ROWS)
// A line is one channel of one row.
#define EACH_LINE(line, channels)                                                                  \
    UNROLLED                                                                                       \
    for (int line = 0; line < GATHERED_ROWS * 4; ++line)                                           \
        if (line < GATHERED_ROWS * (channels))
#define EACH_GROUP_BLOCK(x, width)                                                                 \
    for (int x = get_local_id(0) * LANES; x < (width); x += get_local_size(0) * LANES)

// Keeps those of the columns from x on that have a sample.
INLINE void store_samples(global float* row, int level, int x, real values)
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

// Sets the lines' sums for the block at x of those that the work-group finishes.
INLINE void filter_across(GATHERING, int channels, int x, real* sums)
{
    const int skipped = -taps.left & 3;
    EACH_LINE (line, channels)
        sums[line] = 0.0f;
    for (int fours = 0; fours < skipped + taps.taps_across; fours += 4)
        EACH_CHANNEL (rest, 4) {
            const int tap = fours + rest - skipped;
            if (IS_CPU && (uint)tap >= taps.taps_across)
                continue;
            const float weight = (uint)tap < taps.taps_across ? weights[tap] : 0.0f;
            EACH_LINE (line, channels)
                sums[line] +=
                    weight *
                    load_slid(local, (local float*)columns + line * taps.span + x + fours, rest);
        }
}

INLINE void keep_sums(grid gathered, global float* values, int channels, int x, int y,
                      const real* sums)
{
    EACH_GATHERED_ROW (row)
        EACH_CHANNEL (channel, channels)
            store_samples(values + channel * gathered.plane_size + (y + row) * gathered.stride,
                          gathered.level, x, sums[row * channels + channel]);
}

#define KEEP_SUMS(channels) keep_sums(gathered, gathered_values, channels, x, y, sums)

// The rows are even in number. A GPU takes two at a time, so that more loads are under way at once.
enum { TAPS_AT_ONCE = IS_CPU ? 1 : 2 };

#define GATHER_DOWN(channels, x, inside, effect)                                                   \
    for (int some = 0; some < taps.taps_down + ((GATHERED_ROWS - 1) << gathered.level);            \
         some += TAPS_AT_ONCE) {                                                                   \
        EACH_CHANNEL (more, TAPS_AT_ONCE) {                                                        \
            const int tap = some + more;                                                           \
            const place at = {x, top + tap, 0, inside};                                            \
            const pixel value = effect;                                                            \
            EACH_GATHERED_ROW (row) {                                                              \
                const uint own = tap - (row << gathered.level);                                    \
                const float weight =                                                               \
                    own < taps.taps_down ? weights[taps.taps_across + own] : 0.0f;                 \
                EACH_CHANNEL (channel, channels)                                                   \
                    sums[row * (channels) + channel] += weight * channel_of(value, channel);       \
            }                                                                                      \
        }                                                                                          \
    }

// Filters `effect` down into local memory, and from there across. `is_safe` is an expression in
// the column x that says whether its block lies inside the source. `finish` is a statement that
// disposes of the `sums` for column x and the rows from y on.
#define GATHER_WHERE(is_safe, channels, effect, finish)                                            \
    {                                                                                              \
        const int first = get_group_id(0) * taps.advance;                                          \
        const int count = min(taps.advance, (gathered.width << gathered.level) - first);           \
        const int y = get_global_id(1) * GATHERED_ROWS;                                            \
        const int top = (y << gathered.level) - taps.above;                                        \
        EACH_GROUP_BLOCK (column, count + taps.span - taps.advance) {                              \
            const int x = first - ((taps.left + 3) & -4) + column;                                 \
            real sums[GATHERED_ROWS * 4];                                                          \
            EACH_LINE (line, channels)                                                             \
                sums[line] = 0.0f;                                                                 \
            if (is_safe)                                                                           \
                GATHER_DOWN(channels, x, true, effect)                                             \
            else                                                                                   \
                GATHER_DOWN(channels, x, false, effect)                                            \
            EACH_LINE (line, channels)                                                             \
                columns[line * (taps.span / LANES) + column / LANES] = sums[line];                 \
        }                                                                                          \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        EACH_GROUP_BLOCK (column, count) {                                                         \
            const int x = first + column;                                                          \
            real sums[GATHERED_ROWS * 4];                                                          \
            filter_across(gathered, gathered_values, taps, weights, columns, channels, column,     \
                          sums);                                                                   \
            finish;                                                                                \
        }                                                                                          \
    }

// Feeds the blur with the first `channels` of `effect`, a pixel made from `frame` at the place
// `at`, which may lie outside it.
#define GATHER_BLUR(frame, channels, effect)                                                       \
    GATHER_THEN(frame, channels, effect, KEEP_SUMS(channels))
#define GATHER_THEN(frame, channels, effect, finish)                                               \
    GATHER_WHERE(!READ_IMAGES && is_inside(frame, x, 0), channels, effect, finish)

// One value for each four lanes, which above level 1 lie between the same two samples.
#if LANES == 4
#define EACH_FOUR(of) of(0)
#elif LANES == 8
#define EACH_FOUR(of) of(0), of(4)
#else
#define EACH_FOUR(of) of(0), of(4), of(8), of(12)
#endif

INLINE real interpolate_plane(grid shape, int level, global const float* plane, place at)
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
#define BETWEEN(x) lerp(gather_reals(upper, x), gather_reals(lower, x), down)
    return lerp(BETWEEN(x >> level), BETWEEN((x >> level) + 1), across);
#undef BETWEEN
}

INLINE pixel interpolate_at_level(BLURRED(shape), int level, int channels, place at)
{
    real values[4];
    EACH_CHANNEL (channel, channels)
        values[channel] =
            interpolate_plane(shape, level, shape_values + channel * shape.plane_size, at);
    return pixel_of(values, channels);
}

// Branches once, so that a GPU loads every channel at the same time.
INLINE pixel interpolate_grid(BLURRED(shape), int channels, place at)
{
#define AT_LEVEL(level) interpolate_at_level(WITH_BLURRED(shape), level, channels, at)
    return at.shift != 0      ? AT_LEVEL(shape.level)
           : shape.level == 0 ? AT_LEVEL(0)
           : shape.level == 1 ? AT_LEVEL(1)
                              : AT_LEVEL(shape.level);
#undef AT_LEVEL
}
