// Any text is refused, or gives an object that loads and whose disassembly gives the same bytes.
#include "assembler/assembler.h"
#include "lib/base/source.h"

static GBytes *assemble_text(const char *text, size_t size, Diagnostics *diagnostics) {
    g_autoptr(Source) source = source_from_text("k.yeti", text, size, diagnostics);
    g_autoptr(Object) object = source ? assemble(source, NULL, diagnostics) : NULL;
    return object ? object_to_elf(object) : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(GBytes) first = assemble_text((const char *)data, size, diagnostics);
    g_assert(!first == !!diagnostics->errors);
    if (!first) return 0;
    g_autoptr(Object) object = object_from_elf(first, "k.o", diagnostics);
    if (!object) g_error("%s", diagnostics->text->str);
    g_autoptr(GString) text = disassemble(object, "k.o", diagnostics);
    if (!text) return 0;
    g_autoptr(GBytes) second = assemble_text(text->str, text->len, diagnostics);
    if (!second || !g_bytes_equal(first, second))
        g_error("%s%s", text->str, diagnostics->text->str);
    return 0;
}
