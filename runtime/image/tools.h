// What the commands that work on image files share.
#pragma once

#include "lib/base/arguments.h"
#include "runtime/data/memories.h"
#include "runtime/data/selection.h"

// clang-format off
#define MAP_TERM {"map", "FILE", "the image's map", .required = true}
#define SYMBOL_TERM {"symbol", "NAME", "the symbol, as the map names it", .required = true}
#define ORDER_TERM {"order", "\"D ...\"", "its dimensions, slowest first; the map's by default", .required = false}
#define NOTE_TERM {"note", "FILE", "paint's note; not needed", .required = false}
// clang-format on

// Opens an image, and refuses `map_path`, unless that is NULL, if it is not the image's map.
Image *open_image(const char *path, const char *map_path, Diagnostics *diagnostics);

// A machine that is to be read or written, and not run.
Machine *machine_for_image(Image *image, Diagnostics *diagnostics);

// The symbol that a command's `symbol=` and `order=` choose.
Selection *select_symbol(const Image *image, const Arguments *arguments, Diagnostics *diagnostics);

// Checks an image, and its map as open_image does, then copies it to `to`. The image must fit in a
// fabric of the given size.
ExitStatus check_and_copy(const char *from, const char *to, const char *map_path, uint64_t width,
                          uint64_t height, Diagnostics *diagnostics);
