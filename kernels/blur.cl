// A Gaussian blur in the frame's own model. Colour is weighted by alpha, so that what is
// transparent does not show.
#include "lib/gaussian.cl"

kernel void blur_gather(GATHERING, SOURCE(in))
{
    GATHER_BLUR(in, CHANNELS, premultiplied(read_pixel(in, at, 0, 0)))
}

kernel void blur(TARGET(out), SOURCE(in), BLURRED(soft))
{
    DRAW(out, 0, recode(in, out, straightened(read_blurred(soft, CHANNELS, at))))
}
