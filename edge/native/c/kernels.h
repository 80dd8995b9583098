/* The per-pixel kernels. cffi reads this file too, so it holds only plain declarations.
 * Callers own every buffer. Nothing here allocates, keeps state of its own, or can fail. */

/* Phase-locked loops. */

enum { PLL_MEAN, PLL_REAL, PLL_IMAG, PLL_DETUNE, PLL_SUM_REAL, PLL_SUM_IMAG, PLL_PLANES };

typedef struct {
    double seed_hz;
    double reference_rad; /* phase of the common oscillator, which runs at seed_hz */
    double slip_rad;      /* how far the dominant oscillation has run ahead of it */
    double averaged_s;    /* total weight in the PLL_SUM planes */
} pll_clock;

/* Feeds `frames` patches of `pixels` values to `state` (PLL_PLANES planes of `pixels`). */
void pll_run(pll_clock *clock, float *state, size_t pixels, const float *patches,
             const double *dts_s, size_t frames);

/* Camera background. */

void background_apply(const uint8_t *image, float *mean, const uint8_t *held, uint8_t *mask,
                      size_t pixels, int channels, float rate, float absorb_rate);
