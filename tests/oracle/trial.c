#include "tests/oracle/trial.h"

#include "compiler/tungsten/compile.h"
#include "compiler/tungsten/front/front.h"
#include "lib/base/source.h"
#include "tests/oracle/evaluate.h"
#include "tests/oracle/native.h"
#include "tests/oracle/toolchain.h"

enum { MOST_CYCLES = 100000000, SPIN_CYCLES_PER_STEP = 200 };

// What a kernel goes through besides `opt=0` and the optimiser.
typedef enum Extra { EXTRA_CHECK, EXTRA_DEBUG, EXTRA_TUNED_SOURCE, EXTRA_C } Extra;

typedef struct Trial {
    const Bench *bench;
    const char *folder;
    const Program *program; // these two are NULL for a kernel that is to be refused
    const Evaluation *evaluation;
    GString *report;
} Trial;

static const struct {
    Verdict verdict; // where it was predicted
    const char *name;
} endings[] = {
    [ENDING_FINISHED] = {VERDICT_FINISHES, "finishes"},
    [ENDING_DEADLOCK] = {VERDICT_DEADLOCKS, "deadlocks"},
    [ENDING_OUT_OF_CYCLES] = {VERDICT_SPINS, "runs to the cap"},
    [ENDING_FAULT] = {VERDICT_FAULTS, "faults"},
};

static const char *first_error(const Diagnostics *diagnostics) {
    return strstr(diagnostics->text->str, "error: ") ?: diagnostics->text->str;
}

// Whether the message names one of the lines. If not, says so in the report.
static bool names_a_line(const Trial *trial, const char *message, const GArray *lines) {
    for (const char *place = message; (place = strstr(place, ".w:")); place++)
        for (guint i = 0; i < lines->len; i++)
            if (g_ascii_strtoull(place + strlen(".w:"), NULL, 10) == g_array_index(lines, guint, i))
                return true;
    g_string_append_printf(trial->report, "line %u is not named in: %s",
                           g_array_index(lines, guint, 0), message);
    return false;
}

static Verdict judge_refusal(const Trial *trial, const Diagnostics *diagnostics) {
    if (!diagnostics->errors) {
        g_string_append(trial->report, "it is accepted, but should be refused");
        return VERDICT_NOT_REFUSED;
    }
    return names_a_line(trial, diagnostics->text->str, trial->bench->refused_lines)
               ? VERDICT_IS_REFUSED
               : VERDICT_INVALID;
}

static bool arrays_match(const Trial *trial, Machine *machine, const Image *image, int pe) {
    for (int i = 0; i < trial->program->variable_count; i++) {
        const Variable *variable = trial->program->variables[i];
        if (!variable->exported || variable->address >= MAPPED_FIRST) continue;
        const Symbol *symbol = find_exported(image, variable->name);
        if (!symbol) {
            g_string_append_printf(trial->report, "'%s' is not exported", variable->name);
            return false;
        }
        g_autofree uint16_t *words = g_new(uint16_t, symbol->words);
        machine_read(machine, pe % trial->bench->width, pe / trial->bench->width, symbol->address,
                     symbol->words, words);
        if (!evaluation_matches(trial->evaluation, pe, variable, words, trial->report))
            return false;
    }
    return true;
}

static bool holdings_match(const Trial *trial, Machine *machine, const Image *image) {
    for (guint i = 0; i < trial->bench->holdings->len; i++) {
        Holding holding = g_array_index(trial->bench->holdings, Holding, i);
        const Symbol *symbol = find_exported(image, holding.array);
        uint16_t words[2] = {0};
        if (symbol) machine_read(machine, 0, 0, symbol->address, MIN(symbol->words, 2), words);
        if (symbol &&
            integer_of(symbol->type, words[0] | (uint32_t)words[1] << 16) == holding.value)
            continue;
        g_string_append_printf(trial->report, "'%s' does not hold %" G_GINT64_FORMAT, holding.array,
                               holding.value);
        return false;
    }
    return true;
}

static void report_ending(const Trial *trial, Ending ending, const GString *account) {
    g_string_append_printf(trial->report, "it %s, where the evaluator %s\n%s", endings[ending].name,
                           endings[evaluation_prediction(trial->evaluation)->ending].name,
                           account->str);
}

// Values are promised only by a run that finishes.
static Verdict judge_run(const Trial *trial, Machine *machine, const Image *image) {
    const Prediction *prediction = evaluation_prediction(trial->evaluation);
    uint64_t cap = prediction->ending == ENDING_OUT_OF_CYCLES
                       ? (uint64_t)SPIN_CYCLES_PER_STEP * prediction->steps
                       : MOST_CYCLES;
    Ending ending = machine_run(machine, cap).ending;
    g_autoptr(GString) account = g_string_new(NULL);
    machine_explain(machine, account);
    if (ending != prediction->ending) {
        report_ending(trial, ending, account);
        return VERDICT_WRONG_ENDING;
    }
    if (prediction->lines->len && !names_a_line(trial, account->str, prediction->lines))
        return VERDICT_WRONG_ENDING;
    int pes = ending == ENDING_FINISHED ? trial->bench->width * trial->bench->height : 0;
    for (int pe = 0; pe < pes; pe++)
        if (!arrays_match(trial, machine, image, pe)) return VERDICT_WRONG_VALUE;
    return holdings_match(trial, machine, image) ? endings[ending].verdict : VERDICT_WRONG_VALUE;
}

static Verdict run_image(const Trial *trial, const Image *image) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Machine) machine = machine_new(image, &(MachineOptions){.threads = 1}, diagnostics);
    if (machine) return judge_run(trial, machine, image);
    g_string_append(trial->report, first_error(diagnostics));
    return VERDICT_NOT_BUILT;
}

static Verdict try_one_way(const Trial *trial, const char *word) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Image) image = build_bench(trial->bench, trial->folder, word, diagnostics);
    if (!trial->evaluation) return judge_refusal(trial, diagnostics);
    if (!image) {
        g_string_append(trial->report, first_error(diagnostics));
        return VERDICT_NOT_BUILT;
    }
    return run_image(trial, image);
}

static Extra extra_for(const Bench *bench, guint32 variant, bool builds_c) {
    static const Extra extras[] = {EXTRA_CHECK, EXTRA_DEBUG,        EXTRA_TUNED_SOURCE,
                                   EXTRA_CHECK, EXTRA_TUNED_SOURCE, EXTRA_C};
    if (bench->is_for_nests) return EXTRA_TUNED_SOURCE;
    Extra extra = extras[variant % G_N_ELEMENTS(extras)];
    if (extra == EXTRA_C && !builds_c) extra = EXTRA_DEBUG;
    // `debug` and rewritten loops may take more memory than `opt=0`; only one kernel is printed.
    return bench->filler >= 0 || (bench->overlay && extra == EXTRA_TUNED_SOURCE) ? EXTRA_CHECK
                                                                                 : extra;
}

static Verdict try_each_way(const Trial *trial, Extra extra, char *way_name) {
    const char *words[] = {"opt=0", NULL, extra == EXTRA_CHECK ? "check" : "debug"};
    int count = extra == EXTRA_CHECK || extra == EXTRA_DEBUG ? 3 : 2;
    Verdict verdict = VERDICT_FINISHES;
    for (int i = trial->bench->is_for_nests; i < count && verdict_agrees(verdict); i++) {
        g_snprintf(way_name, WAY_NAME_SIZE, "%s: ", words[i] ?: "optimised");
        verdict = try_one_way(trial, words[i]);
    }
    return verdict;
}

// What `emit=tungsten` prints must give the same values, without being rewritten again.
static Verdict try_tuned_source(const Trial *trial, const Source *source, CompileOptions options,
                                char *way_name) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    options.check = false;
    options.emits = EMIT_TUNGSTEN;
    g_strlcpy(way_name, "emit=tungsten: ", WAY_NAME_SIZE);
    g_autoptr(GString) text = compile_tungsten(source, &options, diagnostics);
    if (!text) return VERDICT_NOT_BUILT;
    if (g_str_equal(text->str, source->text)) return VERDICT_FINISHES;
    Bench tuned = *trial->bench;
    tuned.kernel = text->str;
    remove_bench(trial->folder);
    write_bench(&tuned, trial->folder);
    return try_one_way(trial, "nests=0");
}

// A wait for a socket is the host's to judge, so only a fault names a line. A thread that polls for
// ever is stuck like any other.
static Verdict judge_native_run(const Trial *trial) {
    const Prediction *prediction = evaluation_prediction(trial->evaluation);
    g_autoptr(GString) account = g_string_new(NULL);
    NativeRun run =
        run_native(trial->program, trial->bench, trial->evaluation, trial->folder, account);
    Ending expected =
        prediction->ending == ENDING_OUT_OF_CYCLES ? ENDING_DEADLOCK : prediction->ending;
    if (!run.crashed && run.ending != expected) {
        report_ending(trial, run.ending, account);
        return VERDICT_WRONG_ENDING;
    }
    if (run.ending == ENDING_FAULT && !names_a_line(trial, account->str, prediction->lines))
        return VERDICT_WRONG_ENDING;
    if (!run.crashed && (run.matches || run.ending != ENDING_FINISHED))
        return endings[prediction->ending].verdict;
    g_string_append(trial->report, account->str);
    return run.crashed ? VERDICT_CRASHES : VERDICT_WRONG_VALUE;
}

static Verdict try_c(const Trial *trial, const Source *source, CompileOptions options,
                     const char *compiler, char *way_name) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    options.check = false;
    options.emits = EMIT_C;
    g_strlcpy(way_name, "emit=c: ", WAY_NAME_SIZE);
    g_autoptr(GString) text = compile_tungsten(source, &options, diagnostics);
    if (!text) g_string_append(trial->report, first_error(diagnostics));
    return text && build_native(text, compiler, trial->folder, trial->report)
               ? judge_native_run(trial)
               : VERDICT_NOT_BUILT;
}

// `make check` passes on how the project itself is built, with any sanitizers.
static const char *usual_compiler(guint32 variant) {
#define STRICTLY "${CC:-cc} $CFLAGS -std=c11 -pedantic -Wall -Wextra -Werror "
    return variant / 8 % 2 ? STRICTLY "-O2" : STRICTLY "-O0";
}

static Source *source_of(const char *path, const char *text, Diagnostics *diagnostics) {
    return text ? source_from_text(path, text, strlen(text), diagnostics) : NULL;
}

Verdict judge_kernel(const char *text, guint32 variant, const char *c_compiler, const char *folder,
                     char *way_name, GString *report) {
    g_autoptr(Bench) bench = bench_new(text);
    bool builds_c = g_strcmp0(c_compiler, NO_C_COMPILER) != 0;
    Extra extra = extra_for(bench, variant, builds_c);
    write_bench(bench, folder);
    if (bench->filler >= 0) fill_bench(bench, folder);
    if (bench->refused_lines->len)
        return try_each_way(&(Trial){bench, folder, .report = report}, extra, way_name);
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Source) source = source_of("k.w", bench->kernel, diagnostics);
    g_autoptr(Source) overlay = source_of("overlay.w", bench->overlay, diagnostics);
    // With `check`, a parameter's extent is the caller's, so the evaluator can test each subscript.
    CompileOptions options = {.settings = (const Setting *)bench->settings->data,
                              .setting_count = (int)bench->settings->len,
                              .check = true,
                              .overlay = overlay};
    g_autoptr(Program) program = program_from_source(source, &options, diagnostics);
    if (!program) {
        g_string_append(report, first_error(diagnostics));
        return VERDICT_INVALID;
    }
    g_autoptr(Evaluation) evaluation = evaluate_program(program, bench);
    const char *objection = evaluation_prediction(evaluation)->objection;
    if (!objection && evaluation_prediction(evaluation)->needs_check) {
        g_strlcpy(way_name, "check: ", WAY_NAME_SIZE);
        Verdict verdict =
            try_one_way(&(Trial){bench, folder, program, evaluation, report}, "check");
        return verdict_agrees(verdict) ? VERDICT_IS_CAUGHT : verdict;
    }
    if (objection) {
        g_string_append(report, objection);
        return VERDICT_UNDEFINED;
    }
    Trial trial = {bench, folder, program, evaluation, report};
    if (c_compiler && builds_c) return try_c(&trial, source, options, c_compiler, way_name);
    Verdict verdict = try_each_way(&trial, extra, way_name);
    if (verdict_agrees(verdict) && extra == EXTRA_C)
        return try_c(&trial, source, options, usual_compiler(variant), way_name);
    if (verdict != VERDICT_FINISHES || extra != EXTRA_TUNED_SOURCE) return verdict;
    return try_tuned_source(&trial, source, options, way_name);
}
