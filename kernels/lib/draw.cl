// Spreads an effect's pixels over work-items, as the body of its kernel.
#include "lib/read.cl"
#include "lib/write.cl"

// Visits this work-item's blocks of a row, for Recorder::sweep and Recorder::draw. On a GPU that is
// one block. On a CPU it is the whole row, so that the row's set-up is paid once.
#if IS_CPU
#define EACH_BLOCK(x, width) for (int x = 0; x < (width); x += LANES)
#else
#define EACH_BLOCK(x, width) for (int x = get_global_id(0) * LANES; x < (width); x = INT_MAX)
#endif

// Writes one block of `out` from `effect`, an expression in the place `at`.
#define DRAW_BLOCK(out, x, y, inside, effect)                                                      \
    {                                                                                              \
        pixel_block block_pixels;                                                                  \
        UNROLLED_FOR (block_tap, TAPS_OF(out##_format)) {                                          \
            const place at = place_of_tap(x, y, inside, block_tap);                                \
            block_pixels.tap[block_tap] = effect;                                                  \
        }                                                                                          \
        write_block(WITH_FRAME(out), place_of_tap(x, y, inside, 0), &block_pixels);                \
    }

// Fills `out` with `effect`, which gives a pixel in out's own model. It may read frames of out's
// size up to `reach` pixels to either side of `at`, and any distance above and below.
#define DRAW(out, reach, effect)                                                                   \
    {                                                                                              \
        const int block_y = 2 * get_global_id(1);                                                  \
        if (block_y < out.height)                                                                  \
            EACH_BLOCK (block_x, out.width) {                                                      \
                if (!READ_IMAGES && block_y + 1 < out.height && is_inside(out, block_x, reach))    \
                    DRAW_BLOCK(out, block_x, block_y, true, effect)                                \
                else                                                                               \
                    DRAW_BLOCK(out, block_x, block_y, false, effect)                               \
            }                                                                                      \
    }
