// The first pass of resampling, which filters the columns of a frame into intermediate planes.
#include "shared/prefetch.cl"
#include "shared/resample/tiles.cl"

// A tile reads more rows than a CPU's own prefetcher follows, so it asks for them this far ahead.
enum { PREFETCH_BYTES = 256 };

// The rows that a filter names lie inside the frame, so they need no clamp.
INLINE long tap_row(layout frame, int plane, int first, long tap)
{
    return row_start(frame, plane, first) + tap * (READ_IMAGES ? 1 : frame.stride[plane]);
}

// Loads NV12's interleaved U and V, by reading their plane as one of single samples.
INLINE real paired_codes_at(FRAME(frame), int x, int y, long tap, bool inside)
{
    return LANED(load_codes)(WITH_LONE_CHROMA(frame_format), 1, frame_1, tap_row(frame, 1, y, tap),
                             x, 0, (frame.width + 1) & -2, inside);
}

// Loads the levels of a component in row y + tap, multiplied by alpha's where the frame has alpha.
INLINE real tap_levels(FRAME(in), int component, int x, int y, long tap, bool inside)
{
#define ROW(component) tap_row(in, PLANE_OF(in_format, component), y, tap)
    if (is_chroma(in_format, component) && HAS_CHROMA_PAIRS(in_format))
        return paired_codes_at(WITH_FRAME(in), x, y, tap, inside);
    if (is_chroma(in_format, component) && HALVED_X(in_format))
        return (real)(load_halved_chroma(WITH_FRAME(in), 1, ROW(1), x >> 1, 0, inside),
                      load_halved_chroma(WITH_FRAME(in), 2, ROW(2), x >> 1, 0, inside));
    const real level = load_component(WITH_FRAME(in), component, ROW(component), x, 0, inside);
    if (!HAS_ALPHA(in_format))
        return level;
    const real alpha = nonzero_alpha(load_component(WITH_FRAME(in), 3, ROW(3), x, 0, inside));
    return component == 3 ? alpha : alpha * level;
#undef ROW
}

// Filters one tile. Subsampled chroma counts as one component here, whose lanes hold both U and V.
INLINE void resample_down(global intermediate_sample* intermediate, FRAME(in), resample_plan how,
                          global const float* table, int first_component, int components, int x,
                          int row, bool inside)
{
    const bool chroma = is_chroma(in_format, first_component);
    const axis_filter down = how.down[chroma];
    // This many rows are summed together, which is as many as the registers hold. At the
    // frame's edge a CPU takes fewer, to keep the program small.
    const int at_once = !IS_CPU ? LANES : components > 2 || !inside ? 2 : 8;
    real tiles[4][LANES];
    TILE_LOOP (group, LANES / at_once) {
        int first[LANES];
        real sums[4][LANES];
        UNROLLED_UP_TO (index, at_once, LANES) {
            first[index] = first_tap_of(table, down, DOWN_GROUP, row, group * at_once + index);
            EACH_CHANNEL (part, components)
                sums[part][index] = 0.0f;
        }
        RESAMPLE_TAP_LOOP
        for (long tap = 0; tap < down.taps; ++tap)
            UNROLLED_UP_TO (index, at_once, LANES) {
                const int sample = group * at_once + index;
                if (first_component == 0 && index % DOWN_GROUP == 0)
                    PREFETCH(in_0, tap_row(in, 0, first[index], tap) +
                                       x * PIXEL_BYTES(in_format, 0) + PREFETCH_BYTES);
                const float weight = tap_weight_of(table, down, row, sample, tap);
                EACH_CHANNEL (part, components)
                    sums[part][index] += weight * tap_levels(WITH_FRAME(in), first_component + part,
                                                             x, first[index], tap, inside);
            }
        UNROLLED_UP_TO (index, at_once, LANES)
            EACH_CHANNEL (part, components)
                tiles[part][group * at_once + index] = sums[part][index];
    }
    const int halved = chroma && HALVED_X(in_format);
    const bool paired = chroma && HAS_CHROMA_PAIRS(in_format);
    EACH_CHANNEL (part, components) {
        transpose(tiles[part]);
        UNROLLED_FOR (lane, LANES) {
            const bool is_v =
                paired ? lane % 2 == SLOT_OF(in_format, 2) : halved && lane >= HALF_LANES;
            const int component = first_component + part + is_v;
            store_column(intermediate +
                             intermediate_index(how, in_format, component, x >> halved, row) +
                             (paired ? lane / 2 : lane % (LANES >> halved)) * STRIP_HEIGHT,
                         tiles[part][lane]);
        }
    }
}
