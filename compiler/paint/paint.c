#include "compiler/paint/language/settings.h"
#include "lib/base/source.h"

// These tune or trace passes that only the vendor's compiler has.
static bool is_vendor_word(const char *word) {
    static const char *const words[] = {"recharge", "verbose", "liveness", NULL};
    return g_strv_contains(words, word) || g_str_has_prefix(word, "ra_max_attempts=");
}

static bool take_compiler_words(Painting *painting) {
    for (const char *const *word = painting->options->compiler_words; word && *word; word++) {
        if (compile_option_parse(&painting->compile_options, *word) || is_vendor_word(*word))
            continue;
        if (!painting->options->for_vendor_flow)
            return diag_error(painting->diagnostics, NO_SPAN, "the compiler has no option '%s'",
                              *word);
        diag_warning(painting->diagnostics, NO_SPAN,
                     "the compiler has no option '%s'; it is ignored", *word);
    }
    return !painting->compile_options.dump ||
           diag_error(painting->diagnostics, NO_SPAN,
                      "dump= gives no kernel to place; pass it to carbide");
}

// The layout for a kernel alone. The last setting of a name counts.
static bool place_on_one_pe(Painting *painting, const char *path) {
    GArray *arguments = arena_array(painting->arena, sizeof(KernelArgument));
    for (const char *const *setting = painting->options->settings; setting && *setting; setting++) {
        KernelArgument argument;
        if (!setting_split(painting, *setting, &argument)) return false;
        for (guint i = arguments->len; i--;)
            if (g_str_equal(g_array_index(arguments, KernelArgument, i).key, argument.key))
                g_array_remove_index(arguments, i);
        g_array_append_val(arguments, argument);
    }
    char *name = arena_own(painting->arena, g_filename_display_basename(path), g_free);
    *strrchr(name, '.') = '\0';
    AttachedCode code = {name, path, .argument_count = arguments->len,
                         .arguments = (KernelArgument *)arguments->data};
    const Region *tile = region_new(painting->arena, (Region){.kind = REGION_TILE}, NULL, 0);
    painting->root = region_new(painting->arena, (Region){REGION_CODE, .attached = code}, &tile, 1);
    return true;
}

static void hash_sources(Painting *painting) {
    g_autoptr(Diagnostics) ignored = diagnostics_new();
    g_autoptr(GList) paths =
        g_list_sort(g_hash_table_get_keys(painting->inputs), (GCompareFunc)strcmp);
    for (const GList *path = paths; path; path = path->next) {
        if (!is_kernel_path(path->data) || !g_file_test(path->data, G_FILE_TEST_IS_REGULAR))
            continue;
        g_autoptr(Source) source = source_load(path->data, NO_SPAN, ignored);
        if (source) image_add_source_hash(painting->image, source);
    }
}

bool painting_run(Painting *painting, const char *path) {
    painting_add_input(painting, path);
    if (!take_compiler_words(painting) ||
        !(is_kernel_path(path) ? place_on_one_pe(painting, path)
                               : evaluate_layout(painting, path)) ||
        !flatten_regions(painting) || !route_transports(painting) || !pair_colors(painting) ||
        !classify_pes(painting) || !resolve_tiles(painting) || !number_colors(painting) ||
        !compile_kernels(painting))
        return false;
    finish_layout(painting);
    hash_sources(painting);
    painting->image->path = arena_strdup(painting->image->arena, path);
    return build_map(painting);
}

Image *paint_image(const char *path, const PaintOptions *options, Diagnostics *diagnostics) {
    g_autoptr(Painting) painting = painting_new(options, diagnostics);
    if (!painting_run(painting, path)) return NULL;
    // Not for the `paint` command, to which makefiles pass spare settings as a matter of course.
    if (painting->layout_files->len && !settings_are_used(painting, path)) return NULL;
    for (guint i = 0; options->listings && i < painting->units->len; i++)
        g_ptr_array_add(options->listings,
                        g_strdup(g_array_index(painting->units, Unit, i).yeti->str));
    return g_steal_pointer(&painting->image);
}
