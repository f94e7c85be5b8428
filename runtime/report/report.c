// Fills in page/page.html. There `{{data}}` stands for the run, and `{{FILE}}` for a file
// beside it. All of the user's text is in the data, which scripts show only as text.
#include "lib/base/files.h"
#include "lib/base/source.h"
#include "runtime/report/parts.h"

enum { MOST_SOURCE_BYTES = 2 << 20 };

// What tells this run from others.
static json_t *describe_title(const ReportSubject *subject) {
    g_autofree char *name = g_path_get_basename(subject->image->path ?: "run");
    g_autofree char *here = g_get_current_dir(), *folder = g_path_get_basename(here);
    json_t *settings = json_array();
    for (const char *const *setting = subject->settings; setting && *setting; setting++)
        json_array_append_new(settings, report_text(*setting));
    return json_pack("{s:o, s:o, s:o, s:I}", "name", report_text(name), "settings", settings,
                     "folder", report_text(folder), "written",
                     (json_int_t)(g_get_real_time() / G_TIME_SPAN_MILLISECOND));
}

// NULL if a recording cannot be read.
static json_t *describe_run(const ReportSubject *subject, Diagnostics *diagnostics) {
    json_t *fields = report_fields(subject, diagnostics);
    if (!fields) return NULL;
    uint64_t began = profile_began(subject->profile);
    g_autoptr(CriticalPath) path = critical_path_new(subject->image, subject->machine, began);
    g_autoptr(GHashTable) located = g_hash_table_new(NULL, NULL);
    Report report = {subject, path, catalog_new(), catalog_new(), located, MOST_SOURCE_BYTES};
    json_t *run = json_pack("{s:o, s:I, s:I, s:o, s:o, s:o}", "title", describe_title(subject),
                            "began", (json_int_t)began, "cycles",
                            (json_int_t)subject->outcome->cycles, "fields", fields, "mesh",
                            report_mesh(subject), "timeline", report_timeline(subject->machine));
    json_object_set_new(run, "code", report_code(&report));
    json_object_set_new(run, "ending", report_ending(&report));
    json_object_set_new(run, "path", report_path(&report));
    json_object_set_new(run, "places", catalog_finish(&report.places));
    json_object_set_new(run, "files", catalog_finish(&report.files));
    return run;
}

// With no '<' in it, the data can neither end its script element nor open a comment.
static int append_escaped(const char *json, size_t size, void *page) {
    headroom_require_growth(((GString *)page)->len, size + 1);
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
    ON_OUT_OF_MEMORY return diag_error(diagnostics, NO_SPAN, "cannot write %s: out of memory",
                                       path);
    json_t *data = describe_run(subject, diagnostics);
    bool filled = data && append_file(page, "page.html", data, diagnostics);
    json_decref(data);
    return filled && file_write(path, page->str, page->len, diagnostics);
}
