// Draws the picture as it is seen through the liquid's surface.
#include "fluid/surface.cl"
#include "lib/sample.cl"
#include "shared/flow/flow.cl"

// The light that is not `passed` is partly filtered by the liquid's colour, and partly replaced by
// it.
INLINE real tinted(real seen, float colour, real passed, real glint, float white)
{
    const real filtered = seen * lerp(colour / white, 1.0f, passed);
    return lerp(lerp(colour, filtered, passed), glint > 0.0f ? (real)white : 0.0f,
                magnitude(glint));
}

// The frame's row y is the surface's row `first_row + row_step * y`: a field has every second one.
INLINE pixel seen_through(SHAPE(out), FRAME(in), place at, global const float* surface, grid cells,
                          int shift, float4 colour, float white, int first_row, int row_step)
{
    const place on_surface = {at.x, first_row + row_step * at.y};
    const real cover = unit(read_field(surface, cells, shift, on_surface) + 0.5f);
    if (all_lanes(cover == 0.0f))
        return recode(in, out,
                      read_pixel(in, ((place){at.x, at.y, 0, is_inside(in, at.x, 0)}), 0, 0));

    real planes[SURFACE_PLANES];
    UNROLL_ON_GPU
    for (int plane = REFRACTION; plane < SURFACE_PLANES; ++plane)
        planes[plane] = cover * read_field(surface + plane * cells.plane, cells, shift, on_surface);
    const pixel behind =
        sample_pixel(in, at, planes[REFRACTION], planes[REFRACTION + 1] * (1.0f / row_step),
                     BILINEAR, BORDER_MIRROR);
    const pixel rgb = to_rgb(in, behind);
    const real passed = fast_exp2(-colour.w * planes[THICKNESS]);
#define TINTED(seen, part) tinted(seen, part, passed, colour.w* planes[GLINT], white)
    const pixel wet = {TINTED(rgb.a, colour.x), TINTED(rgb.b, colour.y), TINTED(rgb.c, colour.z),
                       rgb.alpha};
#undef TINTED
    return mix_pixels(recode(in, out, behind), from_rgb(out, wet),
                      cover > 0.0f ? (real)1.0f : 0.0f);
}

kernel void fluid(TARGET(out), SOURCE(in), global const float* restrict surface, grid cells,
                  int shift, float4 colour, float white, int first_row, int row_step)
{
    DRAW_SAMPLED(out, seen_through(WITH_SHAPE(out), WITH_FRAME(in), at, surface, cells, shift,
                                   colour, white, first_row, row_step))
}
