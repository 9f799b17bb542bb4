// The first pass of curve=auto: a histogram of the brightest channel for each tile of the picture.
// One work-group measures one tile.
#include "shared/tone/auto_curve.cl"

enum { SIDE_SAMPLES = 8, TILE_SAMPLES = SIDE_SAMPLES * SIDE_SAMPLES };

// Light under this many stops, about a nit, is black: its noise says nothing of cuts and fades.
#define BLACK_STOPS -8.0f

// Each row of samples has an offset of its own, so that no regular pattern in the picture beats
// with all of them. The last tile of a row is moved left until it lies inside the frame.
INLINE pixel samples_of_tile(FRAME(in), tile_grid tiles, int index, int first)
{
    const int row = first / SIDE_SAMPLES;
    const int width = min(tiles.tile_width, in.width);
    const int left = min(index % tiles.columns * width, in.width - width);
    const real across = to_real(first % SIDE_SAMPLES + LANE_INDEX) + (3 * row % 8 + 0.5f) / 8;
    const float down = row + (5 * row % 8 + 0.5f) / 8;
    return gather_rgb(WITH_FRAME(in), left + to_whole(across * width / SIDE_SAMPLES),
                      (int)((index / tiles.columns + down / SIDE_SAMPLES) / tiles.rows_per_pixel));
}

INLINE void note_change(global measured_tile* own, float mean_stops)
{
    const float rise = clamp(mean_stops - own->mean_stops, -1.0f, 1.0f);
    const float lit = clamp(fmax(mean_stops, own->mean_stops) - BLACK_STOPS, 0.0f, 1.0f);
    own->counted.lit = lit;
    own->counted.change = lit * fabs(rise);
    own->counted.rise = lit * rise;
    own->counted.rise_squared = lit * rise * rise;
    own->mean_stops = mean_stops;
}

kernel void auto_measure(global measured_tile* measured, SOURCE(in), colour_space_change change,
                         tile_grid tiles, float peak_stops)
{
    local float stops[TILE_SAMPLES], levels[TILE_SAMPLES];
    for (int first = get_local_id(0) * LANES; first < TILE_SAMPLES;
         first += get_local_size(0) * LANES) {
        const pixel rgb = samples_of_tile(WITH_FRAME(in), tiles, get_group_id(0), first);
        const real light = largest_channel(fit_gamut(change, to_light(FROM, change.from, rgb)));
        const real found = within(fast_log2(most(light, 1e-9f)), BLACK_STOPS, peak_stops);
        LANED(vstore)(found, 0, stops + first);
        LANED(vstore)(level_of_stops(found), 0, levels + first);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // From here on, lanes run over knots.
    global measured_tile* own = measured + get_group_id(0);
    for (int first = get_local_id(0) * LANES; first < KNOTS; first += get_local_size(0) * LANES) {
        const real knot = to_real(first + LANE_INDEX);
        real share = 0.0f;
        real cover = 0.0f;
        float sum = 0.0f;
        for (int sample = 0; sample < TILE_SAMPLES; ++sample) {
            const real above = levels[sample] - knot;
            share += most(1.0f - magnitude(above), 0.0f);
            cover += unit(above + 5.0f);
            sum += stops[sample];
        }
        share /= TILE_SAMPLES;
        LANED(vstore)(share, 0, own->histogram + DETAIL_KNOTS + first);
        // A level counts where 30 to 55% of the tile is at most about a stop darker. The strokes of
        // a subtitle cover less.
        const real breadth = unit((cover / TILE_SAMPLES - 0.3f) / 0.25f);
        LANED(vstore)(share * breadth, 0, own->counted.broad + first);
        if (first == 0)
            note_change(own, sum / TILE_SAMPLES);
    }
}
