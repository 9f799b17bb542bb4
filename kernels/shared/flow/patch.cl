// What the passes of the flow estimator share.
#include "shared/flow/grid.cl"

// Patch (i, j) is the square of PATCH cells around the corner (i, j) * PATCH_PITCH of a level,
// moved inside the level where it would stick out.
enum { PATCH = 8, PATCH_PITCH = 4 };

// The planes of a grid of patches. The first two are also those of a dense field.
enum { ALONG_U, ALONG_V, CONFIDENCE, LUMA };

// This confidence marks a blank patch, which shows only noise in both frames and is taken to be
// still. Its magnitude is the weight that the patch has in a vote.
#define BLANK (-0.4f)

// The bilinear weight that shifts a picture by t cells. A weight of t itself shifts fine detail by
// less than t below a half and by more above it, which would bias every vector towards half a cell.
#define BLEND_FOR(t) ((t) + 0.3f * (t) * (1.0f - (t)) * (1.0f - 2.0f * (t)))
