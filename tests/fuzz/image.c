// A checksum would stop every mutation at the door, so the input is also tried as what the blocks
// unpack to: a length, that many bytes of a row's runs, and then the program.
#include "lib/base/bytes.h"
#include "lib/formats/image_program.h"
#include "runtime/data/symbol_copy.h"

enum { MOST_WORDS_MOVED = 1 << 16, MOST_SYMBOLS_MOVED = 16 };

static void move_symbol(Image *image, const char *name, Diagnostics *diagnostics) {
    g_autoptr(Selection) selection = selection_new(&image->map, name, NULL, diagnostics);
    if (!selection || selection->words > MOST_WORDS_MOVED) return;
    g_autofree uint16_t *words = symbol_buffer(selection, diagnostics);
    Memories store = image_memories(image);
    if (symbol_read(&store, selection, words, diagnostics) &&
        symbol_write(&store, selection, words, diagnostics))
        g_assert(symbol_read(&store, selection, words, diagnostics));
}

static void try_unpacked(GBytes *input, Diagnostics *diagnostics) {
    Cursor cursor = cursor_on(input);
    uint32_t length = cursor_u32(&cursor);
    const void *runs = cursor_take(&cursor, length);
    g_autoptr(GBytes) program = g_bytes_new(cursor.at, cursor.left);
    g_autoptr(Image) image = image_new();
    if (image_program_decode(image, program)) return;

    image_start_rows(image);
    image->rows[image->layout.top][ROW_MEMORY] = block_pack(runs, length);
    g_string_free(map_format(&image->map), true);
    for (uint32_t i = 0; i < MIN(image->map.count, MOST_SYMBOLS_MOVED); i++)
        move_symbol(image, image->map.entries[i].name, diagnostics);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(GBytes) input = g_bytes_new_static(data, size);
    image_free(image_open(input, "fuzz.img", diagnostics));
    try_unpacked(input, diagnostics);
    return 0;
}
