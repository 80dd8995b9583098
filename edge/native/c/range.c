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
#define LIMIT_SHARE 0.015f  /* of the range, since noise grows with distance */
#define SELDOM 0.05f        /* a background that returns less often is out of range */
#define RELIABLE 0.9f       /* one that returns more often is missed when it does not */
#define TINY 1e-9f          /* keeps a decaying state clear of the slow subnormal numbers */
enum { QUORUM = 4 };        /* of 3x3 pixels; fewer are specks or flying pixels */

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

KERNEL(learn,
       (float *state, size_t pixels, const float *range_m, const uint8_t *valid,
        const uint8_t *held, const uint8_t *mask, float dt_s, float rate),
       (state, pixels, range_m, valid, held, mask, dt_s, rate))
{
    float *mean = state + RANGE_MEAN * pixels, *spread = state + RANGE_SPREAD * pixels;
    float *returns = state + RANGE_RETURNS * pixels, *covered = state + RANGE_COVERED * pixels;
    float *beyond = state + RANGE_BEYOND * pixels;
    float reveal_step_s = MIN(dt_s, REVEAL_STEP_S);
    VECTOR_FOR (size_t i = 0; i < pixels; i++) {
        float given = range_m[i], was = mean[i], noise = spread[i], share = returns[i];
        int reading = is_reading(given, valid[i]), open = mask[i] == 0;
        float seen = reading ? given : was, returned = reading ? 1.0f : 0.0f;
        float limit = limit_m(was, noise), error = seen - was;

        float covered_s = covered[i] + (!open & (held[i] == 0) ? dt_s : -2 * dt_s);
        float beyond_s = (error > limit) | !reading ? beyond[i] + returned * reveal_step_s : 0;
        int absorbed = covered_s >= ABSORB_S;
        int replaced = absorbed | (beyond_s >= REVEAL_S) | (open & (share < SELDOM));
        covered[i] = absorbed | (covered_s < 0) ? 0 : covered_s;
        beyond[i] = replaced ? 0 : beyond_s;

        error = MIN(error, limit);
        error = MAX(error, -limit);
        float open_rate = open ? rate : 0, range_rate = replaced ? 0 : open_rate * returned;
        mean[i] = replaced ? seen : was + range_rate * error;
        spread[i] = noise + range_rate * (fabsf(error) + TINY - noise);
        returns[i] = absorbed ? returned : share + open_rate * (returned + TINY - share);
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
    learn(state, pixels, range_m, valid, held, mask, (float)dt_s, (float)rate);
}

void range_known(const float *state, size_t pixels, uint8_t *known)
{
    for (size_t i = 0; i < pixels; i++)
        known[i] = state[RANGE_RETURNS * pixels + i] >= SELDOM;
}
