// What the passes of the flow estimator share.
#include "shared/flow/grid.cl"

// Patch (i, j) is the square of PATCH cells around the corner (i, j) * PATCH_PITCH of a level,
// moved inside the level where it would stick out.
enum { PATCH = 8, PATCH_PITCH = 4 };

// The planes of a grid of patches. The first two are also those of a dense field.
enum { ALONG_U, ALONG_V, CONFIDENCE, LUMA };

// In place of a confidence: the patch shows nothing but noise in both frames, and is taken to be
// still. Its size is the weight of that vote.
#define BLANK (-0.4f)

// Interpolating at t moves fine detail by less than t, which would draw every vector towards half a
// cell. Interpolating here instead moves detail of the usual fineness by t.
#define BLEND_FOR(t) ((t) + 0.3f * (t) * (1.0f - (t)) * (1.0f - 2.0f * (t)))
