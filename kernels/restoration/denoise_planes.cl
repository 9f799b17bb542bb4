// The denoiser's working copy of a picture: planes of Y, U and V in one buffer, as 16-bit fixed
// point. Each plane is padded to a multiple of 16 samples each way.
#include "lib/lanes.cl"

// A block is 8x8 samples. What is known about the noise that is left is kept for each 4x4 cell.
enum { BLOCK = 8, CELL = 4 };

// The stored values of white, and of one 8-bit level.
#define WHITE 16384.0f
#define LEVEL (WHITE / 255)

// Matches DenoiseLayout in gst/restoration/denoise_layout.hpp. Distances are in samples.
typedef struct {
    int width, height, offset;
    int halved_x, halved_y; // 1 where the plane has half as many samples as luma.
} sample_plane;

typedef struct {
    sample_plane luma, chroma;
    int channels;
} denoise_layout;

#define SAMPLES global const short* restrict

INLINE sample_plane plane_of(denoise_layout planes, int channel)
{
    sample_plane plane = channel == 0 ? planes.luma : planes.chroma;
    plane.offset += channel == 2 ? plane.width * plane.height : 0;
    return plane;
}

// For launches that number their rows through all the planes. Past the last, the channel is 3.
INLINE int2 channel_and_row(int row, int luma_rows, int chroma_rows)
{
    const int channel = (row >= luma_rows) + (row >= luma_rows + chroma_rows) +
                        (row >= luma_rows + 2 * chroma_rows);
    return (int2)(channel, channel == 0 ? row : row - luma_rows - (channel - 1) * chroma_rows);
}

// The same for a launch with one row for each row of cells.
INLINE int2 channel_and_cell_row(denoise_layout planes)
{
    return channel_and_row(get_global_id(1), planes.luma.height / CELL,
                           planes.chroma.height / CELL);
}

#define EACH_CELL_ROW(row) UNROLLED_FOR (row, 4)

// Where the block of luma at a place in `plane` was in the previous frame, in that plane's samples.
// The third number is 1 if the block is a copy of the previous frame's.
INLINE float4 vector_at(global const float4* vectors, sample_plane luma, sample_plane plane,
                        int2 place)
{
    const int column = min(place.x << plane.halved_x, luma.width - 1) / BLOCK;
    const int row = min(place.y << plane.halved_y, luma.height - 1) / BLOCK;
    return vectors[row * (luma.width / BLOCK) + column] *
           (float4)(plane.halved_x ? 0.5f : 1, plane.halved_y ? 0.5f : 1, 1, 1);
}

// Visits this work-item's columns, in a launch over each_column(): all of them on a CPU, else one.
#define EACH_COLUMN(column, count)                                                                 \
    for (int column = get_global_id(0); column < (count); column += get_global_size(0))

// Shares out items among a work-group. A CPU's has one work-item.
#define EACH_ITEM(item, count)                                                                     \
    for (int item = IS_CPU ? 0 : get_local_id(0); item < (count);                                  \
         item += IS_CPU ? 1 : get_local_size(0))

INLINE int sample_index(sample_plane plane, int x, int y)
{
    return plane.offset + y * plane.width + x;
}

INLINE int cell_index(sample_plane plane, int x, int y)
{
    return (plane.offset >> 4) + (y >> 2) * (plane.width >> 2) + (x >> 2);
}

#define SHORTS_AT(type, address)                                                                   \
    ((global const struct __attribute__((packed, aligned(2))) { type v; }*)(address))->v

// LANES samples from an index, which must be even on a GPU, since that reads them in pairs.
INLINE real load_samples(SAMPLES samples, int index)
{
#if IS_CPU
    return to_real(SHORTS_AT(LANED(short), samples + index));
#else
    const HALF_LANED(int) pairs = HALF_LANED(vload)(0, (global const int*)(samples + index));
    return interleave(HALF_LANED(convert_float)(pairs << 16 >> 16),
                      HALF_LANED(convert_float)(pairs >> 16));
#endif
}

// LANES samples from any place. Those outside the plane repeat the nearest one inside it.
INLINE real load_clamped_samples(SAMPLES samples, sample_plane plane, int x, int y)
{
    SAMPLES row = samples + sample_index(plane, 0, clamp(y, 0, plane.height - 1));
#if IS_CPU
    if (x >= 0 && x + LANES <= plane.width)
        return load_samples(row, x);
    // The nearest whole vector, slid between copies of its first and last lanes.
    const int start = clamp(x, 0, plane.width - LANES);
    const real padded[3] = {(real)row[0], load_samples(row, start), (real)row[plane.width - 1]};
    return LANED(vload)(0, (const float*)padded + LANES + clamp(x - start, -LANES, LANES));
#else
    const whole columns = whole_within(x + LANE_INDEX, 0, plane.width - 1);
#define FETCH(digit) row[columns.s##digit]
    return to_real((whole)(EACH_LANE(FETCH)));
#undef FETCH
#endif
}

INLINE LANED(short) as_samples(real values)
{
    return LANED(convert_short)(whole_within(nearest(values), SHRT_MIN, SHRT_MAX));
}

// `index` is a multiple of LANES.
INLINE void store_samples(global short* samples, int index, real values)
{
    *(global LANED(short)*)(samples + index) = as_samples(values);
}

INLINE real excess(real value, float limit) { return most(value - limit, 0.0f); }

// The value of each lane's cell, where `index` is the first lane's.
INLINE real load_cells(global const float* cells, int index)
{
#define OF_LANE(digit) cells[index + 0x##digit / CELL]
    return (real)(EACH_LANE(OF_LANE));
#undef OF_LANE
}
