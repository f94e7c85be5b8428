// Turns each attachment of code into a KernelInstance: finds its source, and fills in its
// geo-variables.
#pragma once

#include "compiler/paint/walk.h"

typedef struct InstanceTable {
    Painting *painting;
    GHashTable *paths;        // for each attachment
    GHashTable *found;        // paths, by the layout file and the kernel's name
    GHashTable *first_use[2]; // attachments by path; of code, then of overlays
    GHashTable *by_text;
} InstanceTable;

InstanceTable instance_table_new(Painting *painting);

// NULL after errors.
const KernelInstance *instance_for(InstanceTable *instances, const Region *attachment,
                                   const GeoBinding *bindings);
