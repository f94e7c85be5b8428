#include "tests/oracle/trial.h"

#include "compiler/tungsten/front/front.h"
#include "lib/source.h"
#include "tests/oracle/evaluate.h"
#include "tests/oracle/generate.h"
#include "tests/oracle/toolchain.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_SECONDS = 60 };

// What a child leaves for its parent, even if it dies.
typedef struct Finding {
    Verdict verdict;
    char way[32], reason[2000];
} Finding;

static Verdict run_one_way(const char *path, Way way, const Program *program,
                           const Evaluation *evaluation, GString *report) {
    g_autoptr(GHashTable) arrays =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    Verdict verdict = compile_and_run(path, way, arrays, report);
    for (int i = 0; i < program->variable_count && verdict == VERDICT_AGREES; i++) {
        const Variable *variable = program->variables[i];
        if (!variable->exported || variable->address >= MAPPED_FIRST) continue;
        GBytes *words = g_hash_table_lookup(arrays, variable->name);
        if (!words) g_string_append_printf(report, "'%s' is not exported", variable->name);
        if (!words ||
            !evaluation_matches(evaluation, variable, g_bytes_get_data(words, NULL), report))
            verdict = VERDICT_DIFFERS;
    }
    return verdict;
}

static const Setting sockets[LOOPBACKS] = {{.name = "s0", .value = "0"},
                                           {.name = "s1", .value = "1"}};
static const char layout[] = "let [a b] = color()\n"
                             "paint(paint(code(tile() 'k [s0:a s1:b]) a [C>C]) b [C>C])\n";

static char *write_file(const char *folder, const char *name, const char *text) {
    char *path = g_build_filename(folder, name, NULL);
    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL))
        g_error("cannot write %s", path);
    return path;
}

static Verdict judge(const char *text, guint32 variant, const char *folder, Finding *finding,
                     GString *report) {
    static const Way extras[] = {{"check", false}, {"debug", false}, {NULL, true}};
    const Way ways[] = {{"opt=0", false}, {NULL, false}, extras[variant % G_N_ELEMENTS(extras)]};
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Source) source = source_from_text("k.w", text, strlen(text), diagnostics);
    // With `check`, a parameter's extent is the caller's, so the evaluator can test each subscript.
    CompileOptions options = {.settings = sockets, .setting_count = LOOPBACKS, .check = true};
    g_autoptr(Program) program = program_from_source(source, &options, diagnostics);
    if (!program) {
        g_string_append(report, strstr(diagnostics->text->str, "error: "));
        return VERDICT_INVALID;
    }
    g_autoptr(Evaluation) evaluation = evaluate_program(program);
    if (evaluation_objection(evaluation)) {
        g_string_append(report, evaluation_objection(evaluation));
        return VERDICT_UNDEFINED;
    }
    g_free(write_file(folder, "k.w", text));
    g_autofree char *path = write_file(folder, "k.paint", layout);
    Verdict verdict = VERDICT_AGREES;
    for (size_t i = 0; i < G_N_ELEMENTS(ways) && verdict == VERDICT_AGREES; i++) {
        g_snprintf(finding->way, sizeof finding->way,
                   "%s%s: ", ways[i].word ? ways[i].word : "optimised",
                   ways[i].exact_timing ? ", timing=exact" : "");
        verdict = run_one_way(path, ways[i], program, evaluation, report);
    }
    return verdict;
}

Verdict try_kernel(const char *text, guint32 variant, const char *folder, GString *report) {
    Finding *finding =
        mmap(NULL, sizeof *finding, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fflush(NULL);
    pid_t child = finding == MAP_FAILED ? -1 : fork();
    if (child < 0) g_error("cannot start a process");
    if (child == 0) {
        alarm(MOST_SECONDS);
        GString *reason = g_string_new(NULL);
        finding->verdict = judge(text, variant, folder, finding, reason);
        g_strlcpy(finding->reason, reason->str, sizeof finding->reason);
        _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    Verdict verdict = status ? VERDICT_CRASHES : finding->verdict;
    if (verdict != VERDICT_AGREES)
        g_string_append_printf(report, "%s%s", finding->way,
                               !status               ? finding->reason
                               : WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status))
                                                     : "the process ended early");
    for (int i = 0; i < 2; i++) {
        g_autofree char *path = g_build_filename(folder, i ? "k.paint" : "k.w", NULL);
        unlink(path);
    }
    munmap(finding, sizeof *finding);
    return verdict;
}
