// The types of flow.cl. Kernels that need 8 lanes include this file alone, since flow.cl includes
// the frame reader, which works at 4 lanes on a GPU.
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
