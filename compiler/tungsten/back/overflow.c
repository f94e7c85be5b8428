// Tells the user what fills the memory of a kernel that does not fit.
#include "compiler/tungsten/back/placement.h"

static void add_row(GString *table, uint64_t words, const char *what, Span span) {
    g_string_append_printf(table, "\n%10" G_GUINT64_FORMAT "  %s", words, what);
    if (span.source) g_string_append_printf(table, " (%s:%u)", span.source->path, span_line(span));
}

void report_memory(const Assembly *assembly) {
    enum { MOST_ROWS = 10 };
    const Module *module = assembly->module;
    find_placed(assembly);
    g_ptr_array_sort(assembly->placed, larger_storage_first);
    g_autoptr(GString) table = g_string_new(NULL);
    uint64_t code = (uint64_t)INSTRUCTION_WORDS * assembly->code_count, data = 0, rest = 0;
    Span blamed = ((Routine *)module->routines->pdata[0])->site->span;
    int rows = 0;
    EACH (Storage, storage, assembly->placed) {
        if (storage->kind != STORAGE_PLAIN && storage->address >= MEMORY_WORDS) continue;
        Span span = storage->variable ? storage->variable->span : NO_SPAN;
        if (!rows && span.source && storage->words >= code) blamed = span;
        data += storage->words;
        if (rows++ < MOST_ROWS)
            add_row(table, storage->words, storage->name, span);
        else
            rest += storage->words;
    }
    uint64_t descriptors = descriptor_words(assembly), total = data + descriptors + code;
    if (rest) add_row(table, rest, "other data", NO_SPAN);
    if (descriptors) add_row(table, descriptors, "descriptors", NO_SPAN);
    add_row(table, code, "code", NO_SPAN);
    diag_error(module->diagnostics, blamed,
               "the kernel does not fit in memory: it needs %" G_GUINT64_FORMAT
               " words, and a PE has %d",
               total, MEMORY_WORDS);
    diag_note(module->diagnostics, NO_SPAN, "what fills memory, in words:%s", table->str);
    if (total <= MEMORY_WORDS)
        diag_hint(module->diagnostics,
                  "no gap between the arrays that `address` pins is wide enough");
}
