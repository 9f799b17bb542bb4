// The particles of a Liquid (gst/fluid/liquid.hpp). Lengths are in cells: a cell is as wide as a
// particle reaches. Densities are 1 at rest.
#include "lib/lanes.cl"

// Matches Liquid::spacing.
#define SPACING 0.4f

// Matches Tank.
typedef struct {
    float width, height;
    int count;
    int plane; // Floats from one of the particles' quantities to the next.
} tank_shape;

enum {
    POSITION_X,
    POSITION_Y,
    VELOCITY_X, // In cells a second.
    VELOCITY_Y,
    FOAM,  // From 0 to 1. Only the picture uses this and the next.
    DEPTH, // The density's excess over 1, smoothed in time.
    DENSITY,
    EXCESS, // What the pressure is in proportion to.
};

#define QUANTITY(particles, tank, quantity) ((particles) + (quantity) * (tank).plane)

INLINE float2 pair_of(global const float* particles, tank_shape tank, int quantity, int index)
{
    return (float2)(QUANTITY(particles, tank, quantity)[index],
                    QUANTITY(particles, tank, quantity + 1)[index]);
}

// The walls are mirrors, so that the liquid seems to go on behind them. Bit 0 of `image` stands for
// the nearer side wall, and bit 1 for the floor or the ceiling. Image 0 is the point itself.
INLINE float2 mirror_image(tank_shape tank, float2 point, int image)
{
    const float2 size = {tank.width, tank.height};
    const float2 mirrored = (2.0f * point < size ? (float2)0.0f : 2.0f * size) - point;
    return (float2)(image & 1 ? mirrored.x : point.x, image & 2 ? mirrored.y : point.y);
}

// Those bits, for the walls within `reach` of a point.
INLINE int walls_near(tank_shape tank, float2 point, float2 reach)
{
    return (point.x < reach.x || point.x > tank.width - reach.x) |
           (point.y < reach.y || point.y > tank.height - reach.y) << 1;
}

// Visits every image that these walls make, with image 0 last.
#define EACH_IMAGE(image, walls)                                                                   \
    for (int image = (walls); image >= 0; image = image ? (image - 1) & (walls) : -1)
