// Turns a frame's histogram into a peak, and the peak into the table of a curve.
#include "shared/tone/tone.cl"

enum { BT2390, SPLINE, BT2446A, HABLE, REINHARD, MOBIUS, CLIP };

INLINE real pq_of(real nits) { return linear_to_pq(1e-4f * nits); }
INLINE real nits_of(real pq) { return 1e4f * pq_to_linear(pq); }

// Leaves the origin with `slope`, and bends to pass through (run, rise).
INLINE real shoulder(real t, real slope, real run, real rise)
{
    return slope * t / (1.0f + t * (slope / rise - 1.0f / run));
}

// ITU-R BT.2390: a Hermite spline in PQ, from the knee to the peak.
INLINE real bt2390(real nits, float peak, float white)
{
    const real top = pq_of(peak);
    const real target = pq_of(white) / top;
    const real knee = most(1.5f * target - 0.5f, 0.0f);
    const real t = (pq_of(nits) / top - knee) / most(1.0f - knee, 1e-6f);
    const real rise =
        (1.0f - knee) * t * squared(1.0f - t) + (target - knee) * t * t * (3.0f - 2.0f * t);
    return t > 0.0f ? nits_of(top * (knee + rise)) : nits;
}

// In PQ, a parabola up to mid-grey and a shoulder from there. Mid-grey is darkened a little, which
// leaves the highlights more contrast than bt2390 does.
INLINE real spline(real nits, float peak, float white)
{
    const real squeeze = pq_of(white) / pq_of(peak);
    const real pivot = pq_of(0.18f * white);
    const real height = pivot * lerp(1.0f, squeeze, 0.2f);
    const real slope = root(squeeze);
    const real t = pq_of(nits) - pivot;
    const real below = t * (slope + t * (slope * pivot - height) / squared(pivot));
    const real above = shoulder(most(t, 0.0f), slope, pq_of(peak) - pivot, pq_of(white) - height);
    return nits_of(height + (t < 0.0f ? below : above));
}

// ITU-R BT.2446 method A, for its 100-nit display. It takes the peak to white, and assumes one of
// at least 1000 nits: a lower one would brighten a dim scene.
INLINE real bt2446a(real nits, float peak)
{
    peak = fmax(peak, 1000.0f);
    const real share_of_peak = least(nits / peak, 1.0f);
    const real hdr = 1.0f + 32.0f * fast_power(1e-4f * peak, 1 / 2.4f);
    const real sdr = 1.0f + 32.0f * fast_power(1e-2f, 1 / 2.4f);
    const real y =
        fast_log2(1.0f + (hdr - 1.0f) * fast_power(share_of_peak, 1 / 2.4f)) / fast_log2(hdr);
    const real bent = y <= 0.7399f  ? 1.077f * y
                      : y < 0.9909f ? (-1.151f * y + 2.7811f) * y - 0.6302f
                                    : 0.5f * y + 0.5f;
    return fast_power((fast_power(sdr, bent) - 1.0f) / (sdr - 1.0f), 2.4f);
}

// John Hable's filmic curve, with its offset folded into the fraction.
INLINE real hable(real x) { return x * (0.14f * x + 0.05f / 3) / (x * (0.15f * x + 0.5f) + 0.06f); }

// From light, where 1 is white, to the light that is shown. `peak` is in nits, and at least white.
INLINE real shown(int curve, real light, float peak, float white)
{
    const float top = peak / white;
    const float joint = 0.3f;
    const real x = least(light, top);
    switch (curve) {
    case BT2390:
        return bt2390(white * x, peak, white) / white;
    case SPLINE:
        return spline(white * x, peak, white) / white;
    case BT2446A:
        return bt2446a(white * light, peak);
    case HABLE:
        return hable(x) / hable(top);
    case REINHARD:
        return x / (x + 1.0f) * ((top + 1.0f) / top);
    case MOBIUS:
        return x < joint ? x : joint + shoulder(x - joint, 1.0f, top - joint, 1.0f - joint);
    default:
        return x;
    }
}

// The 99.9th percentile of the samples, in nits. The brightest two samples are always left out, so
// that a speck does not count in a small frame either.
INLINE float high_percentile(global const meter* frame, local const uint* bands, int samples)
{
    int spared = min(max(samples / 1000, 2), samples / 4);
    int band = BANDS - 1;
    for (; band > 0 && (int)bands[band] <= spared; --band)
        spared -= bands[band];
    int above = 0;
    int bin = (band + 1) * BAND_BINS - 1;
    UNROLLED
    for (int index = BAND_BINS - 1; index > 0; --index) {
        above += frame->bins[band * BAND_BINS + index];
        bin -= above <= spared;
    }
    return middle_of(bin, METER_FIRST, METER_PRECISION).s0;
}

// How far the samples have moved on average, in stops: the earth mover's distance.
INLINE float stops_between(local const uint* bands, local const uint* before, int samples)
{
    int surplus = 0;
    int moved = 0;
    for (int band = 0; band < BANDS; ++band) {
        surplus += (int)bands[band] - (int)before[band];
        moved += abs(surplus);
    }
    return (float)moved * BAND_BINS / (1 << METER_PRECISION) / samples;
}

// Matches Metering in gst/shared/tone_mapper.cpp.
typedef struct {
    int samples;
    float stated_peak;     // From metadata, in nits.
    float rising, falling; // The share of a change that one frame follows; 1 with no history.
} metering;

INLINE float follow_peak(global const meter* frame, global const meter* last, metering how,
                         local const uint* bands, local const uint* before, float white)
{
    // The stated peak is a limit for a frame that exceeds it by up to half a stop. The limit then
    // loosens, and at a whole stop the metadata is taken to be wrong.
    const float measured = log2(high_percentile(frame, bands, how.samples));
    const float excess = measured - log2(how.stated_peak);
    const float bounded = measured - fmax(0.0f, fmin(excess, 1.0f - excess));
    const float target = fmax(bounded, log2(white));

    const bool is_cut = stops_between(bands, before, how.samples) > 0.75f;
    const float share = is_cut ? 1.0f : target > last->peak_stops ? how.rising : how.falling;
    return mix(last->peak_stops, target, share);
}

// If `peak` is 0, each work-group finds the peak from the histogram in `frame`, and the first group
// stores it there. `last` is then emptied, to take the next frame's histogram.
kernel void tone_curve(global float* table, global meter* frame, global meter* last, metering how,
                       int curve, float peak, float white)
{
    local uint bands[BANDS];
    local uint before[BANDS];
    for (int band = get_local_id(0); peak == 0.0f && band < BANDS; band += get_local_size(0)) {
        uint count = 0;
        for (int bin = 0; bin < BAND_BINS; ++bin)
            count += frame->bins[band * BAND_BINS + bin];
        bands[band] = count;
        before[band] = last->bands[band];
        if (get_group_id(0) == 0)
            frame->bands[band] = count;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (peak == 0.0f) {
        const float stops = follow_peak(frame, last, how, bands, before, white);
        peak = exp2(stops);
        if (get_global_id(0) == 0)
            frame->peak_stops = stops;
        for (int bin = get_global_id(0); bin < BINS; bin += get_global_size(0))
            last->bins[bin] = 0;
    }
    for (int step = get_global_id(0) * LANES; step < CURVE_STEPS;
         step += get_global_size(0) * LANES) {
        const real light = middle_of(step + LANE_INDEX, CURVE_FIRST, CURVE_PRECISION);
        store_reals(table, step, unit(shown(curve, light, fmax(peak, white), white)) / light);
    }
}
