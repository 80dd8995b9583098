/* Pictures in and out of the planes, and what the model expects of the next picture. */
#include <string.h>

#include "background.h"

/* A pixel has changed when it is further from its mean than so many quarters of its spread (a
 * spread is 0.8 standard deviations), plus a floor in levels for coding noise. */
#define LUMA_QUARTERS 10
#define LUMA_FLOOR 3
#define CHROMA_QUARTERS 14
#define CHROMA_FLOOR 4
enum { EXTENSION_PX = 4 };

KERNEL(split_row, (const uint8_t *bgr, uint8_t *luma, uint8_t *blue, uint8_t *red, int width),
       (bgr, luma, blue, red, width))
{
    VECTOR_FOR (ptrdiff_t x = 0; x < width; x++) {
        uint8_t b = bgr[3 * x], g = bgr[3 * x + 1], r = bgr[3 * x + 2];
        uint8_t outer = (b + r + 1) >> 1, not_g = ~g;
        luma[x] = (outer + g + 1) >> 1;
        blue[x] = (b + not_g + 1) >> 1;
        red[x] = (r + not_g + 1) >> 1;
    }
}

void bg_extend_edges(const bg_model *bg, int plane)
{
    int last = bg->height - 1;
    for (int y = 0; y <= last; y++) {
        uint8_t *row = work_row(bg, plane, y);
        memset(row - EXTENSION_PX, row[0], EXTENSION_PX);
        memset(row + bg->width, row[bg->width - 1], EXTENSION_PX);
    }
    uint8_t *first = work_row(bg, plane, 0) - EXTENSION_PX;
    uint8_t *final = work_row(bg, plane, last) - EXTENSION_PX;
    size_t length = bg->width + 2 * EXTENSION_PX;
    for (int y = 1; y <= EXTENSION_PX; y++) {
        memcpy(first - y * bg->stride, first, length);
        memcpy(final + y * bg->stride, final, length);
    }
}

void bg_split(const bg_model *bg, const uint8_t *image)
{
    size_t row_size = (size_t)bg->width * bg->channels;
    for (int y = 0; y < bg->height; y++) {
        const uint8_t *row = image + y * row_size;
        if (y + PREFETCH_ROWS < bg->height)
            prefetch(row + PREFETCH_ROWS * row_size, row_size);
        uint8_t *luma = work_row(bg, BG_LUMA, y);
        if (bg->channels == 1)
            memcpy(luma, row, bg->width);
        else
            split_row(row, luma, work_row(bg, BG_BLUE, y), work_row(bg, BG_RED, y), bg->width);
    }
    bg_extend_edges(bg, BG_LUMA);
}

KERNEL(round_row, (const int16_t *mean, uint8_t *due, int width), (mean, due, width))
{
    VECTOR_FOR (ptrdiff_t x = 0; x < width; x++)
        due[x] = (uint16_t)(mean[x] + ONE_LEVEL / 2) / ONE_LEVEL;
}

/* On an edge, the limit also allows for the half pixel of shake that is not followed. */
INLINE uint8_t limit_of(int16_t spread, int16_t quarters, int16_t floor, uint8_t slope)
{
    int16_t noise = high16(spread, quarters * (65536 / 4 / ONE_LEVEL));
    return min16(max16(noise, slope >> 2) + floor, 255);
}

INLINE uint8_t slope_at(const uint8_t *due, ptrdiff_t down)
{
    return max8(distance8(due[1], due[-1]), distance8(due[down], due[-down]));
}

KERNEL(limit_row, (const bg_model *bg, int y), (bg, y))
{
    ptrdiff_t width = bg->width, down = bg->stride;
    const int16_t *spread = model_row(bg, BG_LUMA_SPREAD, y);
    const uint8_t *due = work_row(bg, BG_DUE_LUMA, y);
    uint8_t *limit = work_row(bg, BG_LUMA_LIMIT, y);
    VECTOR_FOR (ptrdiff_t x = 0; x < width; x++)
        limit[x] = limit_of(spread[x], LUMA_QUARTERS, LUMA_FLOOR, slope_at(due + x, down));
    if (bg->channels == 1)
        return;
    const uint8_t *blue = work_row(bg, BG_DUE_BLUE, y), *red = work_row(bg, BG_DUE_RED, y);
    spread = model_row(bg, BG_CHROMA_SPREAD, y);
    limit = work_row(bg, BG_CHROMA_LIMIT, y);
    VECTOR_FOR (ptrdiff_t x = 0; x < width; x++) {
        uint8_t slope = max8(slope_at(blue + x, down), slope_at(red + x, down));
        limit[x] = limit_of(spread[x], CHROMA_QUARTERS, CHROMA_FLOOR, slope);
    }
}

void bg_expect(const bg_model *bg)
{
    for (int c = 0; c < bg->channels; c++) {
        for (int y = 0; y < bg->height; y++)
            round_row(model_row(bg, MEAN_PLANES[c], y), work_row(bg, DUE_PLANES[c], y), bg->width);
        bg_extend_edges(bg, DUE_PLANES[c]);
    }
    for (int y = 0; y < bg->height; y++)
        limit_row(bg, y);
}

void bg_picture(const bg_model *bg, uint8_t *image)
{
    for (int y = 0; y < bg->height; y++)
        for (int x = 0; x < bg->width; x++) {
            int luma = work_row(bg, BG_DUE_LUMA, y)[x];
            if (bg->channels == 1)
                *image++ = luma;
            else
                for (int colour = 0; colour < 3; colour++)
                    *image++ = to_colour(colour, luma, work_row(bg, BG_DUE_BLUE, y)[x],
                                         work_row(bg, BG_DUE_RED, y)[x], 1);
        }
}
