#include "runtime/image/tools.h"

#include "lib/base/files.h"
#include "lib/base/source.h"
#include "runtime/machine/machine.h"

static bool check_map(const Image *image, const char *path, Diagnostics *diagnostics) {
    g_autoptr(GBytes) file = file_map(path, diagnostics);
    if (!file) return false;
    size_t size;
    const char *text = g_bytes_get_data(file, &size);
    if (size >= INT32_MAX)
        return diag_error(diagnostics, NO_SPAN, "%s is too large for a map", path);
    g_autoptr(Source) source = source_from_text(path, text, size, diagnostics);
    return source && map_matches(&image->map, source, image->path, diagnostics);
}

static Image *open_file(GBytes *file, const char *path, const char *map_path,
                        Diagnostics *diagnostics) {
    g_autoptr(Image) image = file ? image_open(file, path, diagnostics) : NULL;
    if (image && map_path && !check_map(image, map_path, diagnostics)) return NULL;
    return g_steal_pointer(&image);
}

Image *open_image(const char *path, const char *map_path, Diagnostics *diagnostics) {
    g_autoptr(GBytes) file = file_map(path, diagnostics);
    return open_file(file, path, map_path, diagnostics);
}

Machine *machine_for_image(Image *image, Diagnostics *diagnostics) {
    if (!image_read_kernels(image, diagnostics)) return NULL;
    return machine_new(image, &(MachineOptions){0}, diagnostics);
}

Selection *select_symbol(const Image *image, const Arguments *arguments, Diagnostics *diagnostics) {
    Selection *selection = selection_new(&image->map, argument(arguments, "symbol"),
                                         argument(arguments, "order"), diagnostics);
    if (selection && selection->line_count > 1) {
        diag_warning(diagnostics, NO_SPAN, "%s names more than one symbol", selection->name);
        selection_describe(selection, diagnostics);
    }
    return selection;
}

static bool fits_fabric(const Image *image, uint64_t width, uint64_t height,
                        Diagnostics *diagnostics) {
    return (image->layout.width <= width && image->layout.height <= height) ||
           diag_error(diagnostics, NO_SPAN, "%s needs a fabric of at least w=%u h=%u", image->path,
                      image->layout.width, image->layout.height);
}

ExitStatus check_and_copy(const char *from, const char *to, const char *map_path, uint64_t width,
                          uint64_t height, Diagnostics *diagnostics) {
    if (!check_not_a_source(to, (const char *[]){map_path, NULL}, diagnostics))
        return EXIT_BAD_INPUT;
    g_autoptr(GBytes) file = file_map(from, diagnostics);
    g_autoptr(Image) image = open_file(file, from, map_path, diagnostics);
    if (!image || !fits_fabric(image, width, height, diagnostics)) {
        remove_stale_output(to, (const char *[]){from, map_path, NULL});
        return EXIT_BAD_INPUT;
    }
    bool written = g_str_equal(from, to) || file_write(to, g_bytes_get_data(file, NULL),
                                                       g_bytes_get_size(file), diagnostics);
    return written ? EXIT_DONE : EXIT_BAD_INPUT;
}
