// Drives a compilation. A kernel that does not fit in a PE is compiled again, asking for less each
// time.
#include "compiler/tungsten/compile.h"

#include "compiler/tungsten/back/back.h"
#include "compiler/tungsten/c/write_c.h"
#include "compiler/tungsten/front/front.h"
#include "compiler/tungsten/loops/audit.h"
#include "compiler/tungsten/loops/loops.h"
#include "compiler/tungsten/pipeline.h"
#include "compiler/tungsten/portable/portable.h"
#include "lib/base/source.h"

#include <string.h>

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

// The latest try at compiling a kernel.
typedef struct Build {
    const Source *source;
    const CompileOptions *options;
    Diagnostics *diagnostics;
    PipelineResult result;
    Module *module;
    Assembly *assembly; // NULL if it has stopped after a pass
} Build;

static void build_clear(Build *build) {
    g_clear_pointer(&build->module, ir_module_free);
    build->assembly = NULL;
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Build, build_clear)

// `last_pass` may be NULL. Returns whether it is done.
static bool try_build(Build *build, const Program *program, bool for_size, const char *last_pass) {
    build_clear(build);
    build->module = ir_module_new(build->source, program, build->options, build->diagnostics);
    build->module->optimises_size = for_size;
    build->result = run_pipeline(build->module, last_pass, &build->assembly);
    return build->result == PIPELINE_DONE;
}

// Builds the tuned program until none of its nests is slower than as written. Gives the one of the
// two programs that it has built last.
static const Program *try_audited_build(Build *build, const Program *written, const Program *tuned,
                                        const GArray *nests) {
    enum { MOST_AUDITS = 4 };
    if (!try_build(build, tuned, false, NULL) || !nests->len) return tuned;
    g_autoptr(Diagnostics) unreported = diagnostics_new();
    g_auto(Build) rival = {build->source, build->options, .diagnostics = unreported};
    g_auto(Timings) to_beat =
        try_build(&rival, written, false, NULL) ? time_nests(rival.assembly, nests) : (Timings){0};
    for (int audit = 1; build->result == PIPELINE_DONE; audit++) {
        g_auto(Timings) timings = time_nests(build->assembly, nests);
        if (audit < MOST_AUDITS && withdraw_slower_nests(nests, &timings, &to_beat)) {
            try_build(build, tuned, false, NULL);
        } else if (is_slower_in_all(&timings, &to_beat)) {
            try_build(build, written, false, NULL);
            return written;
        } else {
            break;
        }
    }
    return tuned;
}

// NULL after errors.
static GString *write_output(const Build *build, const Program *program) {
    const CompileOptions *options = build->options;
    g_autoptr(GString) out = g_string_new(NULL);
    if (!build->assembly) {
        ir_print(out, build->module);
        return g_steal_pointer(&out);
    }
    if (options->remarks) remark_on_speeds(build->assembly);
    if (options->portable) warn_of_narrow_fit(build->assembly);
    if (options->emits != EMIT_C)
        emit_listing(out, build->assembly);
    else if (!translate_to_c(out, program, build->module))
        return NULL;
    return g_steal_pointer(&out);
}

// What does not fit is compiled again with less: first with its nests as they were written, and
// then for size throughout. NULL after errors.
static GString *compile_program(const Source *source, const Program *program,
                                const CompileOptions *options, Diagnostics *diagnostics) {
    g_autoptr(Arena) arena = arena_new();
    g_auto(Build) build = {source, options, diagnostics, .result = PIPELINE_TOO_LARGE};
    Tuning tuning = {.thrift = 1, .nests = arena_array(arena, sizeof(TunedNest))};
    const Program *tuned =
        rewrites_nests(options) ? rewrite_loops(program, arena, tuning) : program;
    if (tuned != program) {
        tuned = try_audited_build(&build, program, tuned, tuning.nests);
        if (options->dump) try_build(&build, tuned, false, options->dump);
    }
    for (int for_size = 0; for_size < 2 && build.result == PIPELINE_TOO_LARGE; for_size++)
        try_build(&build, program, for_size, options->dump);
    return build.result == PIPELINE_DONE ? write_output(&build, program) : NULL;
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

// The TunedNests of a compilation, which live in `arena`.
static const GArray *audit_nests(const Source *source, const Program *program,
                                 const CompileOptions *options, Arena *arena) {
    g_autoptr(Diagnostics) unreported = diagnostics_new();
    g_auto(Build) build = {source, options, .diagnostics = unreported};
    Tuning tuning = {.thrift = 1, .nests = arena_array(arena, sizeof(TunedNest))};
    try_audited_build(&build, program, rewrite_loops(program, arena, tuning), tuning.nests);
    return tuning.nests;
}

// Tunes with less and less memory, until the text fits. NULL if the kernel itself has errors.
static GString *print_tuned(const Source *source, const Program *program, CompileOptions options,
                            Diagnostics *diagnostics) {
    enum { THRIFT_STEP = 4, MOST_THRIFT = 64 };
    bool tunes = rewrites_nests(&options);
    options.keeps_nests = true;
    GString *out = compile_program(source, program, &options, diagnostics);
    if (!out) return NULL;
    g_autoptr(Arena) trial = arena_new();
    const GArray *audited = tunes ? audit_nests(source, program, &options, trial) : NULL;
    for (int thrift = 1; tunes && thrift <= MOST_THRIFT; thrift *= THRIFT_STEP) {
        g_autoptr(Arena) arena = arena_new();
        Tuning tuning = {true, thrift, arena_array(arena, sizeof(Span)), .audited = audited};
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
    diagnostics_merge(diagnostics, held, NULL);
    return out;
}

// The build without checks decides whether a kernel is accepted, and what is said of it. Checks
// can still need more than there is: room for their code, a task for a transfer that goes element
// by element, or a function's arrays and iterators again for each length of an argument.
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
