// The entry point of an effect: how its pixels are spread over work-items.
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
        block pixels;                                                                              \
        _Pragma("unroll") for (int tap = 0; tap < TAPS_OF(out##_format); ++tap)                    \
        {                                                                                          \
            const place at = place_of_tap(x, y, inside, tap);                                      \
            pixels.tap[tap] = effect;                                                              \
        }                                                                                          \
        write_block(WITH_FRAME(out), place_of_tap(x, y, inside, 0), &pixels);                      \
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
