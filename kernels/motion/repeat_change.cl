// How much two planes of luma differ where they differ most.
#include "lib/draw.cl"
#include "shared/flow/grid.cl"

enum { BAND = 4 };

// For each band of rows, the largest mean square of the change in any of its columns.
kernel void repeat_change(global float* restrict changes, global const float* first,
                          global const float* second, grid cells)
{
    const int band = get_global_id(0);
    if (BAND * band >= cells.height)
        return;
    real largest = 0.0f;
    for (int x = 0; x < cells.width; x += LANES) {
        real sum = 0.0f;
        UNROLLED_FOR (row, BAND) {
            const int index = index_of(cells, x, BAND * band + row);
            sum += squared(load_reals(second, index) - load_reals(first, index));
        }
        largest = most(largest, sum);
    }
    float result = 0.0f;
#define KEEP_IF_LARGER(digit) result = fmax(result, largest.s##digit)
    EACH_LANE(KEEP_IF_LARGER);
#undef KEEP_IF_LARGER
    changes[band] = result * (1.0f / BAND);
}
