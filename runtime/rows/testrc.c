// The steps of test.mk. make runs the rows as its own jobs, so each step is a call of its own.
#include "lib/base/arguments.h"
#include "lib/base/source.h"
#include "runtime/rows/runner.h"

#include <stdio.h>
#include <string.h>

#define ROWS_FILE "test.rc"

// A project without the file has one row, which sets nothing.
static Source *load_rows(Diagnostics *diagnostics) {
    if (g_file_test(ROWS_FILE, G_FILE_TEST_EXISTS))
        return source_load(ROWS_FILE, NO_SPAN, diagnostics);
    return source_from_text(ROWS_FILE, "default", strlen("default"), diagnostics);
}

// An empty `$()` keeps a backslash from escaping, and `;;` from ending the line.
static void print_for_make(const char *line) {
    g_autoptr(GString) escaped = g_string_new(line);
    g_string_replace(escaped, "\\", "\\$()", 0);
    g_string_replace(escaped, "#", "\\#", 0);
    g_string_replace(escaped, ";", ";$()", 0);
    printf("%s;;", escaped->str);
}

// The terms spare `run` from reading and choosing among all the rows again.
static void print_plan(const GArray *rows) {
    const TestRow *first = (const TestRow *)rows->data, *end = first + rows->len;
    g_autoptr(GString) line = g_string_new(NULL);
    for (const TestRow *row = first; row < end; row++) {
        if (!row->name) continue;
        g_autofree char *name = g_shell_quote(row->name), *test = g_shell_quote(row->test);
        g_string_printf(line, "test_row_%d := line=%d name=%s test=%s", row->number, row->line,
                        name, test);
        g_string_replace(line, "$", "$$", 0);
        print_for_make(line->str);
    }
    printf("test_rows :=");
    for (const TestRow *row = first; row < end; row++)
        if (row->name) printf(" %d", row->number);
    printf(";;\n");
}

static bool run_row(Arena *arena, const Source *source, const Arguments *arguments,
                    Diagnostics *diagnostics) {
    uint64_t number = 1, line = 1;
    TestRow row;
    if (!argument_number(arguments, "row", 1, INT32_MAX, &number, diagnostics) ||
        !argument_number(arguments, "line", 1, source->line_starts->len, &line, diagnostics) ||
        !row_parse(arena, source, (int)line, &row, diagnostics))
        return false;
    row.number = (int)number;
    row.name = argument(arguments, "name") ?: "1";
    row.test = argument(arguments, "test") ?: row.name;
    MakeProject project = {argument(arguments, "make") ?: "make",
                           argument(arguments, "makefile") ?: "Makefile",
                           argument_list(arguments, "keep")};
    return row_run(&row, &project, diagnostics);
}

static bool give_verdict(const GArray *rows, Diagnostics *diagnostics) {
    int chosen = 0, failed = 0;
    for (guint i = 0; i < rows->len; i++) {
        const TestRow *row = &g_array_index(rows, TestRow, i);
        chosen += row->name != NULL;
        failed += row->name && !row_passed(row);
    }
    return !failed || diag_error(diagnostics, NO_SPAN, "%d of %d rows failed", failed, chosen);
}

static bool take_step(const Arguments *arguments, Diagnostics *diagnostics) {
    if (argument(arguments, "clean")) return rows_clean(diagnostics);
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Source) source = load_rows(diagnostics);
    if (!source) return false;
    if (argument(arguments, "run")) return run_row(arena, source, arguments, diagnostics);
    GArray *rows = rows_parse(arena, source, diagnostics);
    if (!rows) return false;
    const GPtrArray *defaults = g_array_index(rows, TestRow, 0).settings;
    for (guint i = 0; i < defaults->len && argument(arguments, "plan"); i++)
        print_for_make(defaults->pdata[i]);
    if (!rows_choose(arena, rows, argument(arguments, "test"), argument(arguments, "optional"),
                     diagnostics))
        return false;
    if (argument(arguments, "verdict")) return give_verdict(rows, diagnostics);
    print_plan(rows);
    return true;
}

static ExitStatus run(const Arguments *arguments, Diagnostics *diagnostics) {
    int steps = !!argument(arguments, "plan") + !!argument(arguments, "run") +
                !!argument(arguments, "verdict") + !!argument(arguments, "clean");
    if (steps != 1)
        return command_line_error(diagnostics, "give one of 'plan', 'run', 'verdict' and 'clean'");
    return take_step(arguments, diagnostics) ? EXIT_DONE : EXIT_BAD_INPUT;
}

int main(int argc, char **argv) {
    const Term terms[] = {
        {.name = "plan", .help = "step: print, for make, the defaults and the chosen rows"},
        {.name = "run", .help = "step: run one row, and print its result"},
        {.name = "verdict", .help = "step: fail unless every chosen row passed"},
        {.name = "clean", .help = "step: remove the rows' folders and results"},
        {"test", "WORDS", "choose rows by label, number or wildcard; all by default",
         .required = false},
        {.name = "optional", .help = "a word of 'test' may choose no row"},
        {"row", "N", "the row to run", .required = false},
        {"line", "N", "its line of " ROWS_FILE, .required = false},
        {"name", "NAME", "it runs in test-NAME", .required = false},
        {"keep", "KEY", "a variable that a row may not change", .repeats = true},
        {"make", "PROGRAM", "the make to run it with", .required = false},
        {"makefile", "FILE", "the project's Makefile", .required = false},
        {0},
    };
    Command command = {"testrc", "Run the rows of test.rc, on behalf of test.mk.", terms, run};
    return command_main(&command, argc, argv);
}
