// Reads whole pixels at a position for each lane, with their nearest chroma.
#include "lib/read.cl"

INLINE pixel gather_pixel(FRAME(in), whole x, whole y)
{
    pixel p = {gather_component(in, 0, x, y), 0.0f, 0.0f, 1.0f};
    if (MODEL_OF(in_format) != GREY) {
        p.b = gather_component(in, 1, x >> HALVED_X(in_format), y >> HALVED_Y(in_format));
        p.c = gather_component(in, 2, x >> HALVED_X(in_format), y >> HALVED_Y(in_format));
    }
    if (HAS_ALPHA(in_format))
        p.alpha = gather_component(in, 3, x, y);
    return p;
}
