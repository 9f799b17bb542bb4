// A Gaussian blur in the frame's own model. Colour is weighted by alpha, so that what is
// transparent does not show.
#include "shared/gaussian.cl"
#include "shared/opaque.cl"

INLINE void write_sums(const int out_format, TARGET(out), SHAPE(in), int x, int y, const real* sums)
{
    pixel_block pixels;
    EACH_ROW (row) {
        prefetch_pixel(out, x, y + GATHERED_ROWS + row);
        pixels.tap[row] = recode(in, out, straightened(pixel_of(sums + row * CHANNELS, CHANNELS)));
    }
    if (y + 1 < out.height && is_inside(out, x, 0))
        write_block(WITH_FRAME(out), (place){x, y, 0, true}, &pixels);
    else
        write_block(WITH_FRAME(out), (place){x, y, 0, false}, &pixels);
}

// A blur that is too narrow to shrink the picture is complete after this pass. The host then passes
// no values for the grid, and the pass writes the output itself.
INLINE void blur_channels(GATHERING(pass), int channels, FRAME(in), const int out_format,
                          TARGET(out))
{
    BLUR_FRAME_DOWN(pass, in, channels, premultiplied(read_pixel(in, at, 0, 0)))
    EACH_GROUP_BLOCK (column, blur_width(pass, pass_taps)) {
        real blurred[BLUR_LINES];
        blur_across(WITH_GATHERING(pass), channels, column, blurred);
        real sums[BLUR_LINES]; // With an alpha of 1 where that was skipped.
        EACH_ROW (row)
            EACH_CHANNEL (channel, CHANNELS)
                sums[row * CHANNELS + channel] =
                    channel < channels ? blurred[row * channels + channel] : 1.0f;
        if (pass_values)
            store_blur_sums(WITH_GATHERING(pass), CHANNELS, column, sums);
        else
            write_sums(WITH_FRAME(out), WITH_SHAPE(in), blur_left(pass_taps) + column, blur_top(),
                       sums);
    }
}

kernel void blur_gather(GATHERING(pass), SOURCE(in), TARGET(out))
{
    if (IS_CPU && skips_alpha(WITH_FRAME(in), blur_source_area(pass, pass_taps)))
        blur_channels(WITH_GATHERING(pass), 3, WITH_OPAQUE_FRAME(in), WITH_FRAME(out));
    else
        blur_channels(WITH_GATHERING(pass), CHANNELS, WITH_FRAME(in), WITH_FRAME(out));
}

kernel void blur(TARGET(out), SOURCE(in), BLURRED(soft))
{
    DRAW(out, 0, recode(in, out, straightened(read_blurred(soft, CHANNELS, at))))
}
