// Brings a layer to the output's transfer function and primaries. SDR white lands at 203 nits.
#include "lib/draw.cl"
#include "lib/transfer.cl"

kernel void blend_tones(TARGET(out), SOURCE(in), tone_change change)
{
    DRAW(out, 0, retone(FROM, TO, change, read_rgb(in, at, 0, 0)))
}
