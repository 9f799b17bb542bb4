// Scales, turns and flips a frame, a row of tiles at a time. Rows of subsampled chroma follow those
// of luma. A GPU runs the passes as two launches, with a work-item for each tile; a CPU runs both
// on one row before it goes on to the next. DOWN and ACROSS are 0 for a pass that is left out, and
// else how many of its outputs share a window.
#include "lib/draw.cl"
#include "shared/resample/across.cl"
#include "shared/resample/down.cl"

#define FILTER_DOWN(first_component, components)                                                   \
    EACH_BLOCK (x, in.width) {                                                                     \
        if (!READ_IMAGES && is_inside(in, x, 0))                                                   \
            filter_down(intermediate, WITH_FRAME(in), how, table, first_component, components, x,  \
                        row, true);                                                                \
        else                                                                                       \
            filter_down(intermediate, WITH_FRAME(in), how, table, first_component, components, x,  \
                        row, false);                                                               \
    }

// In a GPU's second launch, neighbouring work-items run down the intermediate.
#define EACH_TILE(column, columns)                                                                 \
    for (int column = get_global_id(1) * LANES; column < (columns);                                \
         column = IS_CPU ? column + LANES : INT_MAX)

kernel void resample(TARGET(out), SOURCE(in), global stored* restrict intermediate, plan how,
                     global const float* restrict table, int2 border)
{
    const int rows = how.rows[0] + (HALVED_X(out_format) ? how.rows[1] : 0);
    for (int job = LANES * get_global_id(ACROSS ? 0 : 1); job < rows;
         job = IS_CPU ? job + LANES * get_global_size(0) : INT_MAX) {
        const bool is_halved = HALVED_X(out_format) && job >= how.rows[0];
        const int row = is_halved ? job - how.rows[0] : job;
        const bool has_chroma = HALVED_X(out_format) ? is_halved : MODEL_OF(out_format) != GREY;

        if (DOWN && !is_halved)
            FILTER_DOWN(0, FILTERS_TOGETHER(in_format) ? 3 + HAS_ALPHA(in_format) : 1)
        if (DOWN && has_chroma && MODEL_OF(in_format) == YUV && !FILTERS_TOGETHER(in_format))
            FILTER_DOWN(1, 2 - HALVED_X(in_format))

        if (ACROSS && !is_halved)
            EACH_TILE (column, TRANSPOSES ? out.height : out.width)
                draw_pixels(WITH_FRAME(out), WITH_SHAPE(in), intermediate, how, table, border,
                            column, row);
        if (ACROSS && is_halved)
            EACH_TILE (column, TRANSPOSES ? out.chroma_height : (out.width + 1) >> 1)
                draw_chroma(WITH_FRAME(out), WITH_SHAPE(in), intermediate, how, table, border,
                            column, row);
    }
}
