// Turns the histogram of one frame's blocks into a model of its noise.
#include "restoration/denoise_histogram.cl"

// A level below any that 8-bit video can have, which keeps logarithms finite.
#define NO_NOISE (0.1f * LEAST_VARIANCE)

// What the flattest blocks of one range of brightness show.
typedef struct {
    float count;
    float spatial_count;
    float energy[BANDS];
} range_noise;

INLINE void sum_flattest(global const histogram_bin* bins, int band, local range_noise* range)
{
    // Detail passes for noise within a frame, so far fewer of those blocks are trusted.
    float wanted = 4;
    for (int grade = 0; grade < GRADES; ++grade)
        wanted += 0.15f * bins[grade].count - 0.13f * bins[grade].spatial_count;

    float3 sums = 0;
    float count_below = 0;
    for (int grade = 0; grade < GRADES; ++grade) {
        // Noise alone spreads the grades of flat blocks, so one more grade is taken than is needed.
        const float is_taken = count_below < wanted;
        count_below = sums.x;
        sums += is_taken * (float3)(bins[grade].count, bins[grade].spatial_count,
                                    bins[grade].energy[band] * grade_energy(grade));
    }
    range->energy[band] = fmax(sums.z / (ENERGY_STEPS * fmax(sums.x, 1.0f)), NO_NOISE);
    if (band == 0) {
        range->count = sums.x;
        range->spatial_count = sums.y;
    }
}

// The least-squares parabola, by Cramer's rule. `stiffness` draws it towards a constant.
INLINE float3 fit_parabola(const float* moments, float3 targets, float stiffness)
{
    const float3 first = {moments[0], moments[1], moments[2]};
    const float3 second = {moments[1], moments[2] + stiffness, moments[3]};
    const float3 third = {moments[2], moments[3], moments[4] + stiffness / 4};
    return (float3)(dot(targets, cross(second, third)), dot(targets, cross(third, first)),
                    dot(targets, cross(first, second))) /
           dot(first, cross(second, third));
}

// One frame's measurement. `bands` holds log2 of the spectrum.
typedef struct {
    float bands[BANDS];
    float3 gain;
    float darkest, brightest;
    float spatial_share;
} measurement;

// The lowest of the ranges' levels that `count` blocks lie at or below.
INLINE float level_of_lowest(local const range_noise* ranges, const float* levels, float count)
{
    float lowest = INFINITY;
    for (int range = 0; range < RANGES; ++range) {
        float below = 1e-3f;
        for (int other = 0; other < RANGES; ++other)
            below += levels[other] <= levels[range] ? ranges[other].count : 0;
        lowest = below >= count ? fmin(lowest, levels[range]) : lowest;
    }
    return lowest;
}

// Detail can only add to what is measured. So the usual level is a low one, and a range that lies
// well above it counts for little. Levels are log2 of a variance.
INLINE measurement combine_ranges(local const range_noise* ranges)
{
    measurement found = {.darkest = 0.5f, .brightest = -0.5f};
    float levels[RANGES];
    float count = 1e-3f;
    for (int range = 0; range < RANGES; ++range) {
        float sum = 0;
        for (int band = 0; band < BANDS; ++band)
            sum += ranges[range].energy[band];
        levels[range] = log2(sum / BANDS);
        count += ranges[range].count;
        found.spatial_share += ranges[range].spatial_count;
    }
    found.spatial_share /= count;

    const float usual =
        level_of_lowest(ranges, levels, count * mix(0.4f, 0.25f, found.spatial_share));
    const float allowance = mix(3.0f, 1.0f, found.spatial_share);
    float moments[5] = {1e-3f};
    float3 targets = 0;
    for (int range = 0; range < RANGES; ++range) {
        const float above = levels[range] - usual;
        const float weight = ranges[range].count * exp2(-2 * fmax(above - allowance, 0.0f));
        const float x = (range + 0.5f) / RANGES - 0.5f;
        float term = weight;
        for (int power = 0; power < 5; ++power, term *= x)
            moments[power] += term;
        targets += weight * fmin(above, allowance) * (float3)(1, x, x * x);
        for (int band = 0; band < BANDS; ++band)
            found.bands[band] += weight * ranges[range].energy[band] * exp2(-above);
        if (weight > 0.01f * count) {
            found.darkest = fmin(found.darkest, x);
            found.brightest = x;
        }
    }
    found.gain = fit_parabola(moments, targets, 0.001f * moments[0] + 0.1f);
    for (int band = 0; band < BANDS; ++band)
        found.bands[band] = log2(fmax(found.bands[band] / moments[0], NO_NOISE));
    return found;
}

// Within one frame, detail is taken for coarse noise. But the spectrum of noise levels off towards
// low frequencies, where that of a picture keeps rising. Chroma has less detail and coarser noise.
INLINE void limit_coarseness(measurement* found, bool is_chroma)
{
    float* bands = found->bands;
    const float steepest = mix(5.0f, is_chroma ? 2.5f : 0.7f, found->spatial_share);
    for (int index = 0; index < 4; ++index)
        bands[index] = fmin(bands[index], bands[index + 4] + steepest);
    for (int index = 0; index < BANDS; index += 4)
        bands[index] = fmin(bands[index], bands[index + 1] + steepest);
}

INLINE float interpolated_band(const float* bands, int row, int lane)
{
    const float2 place = ((float2)(row, lane) - 0.5f) / 2;
    const int2 first = clamp(convert_int2(place), 0, 2);
    const float2 share = clamp(place - convert_float2(first), 0.0f, 1.0f);
    const float* near = bands + 4 * first.x + first.y;
    return exp2(mix(mix(near[0], near[1], share.y), mix(near[4], near[5], share.y), share.x));
}

// A codec drops the highest frequencies of its blocks, so what is found there across their edges is
// its own error. That is about a twentieth of its error at the frequencies that it keeps.
INLINE float codec_variance(global const noise_histogram* histogram)
{
    const float added = fmax(histogram->finest_off_grid - 3.0f * histogram->finest_on_grid, 0.0f);
    return 20 * LEAST_VARIANCE * added / (histogram->noisy_count + 1);
}

INLINE float octaves_above(float variance, float reference)
{
    return log2((variance + LEAST_VARIANCE) / (reference + LEAST_VARIANCE));
}

// The model is a running mean, which follows at once when the level jumps by `octaves`. The first
// measurement had no previous frame, so the second replaces it.
INLINE float share_of_newest(NOISE model, float octaves)
{
    return clamp(fmax(1 / fmax(model->measurements, 1.0f), fabs(octaves) - 0.5f), 0.15f, 1.0f);
}

// One work-group for each channel. It leaves the histogram empty for the next frame, and gives the
// noise's standard deviation in 8-bit levels.
kernel void denoise_fit(global noise_model* models, global noise_histogram* histograms,
                        global float* deviations)
{
    local range_noise ranges[RANGES];
    const int channel = get_group_id(1);
    global noise_histogram* histogram = histograms + channel;
    global noise_model* model = models + channel;
    EACH_ITEM(item, RANGES * BANDS)
    sum_flattest(histogram->bins[item / BANDS], item % BANDS, ranges + item / BANDS);
    barrier(CLK_LOCAL_MEM_FENCE);

    measurement found = combine_ranges(ranges);
    limit_coarseness(&found, channel > 0);
    // Where nearly all is graphics, the rest is more likely their detail than noise.
    const float blocks = histogram->noisy_count + histogram->graphic_count + 1e-3f;
    const float scale = fmax(smoothstep(0.2f, 0.4f, histogram->noisy_count / blocks), 1e-9f);
    float variance = 0;
    for (int band = 0; band < BANDS; ++band)
        variance += scale * exp2(found.bands[band]) / BANDS;
    // Compressed video with no noise to speak of is left as it is.
    const float of_codec =
        codec_variance(histogram) * smoothstep(1.5f, 2.5f, sqrt(variance) / LEVEL);
    const float low_variance = scale * interpolated_band(found.bands, 1, 1);
    const float octaves = octaves_above(variance, model->variance);
    // At a cut the frames' difference is all picture, so a rise counts only when it is seen twice.
    const bool is_rise = model->measurements > 0 &&
                         fmax(octaves, octaves_above(low_variance, model->low_variance)) > 0.6f;
    const float share = is_rise && !model->saw_rise ? 0 : share_of_newest(model, octaves);
    barrier(CLK_GLOBAL_MEM_FENCE);

#define UPDATE(field, value) model->field = mix(model->field, value, share)
    EACH_ITEM(word, (int)(sizeof *histogram / sizeof(uint)))
    ((global uint*)histogram)[word] = 0;
    EACH_ITEM(index, 64)
    UPDATE(spectrum[index], scale * interpolated_band(found.bands, index / 8, index % 8));
    if (get_local_id(0) == 0) {
        UPDATE(gain[0], found.gain.x);
        UPDATE(gain[1], found.gain.y);
        UPDATE(gain[2], found.gain.z);
        UPDATE(darkest, fmin(found.darkest, found.brightest));
        UPDATE(brightest, found.brightest);
        UPDATE(variance, variance);
        UPDATE(low_variance, low_variance);
        UPDATE(codec_variance, of_codec);
        model->measurements += 1;
        model->saw_rise = is_rise;
        deviations[channel] = sqrt(model->variance) / LEVEL;
    }
}
