// Takes the weighted mean of two frames that have the output's format and range. It works sample by
// sample as they lie in memory, with no decoding.
#include "lib/draw.cl"
#include "shared/prefetch.cl"
#include "shared/view.cl"

// Every plane is treated as a row of grey samples. `is_half` moves only HALF_LANES of them, which
// is what a block of planar 4:2:0 has in one chroma plane.
INLINE void mix_run(SHAPE(out), global uchar* restrict target, BYTES one, BYTES other, int at,
                    int count, bool is_half, bool inside, float share)
{
    const int size = SAMPLE_BYTES(out_format);
    const uint shift = size == 1 ? 0 : out.shift;
    const float unshift = as_float((127 - shift) << 23);
#define LOAD(sized, row)                                                                           \
    (inside ? sized(load_vector)(row, at, size, false)                                             \
            : sized(load_clamped)(row, 0, at, count, 1, size, 0))
#define SAMPLES(row)                                                                               \
    LANED(as_codes)(is_half ? (bits)(LOAD(HALF_LANED, row), (half_bits)0) : LOAD(LANED, row))
    const real mean = (1.0f - share) * unshift * SAMPLES(one) + share * unshift * SAMPLES(other);
#undef SAMPLES
#undef LOAD
    bits codes = as_bits(nearest(mean)) << shift;
    if (MODEL_OF(out_format) == RGB && STEP_OF(out_format, 0) == 4)
        codes = LANE_INDEX % 4 == SLOT_OF(out_format, 3) ? 0xFFu : codes;
    if (is_half)
        HALF_LANED(store_words)(target, at, count, size, inside, codes.lo, 0);
    else
        LANED(store_words)(target, at, count, size, inside, codes, 0);
}

// Memory bounds a CPU here, and it is quickest on one row at a time.
INLINE void mix_whole_row(SHAPE(out), global uchar* target, BYTES one, BYTES other, int count,
                          float share)
{
    int at = 0;
    for (; at + LANES <= count; at += LANES) {
        const int ahead = at * SAMPLE_BYTES(out_format) + 2048;
        PREFETCH(one, ahead);
        PREFETCH(other, ahead);
        PREFETCH(target, ahead);
        mix_run(WITH_SHAPE(out), target, one, other, at, count, false, true, share);
    }
    if (at < count)
        mix_run(WITH_SHAPE(out), target, one, other, at, count, false, false, share);
}

INLINE void mix_row(SHAPE(out), int plane, global uchar* target, BYTES one, BYTES other, int x,
                    bool inside, float share)
{
    const int halved = plane ? HALVED_X(out_format) : 0;
    const int step = STEP_OF(out_format, plane);
    const int pixels =
        PACKED_CHROMA(out_format) ? (out.width + 1) & -2 : (out.width + halved) >> halved;
    if (IS_CPU) {
        mix_whole_row(WITH_SHAPE(out), target, one, other, pixels * step, share);
        return;
    }
    UNROLLED
    for (int run = 0; run < 4; ++run)
        if (run == 0 || run < step >> halved)
            mix_run(WITH_SHAPE(out), target, one, other, (x >> halved) * step + run * LANES,
                    pixels * step, halved && step == 1, inside, share);
}

INLINE void mix_block(const int out_format, TARGET(out), layout one, plane_bytes ones, layout other,
                      plane_bytes others, place at, float share)
{
    const int last_plane =
        PACKED_CHROMA(out_format)
            ? 0
            : max(PLANE_OF(out_format, 0), max(PLANE_OF(out_format, 1), PLANE_OF(out_format, 2)));
#define MIX_PLANE(plane, name)                                                                     \
    EACH_ROW (row) {                                                                               \
        const int halved = plane ? HALVED_Y(out_format) : 0;                                       \
        const int y = (at.y + row) >> halved;                                                      \
        if (plane <= last_plane && !(row && halved) && (at.inside || at.y + row < out.height))     \
            mix_row(WITH_SHAPE(out), plane, out_##plane + row_offset(out, plane, y),               \
                    ones.name + row_offset(one, plane, y),                                         \
                    others.name + row_offset(other, plane, y), at.x, at.inside, share);            \
    }
    MIX_PLANE(0, first)
    MIX_PLANE(1, second)
    MIX_PLANE(2, third)
#undef MIX_PLANE
}

// Fills rows y and y + 1 of `out`, and takes the same `reach` as DRAW. `share` is the weight of the
// other frame.
INLINE void mix_samples(const int out_format, TARGET(out), layout one, plane_bytes ones,
                        layout other, plane_bytes others, float share, int reach, int y)
{
    // A CPU's one block is as wide as the frame.
    EACH_BLOCK (x, y >= out.height ? 0 : IS_CPU ? 1 : out.width) {
        if (!IS_CPU && y + 1 < out.height && is_inside(out, x, reach))
            mix_block(WITH_FRAME(out), one, ones, other, others, (place){x, y, 0, true}, share);
        else
            mix_block(WITH_FRAME(out), one, ones, other, others, (place){x, y, 0, false}, share);
    }
}
