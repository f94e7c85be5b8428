#include "compiler/paint/instances.h"

InstanceTable instance_table_new(Painting *painting) {
    return (InstanceTable){.painting = painting,
                           .paths = arena_table(painting->arena, NULL, NULL),
                           .found = arena_table(painting->arena, g_str_hash, g_str_equal),
                           .first_use = {arena_table(painting->arena, g_str_hash, g_str_equal),
                                         arena_table(painting->arena, g_str_hash, g_str_equal)},
                           .by_text = arena_table(painting->arena, g_str_hash, g_str_equal)};
}

static char *key_list(const AttachedCode *code) {
    GString *keys = g_string_new(NULL);
    for (uint32_t i = 0; i < code->argument_count; i++)
        g_string_append_printf(keys, "%s%s", i ? " " : "", code->arguments[i].key);
    return g_string_free(keys, false);
}

static bool keys_agree(InstanceTable *instances, const Region *attachment, const char *path) {
    GHashTable *first_use = instances->first_use[attachment->attached.overlay];
    const Region *first = g_hash_table_lookup(first_use, path);
    if (!first) return g_hash_table_insert(first_use, (char *)path, (Region *)attachment);
    g_autofree char *keys = key_list(&attachment->attached);
    g_autofree char *first_keys = key_list(&first->attached);
    if (g_str_equal(keys, first_keys)) return true;
    Diagnostics *diagnostics = instances->painting->diagnostics;
    diag_error(diagnostics, attachment->span,
               "every placement of %s must pass the same parameters in the same order, "
               "but this passes [%s]",
               path, keys);
    diag_note(diagnostics, first->span, "this passes [%s]", first_keys);
    return false;
}

static const char *search_once(InstanceTable *instances, const Region *attachment) {
    Arena *arena = instances->painting->arena;
    const char *name = attachment->attached.kernel;
    char *key = arena_printf(arena, "%s\n%s", attachment->span.source->path, name);
    char *path = g_hash_table_lookup(instances->found, key);
    if (path || !(path = find_kernel(instances->painting, name, attachment->span))) return path;
    g_hash_table_insert(instances->found, key, arena_own(arena, path, g_free));
    painting_add_input(instances->painting, path);
    return path;
}

static const char *path_of(InstanceTable *instances, const Region *attachment) {
    const char *path =
        attachment->attached.path ?: g_hash_table_lookup(instances->paths, attachment);
    if (path) return path;
    path = search_once(instances, attachment);
    if (!path || !keys_agree(instances, attachment, path)) return NULL;
    g_hash_table_insert(instances->paths, (Region *)attachment, (char *)path);
    return path;
}

static bool fill_in(Painting *painting, KernelArgument *argument, const GeoBinding *bindings) {
    enum { WORK_TO_COMPARE = 4 };
    for (const GeoBinding *binding = bindings; binding; binding = binding->outer) {
        if (!painting_spend(painting, WORK_TO_COMPARE)) return false;
        if (!g_str_equal(binding->value->key, argument->geo)) continue;
        *argument = (KernelArgument){argument->key, argument->span, binding->value->text,
                                     .color = binding->value->color};
        return true;
    }
    diag_error(painting->diagnostics, argument->span, "nothing gives @%s a value", argument->geo);
    diag_hint(painting->diagnostics, "arrayplace binds geo-variables, as does a dimension's name");
    return false;
}

const KernelInstance *instance_for(InstanceTable *instances, const Region *attachment,
                                   const GeoBinding *bindings) {
    Painting *painting = instances->painting;
    const AttachedCode *code = &attachment->attached;
    const char *path = path_of(instances, attachment);
    if (!path) return NULL;

    size_t size = code->argument_count * sizeof(KernelArgument);
    g_autofree KernelArgument *arguments = g_memdup2(code->arguments, size);
    g_autoptr(GString) text = g_string_new(path);
    for (uint32_t i = 0; i < code->argument_count; i++) {
        KernelArgument *argument = &arguments[i];
        if (argument->geo && !fill_in(painting, argument, bindings)) return NULL;
        g_string_append_printf(text, "\n%s=%s", argument->key, argument->text ?: "");
        if (argument->color) g_string_append_printf(text, "color %u", argument->color->id);
    }
    if (!painting_spend(painting, (int64_t)text->len * WORK_FOR_A_BYTE)) return NULL;
    KernelInstance *instance = g_hash_table_lookup(instances->by_text, text->str);
    if (instance) return instance;

    if (g_hash_table_size(instances->by_text) == MAX_KERNELS) {
        diag_error(painting->diagnostics, attachment->span,
                   "the layout is past the limit of %d distinct kernels", MAX_KERNELS);
        diag_hint(painting->diagnostics,
                  "a kernel can read its row at 0x7c45, and its column at 0x7c46");
        return NULL;
    }
    instance = ARENA_NEW(painting->arena, KernelInstance, 1);
    *instance = (KernelInstance){code->kernel, path, attachment->span, code->argument_count,
                                 arena_copy(painting->arena, arguments, size)};
    g_hash_table_insert(instances->by_text, arena_strdup(painting->arena, text->str), instance);
    return instance;
}
