#include "assembler/assembler.h"
#include "lib/base/arguments.h"
#include "lib/base/files.h"
#include "lib/base/source.h"

static GBytes *assemble_file(const char *path, const char *const *settings,
                             Diagnostics *diagnostics) {
    g_autoptr(Source) source = source_load(path, NO_SPAN, diagnostics);
    g_autoptr(Object) object = source ? assemble(source, settings, diagnostics) : NULL;
    return object ? object_to_elf(object) : NULL;
}

static GBytes *disassemble_file(const char *path, Diagnostics *diagnostics) {
    g_autoptr(GBytes) elf = file_read(path, MAX_OBJECT_BYTES, NO_SPAN, diagnostics);
    g_autoptr(Object) object = elf ? object_from_elf(elf, path, diagnostics) : NULL;
    GString *text = object ? disassemble(object, path, diagnostics) : NULL;
    return text ? g_string_free_to_bytes(text) : NULL;
}

static GBytes *make_output(const Arguments *arguments, Diagnostics *diagnostics) {
    const char *source = argument(arguments, "source");
    if (argument(arguments, "reference")) {
        GString *page = g_string_new(NULL);
        isa_reference_append(page);
        return g_string_free_to_bytes(page);
    }
    if (argument(arguments, "disassemble")) return disassemble_file(source, diagnostics);
    return assemble_file(source, argument_list(arguments, "set"), diagnostics);
}

static ExitStatus run(const Arguments *arguments, Diagnostics *diagnostics) {
    const char *out = argument(arguments, "out");
    bool reference = argument(arguments, "reference");
    if (!reference && !argument(arguments, "source"))
        return command_line_error(diagnostics, "'source' not specified");
    if (!out && !reference && !argument(arguments, "disassemble"))
        return command_line_error(diagnostics, "'out' not specified");
    const char *const *sources = argument_list(arguments, "source");
    if (!check_not_a_source(out, sources, diagnostics)) return EXIT_BAD_INPUT;
    g_autoptr(GBytes) bytes = make_output(arguments, diagnostics);
    if (!bytes) {
        remove_stale_output(out, sources);
        return EXIT_BAD_INPUT;
    }
    size_t size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    if (out) return file_write(out, data, size, diagnostics) ? EXIT_DONE : EXIT_BAD_INPUT;
    return fwrite(data, 1, size, stdout) == size ? EXIT_DONE : EXIT_BAD_INPUT;
}

static const Term terms[] = {
    {"source", "FILE", .help = "the Yeti to assemble, or the object to disassemble"},
    {"out", "FILE", .help = "where to write; text goes to standard output without it"},
    {"set", "NAME=VALUE", "give a param its value", .repeats = true},
    {"disassemble", .help = "turn an object back into Yeti"},
    {"reference", .help = "write the table of instructions, in Markdown"},
    {0},
};

int main(int argc, char **argv) {
    return command_main(&(Command){"yetias", "Assembles Yeti into an object, or back.", terms, run},
                        argc, argv);
}
