// The second pass of resampling, which filters the rows of the intermediate planes into a frame.
// With TRANSPOSES the tiles are not transposed back, which transposes the picture.
#include "lib/write.cl"
#include "shared/resample/tiles.cl"

// Sets `tile` to LANES rows of LANES output samples of one component.
INLINE void resample_across(real* tile, SHAPE(in), global const intermediate_sample* intermediate,
                            resample_plan how, global const float* table, int component, int column,
                            int row)
{
    const axis_filter across = how.across[is_chroma(in_format, component)];
    global const intermediate_sample* strip =
        intermediate + intermediate_index(how, in_format, component, 0, row);
    // This many samples are summed together, which is as many as the registers hold addresses for.
    enum { AT_ONCE = LANES < 8 ? LANES : 8 };
    UNROLLED_FOR (group, LANES / AT_ONCE) {
        global const intermediate_sample* first[AT_ONCE];
        UNROLLED_FOR (index, AT_ONCE) {
            const int sample = group * AT_ONCE + index;
            first[index] =
                strip + (size_t)(uint)first_tap_of(table, across, ACROSS_GROUP, column, sample) *
                            STRIP_HEIGHT;
            tile[sample] = 0.0f;
        }
        RESAMPLE_TAP_LOOP
        for (size_t tap = 0; tap < across.taps; ++tap)
            UNROLLED_FOR (index, AT_ONCE) {
                const int sample = group * AT_ONCE + index;
                tile[sample] += tap_weight_of(table, across, column, sample, tap) *
                                load_column(first[index] + tap * STRIP_HEIGHT);
            }
    }
    if (!TRANSPOSES)
        transpose(tile);
}

// Between frames of one model, decoding and encoding a component are one step.
INLINE bits recode_level(SHAPE(in), SHAPE(out), int component, real code, whole shows)
{
    const coding to = component == 0 ? out.luma : out.chroma;
    const float scale = (component == 0 ? in.luma : in.chroma).scale;
    const float black = decode(WITH_SHAPE(in), component, 0.0f).s0;
    const coding both = {0.0f, 0.0f, scale * to.span, to.zero + black * to.span};
    return encode(WITH_SHAPE(out), both, shows ? code : -black / scale);
}

// Says which of the pixels at x and y lie in the picture, rather than in the border. The border is
// in pixels on each side.
INLINE whole is_picture(layout out, int2 border, whole x, int y)
{
    if (!BORDERED)
        return -1;
    const int end = y >= border.y && y < out.height - border.y ? out.width - border.x : 0;
    return (x >= border.x) & (x < end);
}

INLINE void write_resampled_pixels(const int frame_format, TARGET(frame), SHAPE(in), place at,
                                   pixel p, whole shows)
{
    if (HALVED_X(frame_format)) {
        const bits codes = recode_level(WITH_SHAPE(in), WITH_SHAPE(frame), 0, p.a, shows);
        LANED(store_words)
        (ROW_OF_PLANE(frame, 0, at.y), at.x, frame.width, SAMPLE_BYTES(frame_format), at.inside,
         codes, 0);
        return;
    }
    const pixel codes = HAS_ALPHA(in_format) ? straightened(p) : p;
#define SHOWN(component, code, border) (shows ? decode(WITH_SHAPE(in), component, code) : border)
    p = (pixel){SHOWN(0, codes.a, 0.0f), SHOWN(1, codes.b, 0.0f), SHOWN(2, codes.c, 0.0f),
                HAS_ALPHA(in_format) ? SHOWN(3, codes.alpha, 1.0f) : (real)1.0f};
#undef SHOWN
    pixel_block pixels;
    pixels.tap[0] = recode(in, frame, p);
    write_row(WITH_FRAME(frame), at, &pixels, 0);
}

// Runs the statement `write` for each row of a tile that starts in row y, and whose last block is
// at last_x. The caller names two variables for it: `line` counts the rows, and `inside` is a
// constant that says whether the whole tile lies in the frame, so that no write needs a check.
#define WRITE_LINES(line, inside, out, last_x, y, height, write)                                   \
    if (is_inside(out, last_x, 0) && (y) + LANES <= (height)) {                                    \
        const bool inside = true;                                                                  \
        TILE_LOOP (line, LANES)                                                                    \
            write;                                                                                 \
    } else {                                                                                       \
        const bool inside = false;                                                                 \
        TILE_LOOP (line, LANES)                                                                    \
            if ((y) + line < (height))                                                             \
                write;                                                                             \
    }

// Writes one tile of every component but subsampled chroma.
INLINE void resample_pixels(const int out_format, TARGET(out), SHAPE(in),
                            global const intermediate_sample* intermediate, resample_plan how,
                            global const float* table, int2 border, int column, int row)
{
    const bool needs_chroma = MODEL_OF(out_format) != GREY && !HALVED_X(out_format);
    const bool has_colour =
        FILTERS_TOGETHER(in_format) || (MODEL_OF(in_format) == YUV && needs_chroma);
    const int last = has_colour ? 2 + HAS_ALPHA(in_format) : 0;
    real tiles[4][LANES];
    TILE_LOOP (component, last + 1)
        resample_across(tiles[component], WITH_SHAPE(in), intermediate, how, table, component,
                        column, row);

    const int x = TRANSPOSES ? row : column;
    const int y = TRANSPOSES ? column : row;
#define PART(component) (component <= last ? tiles[component][line] : (real)0.0f)
    WRITE_LINES(line, inside, out, x, y, out.height,
                write_resampled_pixels(WITH_FRAME(out), WITH_SHAPE(in),
                                       (place){x, y + line, 0, inside},
                                       (pixel){PART(0), PART(1), PART(2), PART(3)},
                                       is_picture(out, border, x + LANE_INDEX, y + line)))
#undef PART
}

// Writes LANES samples of U and of V, from sample x of row y on. They belong to two blocks of
// pixels.
INLINE void write_resampled_chroma(const int out_format, TARGET(out), SHAPE(in), int2 border, int x,
                                   int y, bool inside, real u_codes, real v_codes)
{
    const whole shows = is_picture(out, border, 2 * (x + LANE_INDEX), y << HALVED_Y(out_format));
    const bits u = recode_level(WITH_SHAPE(in), WITH_SHAPE(out), 1, u_codes, shows);
    const bits v = recode_level(WITH_SHAPE(in), WITH_SHAPE(out), 2, v_codes, shows);
    write_halved_chroma(WITH_FRAME(out), (place){2 * x, y, 0, inside}, y, (bits)(u.lo, v.lo));
    write_halved_chroma(WITH_FRAME(out), (place){2 * x + LANES, y, 0, inside}, y,
                        (bits)(u.hi, v.hi));
}

INLINE void resample_chroma(const int out_format, TARGET(out), SHAPE(in),
                            global const intermediate_sample* intermediate, resample_plan how,
                            global const float* table, int2 border, int column, int row)
{
    real tiles[2][LANES];
    TILE_LOOP (part, 2)
        resample_across(tiles[part], WITH_SHAPE(in), intermediate, how, table, 1 + part, column,
                        row);

    const int x = TRANSPOSES ? row : column;
    const int y = TRANSPOSES ? column : row;
    WRITE_LINES(line, inside, out, 2 * x + LANES, y, out.chroma_height,
                write_resampled_chroma(WITH_FRAME(out), WITH_SHAPE(in), border, x, y + line, inside,
                                       tiles[0][line], tiles[1][line]))
}
