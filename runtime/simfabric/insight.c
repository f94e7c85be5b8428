#include "runtime/simfabric/insight.h"

#include "lib/base/files.h"
#include "runtime/report/report.h"
#include "runtime/simfabric/recordings.h"

enum { DEFAULT_TRACE_SIDE = 32 };

static bool wants_profile(const InsightRequest *request) {
    return request->profile || request->prints_profile || request->profile_path ||
           request->report_path;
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

static bool choose_window(TraceWindow *window, const Arguments *arguments,
                          Diagnostics *diagnostics) {
    const char *cycles = argument(arguments, "trace-cycles");
    int errors = diagnostics->errors;
    Area area = {0};
    argument_area(arguments, "trace-area", &area, diagnostics);
    *window = (TraceWindow){area.x, area.y, area.width, area.height, 0, UINT64_MAX};
    if (cycles && !(parse_numbers(cycles, (uint64_t *[]){&window->from, &window->until}, 2) &&
                    window->from < window->until))
        command_line_error(diagnostics, "trace-cycles=%s: expected FROM,TO, with FROM the less",
                           cycles);
    if ((area.width || cycles) && !argument(arguments, "trace"))
        command_line_error(diagnostics, "'%s' needs 'trace'",
                           area.width ? "trace-area" : "trace-cycles");
    return diagnostics->errors == errors;
}

void insight_init(Insight *insight, const InsightRequest *request, MachineOptions *options) {
    *insight = (Insight){*request, .observer = {insight, on_instruction, NULL, false}};
    options->tallies = wants_profile(request);
    options->journal = request->report_path ? REPORT_JOURNAL_BYTES : 0;
    options->observer = request->trace_path ? &insight->observer : NULL;
    if (request->trace_path) insight->observer.transfer = on_transfer;
}

bool insight_choose(Insight *insight, const Arguments *arguments, MachineOptions *options,
                    RunFiles *files, Diagnostics *diagnostics) {
    InsightRequest request = {.prints_profile = argument(arguments, "profile"),
                              .profile_path = argument(arguments, "profile-out"),
                              .report_path = argument(arguments, "report"),
                              .trace_path = argument(arguments, "trace")};
    run_files_write(files, request.profile_path, FILE_ACCOUNT);
    run_files_write(files, request.trace_path, FILE_ACCOUNT);
    run_files_write(files, request.report_path, FILE_ACCOUNT);
    bool chosen = choose_window(&request.window, arguments, diagnostics);
    insight_init(insight, &request, options);
    return chosen;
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
    TraceWindow window = insight->request.window;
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
    return !insight->request.trace_path || start_trace(insight, image, machine, diagnostics);
}

static bool give_profile(const InsightRequest *request, const ReportSubject *subject,
                         Diagnostics *diagnostics) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (request->prints_profile) {
        profile_append(text, subject->image, subject->profile, false);
        fputs(text->str, stdout);
    }
    bool written = true;
    const char *path = request->profile_path, *report = request->report_path;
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
    if (wants_profile(&insight->request)) {
        g_autoptr(Profile) profile = profile_new(image, machine, insight->began);
        written = give_profile(&insight->request,
                               &(ReportSubject){image, machine, outcome, profile, insight->settings,
                                                insight->recordings},
                               diagnostics);
    }
    if (!insight->trace) return written;
    timeline_close(insight->timeline, outcome->cycles);
    return trace_write(insight->trace, insight->request.trace_path, diagnostics) && written;
}
