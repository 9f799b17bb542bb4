// Measures the noise of a frame in two launches, and updates the stream's model of it.
#include "restoration/noise_fit.cl"
#include "restoration/noise_sample.cl"

// The start of the index'th of `count` blocks that are spread along a side. It lies between the
// blocks of a codec, where their quantisation shows least.
INLINE int spread(int index, int count, int side)
{
    return min((2 * index + 1) * (side / BLOCK - 1) / (2 * count) * BLOCK + 4, side - BLOCK);
}

// Looks at `columns` by `rows` blocks of each channel. A first frame is its own `previous`, and
// `vectors` is null where the motion is not known.
kernel void noise_sample(global noise_histogram* histograms, denoise_layout planes, int columns,
                         int rows, SAMPLES current, SAMPLES previous,
                         global const float4* restrict vectors)
{
    const int channel = get_global_id(1) / rows;
    const sample_plane plane = plane_of(planes, channel);
    global noise_histogram* histogram = histograms + channel;
    EACH_COLUMN (column, columns) {
        const int2 corner = {spread(column, columns, plane.width),
                             spread(get_global_id(1) % rows, rows, plane.height)};
        const int2 halved = {plane.halved_x, plane.halved_y};
        const int2 in_luma =
            min(corner << halved, (int2)(planes.luma.width, planes.luma.height) - BLOCK);
        real luma[BLOCK];
        load_block(current, planes.luma, in_luma.x, in_luma.y, luma);
        const int kind = classify(luma);
        if (kind != BLACK)
            atomic_inc(kind == NOISY ? &histogram->noisy_count : &histogram->graphic_count);
        if (kind != NOISY)
            continue;

        // Whole samples, since interpolation would smooth the noise that is to be measured.
        const float2 vector =
            vectors
                ? vector_at(vectors, planes.luma, plane, corner + BLOCK / 2).xy
                : convert_float2(search_nearby(current, previous, planes.luma, in_luma) - in_luma) /
                      convert_float2(halved + 1);
        if (channel == 0)
            count_finest(histogram, current, plane, corner);
        measure_block(histogram, brightness_of(block_mean(luma)).s0, current, previous, plane,
                      corner, corner + convert_int2_rte(vector));
    }
}

INLINE float octaves_above(float variance, float reference)
{
    return log2((variance + LEAST_VARIANCE) / (reference + LEAST_VARIANCE));
}

// The model is a running mean, which follows at once when the level jumps. The first measurement
// had no previous frame, so the second replaces it.
INLINE float share_of_newest(NOISE model, float variance, float low_variance)
{
    // At a cut or a flash the frames' difference is picture, so a rise must be seen twice.
    const float rise =
        fmax(octaves_above(variance, fmax(model->variance, model->last_variance)),
             octaves_above(low_variance, fmax(model->low_variance, model->last_low_variance)));
    if (model->measurements > 0 && rise > 0.6f)
        return 0;
    const float jump = fabs(octaves_above(variance, model->variance));
    return clamp(fmax(1 / fmax(model->measurements, 1.0f), jump - 0.5f), 0.15f, 1.0f);
}

// One work-group for each channel. It leaves the histogram empty for the next frame, and gives the
// noise's standard deviation as a share of the range from black to white.
kernel void noise_fit(global noise_model* models, global noise_histogram* histograms,
                      global float* deviations)
{
    local range_noise ranges[RANGES];
    const int channel = get_group_id(1);
    global noise_histogram* histogram = histograms + channel;
    global noise_model* model = models + channel;
    EACH_ITEM (item, RANGES * BANDS)
        sum_flattest(histogram->bins[item / BANDS], item % BANDS, ranges + item / BANDS);
    wait_for_group();

    measurement found = combine_ranges(ranges);
    limit_coarseness(&found, channel > 0);
    // Where nearly all is graphics, the rest is more likely their detail than noise.
    const float blocks = histogram->noisy_count + histogram->graphic_count + 1e-3f;
    const float scale = fmax(smoothstep(0.2f, 0.4f, histogram->noisy_count / blocks), 1e-9f);
    float variance = 0;
    for (int band = 0; band < BANDS; ++band)
        variance += scale * exp2(found.bands[band]) / BANDS;
    // The difference of two frames holds the codec's error already. A compressed picture with no
    // noise to speak of is left as it is.
    const float of_codec = found.spatial_share * codec_variance(histogram) *
                           smoothstep(1.5f, 2.5f, sqrt(variance) / LEVEL);
    const float low_variance = scale * interpolated_band(found.bands, 1, 1);
    const float share = share_of_newest(model, variance, low_variance);
    wait_for_group();

#define UPDATE(field, value) model->field = mix(model->field, value, share)
    EACH_ITEM (word, (int)(sizeof *histogram / sizeof(uint)))
        ((global uint*)histogram)[word] = 0;
    EACH_ITEM (index, 64)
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
        model->last_variance = variance;
        model->last_low_variance = low_variance;
        model->measurements += 1;
        deviations[channel] = sqrt(model->variance) / WHITE;
    }
#undef UPDATE
}
