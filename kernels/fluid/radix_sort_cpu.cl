// One pass of a radix sort on a CPU, where each work-item goes through a long tile of the pairs.
// `counts` has a row for each tile, and a column for each digit.

kernel void count_digits(global uint* restrict counts, global const uint* restrict keys, int count,
                         int tile_size, int shift)
{
    const int tile = get_global_id(0);
    const int end = min((tile + 1) * tile_size, count);
    uint found[DIGITS] = {0};
    for (int index = tile * tile_size; index < end; ++index)
        ++found[(keys[index] >> shift) % DIGITS];
    for (int digit = 0; digit < DIGITS; ++digit)
        counts[tile * DIGITS + digit] = found[digit];
}

kernel void scatter(global uint* restrict sorted_keys, global uint* restrict sorted_values,
                    global const uint* restrict keys, global const uint* restrict values,
                    global const uint* restrict counts, int count, int tile_size, int shift)
{
    const int tile = get_global_id(0);
    uint next[DIGITS];
    uint sum = 0;
    for (int digit = 0; digit < DIGITS; ++digit)
        for (int other = 0; other < get_global_size(0); ++other) {
            if (other == tile)
                next[digit] = sum;
            sum += counts[other * DIGITS + digit];
        }

    const int end = min((tile + 1) * tile_size, count);
    for (int index = tile * tile_size; index < end; ++index) {
        const uint key = keys[index];
        const uint target = next[(key >> shift) % DIGITS]++;
        sorted_keys[target] = key;
        sorted_values[target] = values[index];
    }
}
