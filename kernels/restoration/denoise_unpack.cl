// Fills the denoiser's planes from a frame.
#include "restoration/denoise_frames.cl"

kernel void denoise_unpack(global short* restrict samples, denoise_layout planes, SOURCE(in))
{
    const int2 position = channel_and_strip(planes, get_global_id(1), CELL);
    const sample_plane plane = plane_of(planes, position.x);
    const int y = position.y * CELL;
    EACH_BLOCK (x, position.x < planes.channels ? plane.width : 0) {
        real rows[CELL];
        read_cell_rows(WITH_FRAME(in), position.x, x, y, rows);
        EACH_CELL_ROW (row)
            store_samples(samples, sample_index(plane, x, y + row), rows[row]);
    }
}
