#include "assembler/assembler.h"
#include "assembler/assembly.h"

static void run_steps(YetiAssembly *assembly, const char *const *settings) {
    if (!parse_yeti(assembly->source, assembly->scratch, &assembly->program, assembly->diagnostics))
        return;
    declare_names(assembly, settings);
    if (!order_instructions(assembly)) return;
    shape_data(assembly);
    declare_descriptors(assembly);
    if (!place_in_memory(assembly)) return;
    fill_data(assembly);
    build_queues(assembly);
    build_descriptors(assembly);
    build_code(assembly);
    build_variables(assembly);
}

YetiAssembly *assembly_run(Arena *scratch, const Source *source, const char *const *settings,
                           Diagnostics *diagnostics) {
    YetiAssembly *assembly = ARENA_NEW(scratch, YetiAssembly, 1);
    *assembly = (YetiAssembly){.source = source,
                               .diagnostics = diagnostics,
                               .scratch = scratch,
                               .object = object_new(),
                               .names = arena_table(scratch, g_str_hash, g_str_equal),
                               .settings = arena_table(scratch, g_str_hash, g_str_equal),
                               .locations = arena_table(scratch, location_hash, locations_equal),
                               .instructions = arena_list(scratch)};
    int errors = diagnostics->errors;
    run_steps(assembly, settings);
    if (diagnostics->errors > errors) return assembly;
    convert_stores_to_bases(assembly->object);
    object_index_names(assembly->object);
    report_unused_settings(assembly);
    return assembly;
}

Object *assemble(const Source *source, const char *const *settings, Diagnostics *diagnostics) {
    g_autoptr(Arena) scratch = arena_new();
    int errors = diagnostics->errors;
    g_autoptr(Object) object = assembly_run(scratch, source, settings, diagnostics)->object;
    return diagnostics->errors > errors ? NULL : g_steal_pointer(&object);
}
