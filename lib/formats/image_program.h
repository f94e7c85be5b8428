// The first block of an image file: what Paint made, and no run changes.
#pragma once

#include "lib/formats/image.h"

GBytes *image_program_encode(const Image *image);

// Fills in the layout, the map and the kernels' files. Returns what is wrong with them, or NULL.
const char *image_program_decode(Image *image, GBytes *bytes);
