// The first pass of curve=auto: a histogram of the brightest channel for each tile of the picture.
// One work-group measures one tile.
#include "shared/tone/auto_curve.cl"

enum { SIDE_SAMPLES = 8, TILE_SAMPLES = SIDE_SAMPLES * SIDE_SAMPLES };

// Light under about a nit counts as black, since its noise would hide cuts and fades.
#define BLACK_STOPS -8.0f

// Reads LANES of a tile's samples, from number `first` on. Each row of them has its own offset, so
// that they do not alias with a regular pattern. A tile that overhangs the frame is moved left.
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
    local float stops[TILE_SAMPLES], positions[TILE_SAMPLES];
    for (int first = get_local_id(0) * LANES; first < TILE_SAMPLES;
         first += get_local_size(0) * LANES) {
        const pixel rgb = samples_of_tile(WITH_FRAME(in), tiles, get_group_id(0), first);
        const real light = largest_channel(fit_gamut(change, to_light(FROM, change.from, rgb)));
        const real found = within(fast_log2(most(light, 1e-9f)), BLACK_STOPS, peak_stops);
        LANED(vstore)(found, 0, stops + first);
        LANED(vstore)(position_of_stops(found), 0, positions + first);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // From here on, lanes run over knots.
    global measured_tile* own = measured + get_group_id(0);
    for (int first = get_local_id(0) * LANES; first < KNOTS; first += get_local_size(0) * LANES) {
        const real knot = to_real(first + LANE_INDEX);
        real share = 0.0f;
        real cover = 0.0f; // The samples that are brighter than a stop or so under the knot.
        float sum = 0.0f;
        for (int sample = 0; sample < TILE_SAMPLES; ++sample) {
            const real above = positions[sample] - knot;
            share += most(1.0f - magnitude(above), 0.0f);
            cover += unit(above + 5.0f);
            sum += stops[sample];
        }
        share /= TILE_SAMPLES;
        LANED(vstore)(share, 0, own->histogram + DETAIL_KNOTS + first);
        // Light counts only where it covers about half of the tile. A subtitle's strokes cover
        // less.
        const real breadth = unit((cover / TILE_SAMPLES - 0.35f) / 0.3f);
        LANED(vstore)(share * breadth, 0, own->counted.broad + first);
        if (first == 0)
            note_change(own, sum / TILE_SAMPLES);
    }
}
