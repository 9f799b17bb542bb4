// Stretches the picture to the size in the caps that follow the element. It takes no args.

constant sampler_t smooth =
    CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void scale(read_only image2d_t source, write_only image2d_t destination)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 from = (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(destination));
    write_imagef(destination, at, read_imagef(source, smooth, from));
}
