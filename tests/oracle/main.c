// Holds the compiler and the simulator to the evaluator, on random kernels.
#include "lib/base/arguments.h"

#include "lib/base/source.h"
#include "tests/oracle/generate.h"
#include "tests/oracle/reduce.h"
#include "tests/oracle/worker.h"

#include <inttypes.h>
#include <stdio.h>

// More kernels than this without a meaning would make the comparison hollow.
enum { MOST_UNDEFINED_PERCENT = 10, DEFAULT_COUNT = 300, DEFAULT_FAILURES = 20 };

typedef struct Campaign {
    const Arguments *arguments;
    Diagnostics *diagnostics;
    Worker *worker;
    guint32 seed;
    Verdict verdict;    // of the kernel that is being reduced
    const char *reason; // for that verdict
    uint64_t most_findings;
    uint64_t counts[VERDICT_COUNT], findings;
} Campaign;

// It must fail in the same way of running. Almost any cut can make a kernel invalid, so a refusal
// has to stay the very same.
static bool still_fails(const char *text, void *context) {
    const Campaign *campaign = context;
    g_autoptr(GString) report = g_string_new(NULL);
    Verdict verdict = try_kernel(campaign->worker, text, campaign->seed, report);
    size_t same = strcspn(campaign->reason, verdict == VERDICT_INVALID ? "\n" : ":");
    return verdict == campaign->verdict && strncmp(report->str, campaign->reason, same) == 0;
}

static void try_text(Campaign *campaign, GString *text) {
    g_autoptr(GString) report = g_string_new(NULL);
    campaign->verdict = try_kernel(campaign->worker, text->str, campaign->seed, report);
    campaign->counts[campaign->verdict]++;
    bool fails = verdict_fails(campaign->verdict);
    if (!fails && !(report->len && argument(campaign->arguments, "undefined"))) return;
    campaign->findings += fails;
    if (fails && argument(campaign->arguments, "reduce")) {
        campaign->reason = report->str;
        reduce_kernel(text, still_fails, campaign);
        try_kernel(campaign->worker, text->str, campaign->seed, g_string_truncate(report, 0));
        g_string_append_printf(report, "\n%s", text->str);
    }
    printf("seed %u: %s\n", campaign->seed, report->str);
    fflush(stdout);
}

static void try_seeds(Campaign *campaign, uint64_t first, uint64_t count) {
    const char *path = argument(campaign->arguments, "source");
    g_autoptr(Source) source = path ? source_load(path, NO_SPAN, campaign->diagnostics) : NULL;
    if (path) count = source ? 1 : 0;
    for (uint64_t seed = first;
         seed < first + count && campaign->findings < campaign->most_findings; seed++) {
        g_autoptr(GString) text =
            source ? g_string_new(source->text)
                   : generate_kernel(seed, argument(campaign->arguments, "nests"));
        campaign->seed = seed;
        if (argument(campaign->arguments, "show"))
            fputs(text->str, stdout);
        else
            try_text(campaign, text);
    }
}

static ExitStatus run(const Arguments *arguments, Diagnostics *diagnostics) {
    uint64_t first = 1, count = DEFAULT_COUNT, failures = DEFAULT_FAILURES;
    if (!argument_number(arguments, "first", 0, INT32_MAX, &first, diagnostics) ||
        !argument_number(arguments, "count", 1, INT32_MAX, &count, diagnostics) ||
        !argument_number(arguments, "failures", 1, INT32_MAX, &failures, diagnostics))
        return EXIT_BAD_COMMAND_LINE;
    g_autoptr(Worker) worker = worker_new(argument(arguments, "cc"));
    Campaign campaign = {.arguments = arguments,
                         .diagnostics = diagnostics,
                         .worker = worker,
                         .most_findings = failures};
    try_seeds(&campaign, first, count);
    if (argument(arguments, "show")) return EXIT_DONE;

    static const char *const agreements[VERDICT_UNDEFINED] = {
        [VERDICT_FINISHES] = "finish",        [VERDICT_DEADLOCKS] = "deadlock",
        [VERDICT_SPINS] = "run to the cap",   [VERDICT_FAULTS] = "fault",
        [VERDICT_IS_REFUSED] = "are refused", [VERDICT_IS_CAUGHT] = "are caught by check"};
    uint64_t agreed = 0, undefined = campaign.counts[VERDICT_UNDEFINED];
    for (Verdict verdict = 0; verdict_agrees(verdict); verdict++) {
        printf("%s%" PRIu64 " %s", verdict ? ", " : "As predicted, ", campaign.counts[verdict],
               agreements[verdict]);
        agreed += campaign.counts[verdict];
    }
    printf("\n%" PRIu64 " agree, %" PRIu64 " have no defined result, %" PRIu64 " fail\n", agreed,
           undefined, campaign.findings);
    bool hollow = 100 * undefined > MOST_UNDEFINED_PERCENT * (agreed + undefined);
    return campaign.findings || hollow || diagnostics->errors ? EXIT_BAD_INPUT : EXIT_DONE;
}

int main(int argc, char **argv) {
    static const Term terms[] = {
        {.name = "first", .value = "SEED", .help = "the first seed (default 1)"},
        {.name = "count", .value = "N", .help = "how many kernels to try (default 300)"},
        {.name = "failures", .value = "N", .help = "stop after this many fail (default 20)"},
        {.name = "reduce", .help = "shrink and print each kernel that fails"},
        {.name = "undefined", .help = "also say why a kernel has no defined result"},
        {.name = "nests", .help = "make only kernels for the loop-nest optimiser"},
        {.name = "cc",
         .value = "COMMAND",
         .help = "run kernels only as C, built by this; or never, if it is `none`"},
        {.name = "show", .help = "print the kernels, and try none"},
        {.name = "source", .value = "FILE.w", .help = "try this kernel instead"},
        {0}};
    static const Command command = {"differential",
                                    "Compare compiled kernels with a plain evaluator.", terms, run};
    return command_main(&command, argc, argv);
}
