#pragma once

#include "compiler/paint/painting.h"
#include "tests/unit/scratch.h"

// The first initial word of the first symbol of the kernel at (x, y), or -1 if there is no kernel.
static inline int id_at(const Image *image, uint32_t x, uint32_t y) {
    int kernel = layout_at(&image->layout, x, y)->kernel;
    if (kernel == NO_KERNEL) return -1;
    const Object *object = image_kernel(image, kernel)->object;
    uint16_t word = 0;
    object_initial_words(object, object->symbols[0].address, 1, &word);
    return word;
}
