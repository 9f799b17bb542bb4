#include "fluid/bvh.hpp"

#include "fluid/device.hpp"

#include <random>

using namespace test;

namespace {

constexpr int queries = 64;

// Lists the points in each box, and ends each list with -1.
constexpr const char* query_kernel = R"(#include "fluid/bvh.cl"
kernel void query(global int* lists, global const float4* boxes, BVH(tree))
{
    const float4 box = boxes[get_global_id(0)];
    global int* list = lists + get_global_id(0) * (tree_count + 1);
    EACH_POINT_IN (point, tree, bounds_between(box.lo, box.hi))
        *list++ = point;
    *list = -1;
})";

struct Point {
    float x, y;
    std::uint32_t code;
};

/// In the order of their codes, on a square of 2^bits cells each way. They lie at quarters of a
/// cell, so that some coincide, and some lie on the edge of a box.
std::vector<Point> random_points(std::mt19937& random, int count, int bits)
{
    std::vector<Point> points(count);
    for (Point& point : points) {
        point = {float(random() % (4 << bits)) / 4, float(random() % (4 << bits)) / 4, 0};
        for (int bit = 0; bit < bits; ++bit)
            point.code |= ((unsigned(point.x) >> bit & 1) | (unsigned(point.y) >> bit & 1) << 1)
                          << 2 * bit;
    }
    std::ranges::stable_sort(points, {}, &Point::code);
    return points;
}

void check_queries(ocl::Recorder& run, int count, int bits)
{
    std::mt19937 random(count + bits);
    const std::vector<Point> points = random_points(random, count, bits);
    std::vector<std::uint32_t> codes(count + 1);
    std::vector<float> planes(2 * count + 1);
    for (int index = 0; index < count; ++index) {
        codes[index] = points[index].code;
        planes[index] = points[index].x;
        planes[count + index] = points[index].y;
    }
    std::vector<std::array<float, 4>> boxes{{-1, -1, 1e6, 1e6}, {-3, -3, -2, -2}};
    for (const Point& corner : random_points(random, queries - 2, bits)) {
        const float side = float(random() % (2 << bits)) / 4;
        boxes.push_back({corner.x, corner.y, corner.x + side, corner.y + side});
    }

    const ocl::Bvh tree(run, run.table(codes), run.table(planes), count, count);
    const std::size_t room = count + 1;
    const ocl::StorageRef lists = run.scratch(sizeof(int) * queries * room);
    run.launch({.file = "query", .text = query_kernel}, {queries, 1, 1}, into(lists),
               run.table(boxes), tree.nodes, tree.count);
    const std::vector<int> found = contents<int>(run, lists, queries * room);

    for (const int* list = found.data(); const auto& [left, top, right, bottom] : boxes) {
        std::vector<int> expected;
        for (int index = 0; index < count; ++index)
            if (const Point& at = points[index];
                at.x >= left && at.x <= right && at.y >= top && at.y <= bottom)
                expected.push_back(index);
        expected.push_back(-1);
        CHECK(std::equal(expected.begin(), expected.end(), list), count, " points of ", bits,
              " bits, from ", left, ", ", top);
        list += room;
    }
}

} // namespace

TEST(queries_agree_with_brute_force)
{
    ocl::Recorder run(fluid_device());
    // With no bits all codes are equal, and with 16 they use the sign bit.
    for (const int bits : {0, 3, 16})
        for (const int count : {0, 1, 2, 3, 15, 16, 17, 256, 1000, 5003})
            check_queries(run, count, bits);
}
