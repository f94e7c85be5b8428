// The Yeti files in tests/kernels.
#pragma once

#include "compiler/paint/paint.h"
#include "tests/unit/scratch.h"

// Copies NAME.yeti to pe.yeti. A line that ends in `// variant: WORD` is kept only if `variants`
// holds that word.
static inline void put_kernel(const char *name, const char *variants) {
    g_autofree char *path = g_strdup_printf(SOURCE_ROOT "/tests/kernels/%s.yeti", name),
                    *text = NULL;
    ck_assert_msg(g_file_get_contents(path, &text, NULL, NULL), "cannot read %s", path);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *mark = strstr(*line, "// variant: ");
        if (mark && !strstr(variants, strrchr(mark, ' ') + 1)) **line = '\0';
    }
    g_autofree char *kept = g_strjoinv("\n", lines);
    put_file("pe.yeti", kept);
}

static inline Image *paint_layout(const char *layout) {
    put_file("mesh.paint", layout);
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    Image *image = paint_image("mesh.paint", &(PaintOptions){.threads = 1}, diagnostics);
    ck_assert_msg(image, "%.1500s", diagnostics->text->str);
    return image;
}
