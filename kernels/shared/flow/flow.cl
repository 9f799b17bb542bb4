// Reads a Flow (gst/shared/flow/flow.hpp).
#include "lib/draw.cl"
#include "lib/filtering.cl"
#include "shared/flow/types.cl"

// The host passes flow.layout, flow.vectors and flow.patches.
#define FLOW(name)                                                                                 \
    const flow_layout name, global const float *restrict name##_vectors,                           \
        global const float *restrict name##_patches
#define WITH_FLOW(name) name, name##_vectors, name##_patches

// These give the vectors at the pixels of a place, and the vector at one pixel.
#define read_flow(flow, at) read_motion(WITH_FLOW(flow), at)
#define flow_of_pixel(flow, x, y) motion_of_pixel(WITH_FLOW(flow), x, y)
// From 0, where the pictures give no evidence for the vector, to 1.
#define read_confidence(flow, at) read_patch_confidence(WITH_FLOW(flow), at)

// Reads a plane bilinearly at any position, which is clamped to the grid.
INLINE real gather_cells(global const float* plane, grid cells, real x, real y)
{
    x = within(x, 0.0f, cells.width - 1);
    y = within(y, 0.0f, cells.height - 1);
    const whole column = whole_within(to_whole(x), 0, cells.width - 2);
    const whole row = whole_within(to_whole(y), 0, cells.height - 2);
    return gather_bilinear(plane, cells.stride, cells.origin + row * cells.stride + column,
                           x - to_real(column), y - to_real(row));
}

// Reads LANES cells from column x on, with each column clamped to the grid.
RARELY real read_held_cells(global const float* row, int x, int width)
{
    return gather_reals(row, whole_within(x + LANE_INDEX, 0, width - 1));
}

INLINE real read_cells(global const float* plane, grid cells, int x, int y)
{
    const int row = nearest_index(cells, 0, y);
    if (x >= 0 && x + LANES <= cells.width)
        return load_unaligned_reals(plane, row + x);
    return read_held_cells(plane + row, x, cells.width);
}

// Bilinear enlargement. With a constant `shift` the cells that a lane lies between are constants
// too, so no gather is needed.
INLINE real read_enlarged(global const float* plane, grid cells, const int shift, place at)
{
    // Positions count half pixels from the centre of the cell before the first.
    const int step = 1 << shift;
    const int down = 2 * at.y + 1 + step;
    const whole across = 2 * (LANE_INDEX + at.shift) + 1 + step;
    const int x = (at.x >> shift) - 1;
    const int y = (down >> (shift + 1)) - 1;
    const real blended = lerp(read_cells(plane, cells, x, y), read_cells(plane, cells, x, y + 1),
                              (down & (2 * step - 1)) * (0.5f / step));
    const whole left = across >> (shift + 1);
#define BLENDED(digit) blended.s##digit
#define LEFT(digit) row[left.s##digit]
#define RIGHT(digit) row[left.s##digit + 1]
    const float row[] = {EACH_LANE(BLENDED)};
    return lerp((real)(EACH_LANE(LEFT)), (real)(EACH_LANE(RIGHT)),
                to_real(across & (2 * step - 1)) * (0.5f / step));
#undef BLENDED
#undef LEFT
#undef RIGHT
}

// A plane whose cells are 2^shift pixels each way, at the pixels of a place.
INLINE real read_field(global const float* plane, grid cells, int shift, place at)
{
    if (shift == 0)
        return read_cells(plane, cells, at.x + at.shift, at.y);
    return shift == 1 ? read_enlarged(plane, cells, 1, at) : read_enlarged(plane, cells, 2, at);
}

INLINE real read_pixels_moved(global const float* plane, flow_layout flow, place at)
{
    return (float)(1 << flow.shift) * read_field(plane, flow.vectors, flow.shift, at);
}

INLINE motion read_motion(FLOW(flow), place at)
{
    return (motion){read_pixels_moved(flow_vectors, flow, at),
                    read_pixels_moved(flow_vectors + flow.vectors.plane, flow, at)};
}

INLINE float2 motion_of_pixel(FLOW(flow), int x, int y)
{
    const int index = nearest_index(flow.vectors, x >> flow.shift, y >> flow.shift);
    const float step = 1 << flow.shift;
    return step * (float2)(flow_vectors[index], flow_vectors[index + flow.vectors.plane]);
}

INLINE real read_patch_confidence(FLOW(flow), place at)
{
    const float scale = 0.25f / (1 << flow.shift);
    return unit(gather_cells(flow_patches + 2 * flow.patches.plane, flow.patches,
                             (to_real(at.x + at.shift + LANE_INDEX) + 0.5f) * scale,
                             (at.y + 0.5f) * scale));
}
