// Counts the brightest channel of a lattice of pixels into a histogram that starts empty.
#include "shared/tone/tone.cl"

kernel void tone_meter(global meter* frame, SOURCE(in), colour_space_change change, float white,
                       int2 size)
{
    local uint bins[BINS];
    for (int bin = get_local_id(0); bin < BINS; bin += get_local_size(0))
        bins[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    const int row_blocks = (size.x + LANES - 1) / LANES;
    for (int block = get_global_id(0); block < row_blocks * size.y; block += get_global_size(0)) {
        const int column = block % row_blocks * LANES;
        const pixel rgb = lattice_rgb(WITH_FRAME(in), size, column, block / row_blocks);
        const real light = largest_channel(fit_gamut(change, to_light(FROM, change.from, rgb)));
        const whole bin = step_of(white * light, METER_FIRST, METER_PRECISION, BINS);
#define COUNT_LANE(digit) (column + 0x##digit < size.x ? atomic_inc(bins + bin.s##digit) : 0)
        (void)(bits)(EACH_LANE(COUNT_LANE));
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int bin = get_local_id(0); bin < BINS; bin += get_local_size(0))
        if (bins[bin] != 0)
            atomic_add(frame->bins + bin, bins[bin]);
}
