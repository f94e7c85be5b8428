// Compiles each distinct kernel once. They are compiled side by side and reported in order, so
// neither the messages nor the image depend on the threads.
#include "assembler/assembler.h"
#include "compiler/paint/painting.h"
#include "lib/base/source.h"
#include "lib/base/workers.h"

#include <stdatomic.h>

// What the units have come to so far.
typedef struct UnitTotals {
    atomic_size_t failures, bytes;
} UnitTotals;

typedef struct CompileJobs {
    const Painting *painting;
    UnitTotals totals;
} CompileJobs;

static bool is_yeti(const KernelInstance *instance) {
    return g_str_has_suffix(instance->path, ".yeti");
}

static bool add_setting(Painting *painting, Unit *unit, const KernelArgument *argument) {
    const char *value = argument->text
                            ?: arena_printf(painting->arena, "{.color=%d,.bus=0}",
                                            color_number(painting, argument->color));
    for (uint32_t i = 0; unit->overlay && i < unit->setting_count; i++) {
        const Setting *earlier = &unit->settings[i];
        if (!g_str_equal(earlier->name, argument->key)) continue;
        if (g_str_equal(earlier->value, value)) return true;
        diag_error(painting->diagnostics, argument->span,
                   "the code under this codeunion gives '%s' another value", argument->key);
        diag_note(painting->diagnostics, earlier->span, "it is given here");
        return false;
    }
    unit->settings[unit->setting_count++] = (Setting){argument->key, value, argument->span};
    return true;
}

static bool find_settings(Painting *painting, Unit *unit) {
    const KernelInstance *code = unit->code, *overlay = unit->overlay;
    if (overlay && (is_yeti(code) || is_yeti(overlay)))
        return diag_error(painting->diagnostics, overlay->span,
                          "codeunion joins Tungsten kernels, but %s is Yeti",
                          is_yeti(code) ? code->path : overlay->path);
    uint32_t count = code->argument_count + argument_count(overlay);
    unit->settings = ARENA_NEW(painting->arena, Setting, count);
    for (uint32_t i = 0; i < count; i++)
        if (!add_setting(painting, unit,
                         i < code->argument_count ? &code->arguments[i]
                                                  : &overlay->arguments[i - code->argument_count]))
            return false;
    return true;
}

char **unit_setting_words(const Unit *unit) {
    char **words = g_new0(char *, unit->setting_count + 1);
    for (uint32_t i = 0; i < unit->setting_count; i++)
        words[i] = g_strconcat(unit->settings[i].name, "=", unit->settings[i].value, NULL);
    return words;
}

// Instances that differ only in colors that got the same numbers are one unit.
static int find_unit(Painting *painting, const TileClass *tile, GHashTable *by_text) {
    Unit unit = {.code = tile->code, .overlay = tile->overlay};
    if (!find_settings(painting, &unit)) return NO_KERNEL;
    // A standard kernel under a codeunion only passes keys on, so the unit goes by the other's
    // name.
    if (unit.overlay && is_standard_path(unit.code->path)) {
        unit.code = tile->overlay;
        unit.overlay = tile->code;
    }
    g_auto(GStrv) words = unit_setting_words(&unit);
    g_autofree char *settings = g_strjoinv("\n", words);
    char *text = arena_printf(painting->arena, "%s\n%s\n%s", unit.code->path,
                              unit.overlay ? unit.overlay->path : "", settings);
    if (!g_hash_table_contains(by_text, text)) {
        g_hash_table_insert(by_text, text, GINT_TO_POINTER(painting->units->len));
        g_array_append_val(painting->units, unit);
    }
    return GPOINTER_TO_INT(g_hash_table_lookup(by_text, text));
}

static bool find_units(Painting *painting) {
    GHashTable *by_text = arena_table(painting->arena, g_str_hash, g_str_equal);
    GHashTable *by_instance = arena_table(painting->arena, NULL, NULL); // the first tile with them
    for (guint i = 0; i < painting->tiles->len; i++) {
        TileClass *tile = &g_array_index(painting->tiles, TileClass, i);
        if (!tile->code) continue;
        const TileClass *twin = g_hash_table_lookup(by_instance, tile->code);
        bool known = twin && twin->overlay == tile->overlay;
        tile->kernel = known ? twin->kernel : find_unit(painting, tile, by_text);
        if (tile->kernel == NO_KERNEL) return false;
        g_hash_table_insert(by_instance, (KernelInstance *)tile->code, tile);
    }
    return true;
}

// Each unit reads its sources itself, as a scanner may write to the text.
static GString *unit_yeti(const Painting *painting, Unit *unit) {
    Diagnostics *diagnostics = unit->diagnostics;
    GHashTable *unsaved = painting->options->unsaved;
    g_autoptr(Source) source =
        source_open(unit->code->path, unsaved, unit->code->span, diagnostics);
    g_autoptr(Source) overlay =
        unit->overlay ? source_open(unit->overlay->path, unsaved, unit->overlay->span, diagnostics)
                      : NULL;
    if (diagnostics->errors) return NULL;
    if (is_yeti(unit->code)) return g_string_new(source->text);
    CompileOptions options = painting->compile_options;
    options.settings = unit->settings;
    options.setting_count = (int)unit->setting_count;
    options.library_paths = painting->options->library_paths ?: (const char *const[]){NULL};
    options.overlay = overlay;
    options.unsaved = unsaved;
    options.imports = unit->imports;
    return compile_tungsten(source, &options, diagnostics);
}

Object *unit_assemble(const Unit *unit, const GString *yeti, Diagnostics *diagnostics) {
    bool by_hand = is_yeti(unit->code);
    g_autofree char *path =
        by_hand ? g_strdup(unit->code->path) : g_strconcat(unit->code->name, ".yeti", NULL);
    g_autoptr(Source) source = source_from_text(path, yeti->str, yeti->len, diagnostics);
    g_auto(GStrv) settings = by_hand ? unit_setting_words(unit) : g_new0(char *, 1);
    return source ? assemble(source, (const char *const *)settings, diagnostics) : NULL;
}

// False when there is no use in going on to later units.
static bool count_unit(UnitTotals *totals, const Unit *unit) {
    if (!unit->elf) return atomic_fetch_add(&totals->failures, 1) + 1 < MAX_MESSAGES;
    size_t size = g_bytes_get_size(unit->elf);
    return atomic_fetch_add(&totals->bytes, size) + size <= MAX_KERNEL_BYTES;
}

static bool compile_unit(void *context, size_t index, Diagnostics *unused) {
    (void)unused; // a unit keeps its own, for the warnings
    CompileJobs *jobs = context;
    const Painting *painting = jobs->painting;
    Unit *unit = &g_array_index(painting->units, Unit, index);
    unit->diagnostics = diagnostics_new();
    unit->imports = g_ptr_array_new_with_free_func(g_free);
    unit->yeti = unit_yeti(painting, unit);
    g_autoptr(Object) object =
        unit->yeti ? unit_assemble(unit, unit->yeti, unit->diagnostics) : NULL;
    unit->elf = object ? object_to_elf(object) : NULL;
    return count_unit(&jobs->totals, unit);
}

static void unit_clear(void *element) {
    Unit *unit = element;
    if (unit->yeti) g_string_free(unit->yeti, true);
    g_clear_pointer(&unit->imports, g_ptr_array_unref);
    g_clear_pointer(&unit->elf, g_bytes_unref);
    g_clear_pointer(&unit->diagnostics, diagnostics_free);
}

static void note_placement(Painting *painting, const Unit *unit) {
    if (!unit->code->span.source) return;
    g_auto(GStrv) words = unit_setting_words(unit);
    g_autofree char *settings = g_strjoinv(" ", words);
    diag_note(painting->diagnostics, unit->code->span, "%s is placed here%s%s", unit->code->path,
              *settings ? ", with " : "", settings);
}

static bool collect_unit(Painting *painting, const Unit *unit, GHashTable *seen) {
    for (guint i = 0; i < unit->imports->len; i++)
        painting_add_input(painting, unit->imports->pdata[i]);
    int errors = painting->diagnostics->errors;
    diagnostics_merge(painting->diagnostics, unit->diagnostics, seen);
    if (painting->diagnostics->errors > errors) note_placement(painting, unit);
    return unit->elf && image_add_kernel(painting->image, unit->code->name, unit->elf,
                                         painting->diagnostics) != NO_KERNEL;
}

// Jobs start in order, so counting again in order stops at or before the first that did not start.
static bool collect_units(Painting *painting) {
    GHashTable *seen = arena_table(painting->arena, g_str_hash, g_str_equal);
    UnitTotals totals = {0};
    bool compiled = true;
    for (guint i = 0; i < painting->units->len; i++) {
        const Unit *unit = &g_array_index(painting->units, Unit, i);
        compiled &= collect_unit(painting, unit, seen);
        if (count_unit(&totals, unit)) continue;
        if (unit->elf)
            diag_error(painting->diagnostics, unit->code->span,
                       "the layout's kernels are past the limit of %d bytes in all",
                       MAX_KERNEL_BYTES);
        return false;
    }
    return compiled;
}

bool compile_kernels(Painting *painting) {
    painting->units = arena_array(painting->arena, sizeof(Unit));
    g_array_set_clear_func(painting->units, unit_clear);
    if (!find_units(painting)) return false;
    run_jobs(painting->units->len, painting->options->threads, compile_unit,
             &(CompileJobs){painting, {0}}, painting->diagnostics);
    return collect_units(painting);
}
