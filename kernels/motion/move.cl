// A Move (gst/motion/camera_path.hpp), which the host passes as move.displacement().
#include "shared/flow/types.cl"

// How far it takes the points (x, y), measured from the frame's centre.
INLINE motion moved_by(float4 move, real x, real y)
{
    return (motion){move.x * x - move.y * y + move.z, move.y * x + move.x * y + move.w};
}
