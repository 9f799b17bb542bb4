// How a camera's picture moves: a homography, and a shift for the edge of each band of rows.
#include "shared/flow/types.cl"

// Matches KernelMove. Distances are in pixels.
enum { BANDS = 8 };
typedef struct {
    float change[8]; // The homography less the identity, without its last entry.
    float bands_per_row;
    float rows[BANDS + 1][3]; // u, v, and the slope of v along the row.
} camera_move;

// How far it takes the points (x, y), measured from the frame's centre.
INLINE motion moved_by(const camera_move* move, real x, float y)
{
    // The row's shift is a sum of ramps, since a varying index would make a GPU copy `rows` to
    // memory.
    const float position = y * move->bands_per_row + 0.5f * BANDS;
#define ROW(band) (float3)(move->rows[band][0], move->rows[band][1], move->rows[band][2])
    float3 row = ROW(0);
    UNROLLED_FOR (band, BANDS)
        row += (ROW(band + 1) - ROW(band)) *
               bounded(position - band, band == 0 ? -1.0f : 0.0f, band == BANDS - 1 ? 2.0f : 1.0f);
#undef ROW

    const float* h = move->change;
    const real depth = h[6] * x + h[7] * y;
    const real scale = quotient(1.0f, 1.0f + depth);
    return (motion){((h[0] - depth) * x + (h[1] * y + h[2])) * scale + row.x,
                    (h[3] * x - depth * y + (h[4] * y + h[5])) * scale + row.y + row.z * x};
}
