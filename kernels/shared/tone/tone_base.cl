// The adaptive operator's base layer, on a bilateral grid (Chen, Paris and Durand, 2007). Each cell
// of the picture has a node for each level, which holds the mean of the nearby pixels that are
// about that bright. No node mixes the two sides of a hard edge, so it casts no halo.
// Here lanes run over a cell's nodes.
#include "lib/draw.cl"
#include "shared/tone/tone.cl"

kernel void sample_levels(global float* levels, SOURCE(in), colour_space of, int2 size, int stride)
{
    const int row = get_global_id(1);
    if (row < size.y)
        EACH_BLOCK (column, size.x) {
            const pixel rgb = lattice_rgb(WITH_FRAME(in), size, column, row);
            store_reals(levels, row * stride + column,
                        IS_HDR(FROM) ? level_of_light(of, to_light(FROM, of, rgb))
                                     : level_of_luma(weigh_rgb(in, rgb)));
        }
}

// Each node gets the weight of its cell's samples, and their weighted distance from it.
kernel void sum_levels(global float* sums, global const float* levels, int stride, int2 cells,
                       int samples)
{
    const int row = get_global_id(1);
    if (row < cells.y)
        EACH_BLOCK (x, cells.x * NODES) {
            global const float* cell = levels + row * samples * stride + x / NODES * samples;
            const real node = to_real(x % NODES + LANE_INDEX);
            real weights = 0.0f;
            real distances = 0.0f;
            for (int down = 0; down < samples; ++down)
                for (int across = 0; across < samples; ++across) {
                    const real distance = cell[down * stride + across] - node;
                    const real weight = squared(most(1.0f - 0.5f * distance * distance, 0.0f));
                    weights += weight;
                    distances += weight * distance;
                }
            const int index = 2 * (row * cells.x * NODES + x);
            store_reals(sums, index, weights * (1.0f / (samples * samples)));
            store_reals(sums, index + LANES, distances * (1.0f / (samples * samples)));
        }
}

// Retinex divides by a power of the base. Here the power fades out towards white, which leaves
// highlights their contrast, and the floor holds the gain of noise near black under 4.
INLINE real lift(real base, float strength)
{
    const float floor = 0.08f;
    return fast_power((1.0f + floor) / (base + floor), 0.5f * strength * most(1.0f - base, 0.0f));
}

// The gain multiplies the SDR signal, or the light if a fixed curve follows. In that case it also
// applies most of the curve's compression to the base, so that detail keeps its contrast.
INLINE real gain_of(real level, global const float* curve, float strength)
{
    const real base = level * (1.0f / WHITE_NODE);
    if (!FIXED_CURVE)
        return lift(base, strength);
    const real light = fast_power(base < 1.0f ? base : 1.0f / most(2.0f - base, 0.1f), 2.4f);
    const real compression = least(curve_gain(curve, light) / curve_gain(curve, 0.25f), 1.0f);
    return fast_power(lift(base, strength), 2.4f) * fast_power(compression, 0.75f * strength);
}

// Blurs the sums over the picture. The gains have one more column and row, to interpolate towards.
kernel void level_gains(global float* gains, global const float* sums, global const float* curve,
                        int2 cells, float strength)
{
    const int row = get_global_id(1);
    if (row <= cells.y)
        EACH_BLOCK (x, (cells.x + 1) * NODES) {
            real weights = 0.002f; // A level that is not there is its own base.
            real distances = 0.0f;
            UNROLLED
            for (int tap = 0; tap < 25; ++tap) {
                const float binomial[] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};
                const float weight = binomial[tap / 5] * binomial[tap % 5];
                const int cell = clamp(row + tap / 5 - 2, 0, cells.y - 1) * cells.x +
                                 clamp(x / NODES + tap % 5 - 2, 0, cells.x - 1);
                const int index = 2 * (cell * NODES + x % NODES);
                weights += weight * load_reals(sums, index);
                distances += weight * load_reals(sums, index + LANES);
            }
            const real level = to_real(x % NODES + LANE_INDEX) + distances / weights;
            store_reals(gains, row * (cells.x + 1) * NODES + x, gain_of(level, curve, strength));
        }
}
