// Reads a frame at any position and scale. An output pixel is the mean of the area that it covers,
// which is taken to be at least one sample wide. Enlarging is therefore bilinear, and shrinking
// does not alias.
#include "lib/draw.cl"
#include "lib/filtering.cl"

// Matches Footprints. Along one axis of one component, output pixel n covers `size` samples from
// start + n * step.
typedef struct {
    float start, step, size;
    int taps; // The most samples that any pixel touches.
} footprints;

// Matches View in gst/shared/view.hpp.
typedef struct {
    layout layout;
    footprints across, down, chroma_across, chroma_down;
    int is_direct; // Whether pixels map one to one, and allow vector loads.
} view;

#define BYTES global const uchar*

typedef struct {
    global const uchar *first, *second, *third, *fourth;
} plane_bytes;

#define AS_FRAME(format, seen, bytes)                                                              \
    format, (seen).layout, (bytes).first, (bytes).second, (bytes).third, (bytes).fourth

// Sets `values` for the components from `first` to `last`, whose samples lie at the same positions.
// lib/filtering.cl describes the lanes of `paired` components.
INLINE void average(FRAME(frame), int first, int last, bool paired, footprints across,
                    footprints down, int x, int y, real* values)
{
    const whole lanes = (paired ? 2 : 1) * lane_columns(paired);
    const real start = across.start + across.step * ((float)x + to_real(lanes));
    const whole left = floored(start) + lane_taps(paired);
    const real from = start - to_real(left);
    const float top = down.start + down.step * y;
    const int upper = floored(top).s0;
    const float above = top - upper;

    const bool is_halved = first > 0 && HALVED_X(frame_format);
    real sums[4] = {0.0f, 0.0f, 0.0f, 0.0f};
    NOT_UNROLLED
    for (int i = 0; i < across.taps; i += paired ? 2 : 1) {
        const real width = box_weight(from, across.size, i);
        // A GPU takes two rows at a time, so that more loads are under way at once.
        NOT_UNROLLED
        for (int some = 0; some < down.taps; some += IS_CPU ? 1 : 2) {
            UNROLLED
            for (int more = 0; more < (IS_CPU ? 1 : 2); ++more) {
                const int j = some + more;
#define TAP(component) gather_component(frame, component, left + i, (whole)(upper + j))
                real weight = width * box_weight(above, down.size, j).s0;
                if (HAS_ALPHA(frame_format)) {
                    weight *= is_halved ? gather_chroma_alpha(WITH_FRAME(frame), left + i,
                                                              (whole)(upper + j))
                                        : TAP(3);
                    sums[3] += weight;
                }
                EACH_COMPONENT (component, first, last)
                    sums[component] += weight * TAP(component);
#undef TAP
            }
        }
    }

    const float per_area = 1 / (across.size * down.size);
    const real scale = HAS_ALPHA(frame_format) ? per_alpha(join_pairs(sums[3], paired)) : per_area;
    EACH_COMPONENT (component, first, last)
        values[component] = join_pairs(sums[component], paired) * scale;
    if (HAS_ALPHA(frame_format) && !is_halved)
        values[3] = sums[3] * per_area;
}

// Reads two rows of LANES pixels, from (x, y) on. A `direct` read needs is_direct, and a block that
// lies inside the frame. Any other read may lie anywhere.
INLINE void read_view(int format, global const view* seen, plane_bytes bytes, int x, int y,
                      bool direct, pixel* rows)
{
    real values[4] = {0.0f, 0.0f, 0.0f, 1.0f};
    EACH_ROW (row) {
        if (direct) {
            rows[row] = read_frame(AS_FRAME(format, *seen, bytes), (place){x, y, 0, true}, 0, row);
            continue;
        }
        average(AS_FRAME(format, *seen, bytes), 0,
                MODEL_OF(format) == GREY || HALVED_X(format) ? 0 : 2, false, seen->across,
                seen->down, x, y + row, values);
        if (HALVED_X(format) && !(row && PAIRS_CHROMA(format) && HALVED_Y(format)))
            average(AS_FRAME(format, *seen, bytes), 1, 2, PAIRS_CHROMA(format), seen->chroma_across,
                    seen->chroma_down, x, y + row, values);
        rows[row] = (pixel){values[0], values[1], values[2], values[3]};
    }
}
