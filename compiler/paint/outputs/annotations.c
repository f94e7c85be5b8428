// Each unit's Yeti, as a file.
#include "compiler/paint/outputs/outputs.h"
#include "lib/base/files.h"

#include <errno.h>

char *unit_key(const GArray *units, guint index) {
    char *key = g_strdup_printf("%s-%u", g_array_index(units, Unit, index).code->name, index + 1);
    return g_strdelimit(key, "/", '_');
}

static char *annotation_path(const char *folder, const GArray *units, guint index) {
    g_autofree char *key = unit_key(units, index);
    return g_strdup_printf("%s/%s.yeti", folder, key);
}

// The number in "kernel-number.yeti", or 0 for a name of any other form.
static guint64 unit_number(const char *name) {
    const char *dash = strrchr(name, '-');
    char *end = NULL;
    guint64 number = dash && g_ascii_isdigit(dash[1]) ? g_ascii_strtoull(dash + 1, &end, 10) : 0;
    return number && g_str_equal(end, ".yeti") ? number : 0;
}

// Those of the sources that could be taken for annotations: usually none, and so quick to check.
static GPtrArray *named_like_annotations(const char *const *sources) {
    GPtrArray *found = g_ptr_array_new();
    for (; *sources; sources++)
        if (unit_number(*sources)) g_ptr_array_add(found, (char *)*sources);
    return found;
}

bool write_annotations(const char *folder, const GArray *units, const char *const *sources,
                       Diagnostics *diagnostics) {
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return diag_error(diagnostics, NO_SPAN, "cannot make %s: %s", folder, g_strerror(errno));
    g_autoptr(GPtrArray) protected = named_like_annotations(sources);
    for (guint i = 0; i < units->len; i++) {
        const GString *yeti = g_array_index(units, Unit, i).yeti;
        g_autofree char *path = annotation_path(folder, units, i);
        if (!check_not_a_source(path, list_strings(protected), diagnostics) ||
            !file_write(path, yeti->str, yeti->len, diagnostics))
            return false;
    }
    return true;
}

void remove_annotations(const char *folder, const GArray *kept, const char *const *sources) {
    g_autoptr(GPtrArray) protected = named_like_annotations(sources);
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; files && (name = g_dir_read_name(files));) {
        guint64 number = unit_number(name);
        g_autofree char *path = g_strdup_printf("%s/%s", folder, name);
        g_autofree char *current =
            kept && number - 1 < kept->len ? annotation_path(folder, kept, number - 1) : NULL;
        if (number && g_strcmp0(path, current) != 0)
            remove_stale_output(path, list_strings(protected));
    }
}
