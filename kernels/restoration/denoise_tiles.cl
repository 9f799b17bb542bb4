// Filters a picture in overlapping 8x8 blocks, and averages their results. A work-group owns a tile
// and covers it with several grids of blocks, each at another offset, one after the other.
#include "restoration/denoise_dct.cl"

// The host gives SPAN, the number of blocks across a grid. They reach beyond the tile.
enum { TILE = BLOCK * (SPAN - 1), PITCH = BLOCK * (SPAN + 1), MOST_GRIDS = 8 };

// What a filtered block adds to the average, beside its samples.
typedef struct {
    float weight;
    float variance;
} block_result;

typedef struct {
    float sums[PITCH * PITCH + SPAN + 1];
    block_result blocks[MOST_GRIDS][SPAN * SPAN];
} tile_memory;

typedef struct {
    int channel;
    int2 corner;
    int2 size; // Of the whole plane.
} tile;

// The first two, four or eight offsets are each evenly spread. A GPU needs even columns.
constant int2 grid_offsets[MOST_GRIDS] = {{0, 0}, {4, 4}, {2, 6}, {6, 2},
                                          {0, 5}, {4, 1}, {2, 3}, {6, 7}};

// A block counts less towards its edges, where its errors are largest. The table is padded with
// zeros, so that a row of it can be read at any offset.
constant float block_taper[24] = {0,    0,     0,    0, 0, 0,    0,     0,
                                  0.3f, 0.65f, 0.9f, 1, 1, 0.9f, 0.65f, 0.3f};

// The rows of tiles are numbered through all the planes, which `shift` may halve.
INLINE tile own_tile(denoise_layout planes, int shift)
{
    const int2 position = channel_and_strip(planes, get_group_id(1), TILE << shift);
    const sample_plane plane = plane_of(planes, position.x);
    return (tile){position.x, TILE * (int2)(get_group_id(0), position.y),
                  (int2)(plane.width, plane.height) >> shift};
}

// On a GPU each row of blocks starts one bank of local memory further on.
INLINE local float* sums_at(local tile_memory* memory, int x, int y)
{
    return memory->sums + y * PITCH + x + (IS_CPU ? 0 : y >> 3);
}

#if IS_CPU
#define LOCAL_ROW(address)                                                                         \
    ((local struct __attribute__((packed, aligned(4))) { real v; }*)(address))->v
#define load_sums(address) LOCAL_ROW(address)
#define store_sums(values, address) (LOCAL_ROW(address) = (values))
#else
#define load_sums(address) vload8(0, address)
#define store_sums(values, address) vstore8(values, 0, address)
#endif

INLINE void clear_tile(local tile_memory* memory)
{
    EACH_ITEM (index, PITCH * PITCH + SPAN + 1)
        memory->sums[index] = 0;
    wait_for_group();
}

// Where a block of a grid starts, from 8 samples above and to the left of the tile.
INLINE int2 block_corner(int grid, int item)
{
    // Neighbouring work-items of a GPU go down a column, which keeps them on different banks.
    const int2 position =
        IS_CPU ? (int2)(item % SPAN, item / SPAN) : (int2)(item / SPAN, item % SPAN);
    return grid_offsets[grid] + BLOCK * position;
}

// Whether the block lies inside the plane and touches the tile.
INLINE bool is_needed(tile own, int2 corner)
{
    const int2 end = own.corner + corner;
    return corner.x > 0 && end.x >= BLOCK && end.x <= own.size.x && corner.y > 0 &&
           end.y >= BLOCK && end.y <= own.size.y;
}

INLINE local block_result* result_at(local tile_memory* memory, int grid, int x, int y)
{
    return &memory->blocks[grid][(y >> 3) * SPAN + (x >> 3)];
}

INLINE void add_block(local tile_memory* memory, int2 corner, const real* rows, float weight)
{
    const real across = weight * vload8(1, block_taper);
    EACH_BLOCK_ROW (row) {
        local float* sums = sums_at(memory, corner.x, corner.y + row);
        store_sums(load_sums(sums) + rows[row] * (across * block_taper[BLOCK + row]), sums);
    }
}

// The weighted means of the samples and of the blocks' variances, along one row of 8 samples.
typedef struct {
    real samples;
    real variance;
} row_mean;

// (x, y) counts from the tile's corner, and x is a multiple of 8.
INLINE row_mean mean_of_row(local tile_memory* memory, int grids, int x, int y)
{
    real weights = 0;
    real variances = 0;
    UNROLLED_UP_TO (grid, grids, MOST_GRIDS) {
        const int2 offset = grid_offsets[grid];
        const int down = y + BLOCK - offset.y;
        local const block_result* pair = result_at(memory, grid, x, down);
        const float taper = block_taper[BLOCK + (down & 7)];
        const real left = taper * pair[0].weight * vload8(0, block_taper + 2 * BLOCK - offset.x);
        const real right = taper * pair[1].weight * vload8(0, block_taper + BLOCK - offset.x);
        weights += left + right;
        variances += left * pair[0].variance + right * pair[1].variance;
    }
    const real inverse = quotient(1.0f, weights);
    return (row_mean){load_sums(sums_at(memory, x + BLOCK, y + BLOCK)) * inverse,
                      variances * inverse};
}
