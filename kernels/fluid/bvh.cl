// Finds the points of a Bvh (gst/fluid/bvh.hpp) that lie in a box.

// The least x and y, and then the negated greatest, so that fmin joins two boxes.
typedef float4 bounds;

INLINE bounds bounds_between(float2 low, float2 high) { return (bounds)(low, -high); }

// For n points there are n - 1 inner nodes, with the root first, and then n leaves in the points'
// order. Each node says where a search goes on, so a search needs no stack.
typedef struct {
    bounds box;
    int on_hit;  // Its left child. For a leaf, the same as on_miss.
    int on_miss; // The first node after all that lie below it, or NO_NODE.
} bvh_node;

#define NO_NODE (-1)
#define NO_POINT (-1)

// The host passes bvh.nodes and bvh.count.
#define BVH(name) global const bvh_node *restrict name, const int name##_count
#define WITH_BVH(name) name, name##_count

// Searches on from `*node`, and gives the index of the next point in the box, or NO_POINT.
INLINE int next_point(BVH(tree), bounds box, int* node)
{
    while (*node != NO_NODE) {
        const int point = *node - (tree_count - 1);
        const bvh_node here = tree[*node];
        const float4 gaps = here.box + box.zwxy;
        const bool is_hit = (gaps.x <= 0) & (gaps.y <= 0) & (gaps.z <= 0) & (gaps.w <= 0);
        *node = is_hit ? here.on_hit : here.on_miss;
        if (is_hit && point >= 0)
            return point;
    }
    return NO_POINT;
}

// Visits the points in a box, edges included, in ascending order.
#define EACH_POINT_IN(point, tree, box)                                                            \
    for (int point, point##_node = tree##_count ? 0 : NO_NODE;                                     \
         (point = next_point(WITH_BVH(tree), box, &point##_node)) != NO_POINT;)
