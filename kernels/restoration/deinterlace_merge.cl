// Fills a field's missing rows, one component at a time. Each sample is a mix of eight estimates,
// weighted by their expected errors to the power of -8. Pictures hold 8-bit levels, as floats.
#include "restoration/film_role.cl"
#include "restoration/stored_samples.cl"
#include "shared/flow/grid.cl"

// The estimates. Where two share a name, the second follows the first.
enum {
    VERTICAL = 0, // Within the field, straight down,
    DIAGONAL = 1, // and along either diagonal.
    ALIGNED = 3,  // The previous and the next picture, moved onto this one.
    DETAILED = 5, // VERTICAL plus the detail that it would miss in each of those.
    WOVEN = 7,    // The mean of the fields on either side, unmoved.
    ESTIMATE_COUNT = 8,
};

// Matches ComponentRows: where one component's samples lie in a buffer, in bytes.
typedef struct {
    uint offset;
    int stride, step;
} component_rows;

INLINE uint start_of_sample(component_rows rows, int x, int y)
{
    return rows.offset + (uint)y * (uint)rows.stride + (uint)x * (uint)rows.step;
}

INLINE real read_levels(global const uchar* frame, component_rows rows, sample_coding coding, int x,
                        int y, int width)
{
#define FETCH(digit)                                                                               \
    fetch_word(frame, start_of_sample(rows, min(x + 0x##digit, width - 1), y), 0, 1,               \
               SAMPLE_BYTES(sample_format), 0)
    return levels_per_code(coding) * codes_of((bits)(EACH_LANE(FETCH)));
#undef FETCH
}

kernel void deinterlace_unpack(global float* restrict picture, grid cells,
                               global const uchar* restrict frame, component_rows rows,
                               sample_coding coding)
{
    FILL_WITH_MARGIN(picture, cells, (int)get_global_id(1), x, y,
                     read_levels(frame, rows, coding, x, y, cells.width))
}

// A block of a missing row, and the starts of that block in the known rows 5, 3 and 1 above it and
// 1, 3 and 5 below.
typedef struct {
    int missing;
    int known[6];
} column;

INLINE column column_at(grid cells, int x, int y, int parity)
{
    column at = {index_of(cells, x, y)};
    const int last = field_height(cells.height, parity) - 1;
    UNROLLED_FOR (tap, 6) {
        const int row = 2 * held(((y - 5) >> 1) + tap, last) + parity;
        at.known[tap] = index_of(cells, x, min(row, cells.height - 1));
    }
    return at;
}

#define KNOWN(picture, tap) load_reals(picture, at.known[tap])
#define SLID(picture, tap, shift) load_slid(global, (picture) + at.known[tap], shift)

INLINE real interpolated(global const float* picture, column at)
{
    return 0.6f * (KNOWN(picture, 2) + KNOWN(picture, 3)) -
           0.125f * (KNOWN(picture, 1) + KNOWN(picture, 4)) +
           0.025f * (KNOWN(picture, 0) + KNOWN(picture, 5));
}

typedef struct {
    global const float *own, *previous, *next;
    global const float* aligned[2];
} pictures;

INLINE void estimate(pictures from, column at, real* estimates)
{
    estimates[VERTICAL] = interpolated(from.own, at);
    UNROLLED_FOR (side, 2) {
        const int slope = 1 - 2 * side;
        estimates[DIAGONAL + side] =
            0.5625f * (SLID(from.own, 2, slope) + SLID(from.own, 3, -slope)) -
            0.0625f * (SLID(from.own, 1, 3 * slope) + SLID(from.own, 4, -3 * slope));
        estimates[ALIGNED + side] = load_reals(from.aligned[side], at.missing);
        estimates[DETAILED + side] =
            estimates[VERTICAL] + estimates[ALIGNED + side] - interpolated(from.aligned[side], at);
    }
    estimates[WOVEN] =
        0.5f * (load_reals(from.previous, at.missing) + load_reals(from.next, at.missing));
}

// The errors come from how well each picture matches the known rows, and from how well the
// estimates agree. Their coefficients are a least-squares fit to progressive video.
INLINE void expect_errors(pictures from, column at, const real* row_offsets, real* errors)
{
    real estimates[ESTIMATE_COUNT];
    estimate(from, at, estimates);
    const real above = KNOWN(from.own, 2);
    const real below = KNOWN(from.own, 3);
    const real bend = magnitude(above + below - KNOWN(from.own, 1) - KNOWN(from.own, 4));

    real upper[2], lower[2], detail[2], unmoved[2];
    UNROLLED_FOR (side, 2) {
        global const float* other = side ? from.next : from.previous;
        upper[side] = above - KNOWN(from.aligned[side], 2);
        lower[side] = below - KNOWN(from.aligned[side], 3);
        detail[side] = estimates[DETAILED + side] - estimates[VERTICAL];
        unmoved[side] = magnitude(above - KNOWN(other, 2)) + magnitude(below - KNOWN(other, 3));
    }
    const real shared_detail = magnitude(detail[0] + detail[1]);
    const real shared_mismatch = magnitude(upper[0] + upper[1]) + magnitude(lower[0] + lower[1]);
    const real change =
        magnitude(load_reals(from.previous, at.missing) - load_reals(from.next, at.missing));

    errors[VERTICAL] =
        1.0f + 0.11f * magnitude(above - below) + 0.045f * bend + 0.19f * shared_detail;
    UNROLLED_FOR (side, 2) {
        const int slope = 1 - 2 * side;
        errors[DIAGONAL + side] =
            1.5f + 0.155f * magnitude(SLID(from.own, 2, slope) - SLID(from.own, 3, -slope)) +
            0.18f * magnitude(estimates[DIAGONAL + side] - estimates[VERTICAL]) +
            0.12f * shared_detail;
        // The rows that the previous picture lacked have been through this filter already.
        const real guesswork = (side ? 0.066f : 0.03f) * row_offsets[side] * bend;
        errors[ALIGNED + side] = 1.0f + guesswork +
                                 0.085f * (magnitude(upper[side]) + magnitude(lower[side])) +
                                 0.038f * shared_mismatch + 0.075f * magnitude(detail[1 - side]) +
                                 0.018f * bend + 0.01f * (unmoved[0] + unmoved[1]);
        errors[DETAILED + side] = 1.05f + guesswork + 0.17f * magnitude(upper[side] - lower[side]) +
                                  0.05f * magnitude(upper[1 - side] - lower[1 - side]) +
                                  0.1f * shared_detail + 0.07f * magnitude(detail[0] - detail[1]) +
                                  0.012f * change;
    }
    errors[WOVEN] = change + least(unmoved[0], unmoved[1]) > 0.0f
                        ? 0.92f + 0.11f * (unmoved[0] + unmoved[1]) + 0.012f * bend
                        : 0.0f;
}

// `field_cells` has the missing rows alone. `errors` gets a plane of them for each estimate.
kernel void deinterlace_errors(global float* restrict errors, global const float* restrict own,
                               global const float* restrict previous,
                               global const float* restrict next,
                               global const float* restrict aligned,
                               global const float* restrict row_offsets, grid cells,
                               grid field_cells, int parity, global const int* restrict film)
{
    if (role_in(film) != VIDEO_FIELD)
        return;
    const pictures from = {own, previous, next, {aligned, aligned + cells.plane}};
    EACH_GRID_BLOCK (field_cells, x, row) {
        const int index = index_of(field_cells, x, row);
        const real offsets[2] = {load_reals(row_offsets, index),
                                 load_reals(row_offsets + field_cells.plane, index)};
        real expected[ESTIMATE_COUNT];
        expect_errors(from, column_at(cells, x, 2 * row + 1 - parity, parity), offsets, expected);
        UNROLLED_FOR (n, ESTIMATE_COUNT)
            store_reals(errors + n * field_cells.plane, index, expected[n]);
    }
}

// The sum over five columns and three rows.
INLINE real pooled(global const float* errors, grid field_cells, int x, int row)
{
#define ROW(dy) (errors + index_of(field_cells, x, held(row + dy, field_cells.height - 1)))
    real sum = 0.0f;
    UNROLLED
    for (int dx = -2; dx <= 2; ++dx) {
        const real rows = load_slid(global, ROW(-1), dx) + load_slid(global, ROW(0), dx) +
                          load_slid(global, ROW(1), dx);
        sum += on_grid(field_cells, x + dx, row) ? rows : 0.0f;
    }
    return sum;
#undef ROW
}

// Writes the missing rows to `own`, for the next field's sake, and to the frame.
kernel void deinterlace_merge(global float* own, global uchar* restrict frame, component_rows rows,
                              sample_coding coding, global const float* restrict previous,
                              global const float* restrict next,
                              global const float* restrict aligned,
                              global const float* restrict errors, grid cells, grid field_cells,
                              int parity, global const int* restrict film)
{
    if (role_in(film) != VIDEO_FIELD)
        return;
    const pictures from = {own, previous, next, {aligned, aligned + cells.plane}};
    EACH_GRID_BLOCK (field_cells, x, row) {
        const int y = 2 * row + 1 - parity;
        const column at = column_at(cells, x, y, parity);
        real estimates[ESTIMATE_COUNT];
        estimate(from, at, estimates);

        real sum = 0.0f;
        real weights = 0.0f;
        UNROLLED_FOR (n, ESTIMATE_COUNT) {
            // At this floor, which only a still picture reaches, the others count for nothing.
            const real error =
                most(pooled(errors + n * field_cells.plane, field_cells, x, row), 0.1f);
            const real weight = squared(squared(squared(quotient(1.0f, error))));
            sum += weight * estimates[n];
            weights += weight;
        }
        const real levels = within(quotient(sum, weights), 0.0f, 256.0f);
        store_reals(own, at.missing, on_grid(cells, x, y) ? levels : load_reals(own, at.missing));

        uint samples[LANES];
        LANED(vstore)(samples_of(levels * (1.0f / levels_per_code(coding)), coding), 0, samples);
        UNROLLED_FOR (lane, LANES)
            if (x + lane < cells.width)
                put_pixel(frame + start_of_sample(rows, x + lane, y), SAMPLE_BYTES(sample_format),
                          samples[lane], 0);
    }
}
