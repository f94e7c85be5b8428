#include "runtime/host/command/launch.h"

#include "lib/base/source.h"
#include "lib/formats/number_list.h"
#include "lib/formats/number_table.h"
#include "runtime/run/launcher.h"

#include <stdio.h>
#include <string.h>

enum { VALUES_AT_ONCE = 4096 };

typedef struct Result {
    Selection *selection;
    Tiling *field;    // if it is given as one
    const char *path; // NULL to print it
} Result;

static void result_clear(Result *result) {
    selection_free(result->selection);
    tiling_free(result->field);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Result, result_clear)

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
    if (!is_source_path(argument(arguments, OPERAND)))
        record_options_spare_files(&run->recording, &run->files);
    for (const char *const *pair = argument_list(arguments, "in"); *pair; pair++)
        if (!is_number_list(value_part(*pair)))
            run_files_read(&run->files, value_part(*pair), FILE_DATA);
    for (const char *const *pair = argument_list(arguments, "out"); *pair; pair++)
        run_files_write(&run->files, value_part(*pair), FILE_DATA);
}

static void print_remarks(const Session *session) {
    g_auto(GStrv) remarks = session_remarks(session);
    for (char **remark = remarks; *remark; remark++) puts(*remark);
}

static Session *build(const Run *run, Diagnostics *diagnostics) {
    const Arguments *arguments = run->arguments;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const char *const *flag = argument_list(arguments, "toolflag"); *flag; flag++)
        g_strv_builder_add(builder, *flag);
    if (argument(arguments, "portable")) g_strv_builder_add(builder, "portable");
    bool nans = argument(arguments, "check-nan");
    if (nans || argument(arguments, "check")) g_strv_builder_add(builder, "check");
    if (nans) g_strv_builder_add(builder, "check-nan");
    if (run->instruments.debugger) g_strv_builder_add(builder, "debug");
    bool remarks = argument(arguments, "remarks");
    if (remarks) g_strv_builder_add(builder, "remarks");
    if (is_source_path(argument(arguments, OPERAND)))
        recorder_add_words(run->recording.recorder, builder);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    PaintOptions paint = {
        .settings = argument_list(arguments, "set"),
        .library_paths = argument_list(arguments, "lib"),
        .compiler_words = (const char *const *)words,
        .threads = run->options.threads,
    };
    Session *session =
        session_open(argument(arguments, OPERAND), &paint, &run->options, diagnostics);
    if (session && remarks) print_remarks(session);
    return session;
}

static Selection *select_named(const Launch *launch, const char *pair, Diagnostics *diagnostics) {
    g_autofree char *name = g_strndup(pair, strcspn(pair, "="));
    return session_select(launch->session, name, diagnostics);
}

static bool load_inputs(const Launch *launch, Diagnostics *diagnostics) {
    Fields fields = argument(launch->run->arguments, "field") ? FIELDS_FIRST : FIELDS_SECOND;
    bool loaded = true;
    for (const char *const *pair = argument_list(launch->run->arguments, "in"); *pair; pair++) {
        g_autoptr(Selection) selection = select_named(launch, *pair, diagnostics);
        const char *data = value_part(*pair);
        loaded &=
            selection && (is_number_list(data) ? symbol_write_list : symbol_load)(
                             &launch->session->memories, selection, data, fields, diagnostics);
        host_note_input(launch->session->host);
    }
    return loaded;
}

// `user` is what prints it, unless it has a path.
static bool select_result(const Launch *launch, const char *pair, const char *user, Result *result,
                          Diagnostics *diagnostics) {
    const Selection *selection = result->selection = select_named(launch, pair, diagnostics);
    if (!selection || !(result->path ? symbol_can_be_saved(selection, result->path, diagnostics)
                                     : selection_has_values(selection, user, diagnostics)))
        return false;
    const Image *image = launch->session->image;
    if (argument(launch->run->arguments, "field"))
        return (result->field = field_of_symbol(image, selection, diagnostics));
    if (result->path && is_table_path(result->path))
        result->field = field_for_text(image, selection);
    return true;
}

// Before the run, so that a misspelling does not waste it.
static bool select_results(Launch *launch, const char *term, Diagnostics *diagnostics) {
    for (const char *const *pair = argument_list(launch->run->arguments, term); *pair; pair++) {
        Result result = {.path = g_str_equal(term, "out") ? value_part(*pair) : NULL};
        bool selected = select_result(launch, *pair, "--print", &result, diagnostics);
        g_array_append_val(launch->results, result);
        if (!selected) return false;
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
                       .results = g_array_new(false, false, sizeof(Result))};
    g_array_set_clear_func(launch->results, (GDestroyNotify)result_clear);
    Run *run = launch->run;
    if (!run || !are_pairs(arguments, "set", diagnostics) ||
        !are_pairs(arguments, "in", diagnostics) || !are_pairs(arguments, "out", diagnostics))
        return EXIT_BAD_COMMAND_LINE;
    list_files(run);
    if (!run_files_are_distinct(&run->files, diagnostics)) return EXIT_BAD_INPUT;
    warn_of_copies(arguments, diagnostics);
    run->instruments.settings = argument_list(arguments, "set");
    if (debugger) instruments_add_debugger(&run->instruments, debugger, &run->options);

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
    g_clear_pointer(&launch->results, g_array_unref);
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

static bool give(const Launch *launch, const Result *result, Diagnostics *diagnostics) {
    const Selection *selection = result->selection;
    g_autofree uint16_t *words = symbol_buffer(selection, diagnostics);
    if (!words || !symbol_read_field(&launch->session->memories, selection, result->field, words,
                                     diagnostics))
        return false;
    if (!result->path) print_symbol(selection, words);
    return !result->path || symbol_save(selection, result->field, words, result->path, diagnostics);
}

bool launch_give_results(const Launch *launch, Diagnostics *diagnostics) {
    bool given = true;
    for (guint i = 0; i < launch->results->len; i++)
        given &= give(launch, &g_array_index(launch->results, Result, i), diagnostics);
    return given;
}

bool launch_print(const Launch *launch, const char *name, Diagnostics *diagnostics) {
    g_auto(Result) result = {0};
    return select_result(launch, name, "print", &result, diagnostics) &&
           give(launch, &result, diagnostics);
}
