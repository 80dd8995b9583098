/* The lidar's background model: for each pixel, the farthest lasting surface, its noise, and how
 * often it gives a range at all. */
#include <math.h>

#include "simd.h"

#include "kernels.h"

#define MEMORY_S 5.0
#define SEED_S 0.5         /* how much watching the seed is worth */
#define LONGEST_STEP_S 0.5 /* one frame after a gap is still only one frame */
#define ABSORB_S 10.0f
#define REVEAL_S 0.25f     /* a farther reading that lasts this long is no outlier */
#define REVEAL_STEP_S 0.1f /* nor do fewer than three frames make it last */
#define LIMIT_SPREADS 5    /* four standard deviations */
#define LIMIT_M 0.04f
#define LIMIT_SHARE 0.015f /* of the range, since noise grows with distance */
#define SELDOM 0.05f       /* a background that returns less often is out of range */
#define RELIABLE 0.9f      /* one that returns more often is missed when it does not */
#define TINY 1e-9f         /* keeps a decaying state clear of the slow subnormal numbers */
enum { LANES = 256 };
enum { QUORUM = 4 }; /* of 3x3 pixels; fewer are specks or flying pixels */

INLINE float limit_m(float mean_m, float spread_m)
{
    float learnt = LIMIT_SPREADS * spread_m, least = LIMIT_SHARE * mean_m;
    return LIMIT_M + MAX(learnt, least);
}

INLINE int is_reading(float range_m, uint8_t valid)
{
    return (valid != 0) & (range_m > 0) & (range_m < RANGE_FARTHEST_M);
}

KERNEL(flag_row,
       (const float *state, size_t pixels, const float *range_m, const uint8_t *valid,
        uint8_t *flags, int width),
       (state, pixels, range_m, valid, flags, width))
{
    const float *mean = state + RANGE_MEAN * pixels, *spread = state + RANGE_SPREAD * pixels;
    const float *returns = state + RANGE_RETURNS * pixels;
    VECTOR_FOR (ptrdiff_t x = 0; x < width; x++) {
        int reading = is_reading(range_m[x], valid[x]);
        int nearer = (returns[x] < SELDOM) | (range_m[x] < mean[x] - limit_m(mean[x], spread[x]));
        flags[x] = (reading & nearer) * RANGE_NEARER |
                   (!reading & (returns[x] > RELIABLE)) * RANGE_NO_RETURN;
    }
}

INLINE uint8_t flagged_of_three(const uint8_t *flags)
{
    return (flags[-1] != 0) + (flags[0] != 0) + (flags[1] != 0);
}

KERNEL(despeckle_row, (const uint8_t *flags, ptrdiff_t down, uint8_t *mask, int width),
       (flags, down, mask, width))
{
    VECTOR_FOR (ptrdiff_t x = 0; x < width; x++) {
        uint8_t near = flagged_of_three(flags + x - down) + flagged_of_three(flags + x) +
                       flagged_of_three(flags + x + down);
        mask[x] = flags[x] & (near >= QUORUM ? 255 : 0);
    }
}

/* Learns from at most LANES pixels. */
KERNEL(learn_block,
       (float *state, size_t pixels, const float *range_m, const uint8_t *valid,
        const uint8_t *held, const uint8_t *mask, size_t count, float dt_s, float rate),
       (state, pixels, range_m, valid, held, mask, count, dt_s, rate))
{
    float *mean = state + RANGE_MEAN * pixels, *spread = state + RANGE_SPREAD * pixels;
    float *returns = state + RANGE_RETURNS * pixels, *covered = state + RANGE_COVERED * pixels;
    float *beyond = state + RANGE_BEYOND * pixels;
    float reveal_step_s = MIN(dt_s, REVEAL_STEP_S);

    /* Conditions become 0 or 1 first: GCC leaves a loop scalar if it selects floats by bytes. */
    float open[LANES], loose[LANES], returned[LANES];
    VECTOR_FOR (size_t i = 0; i < count; i++) {
        open[i] = mask[i] == 0;
        loose[i] = (mask[i] != 0) & (held[i] == 0);
        returned[i] = is_reading(range_m[i], valid[i]);
    }
    VECTOR_FOR (size_t i = 0; i < count; i++) {
        float given = range_m[i], was = mean[i], noise = spread[i], share = returns[i];
        float reading = returned[i], open_rate = rate * open[i], seen = reading > 0 ? given : was;
        float limit = limit_m(was, noise), error = seen - was;

        float covered_s = covered[i] + dt_s * (3 * loose[i] - 2); /* runs down twice as fast */
        float beyond_s = beyond[i] + reading * reveal_step_s;
        beyond_s = ((error > limit) | (reading == 0)) ? beyond_s : 0;
        covered_s = MAX(covered_s, 0);
        /* The reading replaces the mean once any of these is not negative. */
        float overdue = covered_s - ABSORB_S, revealed = beyond_s - REVEAL_S;
        float first_seen = open[i] * SELDOM - share - TINY, either = MAX(overdue, revealed);
        int absorbed = overdue >= 0, replaced = MAX(either, first_seen) >= 0;
        covered[i] = absorbed ? 0 : covered_s;
        beyond[i] = replaced ? 0 : beyond_s;

        error = MIN(error, limit);
        error = MAX(error, -limit);
        float range_rate = replaced ? 0 : open_rate * reading;
        mean[i] = replaced ? seen : was + range_rate * error;
        spread[i] = noise + range_rate * (fabsf(error) + TINY - noise);
        returns[i] = absorbed ? reading : share + open_rate * (reading + TINY - share);
    }
}

void range_apply(float *state, int width, int height, const float *range_m, const uint8_t *valid,
                 const uint8_t *held, double dt_s, double age_s, uint8_t *flags, uint8_t *mask)
{
    size_t pixels = (size_t)width * height;
    ptrdiff_t down = width + 2;
    flags += down + 1;
    for (ptrdiff_t y = 0; y < height; y++)
        flag_row(state + y * width, pixels, range_m + y * width, valid + y * width,
                 flags + y * down, width);
    for (ptrdiff_t y = 0; y < height; y++)
        despeckle_row(flags + y * down, down, mask + y * width, width);
    dt_s = MIN(dt_s, LONGEST_STEP_S);
    double rate = dt_s / (MIN(MEMORY_S, SEED_S + age_s) + dt_s / 2);
    for (size_t at = 0; at < pixels; at += LANES)
        learn_block(state + at, pixels, range_m + at, valid + at, held + at, mask + at,
                    MIN(pixels - at, (size_t)LANES), (float)dt_s, (float)rate);
}

void range_known(const float *state, size_t pixels, uint8_t *known)
{
    for (size_t i = 0; i < pixels; i++)
        known[i] = state[RANGE_RETURNS * pixels + i] >= SELDOM;
}
