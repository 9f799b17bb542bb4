// The types of lib/flow.cl, apart from it since a GPU cannot read frames at 8 lanes.
#include "shared/flow/grid.cl"

// Matches Flow::Layout.
typedef struct {
    grid vectors; // Planes of u and v, in cells of 2^shift pixels.
    grid patches; // Planes of u, v and confidence, one for every fourth of those cells.
    int shift;    // 0, 1 or 2.
} flow_layout;

// In pixels of the frame.
typedef struct {
    real u, v;
} motion;
