/* One enhanced phase-locked loop for each pixel, in Cartesian form, so that no pixel needs a sine.
 * The idea is Boyd's ("video phase-locked loops"): a pixel is modelled as mean + Re z, where the
 * phasor z turns at the pixel's own frequency. */
#include <math.h>

#include "simd.h"

#include "kernels.h"

#define TURN_RAD 6.283185307179586
#define PHASOR_CYCLES 0.5    /* time constant of amplitude and phase */
#define MEAN_CYCLES 1.0      /* time constant of the mean */
#define SAMPLE_CYCLES 0.4    /* the most time that one sample may stand for, as after a gap */
#define LONGEST_COAST_S 60.0 /* keeps the series for the tangent finite */
#define BAND 0.25            /* a loop stays within this fraction of the seed frequency */
#define QUIET_POWER 1e-3f    /* of a 0..1 signal: weaker pixels hardly move their frequency */
#define TINY 1e-7f           /* keeps a decaying state clear of the slow subnormal numbers */

/* Sums are kept per lane, so their order, and so their rounding, is the same on any processor. */
enum { LANES = 128 };

typedef struct {
    float turn_cos, turn_sin;       /* one step at the seed frequency */
    float half_dt_s, tangent_cubic; /* tan(detune * dt / 2), as a series in the detune */
    float phasor_gain, mean_gain, detune_gain, band_rad_s;
    float average_cos, average_sin; /* the reference oscillator times the sample's weight */
} pll_step;

KERNEL(step_loops,
       (pll_step step, float *state, size_t pixels, const float *patch, float *along, float *ahead),
       (step, state, pixels, patch, along, ahead))
{
    float *mean = state + PLL_MEAN * pixels, *detune = state + PLL_DETUNE * pixels;
    float *real = state + PLL_REAL * pixels, *imag = state + PLL_IMAG * pixels;
    float *sum_real = state + PLL_SUM_REAL * pixels, *sum_imag = state + PLL_SUM_IMAG * pixels;

    for (size_t start = 0; start < pixels; start += LANES) {
        size_t lanes = MIN(pixels - start, (size_t)LANES);
        /* Three short loops overlap in the processor far better than one long one. */
        float extra_cos[LANES], extra_sin[LANES], errors[LANES];

        /* The pixel's own extra turn. Built from the half-angle tangent, it keeps the phasor's
         * length however long the step is. */
        VECTOR_FOR (size_t lane = 0; lane < lanes; lane++) {
            float own = detune[start + lane];
            float tangent = own * (step.half_dt_s + own * own * step.tangent_cubic);
            float scale = 2 / (1 + tangent * tangent);
            extra_cos[lane] = scale - 1;
            extra_sin[lane] = scale * tangent;
        }
        VECTOR_FOR (size_t lane = 0; lane < lanes; lane++) {
            size_t i = start + lane;
            float seed_re = real[i] * step.turn_cos - imag[i] * step.turn_sin;
            float seed_im = real[i] * step.turn_sin + imag[i] * step.turn_cos;
            float re = seed_re * extra_cos[lane] - seed_im * extra_sin[lane];
            float im = seed_re * extra_sin[lane] + seed_im * extra_cos[lane];
            float error = errors[lane] = patch[i] - mean[i] - re;
            re += step.phasor_gain * error + TINY;
            real[i] = re;
            imag[i] = im;
            along[lane] += re * seed_re + im * seed_im;
            ahead[lane] += im * seed_re - re * seed_im;
        }
        VECTOR_FOR (size_t lane = 0; lane < lanes; lane++) {
            size_t i = start + lane;
            float re = real[i], im = imag[i], error = errors[lane];
            /* The error's own power holds the frequency back until the phasor has locked. */
            float power = (re * re + im * im) + (4 * error * error + QUIET_POWER);
            float tuned = detune[i] - step.detune_gain * error * im / power;
            tuned = MIN(tuned, step.band_rad_s);
            detune[i] = MAX(tuned, -step.band_rad_s);
            mean[i] += step.mean_gain * error;
            sum_real[i] += re * step.average_cos + im * step.average_sin;
            sum_imag[i] += im * step.average_cos - re * step.average_sin;
        }
    }
}

void pll_run(pll_clock *clock, float *state, size_t pixels, const float *patches,
             const double *dts_s, size_t frames)
{
    /* Only the real part is corrected, which acts on the phasor for half of the time. */
    double phasor_per_s = 2 * clock->seed_hz / PHASOR_CYCLES;
    double mean_per_s = clock->seed_hz / MEAN_CYCLES;
    double total_per_s = phasor_per_s + mean_per_s;

    for (size_t frame = 0; frame < frames; frame++) {
        double turn_rad = TURN_RAD * clock->seed_hz * dts_s[frame];
        double coast_s = MIN(dts_s[frame], LONGEST_COAST_S);
        double weight_s = MIN(dts_s[frame], SAMPLE_CYCLES / clock->seed_hz);
        /* The corrections never add up to more than the error, so any step is stable. */
        double gain_s = weight_s / (1 + total_per_s * weight_s / 2);
        clock->reference_rad += turn_rad;
        clock->averaged_s += weight_s;
        pll_step step = {
            .turn_cos = (float)cos(turn_rad),
            .turn_sin = (float)sin(turn_rad),
            .half_dt_s = (float)(coast_s / 2),
            .tangent_cubic = (float)(coast_s * coast_s * coast_s / 24),
            .phasor_gain = (float)(phasor_per_s * gain_s),
            .mean_gain = (float)(mean_per_s * gain_s),
            .detune_gain = (float)(phasor_per_s * phasor_per_s / 4 * gain_s), /* damping 0.7 */
            .band_rad_s = (float)(TURN_RAD * clock->seed_hz * BAND),
            .average_cos = (float)(weight_s * cos(clock->reference_rad)),
            .average_sin = (float)(weight_s * sin(clock->reference_rad)),
        };
        float along[LANES] = {0}, ahead[LANES] = {0};
        step_loops(step, state, pixels, patches + frame * pixels, along, ahead);

        double total_along = QUIET_POWER, total_ahead = 0;
        for (int lane = 0; lane < LANES; lane++) {
            total_along += along[lane];
            total_ahead += ahead[lane];
        }
        clock->slip_rad += atan2(total_ahead, total_along);
    }
}
