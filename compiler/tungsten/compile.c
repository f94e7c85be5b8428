// The compiler's pipeline.
#include "compiler/tungsten/compile.h"

#include "compiler/tungsten/back/back.h"
#include "compiler/tungsten/c/write_c.h"
#include "compiler/tungsten/front/front.h"
#include "compiler/tungsten/ir/print.h"
#include "compiler/tungsten/loops/loops.h"
#include "compiler/tungsten/lower/lower.h"
#include "compiler/tungsten/opt/passes.h"
#include "compiler/tungsten/portable/portable.h"
#include "compiler/tungsten/threads/threads.h"
#include "compiler/tungsten/vector/vectorise.h"
#include "lib/base/source.h"

#include <string.h>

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
    convert_branches(module, routine);
    number_values(module, routine);
}

static void number_and_hoist(Module *module, Routine *routine) {
    number_values(module, routine);
    hoist_invariants(module, routine);
}

// A pass has one of these three functions.
typedef struct Pass {
    const char *name;
    void (*whole)(Module *module);
    bool (*fallible)(Module *module);
    void (*each)(Module *module, Routine *routine);
    bool optimises; // left out under `opt=0` and `debug`
    bool sizes_up;  // after it, the length of the code is roughly known
} Pass;

static const Pass passes[] = {
    // In the order in which they run
    {"lower", .fallible = lower_program},
    {"promote", .whole = promote, .sizes_up = true},
    {"rounding", .whole = find_rounding},
    {"sharing", .whole = find_sharing},
    {"simplify", .each = simplify_routine},
    {"propagate", .each = propagate_constants, .optimises = true},
    {"number", .each = number_values, .optimises = true},
    {"shortcut", .each = thread_branches, .optimises = true},
    {"count", .each = count_loops, .optimises = true},
    {"races", .fallible = check_races},
    {"subscripts", .each = tidy_subscript_checks},
    {"select", .each = convert_and_number, .optimises = true},
    {"divide", .each = expand_divisions, .optimises = true},
    {"vectorise", .whole = vectorise_loops, .optimises = true},
    {"threads", .fallible = allot_threads},
    {"repromote", .whole = repromote},
    {"hoist", .each = number_and_hoist, .optimises = true},
    {"totals", .whole = keep_totals, .optimises = true},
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

static bool run_pass(Module *module, const Pass *pass) {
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
static bool calls_for_thrift(const Module *module) {
    enum { MOST_VALUES = 4 * MEMORY_WORDS / INSTRUCTION_WORDS };
    uint64_t values = 0;
    EACH (Routine, routine, module->routines) values += routine->value_count;
    return !module->frugal && values > MOST_VALUES;
}

typedef enum Outcome { OUTCOME_DONE, OUTCOME_FAILED, OUTCOME_TOO_LARGE } Outcome;

static Outcome run_back_end(Module *module, GString *out) {
    Assembly *assembly = select_instructions(module);
    if (!assembly) return OUTCOME_FAILED;
    if (!module->options->debug) combine_instructions(assembly);
    if (code_may_fit(assembly)) {
        if (options_optimise(module->options)) schedule_instructions(assembly);
        allocate_registers(assembly);
        lay_out_code(assembly);
        if (assign_addresses(assembly)) {
            if (module->options->remarks) remark_on_speeds(assembly);
            if (module->options->portable) warn_of_narrow_fit(assembly);
            emit_listing(out, assembly);
            return OUTCOME_DONE;
        }
    }
    if (module->frugal) report_memory(assembly);
    return OUTCOME_TOO_LARGE;
}

static Outcome generate(Module *module, GString *out) {
    for (size_t i = 0; i < G_N_ELEMENTS(passes); i++) {
        if (!run_pass(module, &passes[i])) return OUTCOME_FAILED;
        if (passes[i].sizes_up && calls_for_thrift(module)) return OUTCOME_TOO_LARGE;
        if (g_strcmp0(module->options->dump, passes[i].name) != 0) continue;
        ir_print(out, module);
        return OUTCOME_DONE;
    }
    return run_back_end(module, out);
}

GStrv compile_pass_names(void) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const char *const *name = front_passes; *name; name++) g_strv_builder_add(names, *name);
    for (size_t i = 0; i < G_N_ELEMENTS(passes); i++) g_strv_builder_add(names, passes[i].name);
    return g_strv_builder_end(names);
}

static bool rewrites_nests(const CompileOptions *options) {
    return options_optimise(options) && !options->keeps_nests && !options->check &&
           !options->check_nan;
}

// The C follows the program as it was written, and takes only addresses from the compiled one.
static bool translate_to_c(GString *out, const Program *program, const Module *module) {
    int *addresses = ARENA_NEW(module->arena, int, program->variable_count);
    for (int id = 0; id < program->variable_count; id++) addresses[id] = UNSET;
    EACH (Storage, storage, module->storages) {
        int id = storage->variable ? storage->variable->id : program->variable_count;
        if (id < program->variable_count && addresses[id] == UNSET)
            addresses[id] = storage->address;
    }
    return write_c(out, program, &(Compiled){module->source, addresses, module->rounding_unknown},
                   module->options->c_prefix, module->diagnostics);
}

// What does not fit is compiled again with less: first with its nests as they were written, and
// then frugally throughout. NULL after errors.
static GString *compile_program(const Source *source, const Program *program,
                                const CompileOptions *options, Diagnostics *diagnostics) {
    enum { LAVISH, AS_WRITTEN, FRUGAL };
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(Arena) arena = arena_new();
    const Program *tuned =
        rewrites_nests(options) ? rewrite_loops(program, arena, (Tuning){.thrift = 1}) : program;
    Outcome outcome = OUTCOME_TOO_LARGE;
    for (int attempt = tuned == program ? AS_WRITTEN : LAVISH;
         attempt <= FRUGAL && outcome == OUTCOME_TOO_LARGE; attempt++) {
        g_autoptr(Module) module =
            ir_module_new(source, attempt == LAVISH ? tuned : program, options, diagnostics);
        module->frugal = attempt == FRUGAL;
        outcome = generate(module, out);
        if (outcome == OUTCOME_DONE && options->emits == EMIT_C && !options->dump &&
            !translate_to_c(g_string_truncate(out, 0), program, module))
            outcome = OUTCOME_FAILED;
    }
    return outcome == OUTCOME_DONE ? g_steal_pointer(&out) : NULL;
}

// Printed source can take a few words more than the program that it was printed from.
static bool outgrows_a_pe(const char *path, const GString *text, CompileOptions options) {
    options.imports = NULL;
    g_autoptr(Diagnostics) unreported = diagnostics_new();
    g_autoptr(Source) source = source_from_text(path, text->str, text->len, unreported);
    g_autoptr(Program) program = source ? program_from_source(source, &options, unreported) : NULL;
    g_autoptr(GString) out =
        program ? compile_program(source, program, &options, unreported) : NULL;
    return program && !out;
}

// Tunes with less and less memory, until the text fits. NULL if the kernel itself has errors.
static GString *print_tuned(const Source *source, const Program *program, CompileOptions options,
                            Diagnostics *diagnostics) {
    enum { THRIFT_STEP = 4, MOST_THRIFT = 64 };
    bool tunes = rewrites_nests(&options);
    options.keeps_nests = true;
    GString *out = compile_program(source, program, &options, diagnostics);
    if (!out) return NULL;
    for (int thrift = 1; tunes && thrift <= MOST_THRIFT; thrift *= THRIFT_STEP) {
        g_autoptr(Arena) arena = arena_new();
        Tuning tuning = {true, thrift, arena_array(arena, sizeof(Span))};
        write_tuned_source(g_string_truncate(out, 0), rewrite_loops(program, arena, tuning));
        if (!g_str_equal(out->str, source->text) && outgrows_a_pe(source->path, out, options))
            continue;
        for (guint i = 0; i < tuning.cramped->len; i++)
            diag_warning(diagnostics, g_array_index(tuning.cramped, Span, i),
                         "this nest is not fully tuned, as the kernel would then not fit in a PE");
        return out;
    }
    if (tunes)
        diag_warning(diagnostics, NO_SPAN,
                     "%s is printed untuned, as it would else not fit in a PE", source->path);
    write_tuned_source(g_string_truncate(out, 0), program);
    return out;
}

static GString *compile_or_print(const Source *source, const Program *program,
                                 const CompileOptions *options, Diagnostics *diagnostics) {
    return options->emits == EMIT_TUNGSTEN ? print_tuned(source, program, *options, diagnostics)
                                           : compile_program(source, program, options, diagnostics);
}

// The optimiser can take more memory or descriptors than a PE has, where plain code does not.
static GString *compile_plainly(const Source *source, const Program *program,
                                CompileOptions options, Diagnostics *diagnostics) {
    g_autoptr(Diagnostics) unreported = diagnostics_new();
    options.unoptimised = true;
    GString *out = compile_or_print(source, program, &options, unreported);
    if (out)
        diag_warning(diagnostics, NO_SPAN,
                     "%s fits in a PE only as it is compiled at opt=0, and so runs slowly",
                     source->path);
    return out;
}

static GString *compile_source(const Source *source, const CompileOptions *options,
                               Diagnostics *diagnostics) {
    g_autoptr(Program) program = program_from_source(source, options, diagnostics);
    if (!program) return NULL;
    if (options->portable) warn_of_porting(program, diagnostics);
    g_autoptr(Diagnostics) held = diagnostics_new();
    GString *out = compile_or_print(source, program, options, held);
    GString *plain = !out && options_optimise(options)
                         ? compile_plainly(source, program, *options, diagnostics)
                         : NULL;
    if (plain) return plain;
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    diagnostics_merge(diagnostics, held, told);
    return out;
}

// The build without checks decides whether a kernel is accepted, and what is said of it. Checks
// can still need more than there is: room in the annex, a task for a transfer that goes element by
// element, or a function's arrays and iterators again for each length of an argument.
static GString *compile_checked(const Source *source, CompileOptions options,
                                Diagnostics *diagnostics) {
    static const char *const omitted[] = {
        [OMIT_OPEN_EXTENTS] = "checks of the length of array parameters",
        [OMIT_RACES] = "checks for races",
        [OMIT_BOTH] = "checks for races and of the length of array parameters",
        [OMIT_BOTH + 1] = "checks"};
    options.check = false;
    g_autoptr(GString) plain = compile_source(source, &options, diagnostics);
    if (!plain) return NULL;
    options.check = true;
    options.imports = NULL;
    GString *out = NULL;
    for (; options.omitted <= OMIT_BOTH; options.omitted++) {
        g_autoptr(Diagnostics) unreported = diagnostics_new();
        out = compile_source(source, &options, unreported);
        if (out) break;
    }
    if (options.omitted)
        diag_warning(diagnostics, NO_SPAN, "the %s do not fit in %s, and are left out",
                     omitted[options.omitted], source->path);
    return out ? out : g_steal_pointer(&plain);
}

GString *compile_tungsten(const Source *source, const CompileOptions *options,
                          Diagnostics *diagnostics) {
    if (options->dump && g_strv_contains(front_passes, options->dump))
        return dump_front_pass(source, options, diagnostics);
    return options->check && !options->dump ? compile_checked(source, *options, diagnostics)
                                            : compile_source(source, options, diagnostics);
}

GStrv listing_remarks(const char *listing) {
    g_autoptr(GStrvBuilder) remarks = g_strv_builder_new();
    g_auto(GStrv) lines = g_strsplit(listing, "\n", 0);
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, REMARK_MARK))
            g_strv_builder_add(remarks, *line + strlen(REMARK_MARK));
    return g_strv_builder_end(remarks);
}

void listing_drop_remarks(char *listing) {
    char *kept = listing;
    for (const char *line = listing, *end; *line; line = end) {
        end = strchrnul(line, '\n');
        end += *end != '\0';
        if (strncmp(line, REMARK_MARK, strlen(REMARK_MARK)) == 0) continue;
        kept = (char *)memmove(kept, line, end - line) + (end - line);
    }
    *kept = '\0';
}

bool compile_option_parse(CompileOptions *options, const char *word) {
    const struct {
        const char *word;
        bool *flag, value;
    } words[] = {
        {"opt=0", &options->unoptimised, true},   {"opt=1", &options->unoptimised, false},
        {"nests=0", &options->keeps_nests, true}, {"nests=1", &options->keeps_nests, false},
        {"check", &options->check, true},         {"debug", &options->debug, true},
        {"remarks", &options->remarks, true},     {"interleave", &options->interleave, true},
        {"verify", &options->verify, true},       {"check-nan", &options->check_nan, true},
        {"portable", &options->portable, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (strcmp(word, words[i].word) != 0) continue;
        *words[i].flag = words[i].value;
        return true;
    }
    if (!g_str_has_prefix(word, PROBE_WORD) || options->probe_count == MAX_PROBES) return false;
    options->probes[options->probe_count++] = word + strlen(PROBE_WORD);
    return true;
}
