// What the passes of curve=auto share. The other half is gst/shared/auto_curve.hpp.
#include "shared/tone/tone.cl"

// Histograms and curves have a value at each knot. The knots are evenly spaced in stops, from three
// stops under white to 5.5 above it. A "level" is a light's place among them.
enum { KNOTS = 32, WHITE_KNOT = 11 };
#define KNOTS_PER_STOP (WHITE_KNOT / 3.0f)

// White lies a little under its knot, so that the rounding of its code does not make it a
// highlight.
INLINE real level_of_stops(real stops)
{
    return within(KNOTS_PER_STOP * stops + (WHITE_KNOT - 0.1f), 0.0f, KNOTS - 1.001f);
}

// Matches TileGrid. The width of a tile is a multiple of LANES, so that a block lies in one column.
typedef struct {
    int columns, rows;
    int tile_width;
    float columns_per_pixel, rows_per_pixel;
} tile_grid;

// Contrast is given back between levels that are up to this many knots apart.
enum { DETAIL_KNOTS = 2 };

// What a tile adds to the statistics of the frame.
typedef struct {
    float broad[KNOTS]; // Its histogram, less the highlights that are thin or small.
    float lit;          // 1, or 0 if the tile is black. It also weighs the three below.
    float change;       // How far its mean has moved since the last frame, in stops, up to 1.
    float rise;         // The same with its sign,
    float rise_squared; // and the square of that.
} statistics;

// Matches MeasuredTile.
typedef struct {
    statistics counted;
    float histogram[DETAIL_KNOTS + KNOTS + DETAIL_KNOTS]; // The margins hold zeros.
    float mean_stops;
    float padding[3]; // To a multiple of 16 bytes.
} measured_tile;

// Matches SceneCurve.
typedef struct {
    float gain[KNOTS]; // In stops.
    // What a knot's gain rises by where all the pixels nearby lie at each of the knots around it.
    float detail[2 * DETAIL_KNOTS + 1][KNOTS];
    float change; // The mean of the tiles' changes.
} scene_curve;
