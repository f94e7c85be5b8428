// The files that the `paint` command writes. The vendor's unit 0 declares the hardware's registers,
// so units are numbered from 1 here too.
#pragma once

#include "compiler/paint/painting.h"
#include "lib/base/arguments.h"

#include <stdio.h>

// Refuses two outputs with one name, and any that is named like a source: after an error in the
// layout, there is no knowing which sources it would have read.
bool check_output_names(const Arguments *arguments, Diagnostics *diagnostics);

// Replaces none until all are written, so that a full disk cannot part an image from its map.
bool write_outputs(const Arguments *arguments, Painting *painting);

// After refused input.
void remove_outputs(const Arguments *arguments, const Painting *painting);

// Each takes a painting that has run, and returns false after errors.
typedef bool OutputWriter(FILE *out, Painting *painting);

OutputWriter write_listing, write_note, write_entry_map, write_region_dump, write_drawing;

// Writes each unit's Yeti into `folder`. Neither function touches any of the `sources`.
bool write_annotations(const char *folder, const GArray *units, const char *const *sources,
                       Diagnostics *diagnostics);
// Removes what earlier runs wrote there, but for the files of the `kept` units, which may be NULL.
void remove_annotations(const char *folder, const GArray *kept, const char *const *sources);

// "kernel-number", to free.
char *unit_key(const GArray *units, guint index);

// Bytes that are not UTF-8 are replaced.
void write_json_string(FILE *out, const char *text, size_t length);
static inline void write_json_text(FILE *out, const char *text) {
    write_json_string(out, text, strlen(text));
}
