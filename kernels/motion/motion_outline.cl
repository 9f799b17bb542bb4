// Outlines boxes, each given as its x, y, width and height in pixels.
#include "lib/draw.cl"

// The frame's row y is row `first_row + row_step * y` of the boxes: a field has every second one.
INLINE pixel outlined(SHAPE(out), FRAME(in), place at, global const int4* boxes, int count,
                      int thickness, float green, int first_row, int row_step)
{
    const whole x = at.x + at.shift + LANE_INDEX;
    const int y = first_row + row_step * at.y;
    whole is_on = 0;
    for (int index = 0; index < count; ++index) {
        const int4 box = (int4)(boxes[index].xy, boxes[index].xy + boxes[index].zw - 1);
        if (y < box.y || y > box.w)
            continue;
        const int side = y < box.y + thickness || y > box.w - thickness ? in.width : thickness;
        is_on |= (x >= box.x) & (x <= box.z) & ((x < box.x + side) | (x > box.z - side));
    }
    const pixel picture = recode(in, out, read_pixel(in, at, 0, 0));
    const pixel line = from_rgb(out, ((pixel){0.0f, green, 0.0f, 1.0f}));
    return mix_pixels(picture, line, is_on ? (real)1.0f : 0.0f);
}

kernel void motion_outline(TARGET(out), SOURCE(in), global const int4* boxes, int count,
                           int thickness, float green, int first_row, int row_step)
{
    DRAW(out, 0,
         outlined(WITH_SHAPE(out), WITH_FRAME(in), at, boxes, count, thickness, green, first_row,
                  row_step))
}
