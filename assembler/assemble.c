#include "assembler/assembler.h"
#include "assembler/assembly.h"

static void run_steps(Assembly *assembly, const char *const *settings) {
    if (!parse_yeti(assembly->source, assembly->scratch, &assembly->program, assembly->diagnostics))
        return;
    declare_names(assembly, settings);
    if (!order_code(assembly)) return;
    shape_data(assembly);
    declare_descriptors(assembly);
    if (!place_in_memory(assembly)) return;
    fill_data(assembly);
    build_queues(assembly);
    build_descriptors(assembly);
    build_code(assembly);
    build_variables(assembly);
}

Object *assemble(const Source *source, const char *const *settings, Diagnostics *diagnostics) {
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(Object) object = object_new();
    Assembly assembly = {.source = source,
                         .diagnostics = diagnostics,
                         .scratch = scratch,
                         .object = object,
                         .names = arena_table(scratch, g_str_hash, g_str_equal),
                         .settings = arena_table(scratch, g_str_hash, g_str_equal),
                         .places = arena_table(scratch, location_hash, locations_equal),
                         .instructions = arena_list(scratch)};
    int errors = diagnostics->errors;
    run_steps(&assembly, settings);
    if (diagnostics->errors > errors) return NULL;
    object_find_landmarks(object);
    report_unused_settings(&assembly);
    return g_steal_pointer(&object);
}
