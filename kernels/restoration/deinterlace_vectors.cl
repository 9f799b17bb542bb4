// Takes the blocks' vectors from the optical flow, and corrects them at full resolution.
#include "restoration/block_vectors.cl"
#include "shared/flow/types.cl"

// The vector at a position in pixels of the frame, which is also its unit.
INLINE float2 vector_at(global const float* vectors, flow_layout flow, float2 position)
{
    const grid cells = flow.vectors;
    const float cell_size = 1 << flow.shift;
    const float2 at = position * (1.0f / cell_size) - 0.5f;
    const float x = at.x > 0.0f ? (at.x < cells.width - 1 ? at.x : cells.width - 1) : 0.0f;
    const float y = at.y > 0.0f ? (at.y < cells.height - 1 ? at.y : cells.height - 1) : 0.0f;
    float2 sum = 0.0f;
    UNROLLED_FOR (corner, 4) {
        const int index = nearest_index(cells, (int)x + (corner & 1), (int)y + (corner >> 1));
        const float across = corner & 1 ? x - (int)x : 1.0f - (x - (int)x);
        const float down = corner >> 1 ? y - (int)y : 1.0f - (y - (int)y);
        sum += across * down * (float2)(vectors[index], vectors[index + cells.plane]);
    }
    return cell_size * sum;
}

// Both flows lead forwards in time. Where one is null, the only neighbour serves on both sides.
kernel void deinterlace_vectors(global float* restrict vectors, grid blocks, grid cells,
                                flow_layout flow, global const float* restrict from_previous,
                                global const float* restrict to_next,
                                global const int* restrict film)
{
    EACH_BLOCK_AND_SIDE(cells, film, x, y, side)
    {
        const float2 centre = (float2)(x + 2, y + 2);
        // The way back is found by one step of a fixed-point iteration.
        const float2 vector =
            (side ? to_next != 0 : from_previous == 0)
                ? vector_at(to_next, flow, centre)
                : -vector_at(from_previous, flow, centre - vector_at(from_previous, flow, centre));
        set_block_vector(vectors, blocks, index_of(blocks, x / 4, y / 4), side, vector);
    }
}

INLINE float sum_of(float4 terms) { return (terms.x + terms.y) + (terms.z + terms.w); }

// One Lucas-Kanade step on the known rows of the 12x12 pixels around a block. It is damped where
// the pictures differ by more than a small shift explains, and more so vertically, where the
// flicker of the guessed rows looks like motion.
INLINE float2 correction(global const float* restrict own, global const float* restrict aligned,
                         grid cells, int x, int y, int parity)
{
    const int left = held(x - 5, cells.width - 14) + 1;
    const int top = (held(y - 6, cells.height - 15) & -2) + 2 + parity;
    float4 xx = 0.0f, xy = 0.0f, yy = 0.0f, xr = 0.0f, yr = 0.0f, rr = 0.0f;
    NOT_UNROLLED
    for (int row = top; row < top + 12; row += 2) {
        UNROLLED
        for (int column = 0; column < 12; column += 4) {
            const int index = index_of(cells, left + column, row);
#define BOTH(step) (load_four(own, index + (step)) + load_four(aligned, index + (step)))
            const float4 across = 0.25f * (BOTH(1) - BOTH(-1));
            const float4 down = 0.25f * (BOTH(cells.stride) - BOTH(-cells.stride));
#undef BOTH
            const float4 residual = load_four(own, index) - load_four(aligned, index);
            xx += across * across;
            xy += across * down;
            yy += down * down;
            xr += across * residual;
            yr += down * residual;
            rr += residual * residual;
        }
    }
    const float damping = 2.0f * 72 + 0.5f * sum_of(rr);
    const float a = sum_of(xx) + damping;
    const float b = sum_of(xy);
    const float c = 2.0f * sum_of(yy) + damping;
    return (float2)(c * sum_of(xr) - b * sum_of(yr), a * sum_of(yr) - b * sum_of(xr)) /
           (a * c - b * b);
}

// `aligned` is what deinterlace_align made with these vectors. It needs 15 cells each way.
kernel void deinterlace_correct(global float* restrict vectors, grid blocks,
                                global const float* restrict own,
                                global const float* restrict aligned, grid cells, int parity,
                                global const int* restrict film)
{
    EACH_BLOCK_AND_SIDE(cells, film, x, y, side)
    {
        const int block = index_of(blocks, x / 4, y / 4);
        set_block_vector(vectors, blocks, block, side,
                         block_vector(vectors, blocks, block, side) +
                             correction(own, aligned + side * cells.plane, cells, x, y, parity));
    }
}
