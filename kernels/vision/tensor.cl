// Scales parts of a frame into the items of a tensor. A work-item takes two rows of one item.
#include "shared/view_strip.cl"

enum { FLOAT32, FLOAT16, UINT8 };

typedef struct {
    float scale[3], bias[3];
} normalisation;

// Matches Item.
typedef struct {
    int left, top, right, bottom;
    view picture;
} item;

INLINE void store_value(global uchar* tensor, size_t index, float value)
{
    if (TYPE == FLOAT32)
        ((global float*)tensor)[index] = value;
    else if (TYPE == FLOAT16)
        vstore_half(value, index, (global half*)tensor);
    else
        tensor[index] = (uchar)value;
}

// Stores the first `count` lanes, `step` values apart.
INLINE void store_values(global uchar* tensor, size_t index, int step, int count, real values)
{
    if (TYPE == FLOAT32 && step == 1 && count >= LANES && (IS_CPU || index % LANES == 0)) {
        VECTOR_AT(real, tensor + 4 * index) = values;
        return;
    }
#define STORE_LANE(digit)                                                                          \
    (0x##digit < count ? store_value(tensor, index + 0x##digit * step, values.s##digit) : (void)0)
    EACH_LANE(STORE_LANE);
#undef STORE_LANE
}

INLINE void store_pixels(global uchar* tensor, size_t start, int2 size, int x, int y, pixel rgb,
                         normalisation how, bool is_bgr)
{
    UNROLLED_FOR (channel, 3) {
        const real signal = unit(is_bgr ? channel_of(rgb, 2 - channel) : channel_of(rgb, channel));
        const size_t index = IS_PLANAR ? ((size_t)channel * size.y + y) * size.x + x
                                       : ((size_t)y * size.x + x) * 3 + channel;
        store_values(tensor, start + index, IS_PLANAR ? 1 : 3, size.x - x,
                     TYPE == UINT8 ? 255.0f * signal + 0.5f
                                   : signal * how.scale[channel] + how.bias[channel]);
    }
}

kernel void tensor(global uchar* restrict values, int2 size, global const item* restrict items,
                   int count, BYTES first, BYTES second, BYTES third, BYTES fourth,
                   normalisation how, int is_bgr, float4 pad_color)
{
    const int row_pairs = (size.y + 1) / 2;
    const int number = get_global_id(1) / row_pairs;
    const int y = get_global_id(1) % row_pairs * 2;
    if (number >= count)
        return;
    global const item* own = items + number;
    global const view* seen = &own->picture;
    const plane_bytes bytes = {first, second, third, fourth};
    const size_t start = (size_t)number * 3 * size.x * size.y;

    EACH_STRIP (x, size.x) {
        const int blocks = min((size.x - x + LANES - 1) / LANES, (int)STRIP_BLOCKS);
        const bool has_rows = y + 2 > own->top && y < own->bottom;
        const int from = max(own->left - x, 0) / LANES;
        const int to = has_rows ? min((own->right - x + LANES - 1) / LANES, blocks) : 0;
        const bool uses_lines = fits_in_lines(in_format, seen) && from < to;
        strip_codes codes;
        if (uses_lines)
            read_strip(in_format, seen, bytes, x + from * LANES - own->left, y - own->top,
                       to - from, codes);

        EACH_OF_STRIP (n, 0, blocks) {
            const int column = x + n * LANES;
            const bool is_shown = n >= from && n < to;
            pixel rows[2] = {{0.0f}, {0.0f}};
            if (is_shown && !uses_lines)
                read_view(in_format, seen, bytes, column - own->left, y - own->top, false, rows);
            EACH_ROW (row) {
                if (is_shown && uses_lines)
                    rows[row] = pixel_in_strip(in_format, seen->layout, codes, n - from, row);
                const int end = y + row >= own->top && y + row < own->bottom ? own->right : 0;
                const whole is_picture =
                    (column + LANE_INDEX >= own->left) & (column + LANE_INDEX < end);
                const pixel rgb = model_to_rgb(in_format, seen->layout, rows[row]);
                const pixel shown =
                    mix_pixels(uniform_pixel(pad_color), rgb, is_picture ? rgb.alpha : 0.0f);
                if (y + row < size.y)
                    store_pixels(values, start, size, column, y + row, shown, how, is_bgr);
            }
        }
    }
}
