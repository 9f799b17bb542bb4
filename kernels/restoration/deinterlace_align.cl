// Moves the pictures before and after a field onto it, in blocks of 4x4 samples.
#include "restoration/block_vectors.cl"

// The weights of the samples at -2 to 3 for a position t from 0 to 1, by the Spline36 filter. Each
// picture is made from the one before, so a softer filter would wear its detail away.
INLINE void spline_weights(float t, float* weights)
{
    UNROLLED_FOR (side, 2) {
        const float s = side ? 1.0f - t : t;
        weights[side ? 5 : 0] = ((1.0f / 11 * s - 45.0f / 209) * s + 26.0f / 209) * s;
        weights[side ? 4 : 1] = ((-6.0f / 11 * s + 270.0f / 209) * s - 156.0f / 209) * s;
        weights[side ? 3 : 2] = ((13.0f / 11 * s - 453.0f / 209) * s - 3.0f / 209) * s + 1.0f;
    }
}

// Splits a block's position into a whole number and a fraction, and keeps its taps in the margin.
INLINE int whole_position(int start, float step, int size, float* fraction)
{
    const float lowest = -6 - start;
    const float highest = size + 2 - start;
    step = step > lowest ? (step < highest ? step : highest) : lowest;
    const int whole_step = (int)step - ((int)step > step);
    *fraction = step - whole_step;
    return start + whole_step;
}

// Fills one block of `aligned`. Its `row_offsets` say how far the missing rows then fall from the
// rows that the other field really has: 0 on them, and 1 halfway between them.
INLINE void align_block(global float* restrict aligned, global float* restrict row_offsets,
                        global const float* restrict picture, grid cells, grid field_cells, int x,
                        int y, float2 step)
{
    float right, down;
    const int column = whole_position(x, step.x, cells.width, &right);
    const int row = whole_position(y, step.y, cells.height, &down);
    float across_weights[6], down_weights[6];
    spline_weights(right, across_weights);
    spline_weights(down, down_weights);

    float4 rows[9];
    UNROLLED_FOR (j, 9) {
        rows[j] = 0.0f;
        UNROLLED_FOR (i, 6)
            rows[j] += across_weights[i] *
                       load_four(picture + index_of(cells, column - 2, row + j - 2), i);
    }
    UNROLLED_FOR (j, 4) {
        float4 sum = 0.0f;
        UNROLLED_FOR (tap, 6)
            sum += down_weights[tap] * rows[j + tap];
        *(global float4*)(aligned + index_of(cells, x, y + j)) = sum;
    }
    UNROLLED_FOR (j, 2)
        *(global float4*)(row_offsets + index_of(field_cells, x, y / 2 + j)) =
            (row - y) & 1 ? 1.0f - down : down;
}

// `aligned` and `row_offsets` get two planes each: of `previous`, then of `next`. The component is
// halved `halved_x` times across and `halved_y` times down.
kernel void deinterlace_align(global float* restrict aligned, global float* restrict row_offsets,
                              global const float* restrict previous,
                              global const float* restrict next, grid cells, grid field_cells,
                              global const float* restrict vectors, grid blocks, int halved_x,
                              int halved_y, global const int* restrict film)
{
    const float2 scale = (float2)(1.0f / (1 << halved_x), 1.0f / (1 << halved_y));
    EACH_BLOCK_AND_SIDE(cells, film, x, y, side)
    {
        const int block = nearest_index(blocks, (x << halved_x) / 4, (y << halved_y) / 4);
        align_block(aligned + side * cells.plane, row_offsets + side * field_cells.plane,
                    side ? next : previous, cells, field_cells, x, y,
                    scale * block_vector(vectors, blocks, block, side));
    }
}
