// A Gaussian blur in the frame's own model. Colour is weighted by alpha, so that what is
// transparent does not show.
#include "shared/gaussian.cl"

INLINE void write_sums(const int out_format, TARGET(out), SHAPE(in), int x, int y, const real* sums)
{
    block pixels;
    EACH_GATHERED_ROW (row)
        pixels.tap[row] = recode(in, out, straightened(pixel_of(sums + row * CHANNELS, CHANNELS)));
    if (y + 1 < out.height && is_inside(out, x, 0))
        write_block(WITH_FRAME(out), (place){x, y, 0, true}, &pixels);
    else
        write_block(WITH_FRAME(out), (place){x, y, 0, false}, &pixels);
}

// A blur that is too narrow to shrink the picture is complete after this pass, and has no grid.
kernel void blur_gather(GATHERING, SOURCE(in), TARGET(out))
{
    GATHER_THEN(in, CHANNELS, premultiplied(read_pixel(in, at, 0, 0)),
                gathered_values ? KEEP_SUMS(CHANNELS)
                                : write_sums(WITH_FRAME(out), WITH_SHAPE(in), x, y, sums));
}

kernel void blur(TARGET(out), SOURCE(in), BLURRED(soft))
{
    DRAW(out, 0, recode(in, out, straightened(read_blurred(soft, CHANNELS, at))))
}
