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

// The channel and the strip within it, where strips of this height are numbered through all the
// planes, as by DenoiseLayout::strips(). Past the last, the channel is 3.
INLINE int2 channel_and_strip(denoise_layout planes, int strip, int height)
{
    const int of_luma = (planes.luma.height + height - 1) / height;
    const int of_chroma = (planes.chroma.height + height - 1) / height;
    const int channel =
        (strip >= of_luma) + (strip >= of_luma + of_chroma) + (strip >= of_luma + 2 * of_chroma);
    return (int2)(channel, channel == 0 ? strip : strip - of_luma - (channel - 1) * of_chroma);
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

// A CPU's work-group is one work-item, which has nobody to wait for.
INLINE void wait_for_group(void)
{
#if !IS_CPU
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
}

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

#if IS_CPU

// A CPU keeps rare paths out of line and long loops rolled up, which halves the time to compile.
#define UNROLLED_ON_GPU NOT_UNROLLED

// The nearest whole vector of a row, slid between copies of its first and last lanes.
static __attribute__((noinline)) real load_at_edge(SAMPLES row, int width, int x)
{
    const int start = clamp(x, 0, width - LANES);
    const real padded[3] = {(real)row[0], load_samples(row, start), (real)row[width - 1]};
    return LANED(vload)(0, (const float*)padded + LANES + clamp(x - start, -LANES, LANES));
}

#else
#define UNROLLED_ON_GPU UNROLLED
#endif

// LANES samples from any place. Those outside the plane repeat the nearest one inside it.
INLINE real load_clamped_samples(SAMPLES samples, sample_plane plane, int x, int y)
{
    SAMPLES row = samples + sample_index(plane, 0, clamp(y, 0, plane.height - 1));
#if IS_CPU
    return x >= 0 && x + LANES <= plane.width ? load_samples(row, x)
                                              : load_at_edge(row, plane.width, x);
#else
    const whole columns = whole_within(x + LANE_INDEX, 0, plane.width - 1);
#define FETCH(digit) row[columns.s##digit]
    return to_real((whole)(EACH_LANE(FETCH)));
#undef FETCH
#endif
}

// `index` is a multiple of LANES.
INLINE void store_samples(global short* samples, int index, real values)
{
    *(global LANED(short)*)(samples + index) =
        LANED(convert_short)(whole_within(nearest(values), SHRT_MIN, SHRT_MAX));
}

INLINE real excess(real value, float limit) { return most(value - limit, 0.0f); }

// The value of each lane's cell, where `index` is the first lane's.
INLINE real load_cells(global const float* cells, int index)
{
#define OF_LANE(digit) cells[index + 0x##digit / CELL]
    return (real)(EACH_LANE(OF_LANE));
#undef OF_LANE
}
