#include "compiler/tungsten/compile.h"
#include "lib/base/arena.h"
#include "lib/base/arguments.h"
#include "lib/base/files.h"
#include "lib/base/source.h"

#include <string.h>

static const Term terms[] = {
    {"source", "FILE", "the Tungsten kernel to compile", .required = true},
    {"out", "FILE", .help = "where to write its Yeti; by default, to standard output"},
    {"set", "NAME=VALUE", "give a param its value, or a socket its color", .repeats = true},
    {"libpath", "DIR", "look here too for imported modules", .repeats = true},
    {"arch", "NAME", .help = "the machine, which can only be sdr"},
    {"opt", "0|1", .help = "0 leaves out the vectoriser and the optimiser"},
    {"nests", "0|1", .help = "0 leaves loop nests in the order in which they were written"},
    {"emit", "yeti|tungsten|c", .help = "tungsten writes it with its nests rewritten; c, as C11"},
    {"prefix", "NAME", .help = "what the names in the C start with; by default, the source's name"},
    {"dump", "PASS", .help = "write the program as it is after this pass"},
    {"check", .help = "fault on bad subscripts, unwritten scalars and races"},
    {"check-nan", .help = "fault at the first operation whose result is NaN"},
    {"portable", .help = "warn of what the vendor's compiler may refuse, or compute differently"},
    {"debug", .help = "keep every variable where the debugger can read it"},
    {"remarks", .help = "say in the listing what became of each loop, call and thread"},
    {"interleave", .help = "show each source line above its instructions"},
    {"verify", .help = "check the compiler's own work after each pass"},
    {0},
};

static void read_language(const Arguments *arguments, CompileOptions *options,
                          Diagnostics *diagnostics) {
    const char *emit = argument(arguments, "emit") ?: "yeti";
    const char *prefix = options->c_prefix = argument(arguments, "prefix");
    if (g_str_equal(emit, "tungsten"))
        options->emits = EMIT_TUNGSTEN;
    else if (g_str_equal(emit, "c"))
        options->emits = EMIT_C;
    else if (!g_str_equal(emit, "yeti"))
        command_line_error(diagnostics, "emit=%s: the choices are yeti, tungsten and c", emit);
    if (prefix && options->emits != EMIT_C)
        command_line_error(diagnostics, "prefix=%s: that is only for emit=c", prefix);
    else if (prefix && !g_regex_match_simple("^[A-Za-z][A-Za-z0-9_]*\\z", prefix, 0, 0))
        command_line_error(diagnostics,
                           "prefix=%s: expected a letter, and then letters, digits or '_'", prefix);
    if (options->emits == EMIT_C && (options->check || options->check_nan))
        command_line_error(
            diagnostics,
            "emit=c has no checks of its own: build the C with -fsanitize=address,undefined");
}

static bool read_options(const Arguments *arguments, CompileOptions *options,
                         Diagnostics *diagnostics) {
    for (const Term *term = terms; term->name; term++)
        if (!term->value && argument(arguments, term->name))
            compile_option_parse(options, term->name);
    uint64_t level = 1;
    argument_number(arguments, "opt", 0, 1, &level, diagnostics);
    options->unoptimised = level == 0;
    uint64_t nests = 1;
    argument_number(arguments, "nests", 0, 1, &nests, diagnostics);
    options->keeps_nests = nests == 0;
    read_language(arguments, options, diagnostics);
    options->dump = argument(arguments, "dump");
    options->library_paths = argument_list(arguments, "libpath");
    const char *arch = argument(arguments, "arch");
    if (arch && strcmp(arch, "sdr") != 0)
        command_line_error(diagnostics, "arch=%s: the only machine is sdr", arch);
    g_auto(GStrv) passes = compile_pass_names();
    if (options->dump && !g_strv_contains((const char *const *)passes, options->dump)) {
        g_autofree char *names = g_strjoinv(", ", passes);
        command_line_error(diagnostics, "dump=%s: the passes are %s", options->dump, names);
    }
    return !diagnostics->errors;
}

static void clear_setting(void *setting) { g_free((char *)((Setting *)setting)->name); }

static GArray *read_settings(const Arguments *arguments, Diagnostics *diagnostics) {
    GArray *settings = g_array_new(false, false, sizeof(Setting));
    g_array_set_clear_func(settings, clear_setting);
    for (const char *const *text = argument_list(arguments, "set"); *text; text++) {
        const char *equals = strchr(*text, '=');
        if (!equals || equals == *text) {
            command_line_error(diagnostics, "set=%s: expected set=NAME=VALUE", *text);
            continue;
        }
        Setting setting = {g_strndup(*text, equals - *text), equals + 1, NO_SPAN};
        g_array_append_val(settings, setting);
    }
    return settings;
}

static ExitStatus run(const Arguments *arguments, Diagnostics *diagnostics) {
    const char *path = argument(arguments, "source"), *out = argument(arguments, "out");
    g_autoptr(GArray) settings = read_settings(arguments, diagnostics);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);
    CompileOptions options = {(Setting *)settings->data, (int)settings->len, .imports = inputs};
    if (!read_options(arguments, &options, diagnostics)) return EXIT_BAD_COMMAND_LINE;

    g_autoptr(Source) source = source_load(path, NO_SPAN, diagnostics);
    g_autoptr(GString) text = source ? compile_tungsten(source, &options, diagnostics) : NULL;
    g_ptr_array_add(inputs, g_strdup(path));
    const char *const *sources = list_strings(inputs);
    if (!text) remove_stale_output(out, sources);
    if (!text || !check_not_a_source(out, sources, diagnostics)) return EXIT_BAD_INPUT;
    bool written = out ? file_write(out, text->str, text->len, diagnostics)
                       : fwrite(text->str, 1, text->len, stdout) == text->len;
    return written ? EXIT_DONE : EXIT_BAD_INPUT;
}

int main(int argc, char **argv) {
    return command_main(&(Command){"carbide", "Compiles a Tungsten kernel to Yeti.", terms, run},
                        argc, argv);
}
