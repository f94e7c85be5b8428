#include "runtime/host/launch.h"

#include "compiler/tungsten/compile.h"
#include "runtime/simfabric/ranks.h"

#include <stdio.h>
#include <string.h>

enum { VALUES_AT_ONCE = 4096 };

static const char *value_part(const char *pair) { return strchr(pair, '=') + 1; }

static bool are_pairs(const Arguments *arguments, const char *term, Diagnostics *diagnostics) {
    for (const char *const *pair = argument_list(arguments, term); *pair; pair++) {
        if (**pair == '=' || !strchr(*pair, '=') || !*value_part(*pair)) {
            command_line_error(diagnostics, "--%s %s: expected a name, '=' and a value", term,
                               *pair);
            return false;
        }
    }
    return true;
}

static void list_files(Run *run) {
    const Arguments *arguments = run->arguments;
    run_files_read(&run->files, argument(arguments, OPERAND), FILE_PROGRAM);
    for (const char *const *pair = argument_list(arguments, "in"); *pair; pair++)
        if (!is_number_list(value_part(*pair)))
            run_files_read(&run->files, value_part(*pair), FILE_DATA);
    for (const char *const *pair = argument_list(arguments, "out"); *pair; pair++)
        run_files_write(&run->files, value_part(*pair), FILE_DATA);
}

// Kernels that differ only in their settings mostly share theirs, which are given once.
static void print_remarks(const GPtrArray *listings) {
    g_autoptr(GHashTable) earlier = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < listings->len; i++) {
        g_auto(GStrv) remarks = listing_remarks(listings->pdata[i]);
        for (char **remark = remarks; *remark; remark++)
            if (g_hash_table_add(earlier, g_strdup(*remark))) printf("%s\n", *remark);
    }
}

static Session *build(const Run *run, Diagnostics *diagnostics) {
    const Arguments *arguments = run->arguments;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const char *const *flag = argument_list(arguments, "toolflag"); *flag; flag++)
        g_strv_builder_add(builder, *flag);
    bool nans = argument(arguments, "check-nan");
    if (nans || argument(arguments, "check")) g_strv_builder_add(builder, "check");
    if (nans) g_strv_builder_add(builder, "check-nan");
    if (run->insight.debugger) g_strv_builder_add(builder, "debug");
    bool remarks = argument(arguments, "remarks");
    if (remarks) g_strv_builder_add(builder, "remarks");
    g_auto(GStrv) words = g_strv_builder_end(builder);
    PaintOptions paint = {
        .settings = argument_list(arguments, "set"),
        .library_paths = argument_list(arguments, "lib"),
        .compiler_words = (const char *const *)words,
        .threads = run->options.threads,
    };
    Session *session =
        session_open(argument(arguments, OPERAND), &paint, &run->options, diagnostics);
    if (session && remarks) print_remarks(session->listings);
    return session;
}

static Selection *select_named(const Launch *launch, const char *pair, Diagnostics *diagnostics) {
    g_autofree char *name = g_strndup(pair, strcspn(pair, "="));
    return session_select(launch->session, name, diagnostics);
}

static bool load_inputs(const Launch *launch, Diagnostics *diagnostics) {
    bool loaded = true;
    for (const char *const *pair = argument_list(launch->run->arguments, "in"); *pair; pair++) {
        g_autoptr(Selection) selection = select_named(launch, *pair, diagnostics);
        const char *data = value_part(*pair);
        loaded &= selection && (is_number_list(data) ? symbol_write_list : symbol_load)(
                                   &launch->session->store, selection, data, diagnostics);
        host_note_input(launch->session->host);
    }
    return loaded;
}

// Before the run, so that a misspelling does not waste it.
static bool select_results(Launch *launch, const char *term, Diagnostics *diagnostics) {
    for (const char *const *pair = argument_list(launch->run->arguments, term); *pair; pair++) {
        Selection *selection = select_named(launch, *pair, diagnostics);
        if (!selection) return false;
        g_ptr_array_add(launch->results, selection);
        bool printed = g_str_equal(term, "print");
        if (!(printed ? selection_has_values(selection, "--print", diagnostics)
                      : symbol_can_be_saved(selection, value_part(*pair), diagnostics)))
            return false;
    }
    return true;
}

static void warn_of_copies(const Arguments *arguments, Diagnostics *diagnostics) {
    const char *variable = launcher_variable();
    if (!variable || argument(arguments, "alone")) return;
    diag_warning(diagnostics, NO_SPAN,
                 "this is one of several copies (%s=%s), and each simulates the whole mesh",
                 variable, g_getenv(variable));
    diag_hint(diagnostics, "only simfabric shares a run over MPI; --alone says that this is meant");
}

ExitStatus launch_start(Launch *launch, const Arguments *arguments, const Observer *debugger,
                        Diagnostics *diagnostics) {
    *launch = (Launch){.run = run_new(arguments, diagnostics),
                       .results = g_ptr_array_new_with_free_func((GDestroyNotify)selection_free)};
    Run *run = launch->run;
    if (!run || !are_pairs(arguments, "set", diagnostics) ||
        !are_pairs(arguments, "in", diagnostics) || !are_pairs(arguments, "out", diagnostics))
        return EXIT_BAD_COMMAND_LINE;
    list_files(run);
    if (!run_files_are_distinct(&run->files, diagnostics)) return EXIT_BAD_INPUT;
    warn_of_copies(arguments, diagnostics);
    if (debugger) insight_add_debugger(&run->insight, debugger, &run->options);

    launch->session = build(run, diagnostics);
    if (!launch->session || !load_inputs(launch, diagnostics) ||
        !select_results(launch, "out", diagnostics) ||
        !select_results(launch, "print", diagnostics) ||
        !run_attach(run, launch->session->image, launch->session->machine, launch->session->host,
                    diagnostics))
        return run_refuse(run);
    diagnostics_flush(diagnostics);
    return EXIT_DONE;
}

void launch_clear(Launch *launch) {
    g_clear_pointer(&launch->results, g_ptr_array_unref);
    g_clear_pointer(&launch->session, session_free);
    g_clear_pointer(&launch->run, run_free);
}

static void print_symbol(const Selection *selection, const uint16_t *words) {
    g_autoptr(GString) text = g_string_new(NULL);
    size_t count = selection_values(selection), width = scalar_info[selection->type].words;
    printf("%s =", selection->name);
    for (size_t done = 0; done < count && !ferror(stdout); done += VALUES_AT_ONCE) {
        values_append(g_string_assign(text, " "), selection->type, words + done * width,
                      MIN(count - done, VALUES_AT_ONCE));
        fputs(text->str, stdout);
    }
    putchar('\n');
}

// Prints it if there is no path.
static bool give(const Launch *launch, const Selection *selection, const char *path,
                 Diagnostics *diagnostics) {
    g_autofree uint16_t *words = symbol_fetch(&launch->session->store, selection, diagnostics);
    if (words && !path) print_symbol(selection, words);
    return words && (!path || symbol_save(selection, words, path, diagnostics));
}

bool launch_give_results(const Launch *launch, Diagnostics *diagnostics) {
    const char *const *out = argument_list(launch->run->arguments, "out");
    bool given = true;
    for (guint i = 0; i < launch->results->len; i++)
        given &=
            give(launch, launch->results->pdata[i], *out ? value_part(*out++) : NULL, diagnostics);
    return given;
}

bool launch_print(const Launch *launch, const char *name, Diagnostics *diagnostics) {
    g_autoptr(Selection) selection = session_select(launch->session, name, diagnostics);
    return selection && selection_has_values(selection, "print", diagnostics) &&
           give(launch, selection, NULL, diagnostics);
}
