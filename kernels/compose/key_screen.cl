// What oclkey's kernels know about the screen, and how they compare a colour with it.
#include "lib/read.cl"

// These stand for formats that no frame has, in format.cl's terms.
#define FORMAT_OF_MODEL(model) FORMAT(0, 0, 0, 0, 1, 1, 1, model, 0, 0, 0, 0, 0, 0)
#define WITH_REPEATED_CHROMA(format) ((format) & ~FORMAT(0, 0, 0, 0, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1))

// The screen's mean colour. A `strength`, the length of its chroma, of 0 means that there is none.
typedef struct {
    float luma, strength;
    float2 hue;          // U and V, as a unit vector.
    float2 spill_wedges; // In place of WEDGE for spill, where across > 0 and where across < 0.
} screen_colour;

// The clean plate, which is the screen as it would look with no subject, is a coarse grid of nodes.
// These are a node's eight floats. Distances are those of distance_of().
enum {
    PLATE_LUMA,
    PLATE_U,
    PLATE_V,
    PLATE_CLEAR,          // The distance that noise and shadows can reach.
    PLATE_OPAQUE,         // The distance that any subject is taken to reach.
    PLATE_SUBJECT,        // The distance of the subject's colour nearby,
    PLATE_SUBJECT_LUMA,   // and how luma
    PLATE_SUBJECT_ACROSS, // and `across` change for each unit of distance on the way there.
};

// Chroma in axes that are turned to the screen's hue, in units of the screen's own chroma.
typedef struct {
    real along, across;
} turned_chroma;

// A colour holds some of the screen's if along > WEDGE * |across|. That is a wedge of 53 degrees to
// either side, which for a green screen ends near yellow and cyan.
#define WEDGE 0.75f

// The hue of skin, hair and wood.
#define SKIN_HUE ((float2)(-0.68f, 0.73f))

// `axis` is the screen's U and V, divided by the square of their length.
INLINE turned_chroma turn_chroma(real u, real v, real axis_u, real axis_v)
{
    return (turned_chroma){u * axis_u + v * axis_v, v * axis_u - u * axis_v};
}

// Gives along and across for a single colour.
INLINE float2 turn_hue(float2 other, float2 hue)
{
    const turned_chroma turned = turn_chroma(other.x, other.y, hue.x, hue.y);
    return (float2)(turned.along.s0, turned.across.s0);
}

// It is 0 at the screen's colour, 1 at grey and on the wedge's sides, and more beyond them. It
// grows evenly along any line from the screen's colour.
INLINE real distance_of(turned_chroma chroma)
{
    return 1.0f - chroma.along + WEDGE * magnitude(chroma.across);
}

// From 1 to 0: how well a colour fits a line that it misses by so much in luma and in `across`.
INLINE real fit_to_line(real luma, real across)
{
    return unit(1.2f - 50.0f * squared(luma) - 25.0f * squared(across));
}

INLINE pixel to_yuv(SHAPE(frame), pixel p)
{
    return MODEL_OF(frame_format) == RGB ? rgb_to_model(FORMAT_OF_MODEL(YUV), frame, p) : p;
}

// Reads Y, U, V and alpha at a position for each lane.
INLINE pixel gather_yuv(FRAME(frame), whole x, whole y)
{
    pixel p = {gather_component(frame, 0, x, y), 0.0f, 0.0f, 1.0f};
    if (MODEL_OF(frame_format) != GREY) {
        const whole chroma_x = x >> HALVED_X(frame_format);
        const whole chroma_y = y >> HALVED_Y(frame_format);
        p.b = gather_component(frame, 1, chroma_x, chroma_y);
        p.c = gather_component(frame, 2, chroma_x, chroma_y);
    }
    if (HAS_ALPHA(frame_format))
        p.alpha = gather_component(frame, 3, x, y);
    return to_yuv(WITH_SHAPE(frame), p);
}
