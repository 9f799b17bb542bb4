// A flow at the frame's size, with no padding: (u, v) pairs, or with CONFIDENCE its confidence.
#include "shared/flow/flow.cl"

// Stores the first `count` lanes, at any address.
INLINE void store_first(global float* target, real values, int count)
{
    if (count >= LANES && (IS_CPU || (size_t)target % sizeof(real) == 0)) {
        VECTOR_AT(real, target) = values;
    } else {
#define STORE(digit) 0x##digit < count ? target[0x##digit] = values.s##digit : 0.0f
        EACH_LANE(STORE);
    }
}

kernel void flow_enlarge(global float* restrict out, int width, int height, FLOW(flow))
{
    const int y = get_global_id(1);
    EACH_BLOCK (x, y < height ? width : 0) {
        const place at = {x, y, 0, false};
        if (CONFIDENCE) {
            store_first(out + y * width + x, read_confidence(flow, at), width - x);
        } else {
            const motion m = read_flow(flow, at);
            global float* pairs = out + 2 * (y * width + x);
            store_first(pairs, interleave(m.u.lo, m.v.lo), 2 * (width - x));
            store_first(pairs + LANES, interleave(m.u.hi, m.v.hi), 2 * (width - x) - LANES);
        }
    }
}
