/* Turns the evidence of single pixels into solid shapes.
 *
 * A DOUBTFUL pixel is foreground if its run of changed pixels reaches a CERTAIN one in all four
 * directions: the inside of a plain coat does, and the shadow beside it does not. The top and
 * bottom of the picture count as certain, since they cut off anyone who is close. */
#include <string.h>

#include "background.h"

enum { BETWEEN = 2 }; /* BG_EVIDENCE: doubtful, but bounded above and below */
enum { BAND = 8 };    /* rows */
enum { DILATE = 1, ERODE = 25 };
enum { QUORUM = 12 }; /* of 5x5 pixels; just below a half, to spare thin limbs */

KERNEL(reach_down, (const uint8_t *evidence, const uint8_t *above, uint8_t *reached, int width),
       (evidence, above, reached, width))
{
    VECTOR_FOR (ptrdiff_t x = 0; x < width; x++)
        reached[x] = ((evidence[x] == CERTAIN) | above[x]) & evidence[x];
}

/* Narrows `reached` to what is also reached from below, and starts `shape` with the certain. */
KERNEL(reach_up,
       (uint8_t *evidence, const uint8_t *below, uint8_t *reached, uint8_t *shape, int width),
       (evidence, below, reached, shape, width))
{
    VECTOR_FOR (ptrdiff_t x = 0; x < width; x++) {
        uint8_t certain = evidence[x] == CERTAIN, both = (certain | below[x]) & reached[x];
        reached[x] = both;
        shape[x] = certain;
        evidence[x] += both & !certain;
    }
}

/* Runs end in the margin at the latest, where there is never any evidence. */
static void fill_across(const uint8_t *evidence, uint8_t *shape, int width)
{
    const uint8_t *next = evidence;
    while ((next = memchr(next, BETWEEN, evidence + width - next))) {
        const uint8_t *first = next, *left = next;
        while (*left == DOUBTFUL || *left == BETWEEN)
            left--;
        while (*next == DOUBTFUL || *next == BETWEEN)
            next++;
        if (*left == CERTAIN && *next == CERTAIN)
            for (ptrdiff_t x = first - evidence; x < next - evidence; x++)
                shape[x] = evidence[x] == BETWEEN;
    }
}

KERNEL(sum_down, (const uint8_t *const *rows, uint8_t *sums, int width), (rows, sums, width))
{
    const uint8_t *a = rows[0], *b = rows[1], *c = rows[2], *d = rows[3], *e = rows[4];
    VECTOR_FOR (ptrdiff_t x = 0; x < width; x++)
        sums[x] = a[x] + b[x] + c[x] + d[x] + e[x];
}

KERNEL(vote_across, (const uint8_t *sums, uint8_t quorum, uint8_t *out, int width),
       (sums, quorum, out, width))
{
    VECTOR_FOR (ptrdiff_t x = 0; x < width; x++)
        out[x] =
            (uint8_t)(sums[x - 2] + sums[x - 1] + sums[x] + sums[x + 1] + sums[x + 2]) >= quorum;
}

/* Sets a pixel where at least `quorum` of the 5x5 round it are set. */
static void vote(const bg_model *bg, int from, int to, uint8_t quorum)
{
    int width = bg->width, height = bg->height;
    uint8_t outside = quorum == ERODE; /* so that closing keeps what touches the border */
    uint8_t *sums = work_row(bg, BG_MASK, -BG_MARGIN); /* spare rows */
    uint8_t *beyond = sums + BAND * bg->stride;
    memset(sums - 2, 5 * outside, BAND * bg->stride);
    memset(beyond, outside, width);

    /* By bands: most are empty, and a sum that is read at once, askew, stalls the processor. */
    for (int top = 0; top < height; top += BAND) {
        int count = MIN(BAND, height - top), any = 0;
        for (int y = MAX(top - 2, 0); y < MIN(top + count + 2, height) && !any; y++)
            any = memchr(work_row(bg, from, y), 1, width) != NULL;
        if (!any) {
            memset(work_row(bg, to, top), 0, count * bg->stride);
            continue;
        }
        const uint8_t *rows[BAND + 4];
        for (int i = 0, y = top - 2; i < count + 4; i++, y++)
            rows[i] = y >= 0 && y < height ? work_row(bg, from, y) : beyond;
        for (int i = 0; i < count; i++)
            sum_down(rows + i, sums + i * bg->stride, width);
        for (int i = 0; i < count; i++)
            vote_across(sums + i * bg->stride, quorum, work_row(bg, to, top + i), width);
    }
}

void bg_clean(const bg_model *bg)
{
    /* BG_MASK holds what is reached until the votes write over it. */
    int width = bg->width, height = bg->height;
    memset(work_row(bg, BG_MASK, -1), 1, width);
    memset(work_row(bg, BG_MASK, height), 1, width);
    for (int y = 0; y < height; y++)
        reach_down(work_row(bg, BG_EVIDENCE, y), work_row(bg, BG_MASK, y - 1),
                   work_row(bg, BG_MASK, y), width);
    for (int y = height - 1; y >= 0; y--) {
        uint8_t *evidence = work_row(bg, BG_EVIDENCE, y), *shape = work_row(bg, BG_SCRATCH, y);
        reach_up(evidence, work_row(bg, BG_MASK, y + 1), work_row(bg, BG_MASK, y), shape, width);
        fill_across(evidence, shape, width);
    }
    vote(bg, BG_SCRATCH, BG_MASK, QUORUM);
    vote(bg, BG_MASK, BG_SCRATCH, DILATE);
    vote(bg, BG_SCRATCH, BG_MASK, ERODE);
}

void bg_widen_mask(const bg_model *bg, int by_px)
{
    for (int done_px = 0; done_px < by_px; done_px += 4) {
        vote(bg, BG_MASK, BG_SCRATCH, DILATE);
        vote(bg, BG_SCRATCH, BG_MASK, DILATE);
    }
}
