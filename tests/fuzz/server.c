// The language server survives any session, in a folder with any kernel, layout, test.rc and
// Makefile. Form feeds part the input into the session and those files. The session has a message
// on each line, in which `@` stands for the folder's URI.
#include "runtime/host/command/subcommands.h"
#include "tests/fuzz/scratch.h"

#include <stdio.h>

// A line that starts like a header is sent as it is.
static void put_session(const char *text, const char *folder) {
    g_autofree char *uri = g_filename_to_uri(folder, NULL, NULL);
    g_autoptr(GString) whole = g_string_new(text), session = g_string_new(NULL);
    g_string_replace(whole, "@", uri, 0);
    for (char *rest = whole->str, *line; (line = strsep(&rest, "\n"));) {
        if (*line != 'C')
            g_string_append_printf(session, "Content-Length: %zu\r\n\r\n", strlen(line));
        g_string_append(session, line);
    }
    put_file("session", session->str, -1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const files[] = {"k.w", "bench.paint", "test.rc", "Makefile"};
    g_autofree char *text = g_strndup((const char *)data, size);
    if (!*text || may_leave_folder(data, size) || strcasestr(text, "file:") || strstr(text, "=/"))
        return -1;
    g_auto(Scratch) scratch = scratch_enter();
    g_auto(GStrv) parts = g_strsplit(text, "\f", 1 + G_N_ELEMENTS(files));
    put_session(parts[0], scratch.folder);
    for (size_t i = 1; parts[i]; i++) put_file(files[i - 1], parts[i], -1);
    g_assert(freopen("session", "r", stdin));
    tungsten_lsp(1, (char *[]){"lsp", NULL});
    return 0;
}
