#include "compiler/tungsten/pipeline.h"

#include "compiler/tungsten/back/back.h"
#include "compiler/tungsten/compile.h"
#include "compiler/tungsten/front/front.h"
#include "compiler/tungsten/lower/lower.h"
#include "compiler/tungsten/opt/passes.h"
#include "compiler/tungsten/threads/threads.h"
#include "compiler/tungsten/vector/vectorise.h"

// Leaves in SSA form all that can be, and folds what that brings to light.
static void promote(Module *module) {
    promote_storage(module);
    EACH (Routine, routine, module->routines) simplify_routine(module, routine);
    ir_drop_unused_routines(module);
}

static void repromote(Module *module) {
    module->vectorised = true;
    promote(module);
}

static void convert_and_number(Module *module, Routine *routine) {
    convert_ifs(module, routine);
    number_values(module, routine);
}

static void number_and_hoist(Module *module, Routine *routine) {
    number_values(module, routine);
    hoist_invariants(module, routine);
}

// A pass has one of these three functions.
typedef struct IrPass {
    const char *name;
    void (*whole)(Module *module);
    bool (*fallible)(Module *module);
    void (*each)(Module *module, Routine *routine);
    bool optimises;  // left out under `opt=0` and `debug`
    bool gives_size; // after it, the length of the code is roughly known
} IrPass;

static const IrPass passes[] = {
    // In the order in which they run
    {"lower", .fallible = lower_program},
    {"promote", .whole = promote, .gives_size = true},
    {"rounding", .whole = find_rounding},
    {"sharing", .whole = find_sharing},
    {"simplify", .each = simplify_routine},
    {"propagate", .each = propagate_constants, .optimises = true},
    {"number", .each = number_values, .optimises = true},
    {"shortcut", .each = thread_jumps, .optimises = true},
    {"count", .each = count_loops, .optimises = true},
    {"races", .fallible = check_races},
    {"subscripts", .each = tidy_subscript_checks},
    {"select", .each = convert_and_number, .optimises = true},
    {"divide", .each = expand_divisions, .optimises = true},
    {"vectorise", .whole = vectorise_loops, .optimises = true},
    {"threads", .fallible = allocate_threads},
    {"repromote", .whole = repromote},
    {"hoist", .each = number_and_hoist, .optimises = true},
    {"totals", .whole = keep_totals_in_registers, .optimises = true},
    {"predicate", .each = convert_and_number, .optimises = true},
    {"advance", .whole = advance_vectors, .optimises = true},
    {"unroll", .whole = unroll_loops, .optimises = true},
    {"redivide", .each = expand_divisions, .optimises = true},
    {"offsets", .each = gather_offsets, .optimises = true},
    {"rehoist", .each = number_and_hoist, .optimises = true},
    {"stores", .whole = remove_dead_stores, .optimises = true},
    {"induction", .each = reduce_inductions, .optimises = true},
    {"carry", .each = carry_values, .optimises = true},
    {"repeat", .whole = unroll_uncounted_loops, .optimises = true},
    {"renumber", .each = number_values, .optimises = true},
    {"sink", .each = sink_values, .optimises = true},
    {"constants", .each = hoist_constants, .optimises = true},
};

static bool run_pass(Module *module, const IrPass *pass) {
    const CompileOptions *options = module->options;
    if (pass->optimises && !options_optimise(options)) return true;
    if (pass->fallible && !pass->fallible(module)) return false;
    if (pass->whole) pass->whole(module);
    if (pass->each)
        EACH (Routine, routine, module->routines) pass->each(module, routine);
    if (options->verify) ir_verify(module, pass->name);
    return true;
}

// Code this long can fit, if at all, only without any copy that is made for speed.
static bool is_far_too_large(const Module *module) {
    enum { MOST_VALUES = 4 * MEMORY_WORDS / INSTRUCTION_WORDS };
    uint64_t values = 0;
    EACH (Routine, routine, module->routines) values += routine->value_count;
    return !module->optimises_size && values > MOST_VALUES;
}

static PipelineResult run_back_end(const Module *module, Assembly *assembly) {
    if (!module->options->debug) combine_instructions(assembly);
    if (code_may_fit(assembly)) {
        if (options_optimise(module->options)) schedule_instructions(assembly);
        allocate_registers(assembly);
        lay_out_code(assembly);
        if (assign_addresses(assembly)) return PIPELINE_DONE;
    }
    if (module->optimises_size) report_memory(assembly);
    return PIPELINE_TOO_LARGE;
}

PipelineResult run_pipeline(Module *module, const char *last_pass, Assembly **assembly) {
    for (size_t i = 0; i < G_N_ELEMENTS(passes); i++) {
        if (!run_pass(module, &passes[i])) return PIPELINE_FAILED;
        if (passes[i].gives_size && is_far_too_large(module)) return PIPELINE_TOO_LARGE;
        if (g_strcmp0(last_pass, passes[i].name) == 0) return PIPELINE_DONE;
    }
    *assembly = select_instructions(module);
    return *assembly ? run_back_end(module, *assembly) : PIPELINE_FAILED;
}

GStrv compile_pass_names(void) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const char *const *name = front_passes; *name; name++) g_strv_builder_add(names, *name);
    for (size_t i = 0; i < G_N_ELEMENTS(passes); i++) g_strv_builder_add(names, passes[i].name);
    return g_strv_builder_end(names);
}
