// Moves one plane between a packed format and its working format. A packed row is a run of groups,
// each of a few samples. The other half is common/video/packing.cpp.
#include "lib/draw.cl"

// As Packing::Kind.
enum { V210, TEN_IN_FORTY, Y41B, Y410 };

// Row y of a plane of the working frame.
#define ROW(type, plane) ((global type*)(samples + row_offset(working, plane, y)))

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
    if (PACKS) {
        const uint alpha = KEEPS_ALPHA ? (ROW(ushort, 3)[x] + ALPHA_STEP / 2) / ALPHA_STEP : 3;
        *word = ROW(ushort, 1)[x] | ROW(ushort, 0)[x] << 10 | ROW(ushort, 2)[x] << 20 | alpha << 30;
        return;
    }
    const uint all = *word;
    ROW(ushort, 0)[x] = all >> 10 & 1023;
    ROW(ushort, 1)[x] = all & 1023;
    ROW(ushort, 2)[x] = all >> 20 & 1023;
    if (KEEPS_ALPHA)
        ROW(ushort, 3)[x] = (all >> 30) * ALPHA_STEP;
}

// PACKS says which of `packed` and `samples` is written. A working row has `count` samples.
kernel void packing(global uchar* restrict packed, uint offset, int stride, int groups, int rows,
                    global uchar* restrict samples, layout working, int plane, int count)
{
    const int y = get_global_id(1);
    global uchar* row = packed + (offset + (uint)y * (uint)stride);
    EACH_BLOCK (start, y < rows ? groups : 0) {
        for (int x = start; x < min(start + LANES, groups); ++x) {
            if (KIND == V210)
                move_v210((global uint*)row + 4 * x, ROW(ushort, 0), 12 * x, count);
            else if (KIND == TEN_IN_FORTY)
                move_ten_in_forty(row + 5 * x, ROW(ushort, plane), 4 * x, count);
            else if (KIND == Y41B)
                move_shared(row + x, ROW(uchar, plane), plane ? 2 * x : x,
                            plane ? min(2 * x + 1, count - 1) : x);
            else
                move_y410((global uint*)row + x, samples, working, x, y);
        }
    }
}
