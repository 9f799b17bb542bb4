// One layer of blend.cl: where it lies, its shape, and what it does to the layers below it.
#include "lib/transfer.cl"
#include "shared/view_strip.cl"

// These match Operation in gst/compose/layer.hpp.
enum { AVERAGE, OVER, DISSOLVE, REPLACE, ADD };

// These match the first and the last FadeShape. Those between are straight wipes.
enum { EVEN_FADE = 0, CIRCLE_WIPE = 5 };

// Matches Wipe in gst/compose/compositor.cpp.
typedef struct {
    float scale[2];
    float row_offset, reach;
} wipe_edge;

// Matches Entry in gst/compose/compositor.cpp.
typedef struct {
    int4 box; // Left, top, right and bottom.
    int operation, is_second, has_mask, fade_shape;
    float alpha, fade;
    float feather_slope[2]; // 0 for none.
    wipe_edge wipe;
    view picture, mask;
} layer;

// Matches Backdrop.
typedef struct {
    float squares[2]; // The two greys of the chequered background.
    float weight;
    float least_alpha;
    colour_space curve;
} backdrop;

// Converts a pixel to what is mixed, which is the output's own components, or with IN_LIGHT its RGB
// in linear light.
INLINE pixel to_mixed(SHAPE(out), SHAPE(in), colour_space curve, pixel p)
{
    return IN_LIGHT ? to_light(TRANSFER, curve, to_rgb(in, p)) : recode(in, out, p);
}

INLINE pixel finished(SHAPE(out), backdrop behind, pixel p)
{
    p.alpha += behind.least_alpha;
    return IN_LIGHT ? from_rgb(out, from_light(TRANSFER, behind.curve, p)) : p;
}

INLINE pixel background_at(SHAPE(out), backdrop behind, int x, int y)
{
    // A square is 8 pixels wide, so only a wider block holds two.
    const whole column = x + (LANES > 8) * LANE_INDEX;
    pixel p =
        from_luma(out, ((column ^ y) & 8) != 0 ? (real)behind.squares[1] : (real)behind.squares[0]);
    p = to_mixed(WITH_SHAPE(out), WITH_SHAPE(out), behind.curve, p);
    p.alpha = behind.weight;
    return p;
}

// `below` is the weighted mean so far, with the sum of the weights as its alpha. `cover` is the
// layer's alpha, fade, mask and feather together.
INLINE pixel laid_on(pixel below, pixel p, real cover, int operation, float alpha)
{
    const float hides = operation == AVERAGE ? 0.0f : 1.0f;
    const float divides = operation == DISSOLVE ? 0.0f : 1.0f;
    const real weight = cover * p.alpha;
    real total = below.alpha + weight * (1.0f - hides * below.alpha);
    real divisor = divides * total + (1.0f - divides + 1e-30f);
    if (operation >= REPLACE) {
        const real replaced = weight + below.alpha * unit(1.0f - quotient(cover, alpha));
        divisor = operation == REPLACE ? replaced + 1e-30f : divisor;
        total = operation == REPLACE ? replaced : least(below.alpha + weight, 1.0f);
    }
    const real share = quotient(weight, divisor);
    return (pixel){lerp(below.a, p.a, share), lerp(below.b, p.b, share), lerp(below.c, p.c, share),
                   total};
}

// The blocks of a strip that a layer touches, and those among them that can be read as vectors.
typedef struct {
    int x, y; // The strip's position, measured from the layer's corner.
    int from, to, direct_from, direct_to;
} block_range;

INLINE block_range range_of(int format, int4 box, bool is_direct, int x, int y)
{
    const int width = box.z - box.x;
    const int margin = SMOOTH_CHROMA(format) ? 4 : 0;
    block_range r = {x - box.x, y - box.y, 0, 1};
    is_direct &= r.y >= 0 && y + 2 <= box.w;
    if (STRIP_BLOCKS == 1) {
        r.direct_to = is_direct && r.x >= margin && r.x + LANES + margin <= width;
        return r;
    }
    r.from = max(-r.x, 0) / LANES;
    r.to = min((width - r.x + LANES - 1) / LANES, (int)STRIP_BLOCKS);
    r.direct_from = is_direct ? min(max(margin - r.x + LANES - 1, 0) / LANES, r.to) : r.to;
    r.direct_to = clamp((width - margin - r.x) / LANES, r.direct_from, r.to);
    return r;
}

INLINE bool is_direct_at(block_range r, int n) { return n >= r.direct_from && n < r.direct_to; }
INLINE bool is_all_direct(block_range r) { return r.direct_from == r.from && r.direct_to == r.to; }

// Gives 0 outside a layer that is `size` pixels long, and rises to 1 over the feather at each end.
INLINE real feather_ramp(real position, int size, float slope)
{
    const real depth = least(position + 0.5f, size - 0.5f - position);
    return unit(depth * (slope > 0.0f ? slope : 2.0f));
}

// Gives 1 where a wipe has uncovered the layer. The position is measured from the layer's corner.
INLINE real uncovered(global const layer* own, real x, int y)
{
    const float2 centre = 0.5f * convert_float2(own->box.zw - own->box.xy - 1);
    const real across = own->wipe.scale[0] * (x - centre.x);
    const float down = own->wipe.scale[1] * (y + own->wipe.row_offset - centre.y);
    const bool is_round = own->fade_shape == CIRCLE_WIPE;
    return unit(own->wipe.reach - (is_round ? root(squared(across) + down * down) : across + down));
}

// Sets how much the layer covers each pixel of a strip. `has_edges` may be false where every pixel
// of the blocks lies in the layer, and the layer has no feather.
INLINE void shape_layer(int format, global const layer* own, global const uchar* mask, int x, int y,
                        bool has_edges, real covers[STRIP_BLOCKS][2])
{
    const int4 box = own->box;
    const block_range r = range_of(format, box, own->mask.is_direct, x, y);
    EACH_OF_STRIP (n, r.from, r.to) {
        const int column = r.x + n * LANES;
        pixel rows[2] = {{1.0f}, {1.0f}};
        if (HAS_MASKS && own->has_mask) {
            const plane_bytes bytes = {mask};
            if (is_direct_at(r, n))
                read_view(format, &own->mask, bytes, column, r.y, true, rows);
            else
                read_view(format, &own->mask, bytes, column, r.y, false, rows);
        }
        EACH_ROW (row)
            covers[n][row] = own->alpha * own->fade * unit(rows[row].a);
        if (has_edges) {
            const real across = feather_ramp((float)column + to_real(LANE_INDEX), box.z - box.x,
                                             own->feather_slope[0]);
            EACH_ROW (row)
                covers[n][row] *=
                    across * feather_ramp(r.y + row, box.w - box.y, own->feather_slope[1]);
        }
        if (own->fade_shape != EVEN_FADE)
            EACH_ROW (row)
                covers[n][row] *= uncovered(own, (float)column + to_real(LANE_INDEX), r.y + row);
    }
}
