// Asks a CPU for bytes that will be needed soon. PoCL's prefetch() had no effect, and drivers that
// compile to SPIR may lack the compiler's own function.
#include "lib/format.cl"

#if IS_CPU && !READ_IMAGES && defined(__x86_64__)
#define PREFETCH(bytes, offset) __builtin_prefetch((const void*)((size_t)(bytes) + (offset)))
#else
#define PREFETCH(bytes, offset) (void)0
#endif

// Asks for a frame's first plane at a pixel, which may lie outside the frame.
#define prefetch_pixel(frame, x, y)                                                                \
    PREFETCH(frame##_0, row_offset(frame, 0, y) + (x)*PIXEL_BYTES(frame##_format, 0))
