// Carries pixels between a frame and the denoiser's planes. RGB is denoised as Y, U and V.
#include "lib/draw.cl"
#include "restoration/denoise_planes.cl"

// Any YUV format, with which an RGB frame's luma weights make a matrix.
#define AS_YUV(frame) FORMAT(0, 0, 0, 0, 1, 1, 1, YUV, 0, 0, 0, 0, 0, 0), frame

// LANES samples of a channel, from (x, y) of its own plane. The padding below the frame mirrors it,
// since the noise of a repeated row would look like detail.
INLINE real read_channel(FRAME(in), int channel, int x, int y, bool inside)
{
    const int height = component_height(WITH_SHAPE(in), channel);
    y = min(y, 2 * height - 1 - y);
    const place at = {x, y, 0, inside};
    if (MODEL_OF(in_format) == RGB)
        return WHITE * channel_of(rgb_to_model(AS_YUV(in), read_pixel(in, at, 0, 0)), channel);
    if (channel == 0 || !HALVED_X(in_format))
        return WHITE * read_component(WITH_FRAME(in), channel, at, 0, 0);
#define HALF_FROM(column)                                                                          \
    read_chroma_row(WITH_FRAME(in), channel, (place){column, y, 0, inside}, 0, y)
    return WHITE *
           decode(WITH_SHAPE(in), channel, (real)(HALF_FROM(2 * x), HALF_FROM(2 * x + LANES)));
#undef HALF_FROM
}

// Whether the block at x of a channel's plane can be read as vectors.
INLINE bool is_inside_channel(SHAPE(in), int channel, int x)
{
    return !READ_IMAGES && is_inside(in, channel && HALVED_X(in_format) ? 2 * x + LANES : x, 0);
}

// The rows of the cells at (x, y). The reader is only quick where its channel is a constant.
INLINE void read_cell_rows(FRAME(in), int channel, int x, int y, real* rows)
{
#define READ_ROWS(fixed)                                                                           \
    if (is_inside_channel(WITH_SHAPE(in), fixed, x)) {                                             \
        EACH_CELL_ROW (row)                                                                        \
            rows[row] = read_channel(WITH_FRAME(in), fixed, x, y + row, true);                     \
    } else {                                                                                       \
        EACH_CELL_ROW (row)                                                                        \
            rows[row] = read_channel(WITH_FRAME(in), fixed, x, y + row, false);                    \
    }
    if (channel == 0 || MODEL_OF(in_format) == GREY) {
        READ_ROWS(0)
    } else if (channel == 1) {
        READ_ROWS(1)
    } else {
        READ_ROWS(2)
    }
#undef READ_ROWS
}

// Where a place of the frame lies in the planes of U and V.
INLINE int2 chroma_place(int format, place at)
{
    return (int2)(at.x >> HALVED_X(format), at.y >> HALVED_Y(format));
}

// A pixel of `in` with this Y, U and V. Halved chroma is in the low half of the lanes.
INLINE pixel with_samples(FRAME(in), place at, real y, real u, real v)
{
    if (HALVED_X(in_format)) {
        u = interleave(u.lo, u.lo);
        v = interleave(v.lo, v.lo);
    }
    const pixel p = {y * (1 / WHITE), u * (1 / WHITE), v * (1 / WHITE),
                     read_pixel(in, at, 0, 0).alpha};
    return MODEL_OF(in_format) == RGB ? model_to_rgb(AS_YUV(in), p) : p;
}
