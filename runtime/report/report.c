// Fills in lib/report/page.html. There `{{data}}` stands for the run, and `{{FILE}}` for a file
// beside it. All of the user's text is in the data, which scripts show only as text.
#include "lib/files.h"
#include "lib/source.h"
#include "runtime/report/parts.h"

static json_t *describe_run(const ReportSubject *subject) {
    static const char *const endings[] = {
        [ENDING_FINISHED] = "finished",           [ENDING_DEADLOCK] = "deadlock",
        [ENDING_OUT_OF_CYCLES] = "out of cycles", [ENDING_FAULT] = "fault",
        [ENDING_INTERRUPTED] = "interrupted",
    };
    g_autoptr(GString) explanation = g_string_new(NULL);
    machine_explain(subject->machine, explanation);
    g_autofree char *title = g_path_get_basename(subject->image->path ?: "run");
    return json_pack("{s:o, s:s, s:I, s:o, s:o, s:o}", "title", report_text(title), "ending",
                     endings[subject->outcome->ending], "cycles",
                     (json_int_t)subject->outcome->cycles, "explanation",
                     report_text(explanation->str), "mesh", report_mesh(subject), "code",
                     report_code(subject));
}

// With no '<' in it, the data can neither end its script element nor open a comment.
static int append_escaped(const char *json, size_t size, void *page) {
    for (size_t i = 0; i < size; i++) {
        if (json[i] == '<')
            g_string_append(page, "\\u003c");
        else
            g_string_append_c((GString *)page, json[i]);
    }
    return 0;
}

static bool append_file(GString *page, const char *name, const json_t *data,
                        Diagnostics *diagnostics) {
    g_autofree char *relative = g_build_filename("report", name, NULL);
    g_autofree char *path = data_path(relative);
    g_autoptr(Source) file = source_load(path, NO_SPAN, diagnostics);
    if (!file) return false;
    const char *at = file->text;
    for (const char *open, *close; (open = strstr(at, "{{")) && (close = strstr(open, "}}"));
         at = close + 2) {
        g_string_append_len(page, at, open - at);
        g_autofree char *part = g_strndup(open + 2, close - open - 2);
        if (g_str_equal(part, "data"))
            json_dump_callback(data, append_escaped, page, JSON_COMPACT);
        else if (!append_file(page, part, data, diagnostics))
            return false;
    }
    g_string_append(page, at);
    return true;
}

bool report_write(const ReportSubject *subject, const char *path, Diagnostics *diagnostics) {
    g_autoptr(GString) page = g_string_new(NULL);
    json_t *data = describe_run(subject);
    bool filled = append_file(page, "page.html", data, diagnostics);
    json_decref(data);
    return filled && file_write(path, page->str, page->len, diagnostics);
}
