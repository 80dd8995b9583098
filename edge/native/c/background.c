/* The camera's background model. */
#include <math.h>

#include "simd.h"

#include "kernels.h"

void background_apply(const uint8_t *image, float *mean, const uint8_t *held, uint8_t *mask,
                      size_t pixels, int channels, float rate, float absorb_rate)
{
    float offset = 0;
    for (int pass = 0; pass < 2; pass++) {
        float sum = 0, count = 1;
        for (size_t i = 0; i < pixels * channels; i += 7) {
            float difference = image[i] - mean[i];
            if (fabsf(difference - offset) < (pass ? 10 : 40))
                sum += difference, count++;
        }
        offset = sum / count;
    }
    for (size_t i = 0; i < pixels; i++) {
        int moving = 0;
        for (size_t c = i * channels; c < (i + 1) * channels; c++)
            moving |= fabsf(image[c] - mean[c] - offset) > 16;
        float step = moving ? (held[i] ? 0 : absorb_rate) : rate;
        for (size_t c = i * channels; c < (i + 1) * channels; c++)
            mean[c] += step * (image[c] - mean[c]);
        mask[i] = moving ? 255 : 0;
    }
}
