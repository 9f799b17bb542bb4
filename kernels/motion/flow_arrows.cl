// The picture, with an arrow in each square of `size` pixels: a power of two, and 16 or more.
#include "shared/flow/flow.cl"

// How much of each pixel the arrow of its square covers. At full speed it spans the square.
INLINE real cover(FLOW(flow), place at, int y, int size, float full_speed)
{
    const int2 centre = (int2)(at.x & -size, y & -size) + size / 2;
    const float2 vector = flow_of_pixel(flow, centre.x, centre.y);
    const float speed = sqrt(vector.x * vector.x + vector.y * vector.y);
    const float2 way = speed > 1e-6f ? vector / speed : (float2)(1.0f, 0.0f);
    const float reach = 0.4f * size * (speed < full_speed ? speed / full_speed : 1.0f);

    // From the tip: back along the shaft, and out to either side.
    const real dx = to_real(at.x + at.shift - centre.x + LANE_INDEX);
    const float dy = y - centre.y;
    const real back = reach - (dx * way.x + dy * way.y);
    const real aside = magnitude(dy * way.x - dx * way.y);
    const real on_barb = within(0.8f * back + 0.6f * aside, 0.0f, 0.7f * reach);
    const real to_shaft = squared(back - within(back, 0.0f, 2.0f * reach)) + squared(aside);
    const real to_barb = squared(back - 0.8f * on_barb) + squared(aside - 0.6f * on_barb);
    return unit(0.5f + size * (1.0f / 32) - root(least(to_shaft, to_barb)));
}

kernel void flow_arrows(TARGET(out), SOURCE(in), FLOW(flow), int size, float full_speed,
                        float white, int first_row, int row_step)
{
    const pixel yellow = from_rgb(out, ((pixel){white, white, 0.0f, 1.0f}));
    DRAW(out, 0,
         mix_pixels(recode(in, out, read_pixel(in, at, 0, 0)), yellow,
                    cover(WITH_FLOW(flow), at, first_row + row_step * at.y, size, full_speed)))
}
