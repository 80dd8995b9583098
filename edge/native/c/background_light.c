/* Follows the changes of exposure, lighting and white balance that the whole picture shares. */
#include <math.h>
#include <stdlib.h>

#include "background.h"

enum { GRID_COLUMNS = 24, GRID_ROWS = 18, GRID = GRID_COLUMNS * GRID_ROWS, FEWEST_SAMPLES = 16 };
enum { UNIT_GAIN = 1024, MOST_GAIN = 16 * UNIT_GAIN - 1 };
enum { DARK = 4 * ONE_LEVEL, CLIPPED = 250 * ONE_LEVEL }; /* beyond these, no gain can be read */
enum { SENSOR_SPREAD = 2 * ONE_LEVEL };                   /* noise that dimming does not lower */
#define SLACK 40        /* of ONE_LEVEL: the share of its limit by which a relit pixel may miss */
#define STEADY_LEVELS 1 /* a smaller change is left to learning, so that no bias builds up */

typedef struct {
    int gain, offset;
} tone;

/* Fills `at` with the offsets of the grid's pixels outside the last mask, and counts them. */
static int open_grid(const bg_model *bg, ptrdiff_t at[GRID])
{
    const uint8_t *mask = work_row(bg, BG_MASK, 0);
    int count = 0;
    for (int row = 0; row < GRID_ROWS; row++) {
        ptrdiff_t y = (2 * row + 1) * bg->height / (2 * GRID_ROWS);
        for (int column = 0; column < GRID_COLUMNS; column++) {
            at[count] = y * bg->stride + (2 * column + 1) * bg->width / (2 * GRID_COLUMNS);
            count += !mask[at[count]];
        }
    }
    return count;
}

bg_survey bg_survey_light(const bg_model *bg)
{
    ptrdiff_t at[GRID];
    int count = open_grid(bg, at);
    bg_survey survey = {.swamped = count < GRID / 3};
    for (int c = 0; c < bg->channels; c++) {
        const uint8_t *seen = work_row(bg, SEEN_PLANES[c], 0),
                      *due = work_row(bg, DUE_PLANES[c], 0);
        const uint8_t *limit = work_row(bg, LIMIT_PLANES[c], 0);
        int up = 0, down = 0, changed = 0, clipped = 0;
        for (int i = 0; i < count; i++) {
            int change = seen[at[i]] - due[at[i]];
            up += change > STEADY_LEVELS;
            down += change < -STEADY_LEVELS;
            changed += abs(change) > 2 * limit[at[i]];
            clipped += MIN(seen[at[i]], due[at[i]]) * ONE_LEVEL >= CLIPPED;
        }
        survey.relit |= 2 * MAX(up, down) > count - clipped && 2 * abs(up - down) > MAX(up, down);
        survey.upheaval |= 3 * changed > count;
    }
    return survey;
}

/* Of values in 0..16383, found bit by bit. */
static int median(const int16_t *values, int count)
{
    int16_t found = 0;
    for (int bit = 1 << 13; bit; bit >>= 1) {
        int16_t trial = found | bit, below = 0;
        for (int i = 0; i < count; i++)
            below += values[i] < trial;
        found = below <= count / 2 ? trial : found;
    }
    return found;
}

INLINE int toned(int value, tone light)
{
    int lit = ((value * light.gain + UNIT_GAIN / 2) >> 10) + light.offset;
    return MIN(MAX(lit, 0), TOP);
}

/* Sets each sample's error under the tone, and returns their median. */
static int misfit(const int16_t *learnt, const int16_t *seen, int count, tone light,
                  int16_t *errors)
{
    for (int i = 0; i < count; i++)
        errors[i] = abs(seen[i] - toned(learnt[i], light));
    return median(errors, count);
}

/* The median ratio; or, if it fits far better, a line through the samples near that ratio. */
static tone fit_tone(const int16_t *learnt, const int16_t *seen, int count)
{
    if (count < FEWEST_SAMPLES)
        return (tone){UNIT_GAIN, 0};
    int16_t values[GRID];
    for (int i = 0; i < count; i++)
        values[i] = MIN((UNIT_GAIN * seen[i] + learnt[i] / 2) / learnt[i], MOST_GAIN);
    tone ratio = {median(values, count), 0};
    int error = misfit(learnt, seen, count, ratio, values);

    int64_t near = 0, sum_x = 0, sum_y = 0, sum_xx = 0, sum_xy = 0;
    for (int i = 0; i < count; i++)
        if (values[i] <= 3 * error) {
            near++;
            sum_x += learnt[i];
            sum_y += seen[i];
            sum_xx += learnt[i] * learnt[i];
            sum_xy += learnt[i] * seen[i];
        }
    int64_t slope =
        UNIT_GAIN * (near * sum_xy - sum_x * sum_y) / (near * sum_xx - sum_x * sum_x + 1);
    /* Noise flattens the line through a plain scene, which would wipe the model's detail. */
    slope = MIN(MAX(slope, ratio.gain / 2), MIN(2 * ratio.gain, MOST_GAIN));
    tone line = {(int)slope, (int)((sum_y - slope * sum_x / UNIT_GAIN) / near)};
    return 3 * misfit(learnt, seen, count, line, values) + ONE_LEVEL < 2 * error ? line : ratio;
}

static tone fit_colour(const bg_model *bg, const ptrdiff_t *at, int count, int colour)
{
    int16_t learnt[GRID], seen[GRID];
    int used = 0;
    for (int i = 0; i < count; i++) {
        int was[3] = {0}, now[3] = {0};
        for (int c = 0; c < bg->channels; c++) {
            was[c] = model_row(bg, MEAN_PLANES[c], 0)[at[i]];
            now[c] = work_row(bg, SEEN_PLANES[c], 0)[at[i]] * ONE_LEVEL;
        }
        int grey = bg->channels == 1;
        learnt[used] = grey ? was[0] : to_colour(colour, was[0], was[1], was[2], ONE_LEVEL);
        seen[used] = grey ? now[0] : to_colour(colour, now[0], now[1], now[2], ONE_LEVEL);
        used += learnt[used] >= DARK && MAX(learnt[used], seen[used]) < CLIPPED;
    }
    return fit_tone(learnt, seen, used);
}

/* A pixel in plain view follows the tone only as far as the picture bears it out: the sky does not
 * dim with the ground, and what was clipped may be clipped still. A covered one must trust it. */
INLINE int relit(int learnt, int seen, int limit, int covered, tone light)
{
    int lit = toned(learnt, light), low = MIN(lit, learnt), high = MAX(lit, learnt);
    int slack = limit * SLACK, near = MIN(MAX(lit, seen - slack), seen + slack);
    int borne_out = MIN(MAX(near, low), high);
    return covered ? lit : borne_out;
}

KERNEL(relight_grey_row, (const bg_model *bg, int y, tone light), (bg, y, light))
{
    const uint8_t *seen = work_row(bg, BG_LUMA, y), *mask = work_row(bg, BG_MASK, y);
    int16_t *mean = model_row(bg, BG_LUMA_MEAN, y);
    const uint8_t *limit = work_row(bg, BG_LUMA_LIMIT, y);
    ptrdiff_t width = bg->width;
    VECTOR_FOR (ptrdiff_t x = 0; x < width; x++)
        mean[x] = relit(mean[x], seen[x] * ONE_LEVEL, limit[x], mask[x], light);
}

/* Sensors clip blue, green and red one by one, so the model is relit in those. */
KERNEL(relight_colour_row, (const bg_model *bg, int y, const tone *lights), (bg, y, lights))
{
    const uint8_t *seen_luma = work_row(bg, BG_LUMA, y), *mask = work_row(bg, BG_MASK, y);
    const uint8_t *seen_blue = work_row(bg, BG_BLUE, y), *seen_red = work_row(bg, BG_RED, y);
    int16_t *luma = model_row(bg, BG_LUMA_MEAN, y);
    int16_t *blue = model_row(bg, BG_BLUE_MEAN, y), *red = model_row(bg, BG_RED_MEAN, y);
    tone on_b = lights[0], on_g = lights[1], on_r = lights[2];
    const uint8_t *limit = work_row(bg, BG_LUMA_LIMIT, y);
    ptrdiff_t width = bg->width;
#define RELIT(colour, light)                                                                       \
    relit(to_colour(colour, luma[x], blue[x], red[x], ONE_LEVEL),                                  \
          to_colour(colour, seen_luma[x], seen_blue[x], seen_red[x], 1) * ONE_LEVEL, limit[x],     \
          mask[x], light)
    VECTOR_FOR (ptrdiff_t x = 0; x < width; x++) {
        int b = RELIT(0, on_b), g = RELIT(1, on_g), r = RELIT(2, on_r);
        luma[x] = (b + 2 * g + r + 2) >> 2;
        blue[x] = MIN(((b - g) >> 1) + NEUTRAL * ONE_LEVEL, TOP);
        red[x] = MIN(((r - g) >> 1) + NEUTRAL * ONE_LEVEL, TOP);
    }
}

KERNEL(scale_spread_row, (int16_t *spread, int gain, int width), (spread, gain, width))
{
    VECTOR_FOR (ptrdiff_t x = 0; x < width; x++) {
        int scaled = toned(spread[x], (tone){gain, 0}), least = MIN(spread[x], SENSOR_SPREAD);
        spread[x] = MIN(MAX(scaled, least), MOST_SPREAD);
    }
}

void bg_relight(const bg_model *bg)
{
    ptrdiff_t at[GRID];
    int count = open_grid(bg, at);
    tone lights[3];
    for (int colour = 0; colour < bg->channels; colour++)
        lights[colour] = fit_colour(bg, at, count, colour);
    int gain = lights[bg->channels / 2].gain;
    int large = abs(gain - UNIT_GAIN) > UNIT_GAIN / 8; /* spreads soon learn a small change */
    for (int y = 0; y < bg->height; y++) {
        if (bg->channels == 1)
            relight_grey_row(bg, y, lights[0]);
        else
            relight_colour_row(bg, y, lights);
        for (int c = 0; large && c < MIN(bg->channels, 2); c++)
            scale_spread_row(model_row(bg, SPREAD_PLANES[c], y), gain, bg->width);
    }
}
