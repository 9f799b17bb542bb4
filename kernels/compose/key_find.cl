// Finds the screen's colour, in one work-group. Each of a ring of hues is scored by the samples
// near it, and the screen is the mean of those samples for the winner.
#include "compose/key_screen.cl"
#include "lib/transfer.cl"

#define COLUMNS 32
#define ROWS 16
#define SAMPLES (COLUMNS * ROWS)
#define HUES 32 // The first is the hue that is already known, and the others are the ring.
#define PARTS 8 // Work-items that share the scoring of one hue.

#define LEAST_STRENGTH 0.04f // Paler colours are no screen.
#define LEAST_SCORE 0.004f   // About 2% of a picture, on a good screen.
#define LOYALTY 12.0f        // The known hue stays until another scores this many times as much.
#define FOLLOWING 0.25f      // The part of a change of the known colour that one frame takes up.

// Screens are green or blue, seldom red or magenta, and never the colour of skin and wood.
INLINE float likelihood(float2 hue)
{
    return dot(hue, SKIN_HUE) > 0.88f ? 0.0f : hue.y > 0.3f ? 0.05f : 1.0f;
}

// Spill is removed as far as the next of these hues on either side, so they keep their colour.
INLINE float2 spill_wedges_of(float2 hue)
{
    const float2 yellow = {-0.99f, 0.1f}, cyan = {0.22f, -0.97f}, magenta = {0.65f, 0.76f};
    const float2 kept[] = {yellow, cyan, magenta, SKIN_HUE};
    float2 wedges = 0.25f;
    UNROLLED_FOR (index, 4) {
        const float2 turned = turn_hue(kept[index], hue);
        const float wedge = fmin(turned.x / fmax(fabs(turned.y), 1e-3f), 1.0f);
        wedges = fmax(wedges, turned.y > 0.0f ? (float2)(wedge, 0.0f) : (float2)(0.0f, wedge));
    }
    return wedges;
}

INLINE screen_colour screen_from(float luma, float2 chroma)
{
    const float strength = length(chroma);
    if (strength < 0.5f * LEAST_STRENGTH)
        return (screen_colour){0.0f, 0.0f, (float2)0.0f, (float2)0.0f};
    return (screen_colour){luma, strength, chroma / strength, spill_wedges_of(chroma / strength)};
}

INLINE screen_colour given_screen(layout in, colour_space_change change, float4 colour)
{
    pixel rgb = uniform_pixel(colour);
    if (IS_HDR(TRANSFER))
        rgb = convert_colour_space(SRGB, TRANSFER, change, rgb);
    const pixel yuv = to_yuv(FORMAT_OF_MODEL(RGB), in, rgb);
    return screen_from(yuv.a.s0, (float2)(yuv.b.s0, yuv.c.s0));
}

// Gives the weighted sums of luma, U and V over a part of the samples, and the sum of the weights.
INLINE float4 sum_near(float2 hue, local real (*samples)[SAMPLES / LANES], int part)
{
    pixel sums = {0.0f, 0.0f, 0.0f, 0.0f};
    for (int index = part; index < SAMPLES / LANES; index += PARTS) {
        const real u = samples[1][index];
        const real v = samples[2][index];
        const turned_chroma chroma = turn_chroma(u, v, hue.x, hue.y);
        // It falls to 0 at 22 degrees from the hue.
        const real nearness = chroma.along - 2.5f * magnitude(chroma.across);
        const real weight = samples[3][index] * within(nearness, 0.0f, 0.25f);
        sums = (pixel){sums.a + weight * samples[0][index], sums.b + weight * u,
                       sums.c + weight * v, sums.alpha + weight};
    }
    return (float4)(total(sums.a), total(sums.b), total(sums.c), total(sums.alpha)) / SAMPLES;
}

// `screen` starts as zeros. If `is_given`, only the hue of `colour` is looked for.
kernel void key_find(global screen_colour* screen, SOURCE(in), int is_given, float4 colour,
                     colour_space_change change)
{
    local real samples[4][SAMPLES / LANES];
    local float4 sums[HUES][PARTS];
    local float scores[HUES];
    const int first = get_local_id(0);
    const int step = get_local_size(0);
    const screen_colour before = *screen;
    const screen_colour known = is_given ? given_screen(in, change, colour) : before;

    for (int index = first; index < SAMPLES / LANES; index += step) {
        const whole number = index * LANES + LANE_INDEX;
        const real x = (to_real(number % COLUMNS) + 0.5f) * (1.0f / COLUMNS);
        const real y = (to_real(number / COLUMNS) + 0.5f) * (1.0f / ROWS);
        const pixel p = gather_yuv(WITH_FRAME(in), to_whole(x * (float)in.width),
                                   to_whole(y * (float)in.height));
        // A subject tends to stand in the middle, and to reach the bottom.
        const real outwardness = most(magnitude(2.0f * x - 1.0f), 1.0f - 2.0f * y);
        const real weight = p.alpha * (0.2f + 1.8f * squared(outwardness));
        samples[0][index] = p.a;
        samples[1][index] = p.b;
        samples[2][index] = p.c;
        samples[3][index] =
            squared(p.b) + squared(p.c) > LEAST_STRENGTH * LEAST_STRENGTH ? weight : 0.0f;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int job = first; job < HUES * PARTS; job += step) {
        const int hue = job % HUES;
        const float angle = hue * (2 * M_PI_F / (HUES - 1));
        const float2 on_ring = {native_cos(angle), native_sin(angle)};
        sums[hue][job / HUES] = sum_near(hue == 0 ? known.hue : on_ring, samples, job / HUES);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int hue = first; hue < HUES; hue += step) {
        float4 sum = 0.0f;
        UNROLLED_FOR (part, PARTS)
            sum += sums[hue][part];
        sums[hue][0] = sum;
        scores[hue] = sum.w * likelihood(normalize(sum.yz));
    }
    // Every work-item has read `screen`, which the first one now overwrites.
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    if (first != 0)
        return;
    int best = 0;
    float best_score = fmax(LOYALTY * scores[0], LEAST_SCORE);
    UNROLLED_FOR (hue, HUES)
        if (!is_given && scores[hue] > best_score) {
            best = hue;
            best_score = scores[hue];
        }
    const float4 sum = sums[best][0];
    if (sum.w < 0.5f * LEAST_SCORE) {
        *screen = known;
        return;
    }
    float3 found = sum.xyz / sum.w;
    if (best == 0 && dot(before.hue, normalize(found.yz)) > 0.95f)
        found = mix((float3)(before.luma, before.strength * before.hue), found, FOLLOWING);
    *screen = screen_from(found.x, found.yz);
}
