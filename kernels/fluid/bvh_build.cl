// Builds the binary radix tree of Karras (2012), in which every node finds its own run of points.
// Its box comes from a pyramid of the boxes of aligned runs. The paper's walk up from the leaves
// needs groups to see each other's writes, which OpenCL 1.2 does not promise.
#include "fluid/bvh.cl"

kernel void box_points(global bounds* pyramid, global const float* points, int plane, int count)
{
    const int index = get_global_id(0);
    if (index >= count)
        return;
    const float2 point = {points[index], points[plane + index]};
    pyramid[index] = bounds_between(point, point);
}

// Makes the next level from the `size` boxes that start at `first`.
kernel void merge_boxes(global bounds* pyramid, int first, int size)
{
    const int index = get_global_id(0);
    if (index >= size / MERGED)
        return;
    bounds box = INFINITY;
    for (int part = 0; part < MERGED; ++part)
        box = fmin(box, pyramid[first + index * MERGED + part]);
    pyramid[first + size + index] = box;
}

INLINE bounds box_of_run(global const bounds* level, int size, int first, int end)
{
    bounds box = INFINITY;
    for (; first < end; level += size, size /= MERGED, first /= MERGED, end /= MERGED) {
        while (first < end && first % MERGED != 0)
            box = fmin(box, level[first++]);
        while (first < end && end % MERGED != 0)
            box = fmin(box, level[--end]);
    }
    return box;
}

// How many leading bits two points' codes share. Their indices tell equal codes apart.
INLINE int common_prefix(global const uint* codes, int count, int one, int other)
{
    if (other < 0 || other >= count)
        return -1;
    return clz(upsample(codes[one] ^ codes[other], (uint)(one ^ other)));
}

// 1 if the inner node with this index starts at that point, and -1 if it ends there.
INLINE int direction_of(global const uint* codes, int count, int index)
{
    const int after = common_prefix(codes, count, index, index + 1);
    return after > common_prefix(codes, count, index, index - 1) ? 1 : -1;
}

// The furthest point in one direction that shares more than `prefix` bits with this one.
INLINE int furthest_sharing(global const uint* codes, int count, int index, int direction,
                            int prefix)
{
    int step = 1;
    while (common_prefix(codes, count, index, index + 2 * step * direction) > prefix)
        step *= 2;
    int found = index;
    for (; step > 0; step /= 2)
        if (common_prefix(codes, count, index, found + step * direction) > prefix)
            found += step * direction;
    return found;
}

// The largest node that starts after the point `last`.
INLINE int node_after(global const uint* codes, int count, int last)
{
    if (last == count - 1)
        return NO_NODE;
    return direction_of(codes, count, last + 1) > 0 ? last + 1 : count + last;
}

kernel void link_nodes(global bvh_node* nodes, global const uint* codes,
                       global const bounds* pyramid, int count)
{
    const int index = get_global_id(0);
    if (index >= count)
        return;
    const int next = node_after(codes, count, index);
    nodes[count - 1 + index] = (bvh_node){pyramid[index], next, next};
    if (index == count - 1)
        return;

    const int direction = direction_of(codes, count, index);
    const int outside = common_prefix(codes, count, index, index - direction);
    const int other_end = furthest_sharing(codes, count, index, direction, outside);
    const int first = min(index, other_end);
    const int last = max(index, other_end);
    const int split =
        furthest_sharing(codes, count, first, 1, common_prefix(codes, count, first, last));
    nodes[index] =
        (bvh_node){box_of_run(pyramid, count, first, last + 1),
                   split == first ? count - 1 + split : split, node_after(codes, count, last)};
}
