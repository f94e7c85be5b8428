#include "runtime/simfabric/insight.h"

#include "lib/files.h"
#include "runtime/report/report.h"

enum { DEFAULT_TRACE_SIDE = 32 };

static bool wants_profile(const Arguments *arguments) {
    return argument(arguments, "profile") || argument(arguments, "profile-out") ||
           argument(arguments, "report");
}

static bool on_instruction(void *context, const ThreadPlace *place) {
    Insight *insight = context;
    if (insight->timeline) timeline_instruction(insight->timeline, place);
    return !insight->debugger || insight->debugger->instruction(insight->debugger->context, place);
}

static void on_transfer(void *context, const ThreadPlace *place, uint64_t end, uint64_t working,
                        bool sending) {
    Insight *insight = context;
    if (insight->timeline) timeline_transfer(insight->timeline, place, end, working, sending);
}

static bool parse_numbers(const char *text, uint64_t *const *numbers, guint count) {
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    bool parsed = g_strv_length(parts) == count;
    for (guint i = 0; i < count && parsed; i++)
        parsed = g_ascii_string_to_unsigned(parts[i], 10, 0, INT64_MAX, numbers[i], NULL);
    return parsed;
}

static bool choose_window(Insight *insight, Diagnostics *diagnostics) {
    TraceWindow *w = &insight->window;
    const char *area = argument(insight->arguments, "trace-area");
    const char *cycles = argument(insight->arguments, "trace-cycles");
    int errors = diagnostics->errors;
    if (area && !(parse_numbers(area, (uint64_t *[]){&w->x, &w->y, &w->width, &w->height}, 4) &&
                  w->width && w->height))
        command_line_error(diagnostics, "trace-area=%s: expected X,Y,WIDTH,HEIGHT, of a PE or more",
                           area);
    if (cycles &&
        !(parse_numbers(cycles, (uint64_t *[]){&w->from, &w->until}, 2) && w->from < w->until))
        command_line_error(diagnostics, "trace-cycles=%s: expected FROM,TO, with FROM the less",
                           cycles);
    if ((area || cycles) && !argument(insight->arguments, "trace"))
        command_line_error(diagnostics, "'%s' needs 'trace'", area ? "trace-area" : "trace-cycles");
    return diagnostics->errors == errors;
}

bool insight_choose(Insight *insight, const Arguments *arguments, MachineOptions *options,
                    RunFiles *files, Diagnostics *diagnostics) {
    *insight = (Insight){arguments, .window = {.until = UINT64_MAX},
                         .observer = {insight, on_instruction, NULL, false}};
    run_files_write(files, argument(arguments, "profile-out"), FILE_ACCOUNT);
    run_files_write(files, argument(arguments, "trace"), FILE_ACCOUNT);
    run_files_write(files, argument(arguments, "report"), FILE_ACCOUNT);
    options->tallies = wants_profile(arguments);
    if (argument(arguments, "trace")) {
        insight->observer.transfer = on_transfer;
        options->observer = &insight->observer;
    }
    return choose_window(insight, diagnostics);
}

void insight_add_debugger(Insight *insight, const Observer *debugger, MachineOptions *options) {
    insight->debugger = debugger;
    insight->observer.in_time_order = debugger->in_time_order;
    options->observer = &insight->observer;
}

void insight_clear(Insight *insight) {
    g_clear_pointer(&insight->timeline, timeline_free);
    g_clear_pointer(&insight->trace, trace_free);
}

static bool start_trace(Insight *insight, const Image *image, Machine *machine,
                        Diagnostics *diagnostics) {
    const Layout *layout = &image->layout;
    TraceWindow window = insight->window;
    if (!window.width) {
        window = (TraceWindow){layout->left,       layout->top, DEFAULT_TRACE_SIDE,
                               DEFAULT_TRACE_SIDE, window.from, window.until};
        if (MAX(layout->width - layout->left, layout->height - layout->top) > DEFAULT_TRACE_SIDE)
            diag_warning(diagnostics, NO_SPAN,
                         "tracing only the first %d x %d PEs; trace-area chooses others",
                         DEFAULT_TRACE_SIDE, DEFAULT_TRACE_SIDE);
    }
    if (window.x >= layout->width || window.y >= layout->height)
        return diag_error(diagnostics, NO_SPAN, "trace-area is outside the mesh of %u x %u PEs",
                          layout->width, layout->height);
    insight->trace = trace_new(image, window, MAX_TRACE_EVENTS);
    insight->timeline = timeline_new(image, machine, insight->trace, window);
    for (int kernel = 0; !insight->debugger && kernel < (int)image->kernels->len; kernel++)
        for (uint32_t i = 0; i < image_kernel(image, kernel)->object->code_count; i++)
            machine_heed(machine, kernel, i, false);
    return true;
}

bool insight_attach(Insight *insight, const Image *image, Machine *machine,
                    Diagnostics *diagnostics) {
    insight->began = machine_clock(machine);
    return !argument(insight->arguments, "trace") ||
           start_trace(insight, image, machine, diagnostics);
}

static bool give_profile(const Arguments *arguments, const ReportSubject *subject,
                         Diagnostics *diagnostics) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (argument(arguments, "profile")) {
        profile_append(text, subject->image, subject->profile, false);
        fputs(text->str, stdout);
    }
    bool written = true;
    const char *path = argument(arguments, "profile-out"), *report = argument(arguments, "report");
    if (path) {
        profile_append(g_string_truncate(text, 0), subject->image, subject->profile, true);
        written = file_write(path, text->str, text->len, diagnostics);
    }
    if (report) written &= report_write(subject, report, diagnostics);
    return written;
}

bool insight_finish(Insight *insight, const Image *image, Machine *machine, const Outcome *outcome,
                    Diagnostics *diagnostics) {
    bool written = true;
    if (wants_profile(insight->arguments)) {
        g_autoptr(Profile) profile = profile_new(image, machine, insight->began);
        written = give_profile(insight->arguments,
                               &(ReportSubject){image, machine, outcome, profile}, diagnostics);
    }
    if (!insight->trace) return written;
    timeline_close(insight->timeline, outcome->cycles);
    return trace_write(insight->trace, argument(insight->arguments, "trace"), diagnostics) &&
           written;
}
