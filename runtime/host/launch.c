#include "runtime/host/launch.h"

#include "lib/files.h"
#include "runtime/host/input.h"
#include "runtime/image/transfer.h"

#include <string.h>

static const char *value_part(const char *pair) { return strchr(pair, '=') + 1; }

static bool are_pairs(const Arguments *arguments, const char *term, GPtrArray *values,
                      Diagnostics *diagnostics) {
    for (const char *const *pair = argument_list(arguments, term); *pair; pair++) {
        if (**pair == '=' || !strchr(*pair, '=') || !*value_part(*pair)) {
            command_line_error(diagnostics, "--%s %s: expected a name, '=' and a value", term,
                               *pair);
            return false;
        }
        if (values) g_ptr_array_add(values, (char *)value_part(*pair));
    }
    return true;
}

static Session *build(const Run *run, Diagnostics *diagnostics) {
    const Arguments *arguments = run->arguments;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)argument_list(arguments, "toolflag"));
    if (argument(arguments, "check")) g_strv_builder_add(builder, "check");
    if (run->insight.debugger) g_strv_builder_add(builder, "debug");
    g_auto(GStrv) words = g_strv_builder_end(builder);
    PaintOptions paint = {
        .settings = argument_list(arguments, "set"),
        .library_paths = argument_list(arguments, "lib"),
        .compiler_words = (const char *const *)words,
        .threads = run->options.threads,
    };
    return session_open(argument(arguments, OPERAND), &paint, &run->options, diagnostics);
}

static Selection *select_named(const Launch *launch, const char *pair, Diagnostics *diagnostics) {
    g_autofree char *name = g_strndup(pair, strcspn(pair, "="));
    return session_select(launch->session, name, diagnostics);
}

static bool load_inputs(const Launch *launch, Diagnostics *diagnostics) {
    bool loaded = true;
    for (const char *const *pair = argument_list(launch->run->arguments, "in"); *pair; pair++) {
        g_autoptr(Selection) selection = select_named(launch, *pair, diagnostics);
        loaded &=
            selection && input_load(launch->session, selection, value_part(*pair), diagnostics);
    }
    return loaded;
}

// Before the run, so that a misspelling does not waste it.
static bool select_results(Launch *launch, const char *term, Diagnostics *diagnostics) {
    for (const char *const *pair = argument_list(launch->run->arguments, term); *pair; pair++) {
        Selection *selection = select_named(launch, *pair, diagnostics);
        if (!selection) return false;
        g_ptr_array_add(launch->results, selection);
    }
    return true;
}

ExitStatus launch_start(Launch *launch, const Arguments *arguments, const Observer *debugger,
                        Diagnostics *diagnostics) {
    *launch = (Launch){.run = run_new(arguments, diagnostics),
                       .results = g_ptr_array_new_with_free_func((GDestroyNotify)selection_free)};
    Run *run = launch->run;
    if (!run || !are_pairs(arguments, "set", NULL, diagnostics) ||
        !are_pairs(arguments, "in", run->inputs, diagnostics) ||
        !are_pairs(arguments, "out", run->outputs, diagnostics))
        return EXIT_BAD_COMMAND_LINE;
    g_ptr_array_add(run->inputs, (char *)argument(arguments, OPERAND));
    if (debugger) {
        run->options.timing = TIMING_EXACT;
        insight_add_debugger(&run->insight, debugger, &run->options);
    }

    launch->session = build(run, diagnostics);
    if (!launch->session || !load_inputs(launch, diagnostics) ||
        !select_results(launch, "out", diagnostics) ||
        !select_results(launch, "print", diagnostics) ||
        !run_attach(run, launch->session->image, launch->session->machine, diagnostics))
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
    g_autoptr(GString) values = g_string_new(NULL);
    values_append(values, selection->type, words, selection_values(selection));
    printf("%s = %s\n", selection->name, values->str);
}

bool launch_give_results(const Launch *launch, Diagnostics *diagnostics) {
    const char *const *out = argument_list(launch->run->arguments, "out");
    for (guint i = 0; i < launch->results->len; i++) {
        const Selection *selection = launch->results->pdata[i];
        g_autofree uint16_t *words = symbol_buffer(selection, diagnostics);
        if (!words || !session_read(launch->session, selection, words, diagnostics)) return false;
        Shape shape = selection_shape(selection);
        if (!*out)
            print_symbol(selection, words);
        else if (!array_write(value_part(*out++), format_of(selection->type), &shape, words,
                              diagnostics))
            return false;
    }
    return true;
}

bool launch_print(const Launch *launch, const char *name, Diagnostics *diagnostics) {
    g_autoptr(Selection) selection = session_select(launch->session, name, diagnostics);
    g_autofree uint16_t *words = selection ? symbol_buffer(selection, diagnostics) : NULL;
    if (!words || !session_read(launch->session, selection, words, diagnostics)) return false;
    print_symbol(selection, words);
    return true;
}
