#include "runtime/run/record_options.h"

#include "lib/formats/probe.h"
#include "runtime/run/instruments.h"

#include <string.h>

// One of the terms record, show, at and every.
typedef struct RecordTerm {
    const char *term, *value;
    bool says_when, is_used;
} RecordTerm;

static GArray *list_given(const Arguments *arguments) {
    static const char *const terms[] = {"record", "show", "at", "every"};
    guint taken[G_N_ELEMENTS(terms)] = {0};
    GArray *list = g_array_new(false, false, sizeof(RecordTerm));
    for (const char *const *term = argument_order(arguments); *term; term++) {
        for (size_t i = 0; i < G_N_ELEMENTS(terms); i++) {
            if (!g_str_equal(*term, terms[i])) continue;
            RecordTerm given = {terms[i], argument_list(arguments, terms[i])[taken[i]++],
                                .says_when = i >= 2};
            g_array_append_val(list, given);
        }
    }
    return list;
}

// Users write the time after the names that it is for, or else before them; the first term shows
// which. A name with none on that side takes the nearest on the other.
static RecordTerm *time_for(RecordTerm *all, int count, int index) {
    int step = all->says_when ? -1 : 1;
    for (int side = 0; side < 2; side++, step = -step)
        for (int i = index; i >= 0 && i < count; i += step)
            if (all[i].says_when) return &all[i];
    return NULL;
}

static bool read_time(const RecordTerm *time, RecordRequest *request, Diagnostics *diagnostics) {
    if (g_str_equal(time->term, "at"))
        request->at = time->value;
    else if (!g_ascii_string_to_unsigned(time->value, 10, 1, INT64_MAX, &request->every, NULL))
        return !command_line_error(
            diagnostics, "every=%s: expected a whole number of cycles, from 1", time->value);
    return true;
}

static bool add_request(RecordOptions *options, const RecordTerm *given, const RecordTerm *time,
                        RecordRequest request, Diagnostics *diagnostics) {
    bool shows = g_str_equal(given->term, "show");
    const char *equals = strchrnul(given->value, '=');
    g_autofree char *name = g_strndup(given->value, equals - given->value);
    request.name = name;
    request.path = *equals ? equals + 1 : NULL;
    request.timed |= shows;
    request.as_field &= !shows;
    if (time && !read_time(time, &request, diagnostics)) return false;
    const char *flaw = shows && request.path ? "it takes no file; 'record' does"
                       : !shows && !(*equals && equals[1])
                           ? "expected NAME=FILE; 'show' prints the values"
                           : request_flaw(&request);
    if (flaw) return !command_line_error(diagnostics, "%s %s: %s", given->term, given->value, flaw);
    Recording *recording = recorder_add(options->recorder, &request);
    if (shows) g_ptr_array_add(options->shown, recording);
    g_autofree char *word = request_compiler_word(&request);
    uint64_t terms[] = {request.every,  request.stride,     request.timed,      request.area.x,
                        request.area.y, request.area.width, request.area.height};
    options->digest = digest_add_bytes(digest_add_bytes(options->digest, word, strlen(word)), terms,
                                       sizeof terms);
    return true;
}

static bool add_requests(RecordOptions *options, const Arguments *arguments, RecordRequest common,
                         Diagnostics *diagnostics) {
    g_autoptr(GArray) list = list_given(arguments);
    RecordTerm *all = (RecordTerm *)list->data;
    for (int i = 0; i < (int)list->len; i++) {
        if (all[i].says_when) continue;
        RecordTerm *time = time_for(all, (int)list->len, i);
        if (!add_request(options, &all[i], time, common, diagnostics)) return false;
        all[i].is_used = time->is_used = true;
    }
    for (guint i = 0; i < list->len; i++)
        if (!all[i].is_used)
            return !command_line_error(
                diagnostics,
                "%s=%s: each 'at' or 'every' needs a 'record' or 'show' of its own beside it",
                all[i].term, all[i].value);
    return true;
}

bool record_options_choose(RecordOptions *options, const Arguments *arguments, bool timed,
                           RunFiles *files, Diagnostics *diagnostics) {
    *options = (RecordOptions){recorder_new(), g_ptr_array_new(), 0};
    RecordRequest common = {.as_field = argument(arguments, "field"), .timed = timed};
    if (!argument_area(arguments, "record-area", &common.area, diagnostics) ||
        !argument_number(arguments, "record-stride", 1, INT64_MAX, &common.stride, diagnostics) ||
        !add_requests(options, arguments, common, diagnostics))
        return false;
    const GPtrArray *all = recorder_recordings(options->recorder);
    for (guint i = 0; i < all->len; i++)
        run_files_write(files, recording_request(all->pdata[i])->path, FILE_FRAMES);
    if (all->len > MAX_PROBES)
        return !command_line_error(diagnostics, "a run can have at most %d recordings", MAX_PROBES);
    return all->len || !(common.area.width || common.stride) ||
           !command_line_error(diagnostics, "'%s' needs 'record' or 'show'",
                               common.stride ? "record-stride" : "record-area");
}

void record_options_clear(RecordOptions *options) {
    g_clear_pointer(&options->recorder, recorder_free);
    g_clear_pointer(&options->shown, g_ptr_array_unref);
}

void record_options_spare_files(const RecordOptions *options, RunFiles *files) {
    const GPtrArray *all = recorder_recordings(options->recorder);
    for (guint i = 0; i < all->len; i++)
        run_files_read(files, recording_request(all->pdata[i])->path, FILE_FRAMES);
}

void record_options_show(const RecordOptions *options) {
    recordings_print(stdout, (Recording **)options->shown->pdata, options->shown->len);
    fflush(stdout);
}
