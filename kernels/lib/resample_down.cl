// The first pass of resampling: filters the columns of a frame into sheets.
#include "lib/tiles.cl"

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

// Plain codes, or with alpha values that it weighs.
INLINE real value_at(FRAME(in), int component, int x, int y, long tap, bool inside)
{
    if (is_chroma(in_format, component) && HALVED_X(in_format))
        return (real)(halved_codes_at(WITH_FRAME(in), 1, x, y, tap, inside),
                      halved_codes_at(WITH_FRAME(in), 2, x, y, tap, inside));
    const real code = codes_at(WITH_FRAME(in), component, x, y, tap, inside);
    if (!HAS_ALPHA(in_format))
        return code;
    // Never quite 0, so that a wholly transparent area keeps its colour.
    const real alpha =
        decode(WITH_SHAPE(in), 3, codes_at(WITH_FRAME(in), 3, x, y, tap, inside)) + 1e-6f;
    return component == 3 ? alpha : alpha * decode(WITH_SHAPE(in), component, code);
}

// Subsampled chroma is one component here, with U in the low lanes and V in the high ones.
INLINE void filter_down(global float* sheets, FRAME(in), plan how, global const float* table,
                        int first_component, int components, int x, int row, bool inside)
{
    const bool chroma = is_chroma(in_format, first_component);
    const filter down = how.down[chroma];
    const int together = components > 2 ? 2 : LANES; // As many sums as registers hold.
    real tiles[4][LANES];
    EACH (group, LANES / together) {
        int first[LANES];
        EACH (index, together) {
            first[index] = first_of(table, down, row, group * together + index);
            EACH (part, components)
                tiles[part][group * together + index] = 0.0f;
        }
        NOT_UNROLLED
        for (long tap = 0; tap < down.taps; ++tap)
            EACH (index, together) {
                const int sample = group * together + index;
                const float weight = weight_of(table, down, row, sample, tap);
                EACH (part, components)
                    tiles[part][sample] += weight * value_at(WITH_FRAME(in), first_component + part,
                                                             x, first[index], tap, inside);
            }
    }
    const int halved = chroma && HALVED_X(in_format);
    EACH (part, components) {
        transpose(tiles[part]);
        EACH (lane, LANES) {
            const int component = first_component + part + (halved && lane >= HALF_LANES);
            store_reals(sheets + sheet_index(how, in_format, component, x >> halved, row),
                        lane % (LANES >> halved) * STRIP, tiles[part][lane]);
        }
    }
}
