// What the parts of the listing's writer share.
#pragma once

#include "compiler/tungsten/back/assembly.h"

typedef struct Listing {
    GString *out;
    Assembly *assembly;
    GHashTable *names;    // those taken, each with the last suffix that was tried on it
    const char **symbols; // by storage id
    GHashTable *remarked; // the sites whose remark is written
    GHashTable *begun;    // the statements whose first instruction is written
    const Site *shown;    // whose source line was last shown
} Listing;

// listing.c
// `wanted`, or something like it that nothing else is called.
const char *unique_name(Listing *listing, const char *wanted);
// The address `storage + offset`; the storage may be NULL.
void write_address(Listing *listing, const Storage *storage, uint32_t offset);
void write_operand(Listing *listing, const AsmOperand *operand, const char *hex_prefix);
void write_site(GString *out, const Site *site); // and the end of the line

// declarations.c
void write_declarations(Listing *listing);
void write_dimensions(GString *out, const Type *type);

// debug.c
void write_variables(Listing *listing);
