#include "compiler/tungsten/front/front.h"

#include "compiler/tungsten/front/check/check.h"
#include "compiler/tungsten/front/parse/parse.h"
#include "compiler/tungsten/front/resolve.h"

Program *program_from_source(const Source *source, const CompileOptions *options,
                             Diagnostics *diagnostics) {
    g_autoptr(Arena) arena = arena_new();
    int errors = diagnostics->errors;
    Node *kernel = parse_kernel(arena, source, options, diagnostics);
    Node *overlay =
        options->overlay ? parse_kernel(arena, options->overlay, options, diagnostics) : NULL;
    if (diagnostics->errors > errors) return NULL;
    resolve_names(arena, kernel, diagnostics);
    if (overlay) resolve_names(arena, overlay, diagnostics);
    Program *program = check_program(arena, kernel, overlay, options, diagnostics);
    if (diagnostics->errors > errors) return NULL;
    program->syntax = kernel;
    program->overlay_syntax = overlay;
    program->arena = g_steal_pointer(&arena);
    return program;
}

void program_free(Program *program) {
    if (program) arena_free(program->arena);
}

const char *const front_passes[] = {"parse", "resolve", "check", NULL};

GString *dump_front_pass(const Source *source, const CompileOptions *options,
                         Diagnostics *diagnostics) {
    g_autoptr(GString) out = g_string_new(NULL);
    int errors = diagnostics->errors;
    if (strcmp(options->dump, "check") == 0) {
        g_autoptr(Program) program = program_from_source(source, options, diagnostics);
        if (program) program_print(out, program);
    } else {
        g_autoptr(Arena) arena = arena_new();
        Node *kernel = parse_kernel(arena, source, options, diagnostics);
        if (kernel && strcmp(options->dump, "resolve") == 0)
            resolve_names(arena, kernel, diagnostics);
        if (kernel) syntax_print(out, kernel->items);
    }
    return diagnostics->errors > errors ? NULL : g_steal_pointer(&out);
}
