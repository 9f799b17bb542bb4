// Bright things leave trails, which keep the part `persistence` of their brightness in each frame.
// args="persistence=0.9"

kernel void trails(read_only image2d_t source, read_only image2d_t feedback,
                   write_only image2d_t destination, float persistence)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float4 colour = read_imagef(source, min(at, get_image_dim(source) - 1));
    const float3 trail = persistence * read_imagef(feedback, at).xyz;
    write_imagef(destination, at, (float4)(fmax(colour.xyz, trail), colour.w));
}
