// Ambient occlusion from a depth map. Samples come in opposite pairs, and a pair occludes the pixel
// by how far the pixel lies behind the line between them. A flat surface therefore gets no
// occlusion, whatever its slope.
#include "lib/draw.cl"
#include "lib/filtering.cl"

// Differences under this share of the depth are noise. It is about a depth camera's step at 2 m.
#define DEPTH_NOISE 0.005f
// An occluder that is this steep counts half, since it is probably a separate object.
#define DETACHED 6.0f

// Gives 0 where the depth map has no reading, and outside the frame.
INLINE real depth_at(FRAME(depth), layout picture, place at, int dx, int dy)
{
    const whole x = at.x + at.shift + dx + LANE_INDEX;
    const int y = at.y + dy;
    real z;
    if (STRETCHED) {
        // The map is interpolated, since the steps between repeated samples would be shaded as
        // creases.
        const real u = (to_real(x) + 0.5f) * ((float)depth.width / picture.width) - 0.5f;
        const real v = (y + 0.5f) * depth.height / picture.height - 0.5f;
        const whole left = floored(u);
        const whole top = floored(v);
        real corners[4];
        UNROLLED_FOR (corner, 4)
            corners[corner] = gather_component(depth, 0, left + corner % 2, top + corner / 2);
        z = blend_corners(corners, u - to_real(left), v - to_real(top));
        z = least(least(corners[0], corners[1]), least(corners[2], corners[3])) > 1e-6f ? z : 0.0f;
    } else {
        // Only a CPU loads vectors from any column.
        const place anywhere = {at.x, at.y, at.shift, at.inside && IS_CPU};
        z = read_component(WITH_FRAME(depth), 0, anywhere, dx, dy);
    }
    if (!at.inside)
        z = (x >= 0) & (x < picture.width) ? z : 0.0f;
    return y >= 0 && y < picture.height ? z : 0.0f;
}

INLINE pixel shaded(SHAPE(out), FRAME(in), FRAME(depth), place at, constant int2* arms,
                    float radius, float strength)
{
    const real own = depth_at(WITH_FRAME(depth), in, at, 0, 0);
    const real lifted = own * (1.0f - DEPTH_NOISE) - 0.5f * depth.luma.scale * (1 << depth.shift);
    // With a focal length of the frame's width, a pixel spans own / width in depth's units.
    const real per_radius = quotient(in.width / radius, most(own, 1e-6f));
    real sum = 0.0f;
    NOT_UNROLLED
    for (int pair = 0; pair < PAIRS; ++pair) {
        const int dx = arms[pair].x;
        const int dy = arms[pair].y;
        const real one = depth_at(WITH_FRAME(depth), in, at, dx, dy);
        const real other = depth_at(WITH_FRAME(depth), in, at, -dx, -dy);
        const real behind =
            least(one, other) > 1e-6f ? most(lifted - 0.5f * (one + other), 0.0f) : 0.0f;
        // The occlusion rises slowly from 0, which hides noise, and falls again for objects that
        // are far in front.
        const real square = squared(behind * per_radius);
        sum += quotient(square, (0.25f + square) * (1.0f + square * (1 / (DETACHED * DETACHED))));
    }
    const real light = unit(1.0f - sum * (strength / PAIRS));
    const pixel p = recode(in, out, read_pixel(in, at, 0, 0));
    return (pixel){p.a * light, p.b * light, p.c * light, p.alpha};
}

kernel void ssao(TARGET(out), SOURCE(in), SOURCE(depth), constant int2* arms, float radius,
                 float strength)
{
    DRAW(out, (int)radius + 1,
         shaded(WITH_SHAPE(out), WITH_FRAME(in), WITH_FRAME(depth), at, arms, radius, strength))
}

kernel void ssao_black(TARGET(out)) { DRAW(out, 0, from_luma(out, 0.0f)) }
