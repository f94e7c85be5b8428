// The side files that are plain text.
#include "compiler/paint/side_files.h"
#include "lib/files.h"

#include <errno.h>

char *unit_key(const GArray *units, guint index) {
    char *key = g_strdup_printf("%s-%u", g_array_index(units, Unit, index).code->name, index + 1);
    return g_strdelimit(key, "/", '_');
}

static bool is_annotation(const char *name) {
    const char *dash = strrchr(name, '-');
    size_t digits = dash ? strspn(dash + 1, "0123456789") : 0;
    return digits && g_str_equal(dash + 1 + digits, ".yeti");
}

bool write_annotations(const char *folder, const GArray *units, const char *const *inputs,
                       Diagnostics *diagnostics) {
    g_autoptr(GDir) old = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; old && (name = g_dir_read_name(old));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (is_annotation(name)) remove_stale_output(path, inputs);
    }
    if (units && g_mkdir_with_parents(folder, 0777) != 0)
        return diag_error(diagnostics, NO_SPAN, "cannot make %s: %s", folder, g_strerror(errno));
    for (guint i = 0; units && i < units->len; i++) {
        const GString *yeti = g_array_index(units, Unit, i).yeti;
        g_autofree char *key = unit_key(units, i);
        g_autofree char *path = g_strdup_printf("%s/%s.yeti", folder, key);
        if (!file_write(path, yeti->str, yeti->len, diagnostics)) return false;
    }
    return true;
}

bool write_note(FILE *out, Painting *painting) {
    const Layout *layout = &painting->image->layout;
    fprintf(out, "fabric (%u, %u) to (%u, %u)\n", layout->left, layout->top, layout->width - 1,
            layout->height - 1);
    for (guint i = 0; i < painting->colors->len; i++) {
        const Color *color = painting->colors->pdata[i];
        if (color_number(painting, color) >= 0)
            fprintf(out, "color %d %s %s:%u\n", color_number(painting, color), color->name ?: "_",
                    color->span.source->path, span_line(color->span));
    }
    for (guint i = 0; i < painting->units->len; i++) {
        const Unit *unit = &g_array_index(painting->units, Unit, i);
        uint32_t free_words = object_free_words(image_kernel(painting->image, (int)i)->object);
        fprintf(out, "unit %u %s%s%s, %u of %d words", i + 1, unit->code->path,
                unit->overlay ? " and " : "", unit->overlay ? unit->overlay->path : "",
                MEMORY_WORDS - free_words, MEMORY_WORDS);
        for (uint32_t k = 0; k < unit->setting_count; k++)
            fprintf(out, "%s %s=%s", k ? "" : ":", unit->settings[k].name, unit->settings[k].value);
        fputc('\n', out);
    }
    return true;
}

bool write_entry_map(FILE *out, Painting *painting) {
    for (guint i = 0; i < painting->units->len; i++) {
        const Object *object = image_kernel(painting->image, (int)i)->object;
        fprintf(out, "bus(%u) {\n    local_tasks {\n", i + 1);
        for (int id = MAIN_TASK; id < THREAD_COUNT; id++)
            if (object->tasks[id].name)
                fprintf(out, "        %s id(%d) address(0x%x);\n", object->tasks[id].name, id,
                        object_address(object, object->tasks[id].entry));
        fputs("    }\n}\n", out);
    }
    return true;
}
