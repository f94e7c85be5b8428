// The parts of an object file, shared by the files that write and read them.
#pragma once

#include "lib/base/bytes.h"
#include "lib/formats/object.h"

enum { FIRST_OBJECT_VERSION = 1, OBJECT_VERSION = 2, OBJECT_DIGEST_BYTES = 16 };

// An ELF string table that holds each string once. Offset 0 stands for NULL.
typedef struct StringTable {
    GByteArray *bytes;
    GHashTable *offsets; // the keys are borrowed
} StringTable;
uint32_t strings_add(StringTable *strings, const char *text);

// .text and .operands. Decoding checks the form alone; see object_flaw for the meaning.
void code_encode(const Object *object, GByteArray *text, GByteArray *operands);
bool code_decode(Object *object, Cursor text, Cursor operands);

// .tables: all else that an Object holds. It is read after the code.
void tables_write(const Object *object, GByteArray *out, StringTable *strings);
bool tables_read(Object *object, Cursor in, Cursor strings);

// Source lines for other people's tools.
void dwarf_write(const Object *object, GByteArray *info, GByteArray *abbreviations,
                 GByteArray *lines, GByteArray *ranges);

// The checksum that ends the file, of the `size` bytes before it.
void object_digest(const void *data, size_t size, uint8_t digest[OBJECT_DIGEST_BYTES]);
