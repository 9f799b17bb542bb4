// A frame as rows of samples, just as they lie in memory. Rows alternate between the fields in
// every plane, 4:2:0 chroma included, so a filter that looks only up and down needs no more of the
// format. The host defines `sample_format` as the grey format that has the same size of sample.
#include "lib/draw.cl"

// Matches StoredRows: where the rows of each plane lie in one buffer, in bytes.
typedef struct {
    uint offset[4];
    int stride[4];
} stored_rows;

// Matches SampleCoding. A code is a sample as it is stored, unused low bits included.
typedef struct {
    float levels_per_code; // 8-bit levels.
    int top_value;
    int shift; // Unused low bits.
} sample_coding;

// One plane of a field or of a frame.
typedef struct {
    global const uchar* bytes;
    uint offset;
    int stride, width, height;
} sample_plane;

// An index that varies would make a GPU copy the whole array to memory.
#define OF_PLANE(array, plane)                                                                     \
    ((plane) == 0 ? (array)[0] : (plane) == 1 ? (array)[1] : (plane) == 2 ? (array)[2] : (array)[3])

INLINE sample_plane plane_of(global const uchar* bytes, stored_rows rows, int plane, int width,
                             int height)
{
    return (sample_plane){bytes, OF_PLANE(rows.offset, plane), OF_PLANE(rows.stride, plane), width,
                          height};
}

// The rows that a field has of a plane. Both fields share the row of a plane that has only one.
INLINE int field_height(int height, int parity) { return max((height + 1 - parity) >> 1, 1); }

INLINE uint start_of_row(sample_plane plane, int y)
{
    return plane.offset + (uint)clamp(y, 0, plane.height - 1) * (uint)plane.stride;
}

// LANES samples of the nearest row, in their stored byte order.
INLINE bits load_samples(sample_plane plane, int x, int y, bool inside)
{
    const int size = SAMPLE_BYTES(sample_format);
    global const uchar* row = plane.bytes + start_of_row(plane, y);
    return inside ? LANED(load_vector)(row, x, size, false)
                  : LANED(load_clamped)(row, 0, x, plane.width, 1, size, 0);
}

INLINE real codes_of(bits samples)
{
    return LANED(as_codes)(IN_STORED_ORDER(sample_format, samples));
}

INLINE float levels_per_code(sample_coding coding)
{
    return SAMPLE_BYTES(sample_format) == 1 ? 1.0f : coding.levels_per_code;
}

// The nearest samples that the format can hold.
INLINE bits samples_of(real codes, sample_coding coding)
{
    if (SAMPLE_BYTES(sample_format) == 1)
        return as_bits(whole_within(nearest(codes), 0, 255));
    const whole values = nearest(codes * as_float((127 - coding.shift) << 23));
    return IN_STORED_ORDER(sample_format, as_bits(whole_within(values, 0, coding.top_value))
                                              << (uint)coding.shift);
}
