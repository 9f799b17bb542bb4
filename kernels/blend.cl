// Lays a table of layers over a background, the lowest first, in one pass. Pictures come in two
// formats, first_format and second_format, and masks in mask_format. See common/ops/layers.hpp.
#include "lib/transfer.cl"
#include "lib/view.cl"
#include "lib/write.cl"

enum { AVERAGE, OVER, SOURCE_OPERATOR, ADD, DISSOLVE };

// Matches Entry.
typedef struct {
    int left, top, right, bottom;
    int operation, is_second, has_mask;
    float alpha, fade;
    float feather_slope[2]; // 0 for none.
    view picture, mask;
} layer;

// Matches Backdrop.
typedef struct {
    float squares[2]; // The greys of a chequer.
    float weight;
    float least_alpha;
    tones curve;
} backdrop;

// A work-item keeps the running result of a strip, which is two rows of some blocks. A CPU's is
// long, so that each layer's set-up is paid seldom.
enum { STRIP = WIDE_CORES ? 32 : 1, STRIP_WIDTH = STRIP * LANES };

#if WIDE_CORES
#define EACH_STRIP(x, width) for (int x = 0; x < (width); x += STRIP_WIDTH)
#define EACH_OF_STRIP(n, from, to)                                                                 \
    NOT_UNROLLED                                                                                   \
    for (int n = (from); n < (to); ++n)
#else
#define EACH_STRIP(x, width) for (int x = get_global_id(0) * LANES; x < (width); x = INT_MAX)
#define EACH_OF_STRIP(n, from, to) for (int n = 0; n < 1 && (from) < (to); ++n)
#endif
#define EACH_ROW(row)                                                                              \
    UNROLLED                                                                                       \
    for (int row = 0; row < 2; ++row)

// Each layer has four parameters: its three planes and its mask's one.
#define EACH_SLOT(of)                                                                              \
    of(0) of(1) of(2) of(3) of(4) of(5) of(6) of(7) of(8) of(9) of(10) of(11) of(12) of(13) of(14) \
        of(15)
#define BYTES global const uchar* restrict
#define DECLARE_SLOT(n) , BYTES first_##n, BYTES second_##n, BYTES third_##n, BYTES mask_##n
#define CHOOSE_SLOT(n)                                                                             \
    case n:                                                                                        \
        picture = (planes){first_##n, second_##n, third_##n};                                      \
        mask = mask_##n;                                                                           \
        break;

// What is mixed: the output's own components, or its RGB in linear light.
INLINE pixel to_mixed(SHAPE(out), SHAPE(in), tones curve, pixel p)
{
    return IN_LIGHT ? to_light(TRANSFER, curve, to_rgb(in, p)) : recode(in, out, p);
}

INLINE pixel from_mixed(SHAPE(out), tones curve, pixel p)
{
    return IN_LIGHT ? from_rgb(out, from_light(TRANSFER, curve, p)) : p;
}

// `below` is the weighted mean so far, with the sum of the weights as its alpha. `cover` is the
// layer's shape: its rectangle, mask, feather and fade.
INLINE pixel laid_on(pixel below, pixel p, real cover, int operation, bool has_alpha)
{
    const real weight = cover * p.alpha;
    const real hidden = operation == SOURCE_OPERATOR ? cover : weight;
    const real kept = below.alpha - (operation == AVERAGE ? 0.0f : 1.0f) * below.alpha * hidden;
    real total = kept + weight;
    const real share = operation == DISSOLVE ? weight : quotient(weight, total + 1e-30f);
    if (has_alpha && operation == ADD)
        total = least(below.alpha + weight, 1.0f);
    return (pixel){lerp(below.a, p.a, share), lerp(below.b, p.b, share), lerp(below.c, p.c, share),
                   total};
}

// Which of a strip's blocks a layer touches, and which of those can be read as vectors.
typedef struct {
    int x, y; // Of the strip, from the layer's corner.
    int from, to, direct_from, direct_to;
} reach;

INLINE reach reach_of(int format, const layer* own, const view* seen, int x, int y)
{
    const int width = own->right - own->left;
    reach r = {x - own->left, y - own->top};
    r.from = max(-r.x, 0) / LANES;
    r.to = min((width - r.x + LANES - 1) / LANES, (int)STRIP);
    r.direct_from = r.direct_to = r.to;
    if (seen->is_direct && r.y >= 0 && y + 2 <= own->bottom) {
        const int margin = SMOOTH_CHROMA(format) ? 4 : 0;
        r.direct_from = min(max(margin - r.x + LANES - 1, 0) / LANES, r.to);
        r.direct_to = clamp((width - margin - r.x) / LANES, r.direct_from, r.to);
    }
    return r;
}

// 0 outside `size` pixels, rising to 1 over the feather at both ends.
INLINE real ramp(real position, int size, float slope)
{
    const real depth = least(position + 0.5f, size - 0.5f - position);
    return unit(depth * (slope > 0.0f ? slope : 2.0f));
}

INLINE void shape_layer(const layer* own, BYTES mask, int x, int y, real covers[STRIP][2])
{
    const reach r = reach_of(mask_format, own, &own->mask, x, y);
    EACH_OF_STRIP(n, r.from, r.to)
    {
        const int column = r.x + n * LANES;
        const real across = own->fade * ramp((float)column + to_real(LANE_INDEX),
                                             own->right - own->left, own->feather_slope[0]);
        pixel rows[2] = {{1.0f}, {1.0f}};
        if (HAS_MASKS && own->has_mask) {
            const planes bytes = {mask, mask, mask};
            if (n >= r.direct_from && n < r.direct_to)
                read_view(mask_format, &own->mask, bytes, column, r.y, true, rows);
            else
                read_view(mask_format, &own->mask, bytes, column, r.y, false, rows);
        }
        EACH_ROW(row)
        covers[n][row] = across * unit(rows[row].a) *
                         ramp(r.y + row, own->bottom - own->top, own->feather_slope[1]);
    }
}

INLINE void lay_block(SHAPE(out), int format, const layer* own, planes bytes, tones curve, int x,
                      int y, bool direct, const real* covers, pixel* result)
{
    pixel rows[2];
    read_view(format, &own->picture, bytes, x, y, direct, rows);
    EACH_ROW(row)
    {
        pixel p = to_mixed(WITH_SHAPE(out), format, own->picture.frame, curve, rows[row]);
        p.alpha = own->alpha * rows[row].alpha;
        if (!HAS_ALPHA(out_format) && own->operation == SOURCE_OPERATOR)
            p.alpha = 1.0f;
        result[row] = laid_on(result[row], p, covers ? covers[row] : (real)own->fade,
                              own->operation, HAS_ALPHA(out_format));
    }
}

INLINE void lay(SHAPE(out), int format, const layer* own, planes bytes, tones curve, reach r,
                bool is_shaped, real covers[STRIP][2], pixel result[STRIP][2])
{
    EACH_OF_STRIP(n, r.direct_from, r.direct_to)
    {
        const real own_covers[2] = {is_shaped ? covers[n][0] : own->fade,
                                    is_shaped ? covers[n][1] : own->fade};
        lay_block(WITH_SHAPE(out), format, own, bytes, curve, r.x + n * LANES, r.y, true,
                  own_covers, result[n]);
    }
    if (r.direct_from > r.from || r.direct_to < r.to)
        EACH_OF_STRIP(n, r.from, r.to)
    if (n < r.direct_from || n >= r.direct_to)
        lay_block(WITH_SHAPE(out), format, own, bytes, curve, r.x + n * LANES, r.y, false,
                  covers[n], result[n]);
}

// More layers than there are slots take several passes, which hand on the result in `carried`.
kernel void blend(TARGET(out), global const layer* restrict layers, int count, backdrop behind,
                  global pixel* carried, int is_first, int is_last EACH_SLOT(DECLARE_SLOT))
{
    const int y = 2 * get_global_id(1);
    EACH_STRIP(x, y < out.height ? out.width : 0)
    {
        const int blocks = min((out.width - x + LANES - 1) / LANES, (int)STRIP);
        const size_t place_carried =
            (size_t)y * ((out.width + LANES - 1) / LANES) + 2 * (x / LANES);
        pixel result[STRIP][2];
        EACH_OF_STRIP(n, 0, blocks)
        {
            const float grey = ((x + n * LANES) ^ y) & 8 ? behind.squares[1] : behind.squares[0];
            pixel p = from_luma(out, grey);
            p = to_mixed(WITH_SHAPE(out), WITH_SHAPE(out), behind.curve, p);
            p.alpha = behind.weight;
            EACH_ROW(row)
            result[n][row] = p;
        }
        if (!is_first)
            EACH_OF_STRIP(n, 0, blocks)
        EACH_ROW(row)
        result[n][row] = carried[place_carried + 2 * n + row];

        NOT_UNROLLED
        for (int index = 0; index < count; ++index) {
            const int4 box = vload4(0, &layers[index].left);
            if (box.x >= x + blocks * LANES || box.y >= y + 2 || box.z <= x || box.w <= y)
                continue;
            const layer own = layers[index];
            planes picture = {0, 0, 0};
            global const uchar* mask = 0;
            switch (index) {
                EACH_SLOT(CHOOSE_SLOT)
            }

            const bool is_second = HAS_SECOND && own.is_second;
            reach r = reach_of(is_second ? second_format : first_format, &own, &own.picture, x, y);
            const bool is_shaped = own.has_mask || own.feather_slope[0] > 0.0f;
            real covers[STRIP][2];
            if (is_shaped || r.direct_from > r.from || r.direct_to < r.to)
                shape_layer(&own, mask, x, y, covers);
            if (is_second)
                lay(WITH_SHAPE(out), second_format, &own, picture, behind.curve, r, is_shaped,
                    covers, result);
            else
                lay(WITH_SHAPE(out), first_format, &own, picture, behind.curve, r, is_shaped,
                    covers, result);
        }

        EACH_OF_STRIP(n, 0, blocks)
        {
            block pixels;
            EACH_ROW(row)
            {
                if (!is_last)
                    carried[place_carried + 2 * n + row] = result[n][row];
                pixels.tap[row] = from_mixed(WITH_SHAPE(out), behind.curve, result[n][row]);
                pixels.tap[row].alpha += behind.least_alpha;
            }
            const int column = x + n * LANES;
            if (y + 1 < out.height && is_inside(out, column, 0))
                write_block(WITH_FRAME(out), place_of_tap(column, y, true, 0), &pixels);
            else
                write_block(WITH_FRAME(out), place_of_tap(column, y, false, 0), &pixels);
        }
    }
}
