// DWARF 3: one compilation unit with a line table. Addresses count words, as they do in listings.
#include "lib/formats/object_file.h"

#include <string.h>

enum { DWARF_VERSION = 3, ADDRESS_BYTES = 4, LENGTH_BYTES = 4 };

// The few codes that we use; <dwarf.h> comes with libdw, which nothing else needs.
enum { DW_TAG_compile_unit = 0x11, DW_CHILDREN_no = 0 };
enum {
    DW_AT_name = 0x03,
    DW_AT_stmt_list = 0x10,
    DW_AT_low_pc,
    DW_AT_high_pc,
    DW_AT_comp_dir = 0x1b
};
enum { DW_FORM_addr = 0x01, DW_FORM_data4 = 0x06, DW_FORM_string = 0x08 };
enum { DW_LNS_copy = 1, DW_LNS_advance_pc, DW_LNS_advance_line, DW_LNS_set_file };
enum { DW_LNE_end_sequence = 1, DW_LNE_set_address };

static uint32_t open_length(GByteArray *out) {
    bytes_put(out, 0, LENGTH_BYTES);
    return out->len;
}

static void close_length(GByteArray *out, uint32_t start) {
    uint32_t length = out->len - start;
    memcpy(out->data + start - LENGTH_BYTES, &length, LENGTH_BYTES);
}

static void put_signed_leb128(GByteArray *out, int64_t value) {
    for (; value < -0x40 || value > 0x3f; value >>= 7) bytes_put(out, value | 0x80, 1);
    bytes_put(out, value & 0x7f, 1);
}

#define PUT_BYTES(out, ...)                                                                        \
    g_byte_array_append(out, (const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static void write_unit(const Object *object, GByteArray *info, GByteArray *abbreviations) {
    PUT_BYTES(abbreviations, 1, DW_TAG_compile_unit, DW_CHILDREN_no);
    PUT_BYTES(abbreviations, DW_AT_comp_dir, DW_FORM_string);
    PUT_BYTES(abbreviations, DW_AT_name, DW_FORM_string, DW_AT_stmt_list, DW_FORM_data4);
    PUT_BYTES(abbreviations, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_addr, 0, 0, 0);

    const Location *outermost = object->locations[0];
    while (outermost->caller) outermost = outermost->caller;
    uint32_t start = open_length(info);
    bytes_put(info, DWARF_VERSION, 2);
    bytes_put(info, 0, 4); // the abbreviations' offset
    PUT_BYTES(info, ADDRESS_BYTES, 1);
    bytes_put_string(info, "."); // the same bytes from any folder
    bytes_put_string(info, outermost->file);
    bytes_put(info, 0, 4); // the line table's offset
    bytes_put(info, object->origin, ADDRESS_BYTES);
    bytes_put(info, object_address(object, object->code_count), ADDRESS_BYTES);
    close_length(info, start);
}

// Lists the files, and numbers them from 1 in `files`.
static void write_line_header(const Object *object, GByteArray *out, GHashTable *files) {
    bytes_put(out, DWARF_VERSION, 2);
    uint32_t start = open_length(out);
    PUT_BYTES(out, INSTRUCTION_WORDS, true, 0, 1); // least step, is_stmt, line base, line range
    PUT_BYTES(out, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1); // the standard opcodes' operands
    PUT_BYTES(out, 0);                                      // no directories
    for (uint32_t i = 0; i < object->code_count; i++) {
        const char *file = object->locations[i]->file;
        if (i && file == object->locations[i - 1]->file) continue;
        if (g_hash_table_contains(files, file)) continue;
        g_hash_table_insert(files, (char *)file, GUINT_TO_POINTER(g_hash_table_size(files) + 1));
        bytes_put_string(out, file);
        PUT_BYTES(out, 0, 0, 0); // directory, time and size
    }
    PUT_BYTES(out, 0);
    close_length(out, start);
}

static void advance(GByteArray *out, uint32_t instructions) {
    PUT_BYTES(out, DW_LNS_advance_pc);
    bytes_put_leb128(out, instructions);
}

static void write_lines(const Object *object, GByteArray *out) {
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    uint32_t start = open_length(out);
    write_line_header(object, out, files);
    PUT_BYTES(out, 0, 1 + ADDRESS_BYTES, DW_LNE_set_address);
    bytes_put(out, object->origin, ADDRESS_BYTES);
    Location row = {.line = 1};
    uint32_t row_index = 0;
    for (uint32_t i = 0; i < object->code_count; i++) {
        const Location *location = object->locations[i];
        if (location->file != row.file && g_strcmp0(location->file, row.file) != 0) {
            PUT_BYTES(out, DW_LNS_set_file);
            bytes_put_leb128(out, GPOINTER_TO_UINT(g_hash_table_lookup(files, location->file)));
        } else if (location->line == row.line) {
            continue;
        }
        advance(out, i - row_index);
        PUT_BYTES(out, DW_LNS_advance_line);
        put_signed_leb128(out, (int64_t)location->line - row.line);
        PUT_BYTES(out, DW_LNS_copy);
        row = *location;
        row_index = i;
    }
    advance(out, object->code_count - row_index);
    PUT_BYTES(out, 0, 1, DW_LNE_end_sequence);
    close_length(out, start);
}

// elfutils finds an address's unit only through this table.
static void write_ranges(const Object *object, GByteArray *out) {
    enum { RANGES_VERSION = 2, PAIR_BYTES = 2 * ADDRESS_BYTES };
    uint32_t start = open_length(out);
    bytes_put(out, RANGES_VERSION, 2);
    bytes_put(out, 0, 4);             // the unit's offset
    PUT_BYTES(out, ADDRESS_BYTES, 0); // no segments
    while (out->len % PAIR_BYTES) PUT_BYTES(out, 0);
    bytes_put(out, object->origin, ADDRESS_BYTES);
    bytes_put(out, object->code_count * INSTRUCTION_WORDS, ADDRESS_BYTES);
    for (int i = 0; i < PAIR_BYTES; i++) PUT_BYTES(out, 0);
    close_length(out, start);
}

void dwarf_write(const Object *object, GByteArray *info, GByteArray *abbreviations,
                 GByteArray *lines, GByteArray *ranges) {
    write_unit(object, info, abbreviations);
    write_lines(object, lines);
    write_ranges(object, ranges);
}
