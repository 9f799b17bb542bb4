// The first pass of resampling: filters the columns of a frame into intermediate.
#include "shared/resample/tiles.cl"

// The rows that a filter names lie inside the frame, so they need no clamp.
INLINE long row_at(layout frame, int plane, int first, long tap)
{
    return row_start(frame, plane, first) + tap * (READ_IMAGES ? 1 : frame.stride[plane]);
}

#define LOAD(counted, from, component, x, width)                                                   \
    counted(load_codes)(frame_format, component, from,                                             \
                        row_at(frame, PLANE_OF(frame_format, component), y, tap), x, 0, width,     \
                        inside)

INLINE real codes_at(FRAME(frame), int component, int x, int y, long tap, bool inside)
{
#define FULL(from) LOAD(LANED, from, component, x, frame.width)
    return ON_PLANE(PLANE_OF(frame_format, component), FULL);
}

INLINE half_real halved_codes_at(FRAME(frame), int component, int x, int y, long tap, bool inside)
{
#define HALF(from) LOAD(HALF_LANED, from, component, x >> 1, (frame.width + 1) >> 1)
    return ON_PLANE(PLANE_OF(frame_format, component), HALF);
}

// NV12's U and V as they lie: the plane is read as one of single samples.
INLINE real paired_codes_at(FRAME(frame), int x, int y, long tap, bool inside)
{
    return LANED(load_codes)(WITH_LONE_CHROMA(frame_format), 1, frame_1, row_at(frame, 1, y, tap),
                             x, 0, (frame.width + 1) & -2, inside);
}

// Codes, times alpha's where there is one.
INLINE real value_at(FRAME(in), int component, int x, int y, long tap, bool inside)
{
    if (is_chroma(in_format, component) && HAS_CHROMA_PAIRS(in_format))
        return paired_codes_at(WITH_FRAME(in), x, y, tap, inside);
    if (is_chroma(in_format, component) && HALVED_X(in_format))
        return (real)(halved_codes_at(WITH_FRAME(in), 1, x, y, tap, inside),
                      halved_codes_at(WITH_FRAME(in), 2, x, y, tap, inside));
    const real code = codes_at(WITH_FRAME(in), component, x, y, tap, inside);
    if (!HAS_ALPHA(in_format))
        return code;
    // Never quite 0, so that a wholly transparent area keeps its colour.
    const real alpha = codes_at(WITH_FRAME(in), 3, x, y, tap, inside) + 1e-4f;
    return component == 3 ? alpha : alpha * code;
}

// Subsampled chroma is one component here, whose lanes hold both U and V.
INLINE void filter_down(global stored* intermediate, FRAME(in), plan how, global const float* table,
                        int first_component, int components, int x, int row, bool inside)
{
    const bool chroma = is_chroma(in_format, first_component);
    const filter down = how.down[chroma];
    const int at_once = IS_CPU && components > 2 ? 2 : LANES; // As many sums as registers hold.
    real tiles[4][LANES];
    EACH (group, LANES / at_once) {
        int first[LANES];
        EACH (index, at_once) {
            first[index] = first_of(table, down, DOWN, row, group * at_once + index);
            EACH (part, components)
                tiles[part][group * at_once + index] = 0.0f;
        }
        TAP_LOOP
        for (long tap = 0; tap < down.taps; ++tap)
            EACH (index, at_once) {
                const int sample = group * at_once + index;
                const float weight = weight_of(table, down, row, sample, tap);
                EACH (part, components)
                    tiles[part][sample] += weight * value_at(WITH_FRAME(in), first_component + part,
                                                             x, first[index], tap, inside);
            }
    }
    const int halved = chroma && HALVED_X(in_format);
    const bool paired = chroma && HAS_CHROMA_PAIRS(in_format);
    EACH (part, components) {
        transpose(tiles[part]);
        EACH (lane, LANES) {
            const bool is_v =
                paired ? lane % 2 == SLOT_OF(in_format, 2) : halved && lane >= HALF_LANES;
            const int component = first_component + part + is_v;
            store_column(intermediate +
                             intermediate_index(how, in_format, component, x >> halved, row) +
                             (paired ? lane / 2 : lane % (LANES >> halved)) * STRIP,
                         tiles[part][lane]);
        }
    }
}
