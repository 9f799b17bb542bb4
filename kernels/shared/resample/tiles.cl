// What the two passes of resampling share. Each pass adds whole vectors together and never mixes
// the lanes of one, so it needs no gather. To allow that, the first pass transposes its tiles of
// LANES by LANES samples, and the second transposes them back. The host's half is
// gst/shared/resample.cpp.
#include "lib/read.cl"

// Matches Resampler::Filter. `firsts` and `weights` are offsets into the table. At `firsts` it
// holds each output sample's first input sample. At `weights` it holds the weights of eight outputs
// at a time, tap by tap.
typedef struct {
    int taps, firsts, weights;
} axis_filter;

// Matches Resampler::Plan. Between the passes, each component is an intermediate plane that has the
// input's columns and the output's rows. In the arrays of two, the first entry is for luma or RGB
// and the second for chroma.
typedef struct {
    axis_filter across[2], down[2];
    int columns[2], rows[2];
    int start[4];
} resample_plan;

// Whether all components go through the first pass together. They must where alpha weights the
// others, and the host then makes sure that neither frame is subsampled.
#define FILTERS_TOGETHER(format) (MODEL_OF(format) == RGB || HAS_ALPHA(format))

// An intermediate plane is stored in strips of rows, column by column. A GPU keeps every strip, and
// each is as high as what neighbouring work-items read at once. On a CPU each work-item reuses one
// strip, which stays in its cache.
enum { STRIP_HEIGHT = IS_CPU ? LANES : 32 };

// Memory bandwidth limits a GPU here, so between 8-bit frames its intermediate planes are NARROW. A
// sample then has 16 bits, which count 64ths of a level from -256 on. Those are the low bits of a
// float to which NARROW_BIAS has been added.
#if NARROW
typedef ushort intermediate_sample;
#define NARROW_BIAS (0x1p17f + 256.0f)

INLINE void store_column(global ushort* column, real codes)
{
    const bits biased = as_bits(codes + NARROW_BIAS);
    *(global uint2*)column = (biased.even & 0xFFFFu) | biased.odd << 16;
}

INLINE real load_column(global const ushort* column)
{
    const bits words = (*(global const uint2*)column).xxyy;
    return as_real((words >> (bits)(0, 16, 0, 16) & 0xFFFFu) | as_uint(0x1p17f)) - NARROW_BIAS;
}
#else
typedef float intermediate_sample;
#define store_column(column, codes) store_reals(column, 0, codes)
#define load_column(column) load_reals(column, 0)
#endif

INLINE int intermediate_index(resample_plan how, int format, int component, int column, int row)
{
    const int top = IS_CPU ? get_global_id(0) * STRIP_HEIGHT : row & -STRIP_HEIGHT;
    return how.start[component] + top * how.columns[is_chroma(format, component)] +
           column * STRIP_HEIGHT + (row & (STRIP_HEIGHT - LANES));
}

// Picks one of LANES entries of the table. A GPU loads them all at once, and a CPU loads each as it
// needs it.
INLINE float table_entry(global const float* entries, int sample)
{
    if (IS_CPU)
        return entries[sample];
    const real all = load_reals(entries, 0);
    return sample == 0 ? all.s0 : sample == 1 ? all.s1 : sample == 2 ? all.s2 : all.s3;
}

// Each run of `together` outputs starts at the same input sample, so that their inputs are loaded
// only once.
INLINE int first_tap_of(global const float* table, axis_filter of, int together, int base,
                        int sample)
{
    return as_int(table_entry(table + of.firsts + base, sample & -together));
}

INLINE float tap_weight_of(global const float* table, axis_filter of, int base, int sample,
                           size_t tap)
{
    const int eight = (base & -8) + (sample & -8);
    return table_entry(table + (of.weights + eight * of.taps + (base & 7 & -LANES)) + 8 * tap,
                       sample & 7);
}

#if LANES == 16

// A CPU with registers this wide picks any lanes from two of them in one instruction. If the
// rounds were unrolled, the compiler would merge their shuffles into four times as many.
INLINE void transpose(real* tile)
{
    NOT_UNROLLED
    for (int round = 0; round < 4; ++round) {
        real before[LANES];
        UNROLLED_FOR (row, LANES)
            before[row] = tile[row];
        UNROLLED_FOR (row, HALF_LANES) {
            tile[row] = (real)(before[2 * row].even, before[2 * row + 1].even);
            tile[row + HALF_LANES] = (real)(before[2 * row].odd, before[2 * row + 1].odd);
        }
    }
}

#else

// These interleave the lanes of two vectors within each group of four, which takes a CPU one
// instruction.
#if LANES == 8
#define ZIP_LOW(p, q) ((float16)(p, q)).s08194c5d
#define ZIP_HIGH(p, q) ((float16)(p, q)).s2a3b6e7f
#else
#define ZIP_LOW(p, q) (real)(p.s0, q.s0, p.s1, q.s1)
#define ZIP_HIGH(p, q) (real)(p.s2, q.s2, p.s3, q.s3)
#endif

INLINE void transpose(real* tile)
{
    UNROLLED
    for (int row = 0; row < LANES; row += 4) {
        real* four = tile + row;
        const real zipped[] = {ZIP_LOW(four[0], four[2]), ZIP_LOW(four[1], four[3]),
                               ZIP_HIGH(four[0], four[2]), ZIP_HIGH(four[1], four[3])};
        four[0] = ZIP_LOW(zipped[0], zipped[1]);
        four[1] = ZIP_HIGH(zipped[0], zipped[1]);
        four[2] = ZIP_LOW(zipped[2], zipped[3]);
        four[3] = ZIP_HIGH(zipped[2], zipped[3]);
    }
    UNROLLED
    for (int row = 0; row < LANES - 4; ++row) {
        const real upper = tile[row];
        tile[row] = (real)(upper.lo, tile[row + 4].lo);
        tile[row + 4] = (real)(upper.hi, tile[row + 4].hi);
    }
}

#endif

// A GPU is faster with more loads under way at once, but a CPU has no registers to spare for them.
// Nor can a CPU keep whole tiles in registers, so unrolling a TILE_LOOP, over a tile's rows or
// components, would only make its program slower to compile.
#if IS_CPU
#define TILE_LOOP(index, count)                                                                    \
    NOT_UNROLLED                                                                                   \
    for (int index = 0; index < (count); ++index)
#define RESAMPLE_TAP_LOOP NOT_UNROLLED
#else
#define TILE_LOOP(index, count) UNROLLED_UP_TO (index, count, LANES)
#define RESAMPLE_TAP_LOOP _Pragma("unroll 2")
#endif
