// One pass of a radix sort on a GPU. Each group sorts a tile of the pairs in local memory, so that
// those with the same digit leave it as one run of writes. `counts` has a row for each digit, with
// a column for each tile and one for the total.

#define TILE (GROUP * KEYS_PER_ITEM)
#define DIGITS_PER_ITEM (DIGITS / GROUP)
#define SCAN_ROWS (GROUP / 16)
#define WHOLE_GROUP __attribute__((reqd_work_group_size(GROUP, 1, 1)))

// Sixteen numbers and their sum. The odd length avoids bank conflicts.
typedef uint scan_row[17];

// Gives the sum of `value` over the earlier work-items of the group, and over all of them. A
// barrier must come between two calls.
INLINE uint2 scan_group(local scan_row* rows, uint value)
{
    const uint item = get_local_id(0);
    rows[item / 16][item % 16] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < SCAN_ROWS) {
        uint sum = 0;
        UNROLLED_FOR (column, 16) {
            const uint next = sum + rows[item][column];
            rows[item][column] = sum;
            sum = next;
        }
        rows[item][16] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint2 sums = {rows[item / 16][item % 16], 0};
    UNROLLED_FOR (row, SCAN_ROWS)
        sums += (uint2)(row < item / 16 ? rows[row][16] : 0, rows[row][16]);
    return sums;
}

kernel WHOLE_GROUP void count_digits(global uint* restrict counts, global const uint* restrict keys,
                                     int count, int tile_size, int shift)
{
    local uint found[DIGITS];
    const int item = get_local_id(0);
    const int first = get_group_id(0) * tile_size + item;
    uint own[KEYS_PER_ITEM];
    UNROLLED_FOR (n, KEYS_PER_ITEM)
        own[n] = keys[min(first + n * GROUP, count - 1)];
    UNROLLED_FOR (n, DIGITS_PER_ITEM)
        found[item + n * GROUP] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED_FOR (n, KEYS_PER_ITEM)
        if (first + n * GROUP < count)
            atomic_inc(found + (own[n] >> shift) % DIGITS);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int digit = item; digit < DIGITS; digit += GROUP)
        counts[digit * (get_num_groups(0) + 1) + get_group_id(0)] = found[digit];
}

// Each group replaces the counts of one digit by the sums of those before them.
kernel WHOLE_GROUP void sum_counts(global uint* counts, int tiles)
{
    local scan_row rows[SCAN_ROWS];
    global uint* row = counts + get_group_id(0) * (tiles + 1);
    const int share = (tiles + GROUP - 1) / GROUP;
    const int first = get_local_id(0) * share;
    const int end = min(first + share, tiles);
    uint sum = 0;
    for (int tile = first; tile < end; ++tile)
        sum += row[tile];
    uint2 sums = scan_group(rows, sum);
    for (int tile = first; tile < end; ++tile) {
        const uint next = sums.x + row[tile];
        row[tile] = sums.x;
        sums.x = next;
    }
    if (first == 0)
        row[tiles] = sums.y;
}

// Sorts a tile's entries by the four bits from `shift` on. Each work-item counts its own run of
// entries, and one scan of all those counts gives every entry its place. A word of `places` holds
// two 16-bit counts, for the values v and v + 8.
INLINE void sort_by_four_bits(local uint* entries, local uint* places, local scan_row* rows,
                              int shift)
{
    const uint item = get_local_id(0);
    uint own[KEYS_PER_ITEM];
    ulong found = 0; // Four bits for each value.
    UNROLLED_FOR (n, KEYS_PER_ITEM) {
        own[n] = entries[item * KEYS_PER_ITEM + n] & 0xFFFFFF;
        const uint at = 4 * (own[n] >> shift & 15);
        own[n] |= (uint)(found >> at) << 28; // Its rank among this work-item's equal values.
        found += 1UL << at;
    }
    UNROLLED_FOR (value, 8)
        places[value * GROUP + item] =
            ((uint)found >> 4 * value & 15) | ((uint)(found >> 32) >> 4 * value & 15) << 16;
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint8 counts = ((local uint8*)places)[item];
    uint8 sums = counts + (uint8)(0, counts.s012, counts.s3456);
    sums += (uint8)(0, 0, sums.s01, sums.s2345);
    sums.hi += sums.lo;
    const uint2 others = scan_group(rows, sums.s7);
    ((local uint8*)places)[item] = sums - counts + others.x + (others.y << 16);
    barrier(CLK_LOCAL_MEM_FENCE);

    UNROLLED_FOR (n, KEYS_PER_ITEM) {
        const uint value = own[n] >> shift;
        const uint first = places[(value & 7) * GROUP + item] >> 2 * (value & 8) & 0xFFFF;
        entries[first + (own[n] >> 28)] = own[n];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Sets what must be added to a place in the sorted tile, for each digit, to give one in the output.
INLINE void find_offsets(local uint* offsets, local scan_row* rows, global const uint* counts)
{
    const int tiles = get_num_groups(0);
    const int tile = get_group_id(0);
    const int first = get_local_id(0) * DIGITS_PER_ITEM;
    uint elsewhere = 0; // Keys in other tiles that have this work-item's digits.
    UNROLLED_FOR (n, DIGITS_PER_ITEM) {
        global const uint* row = counts + (first + n) * (tiles + 1);
        offsets[first + n] = elsewhere + row[tile];
        elsewhere += row[tiles] - (row[tile + 1] - row[tile]);
    }
    const uint lower = scan_group(rows, elsewhere).x;
    UNROLLED_FOR (n, DIGITS_PER_ITEM)
        offsets[first + n] += lower;
}

// Moves a tile of keys or values through `stage`, in the order of the sorted entries.
INLINE void move_tile(global uint* restrict to, const uint* words, local uint* stage,
                      const uint* sorted, local const uint* offsets, int size)
{
    const int item = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED_FOR (n, KEYS_PER_ITEM)
        stage[item + n * GROUP] = words[n];
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED_FOR (n, KEYS_PER_ITEM)
        if (item + n * GROUP < size)
            to[offsets[(sorted[n] >> 16) % DIGITS] + item + n * GROUP] = stage[sorted[n] & 0xFFFF];
}

kernel WHOLE_GROUP void
scatter(global uint* restrict sorted_keys, global uint* restrict sorted_values,
        global const uint* restrict keys, global const uint* restrict values,
        global const uint* restrict counts, int count, int tile_size, int shift)
{
    local uint entries[TILE]; // A key's digit from bit 16 on, and below that its place in the tile.
    local uint8 places[GROUP];
    local uint offsets[DIGITS];
    local scan_row rows[SCAN_ROWS];
    const int item = get_local_id(0);
    const int first = get_group_id(0) * tile_size;
    const int size = count - first;

    // The last tile is filled up with the highest digit, which stays at its end.
    uint words[KEYS_PER_ITEM];
    UNROLLED_FOR (n, KEYS_PER_ITEM)
        words[n] = item + n * GROUP < size ? keys[first + item + n * GROUP] : UINT_MAX;
    find_offsets(offsets, rows, counts);
    UNROLLED_FOR (n, KEYS_PER_ITEM)
        entries[item + n * GROUP] = (words[n] >> shift) % DIGITS << 16 | (item + n * GROUP);
    barrier(CLK_LOCAL_MEM_FENCE);
    sort_by_four_bits(entries, (local uint*)places, rows, 16);
    sort_by_four_bits(entries, (local uint*)places, rows, 20);

    uint sorted[KEYS_PER_ITEM];
    UNROLLED_FOR (n, KEYS_PER_ITEM)
        sorted[n] = entries[item + n * GROUP];
    move_tile(sorted_keys, words, entries, sorted, offsets, size);
    UNROLLED_FOR (n, KEYS_PER_ITEM)
        words[n] = values[min(first + item + n * GROUP, count - 1)];
    move_tile(sorted_values, words, entries, sorted, offsets, size);
}
