// The `paint` command.

#include "compiler/paint/outputs/outputs.h"

enum { MOST_THREADS = 4096 };

static bool is_suffix(const char *word, const char *term, Diagnostics *diagnostics) {
    if (g_str_equal(word, "w") || g_str_equal(word, "yeti")) return true;
    command_line_error(diagnostics, "%s: '%s' is not a kernel's suffix, which is w or yeti", term,
                       word);
    return false;
}

static bool read_suffix_order(const Arguments *arguments, PaintOptions *options,
                              Diagnostics *diagnostics) {
    g_autofree char *joined = g_strjoinv(",", (char **)argument_list(arguments, "compiler"));
    g_auto(GStrv) suffixes = g_strsplit_set(joined, ", ", -1);
    for (guint i = g_strv_length(suffixes); i--;) {
        const char *suffix = suffixes[i] + (*suffixes[i] == '.');
        if (*suffix && !is_suffix(suffix, "compiler", diagnostics)) return false;
        if (*suffix) options->prefer_yeti = g_str_equal(suffix, "yeti");
    }
    return true;
}

// The assembler has no options, so flags for `yeti` have nothing to change.
static bool read_tool_flags(const Arguments *arguments, GPtrArray *words,
                            Diagnostics *diagnostics) {
    for (const char *const *pair = argument_list(arguments, "toolflag"); *pair; pair += 2) {
        if (!is_suffix(pair[0], "toolflag", diagnostics)) return false;
        g_auto(GStrv) flags = g_strsplit_set(pair[1], " \t\n", -1);
        for (char **flag = flags; *flag && g_str_equal(pair[0], "w"); flag++)
            if (**flag) g_ptr_array_add(words, g_strdup(*flag));
    }
    return true;
}

static bool check_tool_names(const Arguments *arguments, Diagnostics *diagnostics) {
    static const char *const ours[] = {"carbide", "tungsten", "yetias", "yeti", NULL};
    for (const char *const *pair = argument_list(arguments, "toolname"); *pair; pair += 2) {
        if (!is_suffix(pair[0], "toolname", diagnostics)) return false;
        g_autofree char *name = g_path_get_basename(pair[1]);
        if (!g_strv_contains(ours, name))
            diag_warning(diagnostics, NO_SPAN, "%s is not run: paint compiles kernels itself",
                         pair[1]);
    }
    return true;
}

static bool read_options(const Arguments *arguments, PaintOptions *options, GPtrArray *words,
                         Diagnostics *diagnostics) {
    uint64_t threads = 0;
    const char *arch = argument(arguments, "arch");
    if (arch && *arch && !g_str_equal(arch, "sdr"))
        command_line_error(diagnostics, "arch=%s: the only target is sdr", arch);
    for (const char *const *setting = argument_list(arguments, "set"); *setting; setting++)
        if (!strchr(*setting, '=') || **setting == '=')
            command_line_error(diagnostics, "set=%s: expected set=NAME=VALUE", *setting);
    if (diagnostics->errors || !read_tool_flags(arguments, words, diagnostics) ||
        !check_tool_names(arguments, diagnostics) ||
        !argument_number(arguments, "threads", 0, MOST_THREADS, &threads, diagnostics))
        return false;
    *options = (PaintOptions){
        argument_list(arguments, "set"), argument_list(arguments, "lib"), list_strings(words),
        .map_registers = true,           .for_vendor_flow = true,         .threads = (int)threads};
    return read_suffix_order(arguments, options, diagnostics);
}

static ExitStatus run(const Arguments *arguments, Diagnostics *diagnostics) {
    PaintOptions options;
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    if (!read_options(arguments, &options, words, diagnostics)) return EXIT_BAD_COMMAND_LINE;
    g_autoptr(Painting) painting = painting_new(&options, diagnostics);
    if (!check_output_names(arguments, diagnostics)) return EXIT_BAD_INPUT;
    if (!painting_run(painting, argument(arguments, "source"))) {
        remove_outputs(arguments, painting);
        return EXIT_BAD_INPUT;
    }
    if (!write_outputs(arguments, painting)) return EXIT_BAD_INPUT;
    if (argument(arguments, "verbose")) write_note(stdout, painting);
    return EXIT_DONE;
}

static const Command paint_command = {
    "paint",
    "Places kernels and routes on the fabric, and writes a machine image.",
    (const Term[]){
        {"source", "FILE", "the layout, or a .w or .yeti kernel for one PE", .required = true},
        {"image", "FILE", "the image to write", .required = false},
        {"map", "FILE", "the symbol map to write", .required = false},
        {"set", "NAME=VALUE", "defines a global", .repeats = true, .words = 1},
        {"lib", "FOLDER", "is searched for kernels, modules and includes", .repeats = true},
        {"arch", "sdr", "the target", .required = false},
        {"annotate", NULL, "keep each kernel's Yeti, in STEM_artefacts/", .required = false},
        {"listing", "FILE", "sources and Yeti with addresses, as JSON", .required = false},
        {"note", "FILE", "each color's number and each kernel's size", .required = false},
        {"entrymap", "FILE", "each kernel's tasks", .required = false},
        {"regiondump", "FILE", "the region tree, as JSON", .required = false},
        {"ps", "FILE", "a PostScript drawing", .required = false},
        {"inputs", "FILE", "the path of each source that was read", .required = false},
        {"misses", "FILE", "each path where a layout or kernel was looked for in vain",
         .required = false},
        {"verbose", NULL, "print the note", .required = false},
        {"threads", "N", "for compiling; the default is the usable cores", .required = false},
        {"toolflag", "w \"WORDS\"", "options for the compiler", .repeats = true, .words = 2},
        {"toolname", "w NAME", "accepted; kernels are compiled in process", .repeats = true,
         .words = 2},
        {"compiler", "SUFFIX", "the kind of kernel to look for first: w or yeti", .repeats = true},
        {0},
    },
    run,
};

int main(int argc, char **argv) { return command_main(&paint_command, argc, argv); }
