/* Weighs each pixel against its Gaussian, and asks whether light alone could explain a change.
 *
 * Shadows and lamps scale a surface smoothly, and keep its texture and hue. So a change is CERTAIN
 * only where it brings or hides an edge, alters the hue, or is darker than a shadow. Any other
 * change, and any faint one, is DOUBTFUL; or none, if the texture or colour of the surface plainly
 * shows through. Each test has a quick first pass, and skips the blocks where that finds nothing.
 */
#include <string.h>

#include "background.h"

#define EDGE_SHARE 6500  /* of 65536 of the level: the step in a shadow's border stays below */
#define EDGE_FLOOR 3     /* levels */
#define DARKEST_SHADOW 6 /* sixteenths of the lit level */
#define LEAST_TEXTURE 8  /* levels across two details */
#define LEAST_COLOUR 8   /* on a greyer surface, a grey coat looks just like a shadow */
#define HUE_SHARE 24000  /* of 65536 of a surface's colour: a shadow changes it by less */

INLINE int is_blank(const uint8_t *block)
{
    uint64_t any = 0;
    for (int at = 0; at < BLOCK; at += 8) {
        uint64_t word;
        memcpy(&word, block + at, 8);
        any |= word;
    }
    return !any;
}

/* Leaves the size of each certain change in BG_SCRATCH. */
KERNEL(weigh_luma, (const bg_model *bg, int y), (bg, y))
{
    const uint8_t *luma = work_row(bg, BG_LUMA, y), *due_luma = work_row(bg, BG_DUE_LUMA, y);
    const uint8_t *limit = work_row(bg, BG_LUMA_LIMIT, y);
    uint8_t *evidence = work_row(bg, BG_EVIDENCE, y), *strength = work_row(bg, BG_SCRATCH, y);
    ptrdiff_t across = detail_px(bg), down = across * bg->stride, width = bg->width;

    VECTOR_FOR (ptrdiff_t x = 0; x < width; x++) {
        uint8_t change = distance8(luma[x], due_luma[x]);
        evidence[x] = change > (uint8_t)(limit[x] >> 1);
        strength[x] = change & all_if(change > limit[x]);
    }
    for (ptrdiff_t start = 0; start < width; start += BLOCK) {
        if (is_blank(strength + start))
            continue;
        VECTOR_FOR (ptrdiff_t x = start; x < start + BLOCK; x++) {
            int16_t seen = luma[x], seen_quarter = seen >> 2;
            int16_t due = due_luma[x], due_quarter = due >> 2;
            int16_t seen_dx = luma[x + across] - luma[x - across];
            int16_t seen_dy = luma[x + down] - luma[x - down];
            int16_t due_dx = due_luma[x + across] - due_luma[x - across];
            int16_t due_dy = due_luma[x + down] - due_luma[x - down];

            /* The step in seen / due, multiplied out so that nothing is divided. */
            int16_t edge = max16(abs16(seen_dx * due_quarter - due_dx * seen_quarter),
                                 abs16(seen_dy * due_quarter - due_dy * seen_quarter));
            /* No shadow makes a pixel brighter, so half the step will do there. */
            int16_t soft = high16(seen < due ? due : due >> 1, EDGE_SHARE) + EDGE_FLOOR;
            int16_t sharp = edge > (int16_t)(max16(limit[x], soft) * due_quarter);
            int16_t dark = (int16_t)(seen * 16) < (int16_t)(due * DARKEST_SHADOW);
            int16_t texture = max16(abs16(due_dx), abs16(due_dy));
            int16_t shows_through = (strength[x] != 0) & (texture > LEAST_TEXTURE) &
                                    (edge < (int16_t)(texture * seen_quarter) >> 2);
            evidence[x] &= !shows_through;
            strength[x] &= all_if((sharp | dark) & !shows_through);
        }
    }
}

KERNEL(weigh_chroma, (const bg_model *bg, int y), (bg, y))
{
    const uint8_t *luma = work_row(bg, BG_LUMA, y), *due_luma = work_row(bg, BG_DUE_LUMA, y);
    const uint8_t *blue = work_row(bg, BG_BLUE, y), *due_blue = work_row(bg, BG_DUE_BLUE, y);
    const uint8_t *red = work_row(bg, BG_RED, y), *due_red = work_row(bg, BG_DUE_RED, y);
    const uint8_t *limit = work_row(bg, BG_CHROMA_LIMIT, y);
    uint8_t *evidence = work_row(bg, BG_EVIDENCE, y), *strength = work_row(bg, BG_SCRATCH, y);
    uint8_t *changed = work_row(bg, BG_SCRATCH, -BG_MARGIN); /* a spare row */
    ptrdiff_t width = bg->width;

    VECTOR_FOR (ptrdiff_t x = 0; x < width; x++) {
        uint8_t change = max8(distance8(blue[x], due_blue[x]), distance8(red[x], due_red[x]));
        changed[x] = change & all_if(change > limit[x]);
    }
    for (ptrdiff_t start = 0; start < width; start += BLOCK) {
        if (is_blank(changed + start) && is_blank(strength + start))
            continue;
        VECTOR_FOR (ptrdiff_t x = start; x < start + BLOCK; x++) {
            int16_t seen = luma[x] >> 1, due = due_luma[x] >> 1;
            int16_t hue = max16(abs16((blue[x] - NEUTRAL) * due - (due_blue[x] - NEUTRAL) * seen),
                                abs16((red[x] - NEUTRAL) * due - (due_red[x] - NEUTRAL) * seen));
            int16_t certain = (changed[x] != 0) & (hue > (int16_t)(limit[x] * max16(seen, due)));
            uint8_t own = max8(changed[x], distance8(luma[x], due_luma[x]));
            int16_t colour = max8(distance8(due_blue[x], NEUTRAL), distance8(due_red[x], NEUTRAL));
            int16_t shaded = (strength[x] != 0) & (seen < due) & ((int16_t)(2 * seen) > due) &
                             (colour >= LEAST_COLOUR) & (hue < high16(colour * seen, HUE_SHARE));
            evidence[x] &= !shaded;
            strength[x] = max8(strength[x] & all_if(!shaded), own & all_if(certain));
        }
    }
}

INLINE int rim_px(const bg_model *bg) { return detail_px(bg) + 2; }

/* Blur and colour bleeding make a body too fat. Its outline is taken to be where the change has
 * fallen to three eighths of what it is just inside. */
KERNEL(trim_rims, (const bg_model *bg, int y), (bg, y))
{
    const uint8_t *strength = work_row(bg, BG_SCRATCH, y);
    uint8_t *evidence = work_row(bg, BG_EVIDENCE, y);
    ptrdiff_t across = rim_px(bg), down = across * bg->stride, width = bg->width;
    VECTOR_FOR (ptrdiff_t x = 0; x < width; x++) {
        uint8_t inside = max8(max8(strength[x - across], strength[x + across]),
                              max8(strength[x - down], strength[x + down]));
        uint8_t outline = (inside >> 1) - (inside >> 3);
        evidence[x] |= (strength[x] != 0) | (all_if(strength[x] > outline) & CERTAIN);
    }
}

void bg_classify(const bg_model *bg)
{
    /* Trimming follows a few rows behind, while they are still in the cache. */
    for (int y = 0; y < bg->height + rim_px(bg); y++) {
        if (y < bg->height)
            weigh_luma(bg, y);
        if (y < bg->height && bg->channels == 3)
            weigh_chroma(bg, y);
        if (y >= rim_px(bg))
            trim_rims(bg, y - rim_px(bg));
    }
}
