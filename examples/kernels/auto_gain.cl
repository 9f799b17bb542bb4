// Scales the picture so that its mean comes to `level`, by what it measured in the frame before.
// args="level=0.45"

// Work-items run in any order, so the three sums in `state` take turns. In each frame one is read,
// one is added to, and one is cleared.
kernel void auto_gain(read_only image2d_t source, write_only image2d_t destination,
                      global uint2* state, uint frame, float level)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float4 colour = read_imagef(source, min(at, get_image_dim(source) - 1));
    if (at.x % 16 == 0 && at.y % 16 == 0) {
        global uint* sum_and_count = (global uint*)&state[frame % 3];
        atomic_add(sum_and_count, (uint)(255 * (colour.x + colour.y + colour.z)));
        atomic_inc(sum_and_count + 1);
    }
    if (at.x == 0 && at.y == 0)
        state[(frame + 1) % 3] = 0;

    const uint2 before = state[(frame + 2) % 3];
    const float gain = before.x == 0 ? 1.0f : level * 3 * 255 * before.y / before.x;
    write_imagef(destination, at, (float4)(gain * colour.xyz, colour.w));
}
