// Hides spans of a frame's pixels, in place. Each belongs to a mosaic, which is a few cells that
// each have the mean colour of the picture under them. Blurring smooths those same cells, so it
// shows no more than they do.
#include "lib/draw.cl"
#include "shared/gather_pixel.cl"

enum { PIXELATE, BLUR, FILL };
enum { MOST_CELLS = 8, MOST_SAMPLES = 16 }; // On a side of a mosaic, and of a cell.

typedef struct {
    int x, y, width, height;
} rectangle;

// Matches Mosaic.
typedef struct {
    rectangle box;
    int columns, rows;
} mosaic;

// Matches HiddenSpan.
typedef struct {
    int left, right, mosaic;
} span;

// The sum of `count` pixels that are spread evenly over `width` of row y, weighted by alpha.
INLINE float4 sum_of_samples(FRAME(frame), float left, float width, int count, int y)
{
    float4 sum = 0.0f;
    for (int first = 0; first < count; first += LANES) {
        const whole index = first + LANE_INDEX;
        const whole x = to_whole(left + (to_real(index) + 0.5f) * (width / count));
        pixel p = gather_pixel(WITH_FRAME(frame), x, y);
        p.alpha = index < count ? p.alpha : 0.0f;
        p = premultiplied(p);
        sum += (float4)(total(p.a), total(p.b), total(p.c), total(p.alpha));
    }
    return sum;
}

// A work-group takes one cell, and each of its work-items one row of samples. The mean is in the
// frame's own model. The frame is only read, but as a target it is never copied to an image.
kernel void redact_means(TARGET(frame), global float4* means, global const mosaic* mosaics)
{
    local float4 sums[MOST_SAMPLES];
    const int cell = get_group_id(0);
    const int line = get_local_id(0);
    const mosaic own = mosaics[cell / (MOST_CELLS * MOST_CELLS)];
    const int column = cell % MOST_CELLS;
    const int row = cell / MOST_CELLS % MOST_CELLS;
    const float width = (float)own.box.width / own.columns;
    const float height = (float)own.box.height / own.rows;
    const int across = min((int)(width + 0.5f), (int)MOST_SAMPLES);
    const int down = min((int)(height + 0.5f), (int)MOST_SAMPLES);

    float4 sum = 0.0f;
    if (column < own.columns && row < own.rows && line < down)
        sum = sum_of_samples(WITH_FRAME(frame), own.box.x + column * width, width, across,
                             own.box.y + (int)((row + (line + 0.5f) / down) * height));
    sums[line] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (line == 0) {
        float4 of_cell = 0.0f;
        for (int other = 0; other < MOST_SAMPLES; ++other)
            of_cell += sums[other];
        means[cell] = of_cell / (across * down);
    }
}

// A cell's weight at a distance from its centre, in cells: a quadratic B-spline, or else a box.
INLINE real cell_weight(real distance, bool is_smooth)
{
    if (!is_smooth)
        return (distance >= -0.5f) & (distance < 0.5f) ? (real)1.0f : 0.0f;
    const real away = magnitude(distance);
    return away < 0.5f ? 0.75f - squared(away) : 0.5f * squared(most(1.5f - away, 0.0f));
}

INLINE pixel mosaic_at(SHAPE(frame), mosaic own, global const float4* means, bool is_smooth,
                       whole x, int y)
{
    const int reach = is_smooth;
    const float step = (float)own.columns / own.box.width;
    const real across = (to_real(x - own.box.x) + 0.5f) * step;
    const float down = (y - own.box.y + 0.5f) * ((float)own.rows / own.box.height);
    const int last = min((int)(across.s0 + LANES * step) + reach, own.columns);
    pixel sum = {0.0f, 0.0f, 0.0f, 0.0f};
    NOT_UNROLLED
    for (int column = max((int)across.s0 - reach, -1); column <= last; ++column) {
        global const float4* cells = means + min(max(column, 0), own.columns - 1);
        float4 mean = 0.0f;
        for (int row = (int)down - reach; row <= (int)down + reach; ++row)
            mean += cell_weight(down - row - 0.5f, is_smooth).s0 *
                    cells[min(max(row, 0), own.rows - 1) * MOST_CELLS];
        const real weight = cell_weight(across - column - 0.5f, is_smooth);
        sum = (pixel){sum.a + weight * mean.x, sum.b + weight * mean.y, sum.c + weight * mean.z,
                      sum.alpha + weight * mean.w};
    }
    return HAS_ALPHA(frame_format) ? straightened(sum) : sum;
}

INLINE pixel chosen(whole takes_luma, whole takes_chroma, pixel taken, pixel other)
{
    return (pixel){takes_luma ? taken.a : other.a, takes_chroma ? taken.b : other.b,
                   takes_chroma ? taken.c : other.c, takes_luma ? taken.alpha : other.alpha};
}

// Subsampled chroma is replaced only if every pixel that shares it is hidden, so that the others
// keep their exact colour.
INLINE void cover_block(const int frame_format, TARGET(frame), place at, const pixel* covers,
                        const whole* hidden)
{
    pixel_block block;
    EACH_ROW (row) {
        whole hides_chroma = HALVED_Y(frame_format) ? hidden[0] & hidden[1] : hidden[row];
        if (HALVED_X(frame_format)) {
            const half_bits both = as_bits(hides_chroma).even & as_bits(hides_chroma).odd;
            hides_chroma = as_whole(zip_words(both, both));
        }
        block.tap[row] =
            chosen(hidden[row], hides_chroma, covers[row], read_pixel(frame, at, 0, row));
    }
    write_block(WITH_FRAME(frame), at, &block);
}

// `frame` may be a field, whose rows lie at first_row + row_step * y in the whole frame. The
// work-items sweep only `part` of it.
kernel void redact(TARGET(frame), rectangle part, int first_row, int row_step,
                   global const int* row_starts, global const span* spans,
                   global const mosaic* mosaics, global const float4* means, int method,
                   float4 color)
{
    const int y = part.y + 2 * get_global_id(1);
    if (y >= min(part.y + part.height, frame.height))
        return;
    const pixel fill = from_rgb(frame, uniform_pixel((float4)(color.xyz, 1.0f)));
    EACH_BLOCK (offset, part.width) {
        const int left = part.x + offset;
        const whole x = whole_within(left + LANE_INDEX, 0, frame.width - 1);
        pixel covers[2] = {fill, fill};
        whole hidden[2] = {0, 0};
        bool is_touched = false;
        EACH_ROW (row) {
            const int line = first_row + row_step * min(y + row, frame.height - 1);
            NOT_UNROLLED
            for (int index = row_starts[line]; index < row_starts[line + 1]; ++index) {
                const span own = spans[index];
                if (own.right <= left || own.left >= left + LANES)
                    continue;
                const whole is_in = (x >= own.left) & (x < own.right);
                hidden[row] |= is_in;
                is_touched = true;
                if (method != FILL)
                    covers[row] = chosen(is_in, is_in,
                                         mosaic_at(WITH_SHAPE(frame), mosaics[own.mosaic],
                                                   means + own.mosaic * MOST_CELLS * MOST_CELLS,
                                                   method == BLUR, x, line),
                                         covers[row]);
            }
        }
        if (is_touched && y + 1 < frame.height && is_inside(frame, left, 0))
            cover_block(WITH_FRAME(frame), (place){left, y, 0, true}, covers, hidden);
        else if (is_touched)
            cover_block(WITH_FRAME(frame), (place){left, y, 0, false}, covers, hidden);
    }
}
