// A relief around mid-grey, lit from the upper left.
// args="depth=2"

constant sampler_t exact =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void emboss(read_only image2d_t source, write_only image2d_t destination, float depth)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float4 slope = read_imagef(source, exact, at + 1) - read_imagef(source, exact, at - 1);
    const float light = 0.5f + depth * dot(slope.xyz, (float3)(0.2126f, 0.7152f, 0.0722f));
    write_imagef(destination, at, (float4)((float3)light, read_imagef(source, exact, at).w));
}
