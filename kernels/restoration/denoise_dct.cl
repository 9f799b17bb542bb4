// Blocks of 8x8 samples, held as eight rows of eight lanes, and their orthonormal DCT-II.
#include "restoration/denoise_planes.cl"

#define EACH_BLOCK_ROW(row) UNROLLED_FOR (row, 8)

// COSINE_k is cos(k pi / 16) / 2.
#define COSINE_1 0.490392640f
#define COSINE_2 0.461939766f
#define COSINE_3 0.415734806f
#define COSINE_4 0.353553391f
#define COSINE_5 0.277785117f
#define COSINE_6 0.191341716f
#define COSINE_7 0.097545161f

// The odd half of the transform. Its matrix is symmetric, so it serves in both directions.
INLINE void rotate_odd_half(real a, real b, real c, real d, real* out)
{
    out[0] = COSINE_1 * a + COSINE_3 * b + COSINE_5 * c + COSINE_7 * d;
    out[1] = COSINE_3 * a - COSINE_7 * b - COSINE_1 * c - COSINE_5 * d;
    out[2] = COSINE_5 * a - COSINE_1 * b + COSINE_7 * c + COSINE_3 * d;
    out[3] = COSINE_7 * a - COSINE_5 * b + COSINE_3 * c - COSINE_1 * d;
}

INLINE void transform_columns(real* rows)
{
    real odd[4];
    rotate_odd_half(rows[0] - rows[7], rows[1] - rows[6], rows[2] - rows[5], rows[3] - rows[4],
                    odd);
    const real sums[4] = {rows[0] + rows[7], rows[1] + rows[6], rows[2] + rows[5],
                          rows[3] + rows[4]};
    const real outer = COSINE_4 * (sums[0] + sums[3]);
    rows[0] = outer + COSINE_4 * (sums[1] + sums[2]);
    rows[4] = outer - COSINE_4 * (sums[1] + sums[2]);
    rows[2] = COSINE_2 * (sums[0] - sums[3]) + COSINE_6 * (sums[1] - sums[2]);
    rows[6] = COSINE_6 * (sums[0] - sums[3]) - COSINE_2 * (sums[1] - sums[2]);
    UNROLLED_FOR (index, 4)
        rows[2 * index + 1] = odd[index];
}

INLINE void invert_columns(real* rows)
{
    real odd[4];
    rotate_odd_half(rows[1], rows[3], rows[5], rows[7], odd);
    const real sum = COSINE_4 * (rows[0] + rows[4]);
    const real difference = COSINE_4 * (rows[0] - rows[4]);
    const real outer = COSINE_2 * rows[2] + COSINE_6 * rows[6];
    const real inner = COSINE_6 * rows[2] - COSINE_2 * rows[6];
    const real even[4] = {sum + outer, difference + inner, difference - inner, sum - outer};
    UNROLLED_FOR (index, 4) {
        rows[index] = even[index] + odd[index];
        rows[7 - index] = even[index] - odd[index];
    }
}

// These are the shuffles that AVX has. A GPU only renames its registers.
INLINE void transpose(real* rows)
{
    real pairs[8];
    real quads[8];
    UNROLLED
    for (int row = 0; row < 8; row += 2) {
        pairs[row] = ((float16)(rows[row], rows[row + 1])).s08194c5d;
        pairs[row + 1] = ((float16)(rows[row], rows[row + 1])).s2a3b6e7f;
    }
    UNROLLED_FOR (index, 4) {
        const int from = 4 * (index >> 1) + (index & 1);
        quads[2 * index] = ((float16)(pairs[from], pairs[from + 2])).s018945cd;
        quads[2 * index + 1] = ((float16)(pairs[from], pairs[from + 2])).s23ab67ef;
    }
    UNROLLED_FOR (row, 4) {
        rows[row] = (real)(quads[row].lo, quads[row + 4].lo);
        rows[row + 4] = (real)(quads[row].hi, quads[row + 4].hi);
    }
}

// Afterwards a row has one horizontal frequency, and a lane one vertical frequency.
INLINE void dct(real* rows)
{
    transform_columns(rows);
    transpose(rows);
    transform_columns(rows);
}

INLINE void inverse_dct(real* rows)
{
    invert_columns(rows);
    transpose(rows);
    invert_columns(rows);
}

// The block lies inside the plane, and x is even.
INLINE void load_block(SAMPLES samples, sample_plane plane, int x, int y, real* rows)
{
    EACH_BLOCK_ROW (row)
        rows[row] = load_samples(samples, sample_index(plane, x, y + row));
}

INLINE float block_mean(const real* rows)
{
    return total(rows[0] + rows[1] + rows[2] + rows[3] + rows[4] + rows[5] + rows[6] + rows[7]) /
           64;
}

INLINE bool is_same_block(SAMPLES current, SAMPLES previous, sample_plane plane, int x, int y)
{
    real change = 0;
    EACH_BLOCK_ROW (row) {
        const int index = sample_index(plane, x, y + row);
        change += magnitude(load_samples(current, index) - load_samples(previous, index));
    }
    return total(change) == 0;
}
