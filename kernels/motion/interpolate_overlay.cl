// Finds still things that are too thin for a flow, such as subtitles and the bars of a grille.
#include "lib/draw.cl"
#include "motion/plan.cl"

INLINE real luma_at(FRAME(frame), place at, int2 offset)
{
    return read_luma_code(frame, at, offset.x, offset.y) * frame.luma.scale;
}

// Gives how still each pixel is, from 0 to 1. A pixel is still if it is unchanged and lies on an
// edge that both frames have, or if its neighbours are unchanged too. `evidence` counts the still
// pixels on edges that the motion `passing` cannot explain.
INLINE real stillness(FRAME(first), FRAME(second), place at, int2 passing, real* evidence)
{
    const real before = luma_at(WITH_FRAME(first), at, (int2)0),
               after = luma_at(WITH_FRAME(second), at, (int2)0);
    real contrast = 0.0f, unrest = 0.0f, changes[8];
    UNROLLED_FOR (n, 8) {
        const int2 ring[] = {{2, 0}, {-2, 0}, {0, 2}, {0, -2}, {1, 1}, {-1, -1}, {1, -1}, {-1, 1}};
        const real one = luma_at(WITH_FRAME(first), at, ring[n]);
        const real other = luma_at(WITH_FRAME(second), at, ring[n]);
        contrast = most(
            contrast, most(least(before - one, after - other), least(one - before, other - after)));
        changes[n] = magnitude(one - other);
        unrest += changes[n];
    }
    const real change = magnitude(after - before);
    // A thin overlay is unchanged along its length, which a chance match seldom is. Opposite
    // neighbours follow each other in the ring.
    const real along_line = least(least(changes[0] + changes[1], changes[2] + changes[3]),
                                  least(changes[4] + changes[5], changes[6] + changes[7]));
    const place anywhere = {at.x, at.y, 0, false};
    const real unexplained =
        least(magnitude(luma_at(WITH_FRAME(second), anywhere, passing) - before),
              magnitude(luma_at(WITH_FRAME(first), anywhere, -passing) - after));
    *evidence +=
        unit(30.0f * (least(unexplained, contrast) - 0.03f - 2.0f * (change + along_line)));
    return unit(most(60.0f * (0.3f * contrast - change), 80.0f * (0.03f - change - unrest / 8)));
}

// A row of work is a row of tiles. `evidence` gets a sum for each column of pixels in it.
kernel void interpolate_overlay(global uchar* restrict mask, global float* restrict evidence,
                                int columns, int rows, global const plan_node* nodes, SOURCE(first),
                                SOURCE(second))
{
    const int j = get_global_id(1);
    EACH_BLOCK (x, j < rows ? TILE * columns : 0) {
        bool is_in_doubt = false;
        float2 passing = 0.0f;
        UNROLLED_FOR (corner, 4) {
            const plan_node node = nodes[(j + corner / 2) * (columns + 1) + x / TILE + corner % 2];
            is_in_doubt |= node.layers > 1 || node.mismatch > 0.012f;
            passing =
                dot(node.passing, node.passing) > dot(passing, passing) ? node.passing : passing;
        }
        const bool looks = is_in_doubt && dot(passing, passing) > 1.0f && x < first.width;
        const int2 pixels = looks ? convert_int2_rte(clamp(passing, -4096.0f, 4096.0f)) : (int2)0;
        real found = 0.0f;
        NOT_UNROLLED
        for (int y = TILE * j; y < TILE * (j + 1); ++y) {
            real still = 0.0f;
#define STILLNESS(inside)                                                                          \
    stillness(WITH_FRAME(first), WITH_FRAME(second), (place){x, y, 0, inside}, pixels, &found)
            if (looks && y < first.height)
                still = !READ_IMAGES && is_inside(first, x, 2) ? STILLNESS(true) : STILLNESS(false);
#undef STILLNESS
            MASK_AT(mask + y * TILE * columns + x) = LANED(convert_uchar)(to_whole(255.0f * still));
        }
        store_reals(evidence, j * TILE * columns + x, found);
    }
}
