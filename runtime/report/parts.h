// The data that the page's scripts read. page/data.js describes it from their side.
#pragma once

#include "lib/base/headroom.h"
#include "runtime/profile/critical_path.h"
#include "runtime/report/report.h"

#include <jansson.h>

// An array that holds each value once.
typedef struct Catalog {
    json_t *values, *indices;
} Catalog;

Catalog catalog_new(void);
// -1 if there is no value under `key`.
json_int_t catalog_find(const Catalog *catalog, const char *key);
// Takes `value`, and returns its index.
json_int_t catalog_add(Catalog *catalog, const char *key, json_t *value);
// Frees the catalog, and hands over its array.
json_t *catalog_finish(Catalog *catalog);

// What the parts share while they are written.
typedef struct Report {
    const ReportSubject *subject;
    const CriticalPath *path; // NULL without a journal
    Catalog places, files;
    GHashTable *located; // Locations to 1 + their places
    size_t source_bytes_left;
} Report;

// The kernels, their listings, and the cycles at each place in their sources.
json_t *report_code(Report *report);
// The layout, and what each PE did.
json_t *report_mesh(const ReportSubject *subject);
// How the run ended, and where its threads were left.
json_t *report_ending(Report *report);
// Each is null without a journal.
json_t *report_timeline(Machine *machine);
json_t *report_path(Report *report);
// The values of symbols and recordings. NULL if a recording cannot be read.
json_t *report_fields(const ReportSubject *subject, Diagnostics *diagnostics);

// The index of a source line with its callers, or -1.
json_int_t report_place(Report *report, const Location *location);

// Bytes that are not UTF-8 are replaced.
json_t *report_text(const char *text);

// Deflated, in base 64. Numbers are stored as every low byte, then every next byte, and so on.
json_t *report_bytes(const uint8_t *bytes, size_t size);
json_t *report_numbers(const uint64_t *numbers, size_t count);

// A number for each PE of the fabric, row by row, makes a plane. These give its length, a PE's
// place in it, and its cycles as report_numbers does. On a large mesh those keep only their first
// digits.
static inline size_t plane_size(const Layout *layout) {
    return (size_t)(layout->width - layout->left) * (layout->height - layout->top);
}
static inline size_t plane_index(const Layout *layout, uint32_t x, uint32_t y) {
    return (size_t)(y - layout->top) * (layout->width - layout->left) + x - layout->left;
}
json_t *report_cycles(const Layout *layout, uint64_t *plane);

enum { MOST_EXACT_PES = 1 << 16, ROUNDED_BITS = 8 };
