// The second pass of resampling: filters the rows of the sheets into a frame. Left as they are, the
// tiles give a transposed picture.
#include "lib/tiles.cl"
#include "lib/write.cl"

// The rows of the output that LANES columns and rows of one component make.
INLINE void filter_across(real* tile, SHAPE(in), global const float* sheets, plan how,
                          global const float* table, int component, int column, int row)
{
    const filter across = how.across[is_chroma(in_format, component)];
    global const float* strip = sheets + sheet_index(how, in_format, component, 0, row);
    global const float* first[LANES];
    EACH (sample, LANES) {
        first[sample] = strip + (size_t)(uint)first_of(table, across, column, sample) * STRIP;
        tile[sample] = 0.0f;
    }
    NOT_UNROLLED
    for (size_t tap = 0; tap < across.taps; ++tap)
        EACH (sample, LANES)
            tile[sample] += weight_of(table, across, column, sample, tap) *
                            load_reals(first[sample] + tap * STRIP, 0);
    if (!TRANSPOSES)
        transpose(tile);
    if (!HAS_ALPHA(in_format))
        EACH (line, LANES)
            tile[line] = decode(WITH_SHAPE(in), component, tile[line]);
}

// For the pixels at x and y. The border is in pixels on each side.
INLINE whole is_picture(layout out, int2 border, whole x, int y)
{
    const int end = y >= border.y && y < out.height - border.y ? out.width - border.x : 0;
    return (x >= border.x) & (x < end);
}

INLINE void write_pixels(const int frame_format, TARGET(frame), place at, pixel p)
{
    if (HALVED_X(frame_format)) {
        LANED(store_words)
        (ROW_OF_PLANE(0, at.y), at.x, frame.width, SAMPLE_BYTES(frame_format), at.inside,
         encode(WITH_SHAPE(frame), frame.luma, p.a), 0);
    } else {
        block pixels;
        pixels.tap[0] = p;
        write_row(WITH_FRAME(frame), at, &pixels, 0);
    }
}

// All of each pixel, except for subsampled chroma.
INLINE void draw_pixels(const int out_format, TARGET(out), SHAPE(in), global const float* sheets,
                        plan how, global const float* table, int2 border, int column, int row)
{
    const bool needs_chroma = MODEL_OF(out_format) != GREY && !HALVED_X(out_format);
    const bool has_colour = MODEL_OF(in_format) == YUV ? needs_chroma : MODEL_OF(in_format) == RGB;
    real tiles[4][LANES];
    EACH (component, has_colour ? 3 + HAS_ALPHA(in_format) : 1)
        filter_across(tiles[component], WITH_SHAPE(in), sheets, how, table, component, column, row);

    const int x = TRANSPOSES ? row : column;
    EACH (line, LANES) {
        const place at = {x, (TRANSPOSES ? column : row) + line, 0, is_inside(out, x, 0)};
        pixel p = {tiles[0][line], has_colour ? tiles[1][line] : (real)0.0f,
                   has_colour ? tiles[2][line] : (real)0.0f, 1.0f};
        if (HAS_ALPHA(in_format)) {
            p.alpha = tiles[3][line];
            p = straightened(p);
        }
        if (BORDERED) {
            const whole shows = is_picture(out, border, x + LANE_INDEX, at.y);
            p = (pixel){shows ? p.a : 0.0f, shows ? p.b : 0.0f, shows ? p.c : 0.0f,
                        shows ? p.alpha : 1.0f};
        }
        if (at.y < out.height)
            write_pixels(WITH_FRAME(out), at, HALVED_X(out_format) ? p : recode(in, out, p));
    }
}

INLINE void draw_chroma(const int out_format, TARGET(out), SHAPE(in), global const float* sheets,
                        plan how, global const float* table, int2 border, int column, int row)
{
    real tiles[2][LANES];
    EACH (part, 2)
        filter_across(tiles[part], WITH_SHAPE(in), sheets, how, table, 1 + part, column, row);

    const int x = TRANSPOSES ? row : column;
    EACH (line, LANES) {
        const int y = (TRANSPOSES ? column : row) + line;
        const whole shows =
            BORDERED ? is_picture(out, border, 2 * (x + LANE_INDEX), y << HALVED_Y(out_format))
                     : (whole)-1;
        const bits u = encode(WITH_SHAPE(out), out.chroma, shows ? tiles[0][line] : 0.0f);
        const bits v = encode(WITH_SHAPE(out), out.chroma, shows ? tiles[1][line] : 0.0f);
        if (y < out.chroma_height)
            EACH (side, 2) {
                const int left = 2 * x + side * LANES;
                const place at = {left, y, 0, is_inside(out, left, 0)};
                write_halved_chroma(WITH_FRAME(out), at, y,
                                    side ? (bits)(u.hi, v.hi) : (bits)(u.lo, v.lo));
            }
    }
}
