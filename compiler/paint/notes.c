// The side files that are plain text.
#include "compiler/paint/side_files.h"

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
