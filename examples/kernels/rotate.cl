// Turns the picture clockwise about its centre, by `angle` degrees and `speed` more each second.
// args="angle=30 speed=0"

constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;

kernel void rotate_picture(read_only image2d_t source, write_only image2d_t destination,
                           float angle, float speed, float time)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 arm =
        convert_float2(at) + 0.5f - 0.5f * convert_float2(get_image_dim(destination));
    const float turn = radians(angle + speed * time);
    const float2 from = cos(turn) * arm + sin(turn) * (float2)(arm.y, -arm.x);
    const float2 centre = 0.5f * convert_float2(get_image_dim(source));
    write_imagef(destination, at, read_imagef(source, smooth, centre + from));
}
