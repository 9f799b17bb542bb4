// Compares two frames at the two ends of a vector, and refines the vector. Positions and vectors
// are in pixels, and the frames' corner is (0, 0). It needs 8 lanes: a `real` is one row of a
// window.
#include "shared/flow/compare.cl"

// The two large functions here are called from several places.
#define NOT_INLINED static __attribute__((noinline))

typedef struct {
    global const float* first;
    global const float* second;
    grid cells;
    float density; // Cells in a pixel.
    float phase;   // The moment to be drawn, from 0 at the first frame to 1 at the second.
} luma_pair;

// The windows around two points, and the weights of the columns and rows that both frames show.
typedef struct {
    window from, to;
    real columns, rows;
} window_pair;

// Gives the mean difference between them. What lies outside a frame counts as a fair match.
INLINE float load_windows(window_pair* w, luma_pair lumas, float2 from, float2 to)
{
    load_window(&w->from, lumas.first, lumas.cells, from * lumas.density - 0.5f * PATCH);
    load_window(&w->to, lumas.second, lumas.cells, to * lumas.density - 0.5f * PATCH);
    const real taper = (real)(0.49f, 0.68f, 1.0f, 1.0f, 1.0f, 1.0f, 0.68f, 0.49f);
    w->columns = taper * w->from.seen_columns * w->to.seen_columns;
    w->rows = taper * w->from.seen_rows * w->to.seen_rows;
    real sum = 0.0f;
    UNROLLED_FOR (row, PATCH)
        sum += lane_of(w->rows, row) * magnitude(w->to.rows[row] - w->from.rows[row]);
    return (total(sum * w->columns) + 0.02f) / (total(w->columns) * total(w->rows) + 1.0f);
}

NOT_INLINED float mismatch_between(luma_pair lumas, float2 from, float2 to)
{
    window_pair w;
    return load_windows(&w, lumas, from, to);
}

INLINE float size_of(float2 vector) { return fabs(vector.x) + fabs(vector.y); }

typedef struct {
    float2 vector;
    float mismatch; // Before the last step.
    float slope;    // The typical step in luma from one cell to the next.
} two_way_match;

// Refines a vector through `here` by up to `steps` Gauss-Newton steps. The steps are damped where
// the windows differ much, so that a thing that has changed is not warped to fit.
NOT_INLINED two_way_match match_through(luma_pair lumas, float2 here, float2 vector, int steps)
{
    two_way_match match = {vector, 0.0f, 0.0f};
    NOT_UNROLLED
    for (int step = 0; step == 0 || step < steps; ++step) {
        window_pair w;
        const float2 from = here - lumas.phase * match.vector;
        match.mismatch = load_windows(&w, lumas, from, from + match.vector);
        real xx = 0.0f, xy = 0.0f, yy = 0.0f, xt = 0.0f, yt = 0.0f;
        real both[PATCH];
        UNROLLED_FOR (row, PATCH)
            both[row] = w.from.rows[row] + w.to.rows[row];
        UNROLLED
        for (int row = 1; row < PATCH - 1; ++row) {
            const real gx = both[row].s02345677 - both[row].s00123457;
            const real gy = both[row + 1] - both[row - 1];
            const real change = w.to.rows[row] - w.from.rows[row];
            const real along_x = lane_of(w.rows, row) * gx, along_y = lane_of(w.rows, row) * gy;
            xx += along_x * gx;
            xy += along_x * gy;
            yy += along_y * gy;
            xt += along_x * change;
            yt += along_y * change;
        }
        const float along_u = total(xx * w.columns), along_v = total(yy * w.columns);
        match.slope = sqrt((along_u + along_v) * (1.0f / 400));
        if (steps == 0)
            break;

        // The differences are four times the gradients, so a gain of 4 would give Newton's step.
        const float gain = 2.3f, damping = 0.054f + 86.0f * match.mismatch * match.mismatch;
        const float uu = along_u + damping, uv = total(xy * w.columns), vv = along_v + damping;
        const float ut = total(xt * w.columns), vt = total(yt * w.columns);
        const float2 move =
            gain / (uu * vv - uv * uv) * (float2)(uv * vt - vv * ut, uv * ut - uu * vt);
        const float2 pixels =
            (float2)(bounded(move.x, -1.0f, 1.0f), bounded(move.y, -1.0f, 1.0f)) / lumas.density;
        match.vector += pixels;
        if (size_of(pixels) < 0.43f)
            break;
    }
    return match;
}
