#include "tests/oracle/toolchain.h"

#include "compiler/paint/paint.h"
#include "runtime/machine/machine.h"

enum { MOST_CYCLES = 500000000 };

static void read_arrays(Machine *machine, const Object *object, GHashTable *arrays) {
    for (const Symbol *symbol = object->symbols; symbol < object->symbols + object->symbol_count;
         symbol++) {
        if (symbol->local) continue;
        uint16_t *words = g_new(uint16_t, symbol->words);
        machine_read(machine, 0, 0, symbol->address, symbol->words, words);
        g_hash_table_insert(arrays, g_strdup(symbol->name),
                            g_bytes_new_take(words, symbol->words * sizeof *words));
    }
}

Verdict compile_and_run(const char *path, Way way, GHashTable *arrays, GString *report) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autofree char *folder = g_path_get_dirname(path);
    PaintOptions options = {.library_paths = (const char *[]){folder, NULL},
                            .compiler_words = (const char *[]){"verify", way.word, NULL},
                            .threads = 1};
    g_autoptr(Image) image = paint_image(path, &options, diagnostics);
    MachineOptions machine_options = {.timing = way.exact_timing ? TIMING_EXACT : TIMING_FAST,
                                      .threads = 1};
    g_autoptr(Machine) machine = image ? machine_new(image, &machine_options, diagnostics) : NULL;
    if (!machine) {
        const char *error = strstr(diagnostics->text->str, "error: ");
        g_string_append(report, error ? error : diagnostics->text->str);
        return VERDICT_REFUSED;
    }
    if (machine_run(machine, MOST_CYCLES).ending != ENDING_FINISHED) {
        machine_explain(machine, report);
        return VERDICT_DIFFERS;
    }
    read_arrays(machine, image_kernel(image, 0)->object, arrays);
    return VERDICT_AGREES;
}
