#include "runtime/simfabric/recordings.h"

#include "lib/formats/probe.h"

#include <string.h>

bool parse_numbers(const char *text, uint64_t *const *numbers, guint count) {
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

// One of the terms record, show, at and every.
typedef struct Given {
    const char *term, *value;
    bool says_when, is_used;
} Given;

static GArray *list_given(const Arguments *arguments) {
    static const char *const terms[] = {"record", "show", "at", "every"};
    guint taken[G_N_ELEMENTS(terms)] = {0};
    GArray *list = g_array_new(false, false, sizeof(Given));
    for (const char *const *term = argument_order(arguments); *term; term++) {
        for (size_t i = 0; i < G_N_ELEMENTS(terms); i++) {
            if (!g_str_equal(*term, terms[i])) continue;
            Given given = {terms[i], argument_list(arguments, terms[i])[taken[i]++],
                           .says_when = i >= 2};
            g_array_append_val(list, given);
        }
    }
    return list;
}

// Users write the time after the names that it is for, or else before them; the first term shows
// which. A name with none on that side takes the nearest on the other.
static Given *time_for(Given *all, int count, int index) {
    int step = all->says_when ? -1 : 1;
    for (int side = 0; side < 2; side++, step = -step)
        for (int i = index; i >= 0 && i < count; i += step)
            if (all[i].says_when) return &all[i];
    return NULL;
}

static bool read_time(const Given *time, RecordRequest *request, Diagnostics *diagnostics) {
    if (g_str_equal(time->term, "at"))
        request->at = time->value;
    else if (!g_ascii_string_to_unsigned(time->value, 10, 1, INT64_MAX, &request->every, NULL))
        return !command_line_error(
            diagnostics, "every=%s: expected a whole number of cycles, from 1", time->value);
    return true;
}

static bool add_request(Recordings *recordings, const Given *given, const Given *time,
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
    Recording *recording = recorder_add(recordings->recorder, &request);
    if (shows) g_ptr_array_add(recordings->shown, recording);
    g_autofree char *word = request_compiler_word(&request);
    uint64_t terms[] = {request.every,  request.stride,     request.timed,      request.area.x,
                        request.area.y, request.area.width, request.area.height};
    recordings->digest = digest_add_bytes(digest_add_bytes(recordings->digest, word, strlen(word)),
                                          terms, sizeof terms);
    return true;
}

static bool add_requests(Recordings *recordings, const Arguments *arguments, RecordRequest common,
                         Diagnostics *diagnostics) {
    g_autoptr(GArray) list = list_given(arguments);
    Given *all = (Given *)list->data;
    for (int i = 0; i < (int)list->len; i++) {
        if (all[i].says_when) continue;
        Given *time = time_for(all, (int)list->len, i);
        if (!add_request(recordings, &all[i], time, common, diagnostics)) return false;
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

bool recordings_choose(Recordings *recordings, const Arguments *arguments, bool timed,
                       RunFiles *files, Diagnostics *diagnostics) {
    *recordings = (Recordings){recorder_new(), g_ptr_array_new(), 0};
    RecordRequest common = {.as_field = argument(arguments, "field"), .timed = timed};
    if (!argument_area(arguments, "record-area", &common.area, diagnostics) ||
        !argument_number(arguments, "record-stride", 1, INT64_MAX, &common.stride, diagnostics) ||
        !add_requests(recordings, arguments, common, diagnostics))
        return false;
    const GPtrArray *all = recorder_recordings(recordings->recorder);
    for (guint i = 0; i < all->len; i++)
        run_files_write(files, recording_request(all->pdata[i])->path, FILE_FRAMES);
    if (all->len > MAX_PROBES)
        return !command_line_error(diagnostics, "a run can have at most %d recordings", MAX_PROBES);
    return all->len || !(common.area.width || common.stride) ||
           !command_line_error(diagnostics, "'%s' needs 'record' or 'show'",
                               common.stride ? "record-stride" : "record-area");
}

void recordings_clear(Recordings *recordings) {
    g_clear_pointer(&recordings->recorder, recorder_free);
    g_clear_pointer(&recordings->shown, g_ptr_array_unref);
}

void recordings_spare_files(const Recordings *recordings, RunFiles *files) {
    const GPtrArray *all = recorder_recordings(recordings->recorder);
    for (guint i = 0; i < all->len; i++)
        run_files_read(files, recording_request(all->pdata[i])->path, FILE_FRAMES);
}

void recordings_show(const Recordings *recordings) {
    arrivals_print(stdout, (Recording **)recordings->shown->pdata, recordings->shown->len);
    fflush(stdout);
}
