// The steps of test.mk. make runs the rows as its own jobs, so each step is a call of its own.
#include "lib/arguments.h"
#include "lib/source.h"
#include "runtime/rows/runner.h"

#include <stdio.h>
#include <string.h>

#define ROWS_FILE "test.rc"

// A project without the file has one row, which sets nothing.
static GArray *load_rows(Arena *arena, Diagnostics *diagnostics) {
    g_autoptr(Source) source =
        g_file_test(ROWS_FILE, G_FILE_TEST_EXISTS)
            ? source_load(ROWS_FILE, NO_SPAN, diagnostics)
            : source_from_text(ROWS_FILE, "default", strlen("default"), diagnostics);
    GArray *rows = source ? rows_parse(arena, source, diagnostics) : NULL;
    if (!rows || rows->len) return rows;
    diag_error(diagnostics, NO_SPAN, ROWS_FILE " has no rows");
    return NULL;
}

// An empty `$()` keeps a backslash from escaping, and `;;` from ending the line.
static void print_defaults(const Row *row) {
    for (guint i = 0; i < row->settings->len; i++) {
        g_autoptr(GString) setting = g_string_new(row->settings->pdata[i]);
        g_string_replace(setting, "\\", "\\$()", 0);
        g_string_replace(setting, "#", "\\#", 0);
        g_string_replace(setting, ";", ";$()", 0);
        printf("%s;;", setting->str);
    }
}

static void print_plan(const GArray *rows) {
    printf("test_rows :=");
    for (guint i = 0; i < rows->len; i++)
        if (g_array_index(rows, Row, i).name) printf(" %u", i + 1);
    printf(";;\n");
}

static bool run_row(const GArray *rows, const Arguments *arguments, Diagnostics *diagnostics) {
    uint64_t number = 1;
    if (!argument_number(arguments, "row", 1, rows->len, &number, diagnostics)) return false;
    const Row *row = &g_array_index(rows, Row, number - 1);
    if (!row->name)
        return diag_error(diagnostics, NO_SPAN, "row %d is not among those chosen", row->number);
    const char *make = argument(arguments, "make"), *makefile = argument(arguments, "makefile");
    Project project = {make ? make : "make", makefile ? makefile : "Makefile",
                       argument_list(arguments, "keep")};
    return row_run(row, &project, diagnostics);
}

static bool give_verdict(const GArray *rows, Diagnostics *diagnostics) {
    int chosen = 0, failed = 0;
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        chosen += row->name != NULL;
        failed += row->name && !row_passed(row);
    }
    return !failed || diag_error(diagnostics, NO_SPAN, "%d of %d rows failed", failed, chosen);
}

static bool take_step(const Arguments *arguments, Diagnostics *diagnostics) {
    if (argument(arguments, "clean")) return rows_clean(diagnostics);
    g_autoptr(Arena) arena = arena_new();
    GArray *rows = load_rows(arena, diagnostics);
    if (!rows) return false;
    if (argument(arguments, "plan")) print_defaults(&g_array_index(rows, Row, 0));
    if (!rows_choose(arena, rows, argument(arguments, "test"), diagnostics)) return false;
    if (argument(arguments, "run")) return run_row(rows, arguments, diagnostics);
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
        {"row", "N", "the row to run", .required = false},
        {"keep", "KEY", "a variable that a row may not change", .repeats = true},
        {"make", "PROGRAM", "the make to run it with", .required = false},
        {"makefile", "FILE", "the project's Makefile", .required = false},
        {0},
    };
    Command command = {"testrc", "Run the rows of test.rc, on behalf of test.mk.", terms, run};
    return command_main(&command, argc, argv);
}
