// Weakly compressible smoothed particle hydrodynamics (Monaghan, 1994), with Wendland's kernel and
// symplectic Euler steps. A work-item takes one particle, and its lanes take that one's neighbours.
#include "fluid/tank.cl"
#include "shared/flow/flow.cl"

// Matches Physics.
typedef struct {
    float step; // In seconds.
    float sound_speed, gravity, viscosity;
    float cohesion; // The strongest tension, which holds drops together.
    float stir;
    float flow_rate; // Frames a second.
} physics;

// A particle's weight at a distance r is PEAK (1 - r)^4 (1 + 4r). This makes the weights of a
// square lattice at SPACING add up to 1.
#define PEAK 0.35163f

#define SHOCK_VISCOSITY 0.05f // Monaghan's artificial viscosity, for particles that approach.
#define SOUND_DAMPING 0.3f // Pressure from a step's change of density, which leaves eddies alone.
#define STIR_RATE 20.0f    // Each second, this multiple of the speed that a stirred particle lacks.

INLINE uint spread_bits(uint x)
{
    x = (x | x << 8) & 0x00FF00FF;
    x = (x | x << 4) & 0x0F0F0F0F;
    x = (x | x << 2) & 0x33333333;
    return (x | x << 1) & 0x55555555;
}

INLINE uint morton_code(int column, int row) { return spread_bits(column) | spread_bits(row) << 1; }

// The first particle and the end of run 0 to 5 of those in the nine cells around a point. Of three
// cells side by side, two have consecutive codes.
INLINE int2 run_near(global const int* cell_starts, tank_shape tank, float2 point, int run)
{
    const int column = (int)point.x;
    const int row = (int)point.y - 1 + run / 2;
    const int left = run % 2 ? (column + 1) & -2 : max(column - 1, 0);
    const int right = min(run % 2 ? column + 1 : (column - 1) | 1, (int)tank.width);
    if (row < 0 || row > (int)tank.height || left > right)
        return 0;
    global const int* start = cell_starts + morton_code(left, row);
    return (int2)(start[0], start[right - left + 1]);
}

// LANES particles, as seen from a point. `nearness` is 1 - r, and 0 for those that do not count.
typedef struct {
    real x, y, nearness;
} neighbours;

#define READ(quantity, first) load_unaligned_reals(QUANTITY(particles, tank, quantity), first)

INLINE neighbours neighbours_of(global const float* particles, tank_shape tank, float2 point,
                                int first, int end)
{
    const real x = READ(POSITION_X, first) - point.x;
    const real y = READ(POSITION_Y, first) - point.y;
    const real nearness = most(1.0f - root(x * x + y * y), 0.0f);
    return (neighbours){x, y, LANE_INDEX < end - first ? nearness : 0.0f};
}

// Does `work` for all that may lie within reach of `point`, and of its images in the walls. It sees
// them as `near`, from the particle `first` on.
#define FOR_NEIGHBOURS(point, work)                                                                \
    EACH_IMAGE(image, walls_near(tank, point, 1.0f))                                               \
    {                                                                                              \
        const float2 viewpoint = mirror_image(tank, point, image);                                 \
        UNROLLED_FOR (run, 6) {                                                                    \
            const int2 span = run_near(cell_starts, tank, point, run);                             \
            NOT_UNROLLED                                                                           \
            for (int first = span.x; first < span.y; first += LANES) {                             \
                const neighbours near = neighbours_of(particles, tank, viewpoint, first, span.y);  \
                work                                                                               \
            }                                                                                      \
        }                                                                                          \
    }

// Stores the eight quantities of a particle that has moved, side by side, and the pair that is to
// be sorted. NaN ends up at a wall.
INLINE void store_moved(global float* moved, global uint* codes, global int* indices,
                        tank_shape tank, int index, float8 state)
{
    const float margin = 0.2f * SPACING; // On the wall itself, its image would not push it back.
    const float2 held = {bounded(state.s0, margin, tank.width - margin),
                         bounded(state.s1, margin, tank.height - margin)};
    state.s23 = held == state.s01 ? state.s23 : 0.0f;
    state.s01 = held;
    ((global float8*)moved)[index] = state;
    codes[index] = morton_code((int)held.x, (int)held.y);
    indices[index] = index;
}

kernel void fill_block(global float* moved, global uint* codes, global int* indices,
                       tank_shape tank, float2 lower_left, int columns)
{
    const int index = get_global_id(0);
    const float2 in_lattice = {index % columns + 0.5f, -(index / columns + 0.5f)};
    if (index < tank.count)
        store_moved(moved, codes, indices, tank, index,
                    (float8)(lower_left + SPACING * in_lattice, (float4)0.0f, 1.0f, 0.0f));
}

// Puts the particles in the order of their codes, and repeats the last to fill each plane. It also
// finds the first particle of each cell: the first whose code is at least the cell's.
kernel void reorder(global float* restrict particles, global int* restrict cell_starts,
                    global const float* restrict moved, global const uint* restrict codes,
                    global const int* restrict indices, tank_shape tank, int cells)
{
    const int index = get_global_id(0);
    if (index >= tank.plane)
        return;
    global const float* state = moved + 8 * indices[min(index, tank.count - 1)];
    UNROLLED_FOR (quantity, EXCESS)
        particles[quantity * tank.plane + index] = state[quantity];

    for (int cell = index; cell <= cells; cell += tank.plane) {
        int start = 0;
        for (int size = tank.count; size > 1; size -= size / 2)
            start += codes[start + size / 2 - 1] < cell ? size / 2 : 0;
        cell_starts[cell] = start + (codes[start] < cell);
    }
}

kernel void find_densities(global float* particles, global const int* restrict cell_starts,
                           tank_shape tank)
{
    const int index = get_global_id(0);
    if (index >= tank.plane)
        return;
    const float2 point = pair_of(particles, tank, POSITION_X, index);
    real sum = 0.0f;
    FOR_NEIGHBOURS(point, sum += squared(squared(near.nearness)) * (5.0f - 4.0f * near.nearness);)
    const float density = PEAK * total(sum);
    const float change = density - QUANTITY(particles, tank, DENSITY)[index];
    QUANTITY(particles, tank, EXCESS)
    [index] = (density - 1.0f + SOUND_DAMPING * change) / (density * density);
    QUANTITY(particles, tank, DENSITY)[index] = density;
}

// From pressure and viscosity.
INLINE float2 acceleration_of(global const float* particles, global const int* cell_starts,
                              tank_shape tank, physics laws, int index)
{
    const float2 point = pair_of(particles, tank, POSITION_X, index);
    const float2 velocity = pair_of(particles, tank, VELOCITY_X, index);
    const float stiffness = laws.sound_speed * laws.sound_speed;
    const real pressure =
        most(stiffness * QUANTITY(particles, tank, EXCESS)[index], -laws.cohesion);
    real sum_x = 0.0f;
    real sum_y = 0.0f;
    FOR_NEIGHBOURS(point, {
        // The walls hold the liquid still, as if its images moved the other way.
        const float sense = image ? -1.0f : 1.0f;
        const real u = sense * READ(VELOCITY_X, first) - velocity.x;
        const real v = sense * READ(VELOCITY_Y, first) - velocity.y;
        const real x = image & 1 ? -near.x : near.x;
        const real y = image & 2 ? -near.y : near.y;
        const real push = pressure + most(stiffness * READ(EXCESS, first), -laws.cohesion) -
                          SHOCK_VISCOSITY * laws.sound_speed * least(u * x + v * y, 0.0f);
        const real slope = near.nearness * squared(near.nearness);
        // With any tension towards the walls, drops would hang from the ceiling for good.
        const real net_push = image ? most(push, 0.0f) : push;
        sum_x += slope * (2.0f * laws.viscosity * u - net_push * x);
        sum_y += slope * (2.0f * laws.viscosity * v - net_push * y);
    })
    // The weight's gradient is 20 PEAK (1 - r)^3 times the way to the neighbour.
    return 20.0f * PEAK * (float2)(total(sum_x), total(sum_y));
}

INLINE float speed_of(float2 v) { return sqrt(v.x * v.x + v.y * v.y); }

// What moves in the picture pushes the liquid ahead of it, and never holds it back.
INLINE float2 push_of_flow(FLOW(flow), float2 frame_size, tank_shape tank, physics laws,
                           float2 point, float2 velocity)
{
    const float2 cells_in_pixel = (float2)(tank.width, tank.height) / frame_size;
    const int2 at = convert_int2(point / cells_in_pixel);
    const float2 moved = flow_of_pixel(flow, at.x, at.y) * cells_in_pixel;
    const float distance = speed_of(moved);
    const float noise = 0.3f * cells_in_pixel.y; // The flow of a still picture stays below this.
    if (!(distance > noise && distance < tank.width + tank.height))
        return 0.0f;
    const float2 direction = moved / distance;
    const float goal = fmin(laws.stir * laws.flow_rate * (distance - noise), 2.0f * tank.height);
    const float along = velocity.x * direction.x + velocity.y * direction.y;
    const float confidence = read_confidence(flow, ((place){at.x, at.y})).s0;
    return STIR_RATE * confidence * bounded(goal - along, 0.0f, goal) * direction;
}

kernel void move_particles(global float* restrict moved, global uint* restrict codes,
                           global int* restrict indices, global const float* restrict particles,
                           global const int* restrict cell_starts, tank_shape tank, physics laws,
                           FLOW(flow), float2 frame_size)
{
    const int index = get_global_id(0);
    if (index >= tank.count)
        return;
    const float2 point = pair_of(particles, tank, POSITION_X, index);
    float2 velocity = pair_of(particles, tank, VELOCITY_X, index);
    float2 acceleration = acceleration_of(particles, cell_starts, tank, laws, index);
    acceleration.y += laws.gravity;
    if (laws.stir > 0.0f)
        acceleration += push_of_flow(WITH_FLOW(flow), frame_size, tank, laws, point, velocity);
    velocity += laws.step * acceleration;

    // Faster particles would pass through each other within a step.
    const float speed = speed_of(velocity);
    const float top_speed = 0.6f * laws.sound_speed;
    velocity *= speed > top_speed ? top_speed / speed : 1.0f;

    // Fast spray takes in air, which leaves it within about a second.
    const float density = QUANTITY(particles, tank, DENSITY)[index];
    const float spray = bounded(4.0f * (0.9f - density), 0.0f, 1.0f) *
                        bounded(speed / tank.height - 0.3f, 0.0f, 1.0f);
    float2 looks = pair_of(particles, tank, FOAM, index);
    looks += laws.step * (float2)(10.0f * spray * (1.0f - looks.x) - 1.2f * looks.x,
                                  4.0f * (bounded(density - 1.0f, 0.0f, 0.03f) - looks.y));
    store_moved(moved, codes, indices, tank, index,
                (float8)(point + laws.step * velocity, velocity, looks, density, 0.0f));
}
