// Looks colours up in the tables of a .cube file. The other half is gst/colour/lut.hpp.
#include "lib/colour.cl"

// Matches LutAxes.
typedef struct {
    int size;
    float first[3], points_per_unit[3];
} lut_axes;

// Matches LutPacking.
typedef struct {
    int is_compact;
    float lowest, step;
} lut_packing;

// Matches LutLayout.
typedef struct {
    lut_axes curves, cube;
    lut_packing packing;
} lut_layout;

// A place along one axis: the point below it, and the fraction of the way to the next point.
typedef struct {
    whole point;
    real fraction;
} lut_place;

// A value outside the table's domain is taken to the nearest end.
INLINE lut_place place_on_axis(lut_axes axes, int channel, real value)
{
    const real position = within((value - axes.first[channel]) * axes.points_per_unit[channel],
                                 0.0f, (float)(axes.size - 1));
    const whole point = nearest(least(position - 0.5f, (float)(axes.size - 2)));
    return (lut_place){point, position - to_real(point)};
}

INLINE real through_curve(global const float* curves, lut_axes axes, int channel, real value)
{
    const lut_place at = place_on_axis(axes, channel, value);
    return lerp(gather_reals(curves + channel, 3 * at.point),
                gather_reals(curves + channel + 3, 3 * at.point), at.fraction);
}

INLINE pixel through_curves(global const float* curves, lut_axes axes, pixel rgb)
{
    return (pixel){through_curve(curves, axes, 0, rgb.a), through_curve(curves, axes, 1, rgb.b),
                   through_curve(curves, axes, 2, rgb.c), rgb.alpha};
}

// The corners of the tetrahedron that holds a colour, as indices into the cube, and their weights.
typedef struct {
    whole corner[4];
    real weight[4];
} tetrahedron;

// The corners lie on a path from the darkest corner of the colour's cell to its brightest. The path
// takes the axis with the largest fraction first, and the one with the smallest last.
INLINE tetrahedron tetrahedron_around(lut_axes axes, pixel rgb)
{
    const lut_place red = place_on_axis(axes, 0, rgb.a);
    const lut_place green = place_on_axis(axes, 1, rgb.b);
    const lut_place blue = place_on_axis(axes, 2, rgb.c);
    const real largest = most(most(red.fraction, green.fraction), blue.fraction);
    const real smallest = least(least(red.fraction, green.fraction), blue.fraction);
    const real middle = red.fraction + green.fraction + blue.fraction - largest - smallest;

    const whole red_step = 1, green_step = axes.size, blue_step = axes.size * axes.size;
    const whole first_step = red.fraction == largest     ? red_step
                             : green.fraction == largest ? green_step
                                                         : blue_step;
    const whole last_step = red.fraction == smallest     ? red_step
                            : green.fraction == smallest ? green_step
                                                         : blue_step;
    const whole darkest = red.point + green_step * green.point + blue_step * blue.point;
    const whole brightest = darkest + (red_step + green_step + blue_step);
    return (tetrahedron){{darkest, darkest + first_step, brightest - last_step, brightest},
                         {1.0f - largest, largest - middle, middle - smallest, smallest}};
}

// These give the three whole numbers that a point of the cube holds.
INLINE pixel gather_compact(global const uint* cube, whole index)
{
    const whole words = as_whole(gather_reals((global const float*)cube, index));
    return (pixel){to_real(words & 0x3FF), to_real(words >> 10 & 0x3FF), to_real(words >> 20),
                   0.0f};
}

INLINE pixel gather_wide(global const ulong* cube, whole index)
{
#define FETCH(digit) cube[index.s##digit]
    const LANED(ulong) words = (LANED(ulong))(EACH_LANE(FETCH));
#undef FETCH
    return (pixel){to_real(to_whole(words & 0x1FFFFF)), to_real(to_whole(words >> 21 & 0x1FFFFF)),
                   to_real(to_whole(words >> 42)), 0.0f};
}

INLINE pixel through_cube(global const void* cube, lut_layout lut, bool is_compact, pixel rgb)
{
    const tetrahedron around = tetrahedron_around(lut.cube, rgb);
    pixel sum = {0.0f, 0.0f, 0.0f, 0.0f};
    UNROLLED_FOR (corner, 4) {
        const pixel numbers = is_compact ? gather_compact(cube, around.corner[corner])
                                         : gather_wide(cube, around.corner[corner]);
        sum.a += around.weight[corner] * numbers.a;
        sum.b += around.weight[corner] * numbers.b;
        sum.c += around.weight[corner] * numbers.c;
    }
    const float lowest = lut.packing.lowest, step = lut.packing.step;
    return (pixel){lowest + step * sum.a, lowest + step * sum.b, lowest + step * sum.c, rgb.alpha};
}
