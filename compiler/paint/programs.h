// Turns each attachment of code into a Program: finds its source, and fills in its geo-variables.
#pragma once

#include "compiler/paint/walk.h"

typedef struct Programs {
    Painting *painting;
    GHashTable *paths;        // for each attachment
    GHashTable *found;        // paths, by the layout file and the kernel's name
    GHashTable *first_use[2]; // attachments by path; of code, then of overlays
    GHashTable *by_text;
} Programs;

Programs programs_new(Painting *painting);

// NULL after errors.
const Program *program_for(Programs *programs, const Region *attachment, const Binding *bindings);
