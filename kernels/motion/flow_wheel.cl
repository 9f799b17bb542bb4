// A flow in the colours of the Middlebury benchmark: direction as hue, and speed as saturation.
#include "shared/flow/flow.cl"

// The wheel has 55 colours: red at 0, yellow at 15, green at 21, cyan at 25, blue at 36, magenta
// at 49.
INLINE real ramp(real position, float zero, float one)
{
    return unit((position - zero) * (1.0f / (one - zero)));
}

INLINE pixel colour_of(motion m, float full_speed, float white)
{
    const real position = 27.0f * (1.0f + fast_atan2pi(-m.v, -m.u));
    const real red = ramp(position, 21, 15) + ramp(position, 36, 49);
    const real green = least(ramp(position, 0, 15), ramp(position, 36, 25));
    const real blue = least(ramp(position, 21, 25), ramp(position, 55, 49));

    // Beyond full speed the colour is darkened.
    const real speed = root(m.u * m.u + m.v * m.v) * (1.0f / full_speed);
    const real base = speed <= 1.0f ? white - white * speed : 0.0f;
    const real share = white * (speed <= 1.0f ? speed : 0.75f);
    return (pixel){base + share * red, base + share * green, base + share * blue, 1.0f};
}

kernel void flow_wheel(TARGET(out), FLOW(flow), float full_speed, float white, int first_row,
                       int row_step)
{
#define IN_FLOW ((place){at.x, first_row + row_step * at.y, at.shift, at.inside})
    DRAW(out, 0, from_rgb(out, colour_of(read_flow(flow, IN_FLOW), full_speed, white)))
}
