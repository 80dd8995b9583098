/* Follows a shaking mount, in whole pixels, by moving the model after the picture. */
#include <stdlib.h>
#include <string.h>

#include "background.h"

/* The pictures are compared on probes of one block each, scattered down four upright strips. */
enum { STRIPS = 4, STRIP_PROBES = 48, REACH_DETAILS = 4 };
enum { QUIET_LEVELS = 4, MOST_LEVELS = 28 }; /* noise costs nothing, and no pixel costs much */
#define LEAST_SAVING 64                      /* levels, in each strip */

typedef struct {
    int right_px, down_px;
} shift;

typedef struct {
    const uint8_t *seen, *due, *mask;
    ptrdiff_t stride, diagonal;
    int spacing; /* rows from one probe to the next in its strip */
    ptrdiff_t at[STRIPS][STRIP_PROBES];
} probes;

static const shift IN_PLACE = {0, 0};

/* Compares diagonal slopes, which shadows and lighting hardly change, outside the last mask.
 * A slope wraps round in its byte; that only hides the odd extreme edge. */
KERNEL(compare_strip, (const probes *grid, int strip, int row, shift by, int *total),
       (grid, strip, row, by, total))
{
    ptrdiff_t diagonal = grid->diagonal, moved = by.down_px * grid->stride + by.right_px;
    const uint8_t *seen = grid->seen + moved, *due = grid->due, *mask = grid->mask;
    uint16_t lanes[BLOCK] = {0};
    for (int probe = 0; probe < STRIP_PROBES; probe++) {
        ptrdiff_t start = grid->at[strip][probe] + row * grid->stride;
        VECTOR_FOR (ptrdiff_t x = start; x < start + BLOCK; x++) {
            uint8_t slope = seen[x + diagonal] - seen[x] - due[x + diagonal] + due[x];
            uint8_t cost =
                min8(max8(min8(slope, -slope), QUIET_LEVELS), MOST_LEVELS) - QUIET_LEVELS;
            lanes[x - start] += (uint8_t)(cost & (uint8_t)(mask[x] - 1));
        }
    }
    for (int x = 0; x < BLOCK; x++)
        *total += lanes[x];
}

/* Stops adding once it has reached `give_up`. */
static int mismatch(const probes *grid, shift by, int give_up)
{
    int total = 0;
    for (int strip = 0; strip < STRIPS && total < give_up; strip++)
        compare_strip(grid, strip, 0, by, &total);
    return total;
}

/* A picture that has not moved fits clearly better than a step to any side. */
static int fits_sharply(const probes *grid, int step_px, int in_place)
{
    shift sides[] = {{step_px, 0}, {-step_px, 0}, {0, step_px}, {0, -step_px}};
    int worse = in_place + in_place / 8;
    for (int side = 0; side < 4; side++)
        if (mismatch(grid, sides[side], worse) < worse)
            return 0;
    return 1;
}

/* Whether `by` beats `rival` in strips that lie apart. Else the model would slide along a straight
 * edge, or follow a walker who was in its first picture across a plain wall. It looks at every
 * row, since a shift can also win by hiding a new edge between two probes. */
static int wins_widely(const probes *grid, shift by, shift rival)
{
    int first = STRIPS, last = 0;
    for (int strip = 0; strip < STRIPS; strip++) {
        int own = 0, rivals = 0;
        for (int row = 0; row < grid->spacing; row++) {
            compare_strip(grid, strip, row, by, &own);
            compare_strip(grid, strip, row, rival, &rivals);
        }
        if (own < rivals - rivals / 8 - grid->spacing * LEAST_SAVING) {
            first = MIN(first, strip);
            last = strip;
        }
    }
    return last - first >= 2;
}

static shift search(const probes *grid, int reach, int in_place)
{
    int least = in_place - in_place / 8 - 2 * LEAST_SAVING;
    shift best = IN_PLACE;
    for (int down = -reach; down <= reach; down++)
        for (int right = -reach; right <= reach; right++) {
            int cost = mismatch(grid, (shift){right, down}, least);
            if (cost < least) {
                least = cost;
                best = (shift){right, down};
            }
        }
    if (best.right_px && !wins_widely(grid, best, (shift){0, best.down_px}))
        best.right_px = 0;
    if (best.down_px && !wins_widely(grid, best, (shift){best.right_px, 0}))
        best.down_px = 0;
    return best;
}

static shift find_shift(bg_model *bg)
{
    int detail = detail_px(bg), reach = REACH_DETAILS * detail, span = detail + 1;
    int columns = bg->width - 2 * reach - span - BLOCK, rows = bg->height - 2 * reach - span;
    if (MIN(columns, rows) < BLOCK)
        return IN_PLACE;
    probes grid = {
        .seen = work_row(bg, BG_LUMA, 0),
        .due = work_row(bg, BG_DUE_LUMA, 0),
        .mask = work_row(bg, BG_MASK, 0),
        .stride = bg->stride,
        .spacing = (rows + STRIP_PROBES - 1) / STRIP_PROBES,
        .diagonal = span * (bg->stride + 1),
    };
    int sway = MAX((columns + BLOCK) / STRIPS - BLOCK, 0);
    for (int strip = 0; strip < STRIPS; strip++)
        for (int probe = 0; probe < STRIP_PROBES; probe++) {
            int x = strip * (columns - sway) / (STRIPS - 1) + sway * (3 * probe % 8) / 7;
            int y = (probe * STRIPS + strip) * (rows - grid.spacing) / (STRIPS * STRIP_PROBES);
            grid.at[strip][probe] = (reach + y) * grid.stride + reach + x;
        }

    /* Waves and noise never fit. Search again only once the fit is worse than it was at rest. */
    int in_place = mismatch(&grid, IN_PLACE, INT32_MAX);
    bg->resting_mismatch = MIN(bg->resting_mismatch, in_place);
    if (in_place <= bg->resting_mismatch + bg->resting_mismatch / 8 + 2 * LEAST_SAVING)
        return IN_PLACE;
    shift best = fits_sharply(&grid, detail, in_place) ? IN_PLACE : search(&grid, reach, in_place);
    if (!best.right_px && !best.down_px)
        bg->resting_mismatch = in_place;
    return best;
}

/* The rim that comes into view keeps its old means, with a spread wide enough to learn the new
 * ones. Copying the picture there would take in whoever is just entering. */
static void open_rim(const bg_model *bg, pixel_box rim)
{
    for (int c = 0; c < bg->channels; c++)
        for (int y = rim.y0; y < rim.y1; y++) {
            const uint8_t *seen = work_row(bg, SEEN_PLANES[c], y);
            const int16_t *mean = model_row(bg, MEAN_PLANES[c], y);
            int16_t *spread = model_row(bg, SPREAD_PLANES[c], y);
            for (int x = rim.x0; x < rim.x1; x++)
                spread[x] =
                    MAX(spread[x], MIN(abs(seen[x] * ONE_LEVEL - mean[x]) / 2, MOST_SPREAD));
        }
}

int bg_follow_shake(bg_model *bg)
{
    shift by = find_shift(bg);
    int right = by.right_px, down = by.down_px, width = bg->width, height = bg->height;
    if (!right && !down)
        return 0;
    int planes = bg->channels == 1 ? BG_GREY_MODEL_PLANES : BG_COLOUR_MODEL_PLANES;
    for (int plane = 0; plane < planes; plane++)
        for (int row = 0; row < height - abs(down); row++) {
            int y = down > 0 ? height - 1 - row : row;
            memmove(model_row(bg, plane, y) + MAX(right, 0),
                    model_row(bg, plane, y - down) + MAX(-right, 0),
                    (width - abs(right)) * sizeof(int16_t));
        }
    int rim_x = right > 0 ? 0 : width + right, rim_y = down > 0 ? 0 : height + down;
    open_rim(bg, (pixel_box){rim_x, 0, rim_x + abs(right), height});
    open_rim(bg, (pixel_box){0, rim_y, width, rim_y + abs(down)});
    return 1;
}
