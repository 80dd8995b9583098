/* Keeps each pixel's Gaussian up to date. */
#include "background.h"

#define MEAN_MEMORY_S 3.0
#define SPREAD_MEMORY_S 10.0
#define SEED_MEAN_S 1.0   /* how much watching the seed's mean is worth */
#define SEED_SPREAD_S 0.5 /* and its spread, which is only a guess */
#define ABSORB_S 10.0
#define GHOST_S 4.0        /* the least that a young model waits instead */
#define LONGEST_STEP_S 0.5 /* one frame after a gap is still only one frame */
#define COVERED_SLOWING 4  /* bits. Spread grows under foreground too, or waves would stay so. */
enum { ABSORBED = 8192 };  /* BG_COVERED after ABSORB_S, and of a pixel just absorbed */

typedef struct {
    int16_t mean, spread;       /* 32768 is all */
    int16_t covered, absorb_at; /* in the units of BG_COVERED */
} rates;

INLINE int16_t part(int16_t value, int16_t rate) { return (((value * rate) >> 14) + 1) >> 1; }

INLINE int16_t next_mean(int16_t mean, uint8_t seen, int16_t covered, int16_t absorbed, rates rate)
{
    int16_t target = seen * ONE_LEVEL, learnt = mean + part(target - mean, covered ? 0 : rate.mean);
    return absorbed ? target : learnt;
}

/* An outlier counts only up to a few spreads. */
INLINE int16_t next_spread(int16_t spread, uint8_t change, int16_t covered, int16_t held,
                           rates rate)
{
    int16_t sample = min8(change, MOST_SPREAD / ONE_LEVEL) * ONE_LEVEL;
    int16_t pace = covered ? rate.spread >> COVERED_SLOWING : rate.spread;
    sample = min16(sample, 3 * spread + 2 * ONE_LEVEL);
    return spread + part(sample - spread, held ? 0 : pace);
}

/* In a held box even a faint change is kept out, or a standing person would wear away from the
 * outline inwards. */
INLINE uint8_t is_hidden(uint8_t mask, uint8_t held, uint8_t evidence)
{
    return mask | (evidence & all_if(held));
}

KERNEL(learn_row, (const bg_model *bg, int y, rates rate), (bg, y, rate))
{
    const uint8_t *luma = work_row(bg, BG_LUMA, y), *due = work_row(bg, BG_DUE_LUMA, y);
    const uint8_t *mask = work_row(bg, BG_MASK, y), *held = work_row(bg, BG_SCRATCH, y);
    const uint8_t *evidence = work_row(bg, BG_EVIDENCE, y);
    int16_t *mean = model_row(bg, BG_LUMA_MEAN, y), *spread = model_row(bg, BG_LUMA_SPREAD, y);
    int16_t *covered = model_row(bg, BG_COVERED, y);
    ptrdiff_t width = bg->width;
    VECTOR_FOR (ptrdiff_t x = 0; x < width; x++) {
        /* The count runs down faster than up, so a busy path is never absorbed. */
        int16_t step = ((mask[x] != 0) & (held[x] == 0)) ? rate.covered : -2 * rate.covered;
        int16_t before = covered[x] == ABSORBED ? 0 : covered[x];
        int16_t after = max16(before + step, 0);
        covered[x] = after >= rate.absorb_at ? ABSORBED : after;
        spread[x] = next_spread(spread[x], distance8(luma[x], due[x]), mask[x], held[x], rate);
        uint8_t hidden = is_hidden(mask[x], held[x], evidence[x]);
        mean[x] = next_mean(mean[x], luma[x], hidden, covered[x] == ABSORBED, rate);
    }
    if (bg->channels == 1)
        return;
    const uint8_t *blue = work_row(bg, BG_BLUE, y), *due_blue = work_row(bg, BG_DUE_BLUE, y);
    const uint8_t *red = work_row(bg, BG_RED, y), *due_red = work_row(bg, BG_DUE_RED, y);
    int16_t *blue_mean = model_row(bg, BG_BLUE_MEAN, y), *red_mean = model_row(bg, BG_RED_MEAN, y);
    spread = model_row(bg, BG_CHROMA_SPREAD, y);
    VECTOR_FOR (ptrdiff_t x = 0; x < width; x++) {
        uint8_t change = max8(distance8(blue[x], due_blue[x]), distance8(red[x], due_red[x]));
        spread[x] = next_spread(spread[x], change, mask[x], held[x], rate);
        uint8_t hidden = is_hidden(mask[x], held[x], evidence[x]);
        blue_mean[x] = next_mean(blue_mean[x], blue[x], hidden, covered[x] == ABSORBED, rate);
        red_mean[x] = next_mean(red_mean[x], red[x], hidden, covered[x] == ABSORBED, rate);
    }
}

/* Close to 1 - exp(-dt / memory), without a library function whose last digit may vary. */
static int16_t rate_for(double dt_s, double memory_s)
{
    return (int16_t)(32767 * dt_s / (memory_s + dt_s / 2));
}

void bg_learn(const bg_model *bg, double dt_s)
{
    dt_s = MIN(dt_s, LONGEST_STEP_S);
    /* What has been covered for nearly all of the model's life is a ghost of the seed. */
    double absorb_s = MIN(MAX(0.8 * bg->age_s, GHOST_S), ABSORB_S);
    rates rate = {
        .mean = rate_for(dt_s, MIN(MEAN_MEMORY_S, SEED_MEAN_S + bg->age_s)),
        .spread = rate_for(dt_s, MIN(SPREAD_MEMORY_S, SEED_SPREAD_S + bg->age_s)),
        .covered = (int16_t)(ABSORBED * dt_s / ABSORB_S + 0.5),
        .absorb_at = (int16_t)(ABSORBED * absorb_s / ABSORB_S),
    };
    for (int y = 0; y < bg->height; y++)
        learn_row(bg, y, rate);
}
