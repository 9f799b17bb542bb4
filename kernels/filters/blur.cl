// A Gaussian blur in the frame's own model. Colour is weighted by alpha, so that what is
// transparent does not show.
#include "shared/gaussian.cl"

INLINE void write_sums(const int out_format, TARGET(out), SHAPE(in), int x, int y, const real* sums)
{
    pixel_block pixels;
    EACH_ROW (row)
        pixels.tap[row] = recode(in, out, straightened(pixel_of(sums + row * CHANNELS, CHANNELS)));
    if (y + 1 < out.height && is_inside(out, x, 0))
        write_block(WITH_FRAME(out), (place){x, y, 0, true}, &pixels);
    else
        write_block(WITH_FRAME(out), (place){x, y, 0, false}, &pixels);
}

// A blur that is too narrow to shrink the picture is complete after this pass. The host then passes
// no values for the grid, and the pass writes the output itself.
kernel void blur_gather(GATHERING(pass), SOURCE(in), TARGET(out))
{
    BLUR_FRAME_DOWN(pass, in, CHANNELS, premultiplied(read_pixel(in, at, 0, 0)))
    EACH_GROUP_BLOCK (column, blur_width(pass, pass_taps)) {
        real sums[BLUR_LINES];
        blur_across(WITH_GATHERING(pass), CHANNELS, column, sums);
        if (pass_values)
            store_blur_sums(WITH_GATHERING(pass), CHANNELS, column, sums);
        else
            write_sums(WITH_FRAME(out), WITH_SHAPE(in), blur_left(pass_taps) + column, blur_top(),
                       sums);
    }
}

kernel void blur(TARGET(out), SOURCE(in), BLURRED(soft))
{
    DRAW(out, 0, recode(in, out, straightened(read_blurred(soft, CHANNELS, at))))
}
