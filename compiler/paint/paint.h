// A layout, or one kernel on one PE, to a machine image.
#pragma once

#include "lib/formats/image.h"

typedef struct PaintOptions {
    // NULL-terminated lists; each may be NULL.
    const char *const *settings;       // "NAME=VALUE"
    const char *const *library_paths;  // need not exist
    const char *const *compiler_words; // for compile_option_parse
    bool map_registers;                // list the hardware registers in the map too
    bool for_vendor_flow;              // an unknown compiler word may be the vendor's
    bool prefer_yeti;                  // look for k.yeti before k.w
    int threads;                       // for compiling; 0 for the usable cores

    // If not NULL, gains the Yeti text of each of the image's kernels; the caller frees them.
    GPtrArray *listings;

    // For an editor; each may be NULL.
    GHashTable *unsaved; // for source_open
    const struct EvaluationObserver *observer;
} PaintOptions;

// `path` is a .paint file, or a .w or .yeti kernel. A kernel goes on PE (0, 0) with its symbols
// unprefixed, and takes the settings itself. Returns NULL after errors.
Image *paint_image(const char *path, const PaintOptions *options, Diagnostics *diagnostics);
