#include "compiler/paint/outputs/outputs.h"

#include "lib/base/files.h"
#include "lib/base/source.h"

static bool write_image(FILE *out, Painting *painting) {
    image_write(painting->image, out, NULL, NULL);
    return true;
}

static bool write_map(FILE *out, Painting *painting) {
    g_autoptr(GString) text = map_format(&painting->image->map);
    fwrite(text->str, 1, text->len, out);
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

// Only the array is to be freed.
static const char **sources_of(const Painting *painting) {
    return (const char **)g_hash_table_get_keys_as_array(painting->inputs, NULL);
}

static bool write_paths(FILE *out, GHashTable *set) {
    g_autoptr(GList) paths = g_list_sort(g_hash_table_get_keys(set), (GCompareFunc)strcmp);
    for (const GList *path = paths; path; path = path->next)
        fprintf(out, "%s\n", (char *)path->data);
    return true;
}

static bool write_inputs(FILE *out, Painting *painting) {
    return write_paths(out, painting->inputs);
}

static bool write_misses(FILE *out, Painting *painting) {
    return write_paths(out, painting->misses);
}

static const struct {
    const char *term;
    OutputWriter *write;
} kinds[] = {
    {"image", write_image},        {"map", write_map},
    {"listing", write_listing},    {"note", write_note},
    {"entrymap", write_entry_map}, {"regiondump", write_region_dump},
    {"ps", write_drawing},         {"inputs", write_inputs},
    {"misses", write_misses},
};
enum { KIND_COUNT = G_N_ELEMENTS(kinds) };

bool check_output_names(const Arguments *arguments, Diagnostics *diagnostics) {
    for (int i = 0; i < KIND_COUNT; i++) {
        const char *path = argument(arguments, kinds[i].term);
        if (path && is_source_path(path))
            return diag_error(diagnostics, NO_SPAN,
                              "%s is named like a source, so it cannot be an output", path);
        for (int k = 0; path && k < i; k++) {
            const char *earlier = argument(arguments, kinds[k].term);
            if (earlier && outputs_collide(earlier, path))
                return diag_error(diagnostics, NO_SPAN, "%s is given for two outputs", path);
        }
    }
    return true;
}

// NULL if none was asked for.
static char *annotation_folder(const Arguments *arguments) {
    if (!argument(arguments, "annotate")) return NULL;
    const char *named = argument(arguments, "image") ?: argument(arguments, "map");
    g_autofree char *path =
        named ? g_strdup(named) : g_path_get_basename(argument(arguments, "source"));
    char *dot = strrchr(path, '.');
    if (dot && !strchr(dot, '/')) *dot = '\0';
    return g_strconcat(path, "_artefacts", NULL);
}

static bool write_output(Output *output, const char *path, OutputWriter *write,
                         Painting *painting) {
    return output_open(output, path, painting->diagnostics) && write(output->stream, painting) &&
           output_close(output, painting->diagnostics);
}

bool write_outputs(const Arguments *arguments, Painting *painting) {
    Diagnostics *diagnostics = painting->diagnostics;
    g_autofree const char **sources = sources_of(painting);
    g_autofree char *folder = annotation_folder(arguments);
    Output outputs[KIND_COUNT] = {0};
    bool written = true;
    for (int i = 0; i < KIND_COUNT && written; i++) {
        const char *path = argument(arguments, kinds[i].term);
        written = !path || (check_not_a_source(path, sources, diagnostics) &&
                            write_output(&outputs[i], path, kinds[i].write, painting));
    }
    if (written && folder)
        written = write_annotations(folder, painting->units, sources, diagnostics);
    // The image goes last: if a kill leaves the old one, make sees that it is out of date.
    for (int i = KIND_COUNT; i--;) {
        written = written && output_commit(&outputs[i], diagnostics);
        output_abandon(&outputs[i]);
    }
    if (written && folder) remove_annotations(folder, painting->units, sources);
    return written;
}

void remove_outputs(const Arguments *arguments, const Painting *painting) {
    g_autofree const char **sources = sources_of(painting);
    g_autofree char *folder = annotation_folder(arguments);
    for (int i = 0; i < KIND_COUNT; i++)
        remove_stale_output(argument(arguments, kinds[i].term), sources);
    if (folder) remove_annotations(folder, NULL, sources);
}
