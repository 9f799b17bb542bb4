// Works out the surface's planes from the particles. Each work-item takes a tile of LANES by
// TILE_ROWS cells of them, and asks the BVH which particles touch it.
#include "fluid/bvh.cl"
#include "fluid/surface.cl"
#include "fluid/tank.cl"
#include "shared/flow/grid.cl"

// Sums over the particles, by their weights at a place. `level` is about 1 within the liquid, and
// the slopes are its gradient, over distances in radii.
typedef struct {
    real level, slope_x, slope_y, u, v, foam, depth;
} splats;

// The level at the outline. It is below a half, so that a lone particle shows as a drop.
#define OUTLINE 0.4f

// `x` and `y` lead from the particle to each lane's place, in radii.
INLINE void add_splat(splats* sums, real x, real y, float weight, float2 velocity, float2 looks)
{
    const real nearness = most(1.0f - x * x - y * y, 0.0f);
    const real slope = weight * squared(nearness);
    const real level = slope * nearness;
    // A dot is as bright as its particle is fast.
    if (SHOWS_PARTICLES) {
        sums->u = level > sums->level ? velocity.x : sums->u;
        sums->v = level > sums->level ? velocity.y : sums->v;
        sums->level = most(sums->level, level);
        return;
    }
    sums->level += level;
    sums->slope_x -= 6.0f * slope * x;
    sums->slope_y -= 6.0f * slope * y;
    sums->u += level * velocity.x;
    sums->v += level * velocity.y;
    sums->foam += level * looks.x;
    sums->depth += level * looks.y;
}

// `radius` and `height`, which is the frame's, are in pixels. Velocities are in heights a second.
INLINE void shade_liquid(real* planes, splats sums, float radius, float height)
{
    const real per_level = quotient(1.0f, most(sums.level, 1e-6f));
    const real steepness = root(squared(sums.slope_x) + squared(sums.slope_y));
    const real inside = quotient(sums.level - OUTLINE, most(steepness, 0.3f));
    planes[INSIDE] = radius * inside;

    // The liquid is a slab with a rounded edge. (x, y) is the part of its normal in the picture.
    const real rim = unit(1.0f - 1.6f * inside);
    const real outwards = -quotient(rim, most(steepness, 0.3f));
    const real x = outwards * sums.slope_x;
    const real y = outwards * sums.slope_y;
    const real depth = 50.0f * sums.depth * per_level;

    // The edge is a lens. Further in, currents and pressure bend the view.
    const real drift = 0.03f * height * per_level;
    planes[REFRACTION] = -1.2f * radius * x * rim + drift * sums.u + 0.012f * height * depth;
    planes[REFRACTION + 1] = -1.2f * radius * y * rim + drift * sums.v - 0.012f * height * depth;

    // Light comes from the upper left. The edge mirrors the sky above, and is dark below.
    const real highlight = unit(1.0f - 9.0f * (squared(x + 0.3f) + squared(y + 0.5f)));
    const real edge = squared(squared(rim));
    planes[THICKNESS] = 0.45f + 0.5f * depth + 0.6f * edge;
    planes[GLINT] = within(0.9f * squared(highlight) + edge * (-0.9f * y - 0.1f) +
                               0.9f * sums.foam * per_level + 0.06f - 0.4f * depth,
                           -0.6f, 1.0f);
}

INLINE void shade_dots(real* planes, splats sums, float radius)
{
    // However small the dots, a level of 0 must lie over half a pixel outside them, to stay dry.
    planes[INSIDE] = fmax(0.6f * radius, 0.51f / OUTLINE) * (sums.level - OUTLINE);
    planes[REFRACTION] = planes[REFRACTION + 1] = 0.0f;
    planes[THICKNESS] = 12.0f;
    planes[GLINT] = unit(0.6f * root(squared(sums.u) + squared(sums.v)));
}

// `pitch` is the size of the planes' cells, and `radius` that of a splat, both in the tank's cells.
kernel void shade(global float* restrict surface, grid cells,
                  global const float* restrict particles, tank_shape tank, BVH(tree), float2 pitch,
                  float radius, float frame_height)
{
    const int2 corner = {get_global_id(0) * LANES, get_global_id(1) * TILE_ROWS};
    if (corner.x >= cells.width || corner.y >= cells.height)
        return;
    const float2 first = (convert_float2(corner) + 0.5f) * pitch;
    const float2 last = first + (float2)(LANES - 1, TILE_ROWS - 1) * pitch;
    const float share = 4.0f * M_1_PI_F * (SPACING / radius) * (SPACING / radius);
    const float per_radius = 1.0f / radius;

    splats sums[TILE_ROWS] = {0};
    EACH_POINT_IN(index, tree, bounds_between(first - radius, last + radius))
    {
        const float2 point = pair_of(particles, tank, POSITION_X, index);
        const float2 velocity = pair_of(particles, tank, VELOCITY_X, index) * (1.0f / tank.height);
        const float2 looks = pair_of(particles, tank, FOAM, index);
        const float weight =
            SHOWS_PARTICLES ? 1.0f : share / QUANTITY(particles, tank, DENSITY)[index];
        const int walls = walls_near(tank, point, radius);
        EACH_IMAGE(image, walls)
        {
            const float2 away = first - mirror_image(tank, point, image);
            const real x = (away.x + pitch.x * to_real(LANE_INDEX)) * per_radius;
            UNROLLED_FOR (row, TILE_ROWS)
                add_splat(sums + row, x, (away.y + pitch.y * row) * per_radius, weight, velocity,
                          looks);
        }
    }

    const float radius_in_pixels = radius * frame_height / tank.height;
    UNROLLED_FOR (row, TILE_ROWS) {
        real planes[SURFACE_PLANES];
        if (SHOWS_PARTICLES)
            shade_dots(planes, sums[row], radius_in_pixels);
        else
            shade_liquid(planes, sums[row], radius_in_pixels, frame_height);
        UNROLLED_FOR (plane, SURFACE_PLANES)
            store_reals(surface + plane * cells.plane, index_of(cells, corner.x, corner.y + row),
                        planes[plane]);
    }
}
