// Fades the corners towards the colour `tint`, fully at a `strength` of 1.
// args="strength=0.8 tint=0,0,0"

kernel void vignette(read_only image2d_t source, write_only image2d_t destination, float strength,
                     float3 tint)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 arm =
        (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(destination)) - 0.5f;
    const float fade = strength * smoothstep(0.2f, 0.7f, length(arm));
    const float4 colour = read_imagef(source, min(at, get_image_dim(source) - 1));
    write_imagef(destination, at, (float4)(mix(colour.xyz, tint, fade), colour.w));
}
