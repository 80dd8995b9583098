/* The camera's background model: the order of its stages, and when each runs. */
#include <string.h>

#include "background.h"

#define SEED_LUMA_SPREAD 3 /* levels */
#define SEED_CHROMA_SPREAD 2
#define SEED_TEXTURE 4     /* eighths of the mean difference from the eight neighbours */
#define LEARN_EVERY_S 0.24 /* at any frame rate; more often only while the model is young */
#define SETTLE_S 0.5       /* the least time between two fresh starts */
#define STEP_DETAILS 12    /* how far a walker's outline may move in a frame */

static void take_pixel(const bg_model *bg, int x, int y)
{
    for (int c = 0; c < bg->channels; c++)
        model_row(bg, MEAN_PLANES[c], y)[x] = work_row(bg, SEEN_PLANES[c], y)[x] * ONE_LEVEL;
    model_row(bg, BG_COVERED, y)[x] = 0;
}

static void mark_held(const bg_model *bg, const pixel_box *held, size_t count)
{
    memset(work_row(bg, BG_SCRATCH, 0), 0, (size_t)bg->height * bg->stride);
    for (size_t i = 0; i < count; i++)
        for (int y = held[i].y0; y < held[i].y1; y++)
            memset(work_row(bg, BG_SCRATCH, y) + held[i].x0, 1, held[i].x1 - held[i].x0);
}

/* No one gain fits a lamp that is switched, or a mount that is knocked. So the picture becomes the
 * background, except where somebody is. A mask that swamps the picture says nothing of that. */
static void start_afresh(const bg_model *bg, int swamped, const pixel_box *held, size_t held_count)
{
    bg_widen_mask(bg, STEP_DETAILS * detail_px(bg));
    mark_held(bg, held, held_count);
    for (int y = 0; y < bg->height; y++)
        for (int x = 0; x < bg->width; x++)
            if (!work_row(bg, BG_SCRATCH, y)[x] && (swamped || !work_row(bg, BG_MASK, y)[x]))
                take_pixel(bg, x, y);
}

static void follow_scene(bg_model *bg, const pixel_box *held, size_t held_count)
{
    if (bg_follow_shake(bg))
        bg_expect(bg);
    bg_survey survey = bg_survey_light(bg);
    int afresh = (survey.upheaval || survey.swamped) && bg->settled_s >= SETTLE_S;
    if (survey.relit)
        bg_relight(bg);
    if (afresh) {
        start_afresh(bg, survey.swamped, held, held_count);
        bg->settled_s = 0;
    }
    if (survey.relit || afresh)
        bg_expect(bg);
}

KERNEL(export_row, (const uint8_t *in, uint8_t *out, int width), (in, out, width))
{
    VECTOR_FOR (ptrdiff_t x = 0; x < width; x++)
        out[x] = -in[x];
}

void bg_apply(bg_model *bg, const uint8_t *image, double dt_s, const pixel_box *held,
              size_t held_count, uint8_t *mask)
{
    bg_split(bg, image);
    follow_scene(bg, held, held_count);
    bg_classify(bg);
    bg_clean(bg);
    for (int y = 0; y < bg->height; y++)
        export_row(work_row(bg, BG_MASK, y), mask + (size_t)y * bg->width, bg->width);

    bg->settled_s += dt_s;
    bg->unlearnt_s += dt_s;
    if (bg->unlearnt_s > MIN(LEARN_EVERY_S, bg->age_s / 4)) {
        mark_held(bg, held, held_count);
        bg_learn(bg, bg->unlearnt_s);
        bg_expect(bg);
        bg->age_s += bg->unlearnt_s;
        bg->unlearnt_s = 0;
    }
}

void bg_absorb(bg_model *bg, const uint8_t *image, pixel_box box)
{
    bg_split(bg, image);
    for (int y = box.y0; y < box.y1; y++)
        for (int x = box.x0; x < box.x1; x++) {
            take_pixel(bg, x, y);
            work_row(bg, BG_MASK, y)[x] = 0;
        }
    bg_expect(bg);
}

/* One picture has no history, so its texture stands in: leaves and waves are rough, and move. */
static int16_t guess_spread(const uint8_t *luma, ptrdiff_t stride)
{
    int total = 0;
    for (int dy = -2; dy <= 2; dy += 2)
        for (int dx = -2; dx <= 2; dx += 2)
            total += distance8(luma[dy * stride + dx], *luma);
    return MIN(MAX(total * SEED_TEXTURE, SEED_LUMA_SPREAD * ONE_LEVEL), MOST_SPREAD);
}

void bg_seed(bg_model *bg, const uint8_t *image)
{
    bg_split(bg, image);
    for (int y = 0; y < bg->height; y++)
        for (int x = 0; x < bg->width; x++) {
            const uint8_t *luma = work_row(bg, BG_LUMA, y) + x;
            model_row(bg, BG_LUMA_SPREAD, y)[x] = guess_spread(luma, bg->stride);
            if (bg->channels == 3)
                model_row(bg, BG_CHROMA_SPREAD, y)[x] = SEED_CHROMA_SPREAD * ONE_LEVEL;
        }
    bg_absorb(bg, image, (pixel_box){0, 0, bg->width, bg->height});
}
