// Kernels for oclkernel that make the demo's video: an HDR landscape with a balloon, and the shake
// and the noise of a cheap camera. Light is in BT.2020's primaries, and 1 is SDR white (203 nits).

/// A repeatable random number from 0 to 1.
float hashed(int2 cell, int seed)
{
    uint bits = cell.x * 374761393u + cell.y * 668265263u + seed * 2246822519u;
    bits = (bits ^ bits >> 13) * 1274126177u;
    return (bits ^ bits >> 16) / 4294967296.0f;
}

float value_noise(float2 point, int seed)
{
    const float2 corner = floor(point);
    const float2 weight = smoothstep(0.0f, 1.0f, point - corner);
    const int2 cell = convert_int2(corner);
    return mix(mix(hashed(cell, seed), hashed(cell + (int2)(1, 0), seed), weight.x),
               mix(hashed(cell + (int2)(0, 1), seed), hashed(cell + 1, seed), weight.x), weight.y);
}

/// Five octaves of noise, from 0 to 1.
float fractal_noise(float2 point, int seed)
{
    float sum = 0;
    for (int octave = 0; octave < 5; ++octave)
        sum += value_noise(point * (1 << octave), seed + octave) / (2 << octave);
    return sum;
}

/// How much of a pixel a shape covers, from the distance inside its edge in picture heights.
float coverage(float inside) { return clamp(inside * 220 + 0.5f, 0.0f, 1.0f); }

float3 sky(float2 point)
{
    const float from_sun = distance(point, (float2)(1.45f, 0.27f));
    const float glow = 0.02f / (0.01f + from_sun * from_sun);
    const float3 clear = mix((float3)(0.16f, 0.32f, 0.85f), (float3)(1.1f, 1.0f, 1.0f), point.y) +
                         glow * (float3)(1.6f, 1.2f, 0.7f) + 9 * coverage(0.03f - from_sun);
    const float2 stretched = point * (float2)(3, 8);
    const float cloud = fractal_noise(stretched, 0);
    const float relief = cloud - fractal_noise(stretched + (float2)(0.1f, -0.1f), 0);
    const float3 lit = (float3)(2.4f, 2.2f, 2.0f) * (1 + glow) * max(1 + 6 * relief, 0.3f);
    return mix(clear, lit, smoothstep(0.48f, 0.68f, cloud));
}

float3 land(float2 point)
{
    float3 light = sky(point);
    for (int ridge = 0; ridge < 3; ++ridge) {
        const float crest =
            0.34f + 0.15f * ridge +
            (0.34f - 0.08f * ridge) * fractal_noise((float2)(point.x * (3 - ridge), 0), 10 + ridge);
        if (point.y < crest - 0.01f)
            continue;
        const float texture = fractal_noise(point * (float2)(14, 22), 20 + ridge);
        const float3 ground =
            mix((float3)(0.02f, 0.05f, 0.015f), (float3)(0.34f, 0.36f, 0.1f), texture * texture);
        const float3 hazy = mix(ground, (float3)(0.25f, 0.31f, 0.45f), 0.3f * (2 - ridge));
        light = mix(light, hazy, coverage(point.y - crest));
    }
    const float rail = 0.89f - 0.03f * point.x;
    const float post = fabs(point.x * 9 - round(point.x * 9)) / 9;
    const float fence = max(0.004f - fabs(fabs(point.y - rail) - 0.025f),
                            min(0.006f - post, 0.055f - fabs(point.y - rail)));
    return mix(light, (float3)(0.8f, 0.75f, 0.65f), coverage(fence));
}

float3 with_balloon(float3 light, float2 from_centre)
{
    const float radius = 0.11f;
    const float2 point = from_centre / radius;
    const float basket = min(0.16f - fabs(point.x), 0.12f - fabs(point.y - 1.62f));
    light = mix(light, (float3)(0.1f, 0.05f, 0.02f), coverage(basket * radius));

    const float half_width = point.y < 0.55f ? sqrt(max(1 - point.y * point.y, 0.0f))
                                             : 0.835f - 0.72f * (point.y - 0.55f);
    const float inside =
        min(min(half_width - fabs(point.x), 1.4f - point.y), point.y < 0 ? 1 - length(point) : 1);
    const float across = clamp(point.x / max(half_width, 0.01f), -1.0f, 1.0f);
    const float3 cloth = mix((float3)(0.75f, 0.08f, 0.04f), (float3)(1.1f, 0.85f, 0.15f),
                             smoothstep(-0.3f, 0.3f, sin(9 * asin(across))));
    return mix(light, cloth * (0.65f + 0.4f * across - 0.15f * point.y), coverage(inside * radius));
}

/// SMPTE ST 2084.
float3 pq_signal(float3 light)
{
    const float3 power = powr(light * 0.0203f, 0.1593017578125f);
    return powr((0.8359375f + 18.8515625f * power) / (1 + 18.6875f * power), 78.84375f);
}

kernel void scene(read_only image2d_t source, write_only image2d_t destination, float time)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 point = convert_float2(at) / get_image_height(destination);
    const float2 balloon = (float2)(0.25f + 0.27f * time, 0.48f + 0.08f * sin(1.5f * time));
    const float3 light = with_balloon(land(point + (float2)(0.05f * time, 0)), point - balloon);
    write_imagef(destination, at, (float4)(pq_signal(light), 1));
}

kernel void shake(read_only image2d_t source, write_only image2d_t destination, float time)
{
    const sampler_t sampler = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 moment = (float2)(12 * time, 0);
    const float2 shift = 12 * ((float2)(value_noise(moment, 1), value_noise(moment, 2)) - 0.5f);
    write_imagef(destination, at, read_imagef(source, sampler, convert_float2(at) + 0.5f + shift));
}

kernel void noise(read_only image2d_t source, write_only image2d_t destination, int frame)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    float draws[6];
    for (int index = 0; index < 6; ++index)
        draws[index] = hashed(at, 6 * frame + index);
    const float3 grain = vload3(0, draws) - vload3(1, draws);
    write_imagef(destination, at, read_imagef(source, at) + (float4)(0.14f * grain, 0));
}
