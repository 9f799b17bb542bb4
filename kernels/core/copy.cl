// Repacks a frame into another format, matrix, range or layout.
#include "lib/draw.cl"

kernel void copy(TARGET(out), SOURCE(in))
{
    DRAW(out, 0, recode(in, out, read_pixel(in, at, 0, 0)))
}
