#include "runtime/run/instruments.h"

#include "lib/base/files.h"
#include "runtime/report/report.h"

enum { DEFAULT_TRACE_SIDE = 32 };

static bool wants_profile(const InstrumentRequest *request) {
    return request->profile || request->prints_profile || request->profile_path ||
           request->report_path;
}

static bool on_instruction(void *context, const ThreadPlace *place) {
    Instruments *instruments = context;
    if (instruments->tracer) tracer_instruction(instruments->tracer, place);
    return !instruments->debugger ||
           instruments->debugger->instruction(instruments->debugger->context, place);
}

static void on_transfer(void *context, const ThreadPlace *place, uint64_t end, uint64_t working,
                        bool sending) {
    Instruments *instruments = context;
    if (instruments->tracer) tracer_transfer(instruments->tracer, place, end, working, sending);
}

static bool parse_numbers(const char *text, uint64_t *const *numbers, guint count) {
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    bool parsed = g_strv_length(parts) == count;
    for (guint i = 0; i < count && parsed; i++)
        parsed = g_ascii_string_to_unsigned(parts[i], 10, 0, INT64_MAX, numbers[i], NULL);
    return parsed;
}

bool argument_area(const Arguments *arguments, const char *name, Area *area,
                   Diagnostics *diagnostics) {
    const char *text = argument(arguments, name);
    if (!text ||
        (parse_numbers(text, (uint64_t *[]){&area->x, &area->y, &area->width, &area->height}, 4) &&
         area->width && area->height))
        return true;
    command_line_error(diagnostics, "%s=%s: expected X,Y,WIDTH,HEIGHT, of a PE or more", name,
                       text);
    return false;
}

static bool choose_window(TraceWindow *window, const Arguments *arguments,
                          Diagnostics *diagnostics) {
    const char *cycles = argument(arguments, "trace-cycles");
    int errors = diagnostics->errors;
    Area area = {0};
    argument_area(arguments, "trace-area", &area, diagnostics);
    *window = (TraceWindow){area, 0, UINT64_MAX};
    if (cycles && !(parse_numbers(cycles, (uint64_t *[]){&window->from, &window->until}, 2) &&
                    window->from < window->until))
        command_line_error(diagnostics, "trace-cycles=%s: expected FROM,TO, with FROM the less",
                           cycles);
    if ((area.width || cycles) && !argument(arguments, "trace"))
        command_line_error(diagnostics, "'%s' needs 'trace'",
                           area.width ? "trace-area" : "trace-cycles");
    return diagnostics->errors == errors;
}

void instruments_init(Instruments *instruments, const InstrumentRequest *request,
                      MachineOptions *options) {
    *instruments = (Instruments){*request, .observer = {instruments, on_instruction, NULL, false}};
    options->tallies = wants_profile(request);
    options->journal = request->report_path ? REPORT_JOURNAL_BYTES : 0;
    options->observer = request->trace_path ? &instruments->observer : NULL;
    if (request->trace_path) instruments->observer.transfer = on_transfer;
}

bool instruments_choose(Instruments *instruments, const Arguments *arguments,
                        MachineOptions *options, RunFiles *files, Diagnostics *diagnostics) {
    InstrumentRequest request = {.prints_profile = argument(arguments, "profile"),
                                 .profile_path = argument(arguments, "profile-out"),
                                 .report_path = argument(arguments, "report"),
                                 .trace_path = argument(arguments, "trace")};
    run_files_write(files, request.profile_path, FILE_REPORT);
    run_files_write(files, request.trace_path, FILE_REPORT);
    run_files_write(files, request.report_path, FILE_REPORT);
    bool chosen = choose_window(&request.window, arguments, diagnostics);
    instruments_init(instruments, &request, options);
    return chosen;
}

void instruments_add_debugger(Instruments *instruments, const Observer *debugger,
                              MachineOptions *options) {
    instruments->debugger = debugger;
    instruments->observer.in_time_order = debugger->in_time_order;
    options->observer = &instruments->observer;
}

void instruments_clear(Instruments *instruments) {
    g_clear_pointer(&instruments->tracer, tracer_free);
    g_clear_pointer(&instruments->trace, trace_free);
}

static bool start_trace(Instruments *instruments, const Image *image, Machine *machine,
                        Diagnostics *diagnostics) {
    const Layout *layout = &image->layout;
    TraceWindow window = instruments->request.window;
    if (!window.area.width) {
        window.area = (Area){layout->left, layout->top, DEFAULT_TRACE_SIDE, DEFAULT_TRACE_SIDE};
        if (MAX(layout->width - layout->left, layout->height - layout->top) > DEFAULT_TRACE_SIDE)
            diag_warning(diagnostics, NO_SPAN,
                         "tracing only the first %d x %d PEs; trace-area chooses others",
                         DEFAULT_TRACE_SIDE, DEFAULT_TRACE_SIDE);
    }
    if (window.area.x >= layout->width || window.area.y >= layout->height)
        return diag_error(diagnostics, NO_SPAN, "trace-area is outside the mesh of %u x %u PEs",
                          layout->width, layout->height);
    instruments->trace = trace_new(image, window, MAX_TRACE_EVENTS);
    instruments->tracer = tracer_new(image, machine, instruments->trace, window.area);
    for (int kernel = 0; !instruments->debugger && kernel < (int)image->kernels->len; kernel++)
        for (uint32_t i = 0; i < image_kernel(image, kernel)->object->code_count; i++)
            machine_heed(machine, kernel, i, false);
    return true;
}

bool instruments_attach(Instruments *instruments, const Image *image, Machine *machine,
                        Diagnostics *diagnostics) {
    instruments->began = machine_clock(machine);
    return !instruments->request.trace_path ||
           start_trace(instruments, image, machine, diagnostics);
}

static bool give_profile(const InstrumentRequest *request, const ReportSubject *subject,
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

bool instruments_finish(Instruments *instruments, const Image *image, Machine *machine,
                        const Outcome *outcome, Diagnostics *diagnostics) {
    bool written = true;
    if (wants_profile(&instruments->request)) {
        g_autoptr(Profile) profile = profile_new(image, machine, instruments->began);
        written = give_profile(&instruments->request,
                               &(ReportSubject){image, machine, outcome, profile,
                                                instruments->settings, instruments->recordings},
                               diagnostics);
    }
    if (!instruments->trace) return written;
    tracer_close(instruments->tracer, outcome->cycles);
    return trace_write(instruments->trace, instruments->request.trace_path, diagnostics) && written;
}
