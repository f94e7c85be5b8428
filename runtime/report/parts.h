// The data that the page's scripts read. lib/report/data.js describes it from their side.
#pragma once

#include "runtime/report/report.h"

#include <jansson.h>

// The layout, and what each PE did.
json_t *report_mesh(const ReportSubject *subject);

// The kernels, their listings and their sources.
json_t *report_code(const ReportSubject *subject);

// Bytes that are not UTF-8 are replaced.
json_t *report_text(const char *text);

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
