// Moves one plane between a packed format and its working format. A packed row is a run of groups,
// each of a few samples. The other half is common/video/packing.cpp.
#include "lib/draw.cl"

// These match Packing::Kind.
enum { V210, TEN_IN_FORTY, Y41B, Y410 };

// Three samples of 10 bits fill each of four words. v210 runs U Y V Y, and Y210 runs Y U Y V.
INLINE void move_v210(global uint* words, global ushort* row, int first, int count)
{
    UNROLLED
    for (int word = 0; word < 4; ++word) {
        uint all = PACKS ? 0 : words[word];
        UNROLLED
        for (int part = 0; part < 3; ++part) {
            const int index = first + ((3 * word + part) ^ 1);
            if (index < count && PACKS)
                all |= (uint)(row[index] >> 6) << 10 * part;
            else if (index < count)
                row[index] = all >> 10 * part << 6;
        }
        if (PACKS)
            words[word] = all;
    }
}

// Four samples of 10 bits fill five bytes, the lowest bit first.
INLINE void move_ten_in_forty(global uchar* bytes, global ushort* row, int first, int count)
{
    ulong all = 0;
    UNROLLED
    for (int part = 0; part < 4; ++part) {
        if (first + part < count && PACKS)
            all |= (ulong)(row[first + part] >> 6) << 10 * part;
        else if (first + part < count)
            row[first + part] = (bytes[part] | bytes[part + 1] << 8) >> 2 * part << 6;
    }
    UNROLLED
    for (int part = 0; part < (PACKS ? 5 : 0); ++part)
        bytes[part] = all >> 8 * part;
}

// One byte stands for the samples from `first` to `last`, which are one or two.
INLINE void move_shared(global uchar* byte, global uchar* row, int first, int last)
{
    if (PACKS)
        *byte = (row[first] + row[last] + 1) >> 1;
    else
        row[first] = row[last] = *byte;
}

// From its lowest bit, a word holds U, Y and V in 10 bits each, and alpha in 2.
INLINE void move_y410(global uint* word, global uchar* samples, layout working, int x, int y)
{
    enum { ALPHA_STEP = 1023 / 3 };
    global ushort* own[4];
    UNROLLED_FOR (plane, 4)
        own[plane] = (global ushort*)(samples + row_offset(working, plane, y)) + x;
    if (PACKS) {
        const uint alpha = KEEPS_ALPHA ? (*own[3] + ALPHA_STEP / 2) / ALPHA_STEP : 3;
        *word = *own[1] | *own[0] << 10 | *own[2] << 20 | alpha << 30;
        return;
    }
    const uint all = *word;
    *own[0] = all >> 10 & 1023;
    *own[1] = all & 1023;
    *own[2] = all >> 20 & 1023;
    if (KEEPS_ALPHA)
        *own[3] = (all >> 30) * ALPHA_STEP;
}

// PACKS says which of `packed` and `samples` is written. A working row has `count` samples.
kernel void packing(global uchar* restrict packed, uint offset, int stride, int groups, int rows,
                    global uchar* restrict samples, layout working, int plane, int count)
{
    const int y = get_global_id(1);
    global uchar* row = packed + (offset + (uint)y * (uint)stride);
    global uchar* own = samples + row_offset(working, plane, y);
    EACH_BLOCK (start, y < rows ? groups : 0) {
        for (int x = start; x < min(start + LANES, groups); ++x) {
            if (KIND == V210)
                move_v210((global uint*)row + 4 * x, (global ushort*)own, 12 * x, count);
            else if (KIND == TEN_IN_FORTY)
                move_ten_in_forty(row + 5 * x, (global ushort*)own, 4 * x, count);
            else if (KIND == Y41B)
                move_shared(row + x, own, plane ? 2 * x : x, plane ? min(2 * x + 1, count - 1) : x);
            else
                move_y410((global uint*)row + x, samples, working, x, y);
        }
    }
}
