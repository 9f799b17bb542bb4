// What the denoiser does to a block of DCT coefficients. A coefficient's power is its square as a
// multiple of the noise's variance there, so noise alone has a mean power of 1. The thresholds and
// slopes were chosen for the best PSNR on clips with added noise.
#include "restoration/denoise_tiles.cl"

// The mean over 3x3 frequencies, which noise sways less than it does one coefficient.
INLINE real nearby(const real* powers, int row)
{
    const real column = powers[row ? row - 1 : 0] + powers[row] + powers[row < 7 ? row + 1 : 7];
    return (column.s00123456 + column + column.s12345677) * (1.0f / 9);
}

INLINE real rough_root(real x) { return x * rough_inverse_root(x + 1e-20f); }

// How much of a frequency's energy is misplaced by a move of half a pixel: (frequency / Nyquist)^6.
constant float aliasing[8] = {0, 0.00004f, 0.0009f, 0.007f, 0.032f, 0.106f, 0.288f, 0.679f};

// A Kalman update of each coefficient of the innovation, whose powers are `surprise`. What the
// noise does not explain, in a coefficient, its neighbours or the whole block, is error of the
// prediction, and raises the gain. `detail` holds the prediction's powers, and `variance` is its
// noise's.
INLINE block_result merge(real* rows, real* surprise, real* detail, global const float* spectrum,
                          float variance, float2 vector)
{
    detail[0].s0 = 0;
    const float of_mean = surprise[0].s0;
    surprise[0].s0 = fmin(of_mean, 50.0f); // A change of light should not cost a block its history.
    const float expected = 1 + variance;
    const float overall = fmax(block_mean(surprise) / expected - 1.15f, 0.0f);
    const float block_error = expected * overall * (0.11f + 0.8f * overall);
    const float2 fraction = vector - floor(vector);
    const float2 between = fraction * (1 - fraction);

    real noise_left = 0;
    real noise = 0;
    EACH_BLOCK_ROW (row) {
        real own = surprise[row];
        own.s0 =
            row == 0 ? 4 * of_mean : own.s0; // The eye sees a late change of brightness soonest.
        const real prior = variance + block_error +
                           0.11f * excess(nearby(surprise, row), 1.8f * expected) +
                           0.022f * excess(own, 7 * expected);
        // Fine detail does not survive being moved between pixels, so it is averaged for less long.
        const real misplaced = between.x * aliasing[row] + between.y * vload8(0, aliasing);
        const real drift =
            0.9f * rough_root(misplaced * excess(nearby(detail, row), 0.5f * variance));
        rows[row] *= 1.0f - quotient(1.0f, 1.0f + prior + drift);
        const real weight = load_unaligned_reals(spectrum, BLOCK * row);
        noise_left += weight - quotient(weight, 1.0f + prior);
        noise += weight;
    }
    const float share = total(noise_left) / fmax(total(noise), 1e-20f);
    return (block_result){1 / (share + 0.3f), share};
}

// Scales all but the block's mean. The less noise that lets through, the more the block counts.
INLINE block_result scale_block(real* rows, real* shares)
{
    shares[0].s0 = 1;
    real kept = 0;
    EACH_BLOCK_ROW (row) {
        rows[row] *= shares[row];
        kept += squared(shares[row]);
    }
    return (block_result){1 / total(kept), 0};
}

// Drops the coefficients that noise could have made, with a soft edge at a power of about 9.
INLINE block_result threshold(real* rows, real* powers)
{
    real shares[8];
    powers[0].s0 = 0;
    EACH_BLOCK_ROW (row) {
        const real evidence = 0.077f * powers[row] + 0.18f * nearby(powers, row);
        shares[row] = 1.0f - quotient(1.0f, 1.0f + squared(squared(least(evidence, 100.0f))));
    }
    return scale_block(rows, shares);
}

// Wiener's filter, with the powers of threshold()'s result as the signal's. That has lost faint
// texture such as grass, which still shows as power above the noise's, so this is added.
INLINE block_result wiener(real* rows, real* powers, const real* pilot)
{
    real shares[8];
    powers[0].s0 = powers[1].s1;
    EACH_BLOCK_ROW (row)
        powers[row] = least(powers[row], 8.0f); // An edge is no sign of texture around it.
    const float texture = 0.2f * fmax(block_mean(powers) - 0.9f, 0.0f);
    EACH_BLOCK_ROW (row) {
        const real around = nearby(powers, row) - powers[row] * (1.0f / 9);
        const real signal = pilot[row] + texture + 0.34f * excess(around, 8.0f / 9);
        shares[row] = quotient(signal, signal + 1.2f);
    }
    return scale_block(rows, shares);
}

// The share of the noise's variance that wiener() leaves at each frequency of a half-size block.
constant float left_by_wiener[8] = {1, 0.94f, 0.78f, 0.57f, 0.37f, 0.21f, 0.11f, 0.05f};

// The other passes keep each block's mean, and with it blotches of noise that are wider than a
// block. This finds those at half the size, and leaves them in `rows`.
INLINE block_result find_blotches(real* rows, float variance)
{
    EACH_BLOCK_ROW (row) {
        const real noise = 1.3f * variance * left_by_wiener[row] * vload8(0, left_by_wiener);
        real share = quotient(
            1.0f, 1.0f + squared(least(quotient(squared(rows[row]), noise + 1e-3f), 1e4f)));
        share.s0 = row == 0 ? 0 : share.s0;
        rows[row] *= share;
    }
    return (block_result){1, 0};
}
