// Most video in a format with alpha is opaque. Where skips_alpha() finds that, a kernel can pass
// the frame on by WITH_OPAQUE_FRAME. The same functions then compile without their work on alpha.
#include "lib/read.cl"

#define WITHOUT_ALPHA(format) ((format) & ~(1 << 23)) // The bit that HAS_ALPHA reads.
#define WITH_OPAQUE_FRAME(name) WITHOUT_ALPHA(name##_format), WITH_SOURCE(name)

// A rectangle of pixels, which ends just before `right` and `bottom`.
typedef struct {
    int left, top, right, bottom;
} pixel_area;

// Whether the frame has alpha that is opaque in all of `area`, which may reach outside it. This is
// for a CPU. It looks only at 8 bits, since the second path takes time to compile.
INLINE bool skips_alpha(FRAME(frame), pixel_area area)
{
    if (READ_IMAGES || !HAS_ALPHA(frame_format) || SAMPLE_BYTES(frame_format) != 1 ||
        frame.width < LANES)
        return false;
    const int last = clamp(area.right, LANES, frame.width) - LANES;
    for (int y = area.top; y < area.bottom; ++y) {
        const long row = component_row(WITH_SHAPE(frame), 3, y);
#define ALPHA(x) to_whole(load_component(WITH_FRAME(frame), 3, row, x, 0, true))
        whole common = ALPHA(last);
        _Pragma("unroll 4") for (int x = max(area.left, 0); x < last; x += LANES) common &=
            ALPHA(x);
#undef ALPHA
        if (!all_lanes(common == 0xFF))
            return false;
    }
    return true;
}
