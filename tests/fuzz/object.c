// Any file is refused, or gives an object that can be used. The checksum is mended first, so that
// mutations reach the checks behind it.
#include "assembler/assembler.h"
#include "lib/formats/object_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *bytes = g_memdup2(data, size);
    if (size >= OBJECT_DIGEST_BYTES)
        object_digest(bytes, size - OBJECT_DIGEST_BYTES, bytes + size - OBJECT_DIGEST_BYTES);
    g_autoptr(GBytes) elf = g_bytes_new_take(bytes, size);
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Object) object = object_from_elf(elf, "k.o", diagnostics);
    if (!object) return 0;
    uint16_t words[MAPPED_END];
    object_initial_words(object, 0, MAPPED_END, words);
    g_assert(object_free_words(object) < MEMORY_WORDS);
    GString *text = disassemble(object, "k.o", diagnostics);
    if (text) g_string_free(text, true);
    return 0;
}
