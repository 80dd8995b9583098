/* What the stages of the camera's background model share. */
#ifndef STRIDEGATE_BACKGROUND_H
#define STRIDEGATE_BACKGROUND_H

#include "simd.h"

#include "kernels.h"

enum { ONE_LEVEL = 64, TOP = 255 * ONE_LEVEL }; /* means and spreads are in fixed point */
enum { NEUTRAL = 128 };                         /* the blue and red of a grey pixel */
enum { MOST_SPREAD = 64 * ONE_LEVEL };
enum { BLOCK = BG_MARGIN };         /* a loop may run on to the end of a row's last block */
enum { DOUBTFUL = 1, CERTAIN = 3 }; /* BG_EVIDENCE of a change; 0 for none */

INLINE ptrdiff_t row_offset(const bg_model *bg, int plane, int y)
{
    ptrdiff_t row = (ptrdiff_t)plane * (bg->height + 2 * BG_MARGIN) + BG_MARGIN + y;
    return row * bg->stride + BG_MARGIN;
}

INLINE int16_t *model_row(const bg_model *bg, int plane, int y)
{
    return bg->model + row_offset(bg, plane, y);
}

INLINE uint8_t *work_row(const bg_model *bg, int plane, int y)
{
    return bg->work + row_offset(bg, plane, y);
}

/* The planes of luma, blue and red, in that order. */
static const int SEEN_PLANES[] = {BG_LUMA, BG_BLUE, BG_RED};
static const int DUE_PLANES[] = {BG_DUE_LUMA, BG_DUE_BLUE, BG_DUE_RED};
static const int LIMIT_PLANES[] = {BG_LUMA_LIMIT, BG_CHROMA_LIMIT, BG_CHROMA_LIMIT};
static const int MEAN_PLANES[] = {BG_LUMA_MEAN, BG_BLUE_MEAN, BG_RED_MEAN};
static const int SPREAD_PLANES[] = {BG_LUMA_SPREAD, BG_CHROMA_SPREAD, BG_CHROMA_SPREAD};

/* Edges widen with the picture: 1 below 320 pixels on the shorter side, and at most 3. */
INLINE int detail_px(const bg_model *bg) { return MIN(1 + MIN(bg->width, bg->height) / 320, 3); }

/* A new frame is seldom in the cache, and the processor fetches it too late by itself. */
enum { PREFETCH_ROWS = 3 };
INLINE void prefetch(const uint8_t *start, size_t size)
{
    for (size_t at = 0; at < size; at += 64)
        __builtin_prefetch(start + at);
}

/* Arithmetic that stays narrow, so that a vector holds as many pixels as it can. */
INLINE uint8_t min8(uint8_t a, uint8_t b) { return MIN(a, b); }
INLINE uint8_t max8(uint8_t a, uint8_t b) { return MAX(a, b); }
INLINE uint8_t distance8(uint8_t a, uint8_t b) { return max8(a, b) - min8(a, b); }
INLINE uint8_t all_if(int condition) { return condition ? 255 : 0; }
INLINE int16_t min16(int16_t a, int16_t b) { return MIN(a, b); }
INLINE int16_t max16(int16_t a, int16_t b) { return MAX(a, b); }
INLINE int16_t abs16(int16_t a) { return max16(a, -a); }
INLINE int16_t high16(int16_t a, int16_t b) { return (a * b) >> 16; }

/* Blue, green and red (colour 0, 1, 2) from the three planes, in units where one level is `one`. */
INLINE int to_colour(int colour, int luma, int blue, int red, int one)
{
    int green = luma - ((blue + red - 2 * NEUTRAL * one) >> 1);
    int value = green + (colour == 1 ? 0 : 2 * ((colour ? red : blue) - NEUTRAL * one));
    return MIN(MAX(value, 0), 255 * one);
}

/* background_planes.c */
void bg_split(const bg_model *bg, const uint8_t *image); /* sets BG_LUMA, BG_BLUE and BG_RED */
void bg_extend_edges(const bg_model *bg, int plane);     /* repeats them into the margin */
void bg_expect(const bg_model *bg);                      /* sets the DUE and LIMIT planes */

/* background_shake.c: moves the model after a shaken picture, and says whether it did. */
int bg_follow_shake(bg_model *bg);

/* background_light.c: a sparse look at the pixels outside the last mask. */
typedef struct {
    int relit;    /* the light has changed, as most of the picture agrees */
    int upheaval; /* a third of them are far beyond their limits */
    int swamped;  /* the last mask covers most of the picture */
} bg_survey;
bg_survey bg_survey_light(const bg_model *bg);
void bg_relight(const bg_model *bg); /* brings the model into the picture's light */

/* background_classify.c: sets BG_EVIDENCE. */
void bg_classify(const bg_model *bg);

/* background_clean.c */
void bg_clean(const bg_model *bg);                 /* sets BG_MASK, 0 or 1, from BG_EVIDENCE */
void bg_widen_mask(const bg_model *bg, int by_px); /* in steps of four pixels */

/* background_learn.c: BG_SCRATCH is non-zero where foreground is held. */
void bg_learn(const bg_model *bg, double dt_s);

#endif
