// The plan for a frame between two others. The frame is cut into tiles, with a node at each corner.
// Where the motion is in doubt, a node names several, and a tile is a blend of as many layers.
// gst/motion/interpolator.cpp knows the sizes of these structs.
#include "lib/lanes.cl"

enum { TILE = 8, NODE_LAYERS = 3, TILE_LAYERS = 4 };

typedef struct {
    float2 passing; // The motion, in pixels, of the picture behind any still overlay here.
    float mismatch; // The least mean difference in luma that any motion leaves.
    int layers;
} plan_node;

typedef struct {
    float4 ends; // In pixels, from now to the first frame in .lo, and to the second in .hi.
    float weight;
    float share; // How much to take from the second frame.
} node_layer;

typedef struct {
    float overlay; // From 0 to 1: how far the mask of still pixels applies.
    int layers;
} plan_tile;

// `weights` and `shares` have a value for each corner, in reading order. Each share is multiplied
// by its weight.
typedef struct {
    float4 ends, weights, shares;
} tile_layer;

// The mask has a byte for each pixel of each tile: 255 where the two frames show the same.
typedef LANED(uchar) mask_bytes;
#define MASK_AT(address) ((global struct __attribute__((packed)) { mask_bytes v; }*)(address))->v
