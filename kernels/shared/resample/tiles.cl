// What the two passes of resampling share. Each filters across vectors, never within one, so it
// needs no gather: the first transposes its tiles of LANES by LANES samples, and the second turns
// them back. The other half is gst/shared/resample.cpp.
#include "lib/read.cl"

// Places in the table: for each output sample its first input sample, and the weights of eight
// outputs at a time, tap by tap.
typedef struct {
    int taps, firsts, weights;
} filter;

// Between the passes each component is a sheet of the input's columns and the output's rows.
// Arrays of two are for luma or RGB, and for chroma.
typedef struct {
    filter across[2], down[2];
    int columns[2], rows[2];
    int start[4];
} plan;

// Whether all components go through the first pass at once. Alpha weighs the others, so the host
// sees to it that neither frame is then subsampled.
#define FILTERS_TOGETHER(format) (MODEL_OF(format) == RGB || HAS_ALPHA(format))

// A sheet is stored in strips of rows, column by column. A GPU keeps every strip, each as high as
// what neighbouring work-items read at once. A CPU's work-item has one, which stays in its cache.
enum { STRIP = IS_CPU ? LANES : 32 };

// Memory bounds a GPU here, so between 8-bit frames its intermediate are NARROW: 16 bits, which
// count 64ths of a code from -256 on. Those are the low bits of a float to which BIAS has been
// added.
#if NARROW
typedef ushort stored;
#define BIAS (0x1p17f + 256.0f)

INLINE void store_column(global ushort* column, real codes)
{
    const bits biased = as_bits(codes + BIAS);
    *(global uint2*)column = (biased.even & 0xFFFFu) | biased.odd << 16;
}

INLINE real load_column(global const ushort* column)
{
    const bits words = (*(global const uint2*)column).xxyy;
    return as_real((words >> (bits)(0, 16, 0, 16) & 0xFFFFu) | as_uint(0x1p17f)) - BIAS;
}
#else
typedef float stored;
#define store_column(column, codes) store_reals(column, 0, codes)
#define load_column(column) load_reals(column, 0)
#endif

INLINE int intermediate_index(plan how, int format, int component, int column, int row)
{
    const int top = IS_CPU ? get_global_id(0) * STRIP : row & -STRIP;
    return how.start[component] + top * how.columns[is_chroma(format, component)] + column * STRIP +
           (row & (STRIP - LANES));
}

// One entry for each of LANES samples. A GPU fetches them at once, and a CPU as it needs them.
INLINE float entry(global const float* entries, int sample)
{
    if (IS_CPU)
        return entries[sample];
    const real all = load_reals(entries, 0);
    return sample == 0 ? all.s0 : sample == 1 ? all.s1 : sample == 2 ? all.s2 : all.s3;
}

// Each run of `together` outputs has one window, so that its inputs are fetched only once.
INLINE int first_of(global const float* table, filter of, int together, int base, int sample)
{
    return as_int(entry(table + of.firsts + base, sample & -together));
}

INLINE float weight_of(global const float* table, filter of, int base, int sample, size_t tap)
{
    return entry(table + (of.weights + (base & -8) * of.taps + (base & 7 & -LANES)) + 8 * tap,
                 sample);
}

// Two vectors' lanes in turn, within each group of four, as a CPU does in one instruction.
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

// A GPU wants more loads in flight, and a CPU has no registers to spare.
#if IS_CPU
#define TAP_LOOP NOT_UNROLLED
#else
#define TAP_LOOP _Pragma("unroll 2")
#endif

// Up to LANES times. NVIDIA's compiler unrolls a loop only if its bound is a literal.
#define EACH(index, count)                                                                         \
    UNROLLED                                                                                       \
    for (int index = 0; index < LANES; ++index)                                                    \
        if (index < (count))
