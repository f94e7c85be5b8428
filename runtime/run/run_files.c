#include "runtime/run/run_files.h"

#include "lib/base/files.h"
#include "lib/base/source.h"

typedef struct RunFile {
    const char *path;
    FileKind kind;
} RunFile;

static const RunFile *file_at(const GArray *list, guint index) {
    return &g_array_index(list, RunFile, index);
}

RunFiles run_files_new(void) {
    return (RunFiles){g_array_new(false, false, sizeof(RunFile)),
                      g_array_new(false, false, sizeof(RunFile))};
}

void run_files_clear(RunFiles *files) {
    g_array_unref(files->inputs);
    g_array_unref(files->outputs);
}

void run_files_read(RunFiles *files, const char *path, FileKind kind) {
    if (path) g_array_append_val(files->inputs, ((RunFile){path, kind}));
}

void run_files_write(RunFiles *files, const char *path, FileKind kind) {
    if (path) g_array_append_val(files->outputs, ((RunFile){path, kind}));
}

// Sources go by name, since those that a layout reads are not known if it fails to build.
static bool is_distinct(const RunFiles *files, guint index, Diagnostics *diagnostics) {
    const RunFile *output = file_at(files->outputs, index);
    if (is_source_path(output->path))
        return diag_error(diagnostics, NO_SPAN,
                          "%s is named as a source, so it cannot be an output", output->path);
    for (guint i = 0; i < files->inputs->len; i++) {
        const RunFile *input = file_at(files->inputs, i);
        if (input->kind != output->kind &&
            !check_not_a_source(output->path, (const char *[]){input->path, NULL}, diagnostics))
            return false;
    }
    for (guint i = 0; i < index; i++)
        if (outputs_collide(output->path, file_at(files->outputs, i)->path))
            return diag_error(diagnostics, NO_SPAN, "%s is given for two outputs", output->path);
    return true;
}

bool run_files_are_distinct(const RunFiles *files, Diagnostics *diagnostics) {
    for (guint i = 0; i < files->outputs->len; i++)
        if (!is_distinct(files, i, diagnostics)) return false;
    return true;
}

bool run_files_are_writable(const RunFiles *files, Diagnostics *diagnostics) {
    bool writable = true;
    for (guint i = 0; i < files->outputs->len; i++)
        writable &= check_output_writable(file_at(files->outputs, i)->path, diagnostics);
    return writable;
}

void run_files_remove_stale(const RunFiles *files) {
    g_autofree const char **inputs = g_new0(const char *, files->inputs->len + 1);
    for (guint i = 0; i < files->inputs->len; i++) inputs[i] = file_at(files->inputs, i)->path;
    for (guint i = 0; i < files->outputs->len; i++)
        remove_stale_output(file_at(files->outputs, i)->path, inputs);
}
