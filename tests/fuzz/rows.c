// Any test.rc is refused, or gives each row that is chosen a folder of its own. The first line of
// the input is the choice, as in TEST=.
#include "runtime/rows/rows.h"
#include "lib/base/source.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data, *end = memchr(text, '\n', size);
    if (!end) return -1;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autofree char *choice = g_strndup(text, end - text);
    g_autoptr(Source) source = source_from_text("test.rc", end, text + size - end, diagnostics);
    GArray *rows = source ? rows_parse(arena, source, diagnostics) : NULL;
    bool chosen = rows && rows_choose(arena, rows, choice, size % 2, diagnostics);
    g_assert(chosen == !diagnostics->errors);
    GHashTable *folders = arena_table(arena, g_str_hash, g_str_equal);
    for (guint i = 0; chosen && i < rows->len; i++) {
        const char *name = g_array_index(rows, TestRow, i).name;
        g_assert(!name || (!strchr(name, '/') && g_hash_table_add(folders, (char *)name)));
    }
    return 0;
}
