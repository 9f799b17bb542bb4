// Scales, turns and flips a frame, a row of tiles at a time. The rows of subsampled chroma follow
// those of luma. A GPU runs the passes as two launches, with a work-item for each tile. A CPU runs
// both passes on one row before it goes on to the next. DOWN_GROUP and ACROSS_GROUP say how many
// outputs of each pass share their input samples, and are 0 for a pass that is left out.
#include "lib/draw.cl"
#include "shared/resample/across.cl"
#include "shared/resample/down.cl"

INLINE void resample_row_down(global intermediate_sample* intermediate, FRAME(in),
                              resample_plan how, global const float* table, int first_component,
                              int components, int row)
{
    EACH_BLOCK (x, in.width) {
        if (!READ_IMAGES && is_inside(in, x, 0))
            resample_down(intermediate, WITH_FRAME(in), how, table, first_component, components, x,
                          row, true);
        else
            resample_down(intermediate, WITH_FRAME(in), how, table, first_component, components, x,
                          row, false);
    }
}

// In a GPU's second launch, neighbouring work-items run down the intermediate planes.
#define EACH_TILE(column, columns)                                                                 \
    for (int column = get_global_id(1) * LANES; column < (columns);                                \
         column = IS_CPU ? column + LANES : INT_MAX)

kernel void resample(TARGET(out), SOURCE(in), global intermediate_sample* restrict intermediate,
                     resample_plan how, global const float* restrict table, int2 border)
{
    const int rows = how.rows[0] + (HALVED_X(out_format) ? how.rows[1] : 0);
    for (int job = LANES * get_global_id(ACROSS_GROUP ? 0 : 1); job < rows;
         job = IS_CPU ? job + LANES * get_global_size(0) : INT_MAX) {
        const bool is_halved = HALVED_X(out_format) && job >= how.rows[0];
        const int row = is_halved ? job - how.rows[0] : job;
        const bool has_chroma = HALVED_X(out_format) ? is_halved : MODEL_OF(out_format) != GREY;

        if (DOWN_GROUP && !is_halved)
            resample_row_down(intermediate, WITH_FRAME(in), how, table, 0,
                              FILTERS_TOGETHER(in_format) ? 3 + HAS_ALPHA(in_format) : 1, row);
        if (DOWN_GROUP && has_chroma && MODEL_OF(in_format) == YUV && !FILTERS_TOGETHER(in_format))
            resample_row_down(intermediate, WITH_FRAME(in), how, table, 1, 2 - HALVED_X(in_format),
                              row);

        if (ACROSS_GROUP && !is_halved)
            EACH_TILE (column, TRANSPOSES ? out.height : out.width)
                resample_pixels(WITH_FRAME(out), WITH_SHAPE(in), intermediate, how, table, border,
                                column, row);
        if (ACROSS_GROUP && is_halved)
            EACH_TILE (column, TRANSPOSES ? out.chroma_height : (out.width + 1) >> 1)
                resample_chroma(WITH_FRAME(out), WITH_SHAPE(in), intermediate, how, table, border,
                                column, row);
    }
}
