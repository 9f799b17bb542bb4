// What noise_sample gathers from one channel of a frame, for noise_fit.
#include "restoration/noise_model.cl"

// Blocks are sorted into ranges of brightness, and in each into grades of activity. A band is 2x2
// DCT coefficients.
enum { RANGES = 8, GRADES = 48, GRADES_PER_OCTAVE = 3, BANDS = 16 };

typedef struct {
    uint count;
    uint spatial_count; // Those that were measured within the frame.
    uint brightness;    // In units of 1 / BRIGHTNESS_STEPS.
    uint energy[BANDS]; // In units of grade_energy() / ENERGY_STEPS.
} histogram_bin;

// The sums are integers, so that the order in which blocks are added makes no difference.
typedef struct {
    histogram_bin bins[RANGES][GRADES];
    uint noisy_count;
    uint graphic_count;
    // The energy of luma's highest band in units of LEAST_VARIANCE: in blocks that lie across a
    // codec's 8x8 grid, and in blocks on it.
    uint finest[2];
} noise_histogram;

#define BRIGHTNESS_STEPS 256.0f
#define ENERGY_STEPS 4096.0f
#define LEAST_VARIANCE (0.03f * LEVEL * LEVEL)

INLINE float grade_energy(int grade)
{
    return LEAST_VARIANCE * exp2((float)grade / GRADES_PER_OCTAVE);
}
