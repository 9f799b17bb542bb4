// Finds the motion that passes through each cell at a moment between two frames. The flows are
// known only at the frames themselves, so vectors from nearby compete by how well their two ends
// match. Vectors are in cells. It needs 8 lanes: a `real` is two rows of a 4x4 window.
#include "motion/plan_planes.cl"
#include "shared/flow/compare.cl"
#include "shared/flow/types.cl"

// One of the two frames.
typedef struct {
    global const float* luma;
    global const float* vectors;
    grid field;
    float density; // Cells of `field` in one of ours.
    float scale;   // Makes its vectors ours, leading from the first frame to the second.
    float time;    // From now to it, as a share of the time between the frames.
} side;

INLINE side side_of(global const float* luma, flow_layout flow, global const float* vectors,
                    int shift, float direction, float time)
{
    const float density = (float)(1 << shift) / (1 << flow.shift);
    return (side){luma, vectors, flow.vectors, density, direction / density, time};
}

INLINE float2 motion_at(side frame, float2 position)
{
    position = (position + 0.5f) * frame.density;
    const int index = index_of(frame.field, (int)bounded(position.x, 0.0f, frame.field.width - 1),
                               (int)bounded(position.y, 0.0f, frame.field.height - 1));
    return frame.scale * (float2)(frame.vectors[index], frame.vectors[index + frame.field.plane]);
}

INLINE float squared_length(float2 vector) { return vector.x * vector.x + vector.y * vector.y; }

typedef struct {
    real even_rows, odd_rows;
} square;

INLINE square square_around(global const float* luma, grid cells, float2 centre)
{
    const float x = bounded(centre.x, 0.0f, cells.width - 1) + 0.5f;
    const float y = bounded(centre.y, 0.0f, cells.height - 1) + 0.5f;
    luma += index_of(cells, (int)x - 2, (int)y - 2);
#define ROWS(row, dx)                                                                              \
    (real)(load_four(luma + (row)*cells.stride, dx), load_four(luma + (row + 2) * cells.stride, dx))
#define BLENDED(row) lerp(ROWS(row, 0), ROWS(row, 1), x - (int)x)
    const real middle = BLENDED(1);
    return (square){lerp(BLENDED(0), middle, y - (int)y), lerp(middle, BLENDED(2), y - (int)y)};
}

// The mean difference in luma between the two ends of a vector through `here`.
INLINE float mismatch(side first, side second, grid cells, float2 here, float2 vector)
{
    const square from = square_around(first.luma, cells, here + first.time * vector);
    const square to = square_around(second.luma, cells, here + second.time * vector);
    return total(magnitude(from.even_rows - to.even_rows) +
                 magnitude(from.odd_rows - to.odd_rows)) *
           (1.0f / 16);
}

INLINE float2 motion_through(side first, side second, grid cells, float2 here)
{
    enum { CANDIDATES = 10 };
    const float2 around[] = {{0, 0}, {8, 3}, {-8, -3}, {-3, 8}, {3, -8}};
    float2 vectors[CANDIDATES];
    float spread = 0.0f;
    UNROLLED
    for (int n = 0; n < CANDIDATES; ++n) {
        const side frame = n % 2 ? second : first;
        vectors[n] = motion_at(frame, here + around[n / 2]);
        if (n < 2)
            vectors[n] = motion_at(frame, here + frame.time * vectors[n]);
        spread += squared_length(vectors[n] - vectors[0]);
    }
    if (spread < 0.5f)
        return 0.5f * (vectors[0] + vectors[1]);

    float2 sum = 0.0f;
    float votes = 0.0f;
    for (int n = 0; n < CANDIDATES; ++n) {
        const float cost = mismatch(first, second, cells, here, vectors[n]) + 0.004f;
        const float vote = (n < 2 ? 2.0f : 1.0f) / (cost * cost * cost);
        sum += vote * vectors[n];
        votes += vote;
    }
    return sum / votes;
}

// Falls from 1 as a point leaves the frame.
INLINE float presence(grid cells, float2 point)
{
    const float inside_x = 0.5f * cells.width - fabs(point.x - 0.5f * (cells.width - 1));
    const float inside_y = 0.5f * cells.height - fabs(point.y - 0.5f * (cells.height - 1));
    return bounded(inside_x + 0.5f, 1e-3f, 1.0f) * bounded(inside_y + 0.5f, 1e-3f, 1.0f);
}

// Where a frame's own flow differs from ours, something else is there and hides what we follow.
INLINE float visibility(side frame, float2 point, float2 vector)
{
    return 0.05f + 1.0f / (4.0f + squared_length(motion_at(frame, point) - vector));
}

kernel void interpolate_plan(global float* restrict plan, grid cells, int shift,
                             global const float* first_luma, global const float* second_luma,
                             flow_layout forward, global const float* forward_vectors,
                             flow_layout backward, global const float* backward_vectors,
                             float phase)
{
    const side first = side_of(first_luma, forward, forward_vectors, shift, 1.0f, -phase);
    const side second =
        side_of(second_luma, backward, backward_vectors, shift, -1.0f, 1.0f - phase);
    const int y = get_global_id(1);
    EACH_PATCH (x, y < cells.height ? cells.width : 0) {
        const float2 here = (float2)(x, y);
        const float2 vector = motion_through(first, second, cells, here);
        const float2 from = here + first.time * vector, to = here + second.time * vector;
        const float in_first = presence(cells, from), in_second = presence(cells, to);
        const float of_first = (1.0f - phase) * in_first * visibility(first, from, vector);
        const float of_second = phase * in_second * visibility(second, to, vector);

        // A vector is doubted as far as it matches no better than standing still.
        const float error = mismatch(first, second, cells, here, vector);
        float doubt = 0.0f;
        if (error > 0.004f)
            doubt = 1.4f * error / (mismatch(first, second, cells, here, 0.0f) + 0.006f) - 0.65f;

        global float* cell = plan + index_of(cells, x, y);
        cell[MOTION_U * cells.plane] = (1 << shift) * vector.x;
        cell[MOTION_V * cells.plane] = (1 << shift) * vector.y;
        cell[SHARE * cells.plane] = of_second / (of_first + of_second);
        cell[DOUBT * cells.plane] = bounded(doubt, 0.0f, 1.0f) * in_first * in_second;
    }
}
