// The file is a signature and a version, then blocks, each after its length: the program, the run's
// state, and the parts of each row. No length can change without moving the end of the file or
// spoiling a block, so every byte is checked.
#include "lib/formats/image.h"

#include "lib/base/bytes.h"
#include "lib/base/files.h"
#include "lib/base/headroom.h"
#include "lib/formats/image_program.h"

#define SIGNATURE "\211Scheel\n"
enum { SIGNATURE_BYTES = sizeof SIGNATURE - 1, MAX_BLOCK_BYTES = INT32_MAX };

static void clear_kernel(void *element) {
    ImageKernel *kernel = element;
    g_bytes_unref(kernel->elf);
    g_clear_pointer(&kernel->object, object_free);
}

Image *image_new(void) {
    Image *image = g_new0(Image, 1);
    image->arena = arena_new();
    image->path = "the image";
    image->format = IMAGE_VERSION;
    image->kernels = g_array_new(false, false, sizeof(ImageKernel));
    image->source_hashes = arena_array(image->arena, sizeof(SourceHash));
    g_array_set_clear_func(image->kernels, clear_kernel);
    return image;
}

void image_start_rows(Image *image) {
    image->rows = arena_alloc(image->arena, image->layout.height * sizeof *image->rows);
}

void image_free(Image *image) {
    if (!image) return;
    for (uint32_t y = 0; image->rows && y < image->layout.height; y++)
        for (int part = 0; part < ROW_PARTS; part++) g_bytes_unref(image->rows[y][part]);
    g_bytes_unref(image->run_state);
    g_bytes_unref(image->packed_program);
    g_array_unref(image->kernels);
    arena_free(image->arena);
    g_free(image);
}

int image_add_kernel(Image *image, const char *name, GBytes *elf, Diagnostics *diagnostics) {
    Object *object = object_from_elf(elf, name, diagnostics);
    if (!object) return NO_KERNEL;
    ImageKernel kernel = {arena_strdup(image->arena, name), g_bytes_ref(elf), object};
    g_array_append_val(image->kernels, kernel);
    return (int)image->kernels->len - 1;
}

// Neither the folder nor the spacing within lines counts.
static SourceHash hash_of(const Source *source) {
    g_autofree char *name = g_path_get_basename(source->path), *text = g_strdup(source->text);
    size_t size = 0;
    for (const char *at = g_strchomp(text); *at; at++)
        if (*at != ' ' && *at != '\t') text[size++] = *at;
    return (SourceHash){digest_add_bytes(0, name, strlen(name)), digest_add_bytes(0, text, size)};
}

void image_add_source_hash(Image *image, const Source *source) {
    SourceHash hash = hash_of(source);
    g_array_append_val(image->source_hashes, hash);
}

bool image_matches_source(const Image *image, const Source *source) {
    SourceHash now = hash_of(source);
    bool named = false;
    for (guint i = 0; i < image->source_hashes->len; i++) {
        SourceHash then = g_array_index(image->source_hashes, SourceHash, i);
        if (then.name == now.name && then.text == now.text) return true;
        named |= then.name == now.name;
    }
    return !named;
}

bool image_read_kernel(Image *image, int index, Diagnostics *diagnostics) {
    ImageKernel *kernel = &g_array_index(image->kernels, ImageKernel, index);
    if (kernel->object) return true;
    g_autofree char *name = g_strdup_printf("%s(%s)", image->path, kernel->name);
    kernel->object = object_from_elf(kernel->elf, name, diagnostics);
    return kernel->object;
}

bool image_read_kernels(Image *image, Diagnostics *diagnostics) {
    for (guint i = 0; i < image->kernels->len; i++)
        if (!image_read_kernel(image, (int)i, diagnostics)) return false;
    return true;
}

static bool refuse(const Image *image, const char *why, Diagnostics *diagnostics) {
    return diag_error(diagnostics, NO_SPAN, "%s is damaged: %s", image->path, why);
}

static bool refuse_row(const Image *image, uint32_t y, Diagnostics *diagnostics) {
    g_autofree char *why = g_strdup_printf("row %u is not as it was written", y);
    return refuse(image, why, diagnostics);
}

static bool read_header(Image *image, Cursor *cursor, Diagnostics *diagnostics) {
    const char *signature = cursor_take(cursor, SIGNATURE_BYTES);
    if (!signature || memcmp(signature, SIGNATURE, SIGNATURE_BYTES) != 0) {
        diag_error(diagnostics, NO_SPAN, "%s is not a machine image", image->path);
        diag_hint(diagnostics, "paint makes one; those of the vendor's tools cannot be read");
        return false;
    }
    image->format = cursor_u32(cursor);
    if ((image->format >= FIRST_IMAGE_VERSION && image->format <= IMAGE_VERSION) || cursor->overran)
        return true;
    return diag_error(diagnostics, NO_SPAN,
                      "%s is in format %u, and this release reads formats %d to %d", image->path,
                      image->format, FIRST_IMAGE_VERSION, IMAGE_VERSION);
}

static GBytes *read_block(GBytes *file, Cursor *cursor) {
    uint32_t size = cursor_u32(cursor);
    size_t offset = g_bytes_get_size(file) - cursor->left;
    return cursor_take(cursor, size) && size ? g_bytes_new_from_bytes(file, offset, size) : NULL;
}

static bool read_blocks(Image *image, GBytes *file, Cursor *cursor, Diagnostics *diagnostics) {
    g_autoptr(GBytes) packed_program = read_block(file, cursor);
    g_autoptr(GBytes) packed_state = read_block(file, cursor);
    if (cursor->overran) return refuse(image, "it is cut short", diagnostics);
    // A copy, since a core is written from it long after a mapped file may have changed.
    if (packed_program)
        image->packed_program =
            g_bytes_new(g_bytes_get_data(packed_program, NULL), g_bytes_get_size(packed_program));
    g_autoptr(GBytes) program = block_unpack(image->packed_program, MAX_BLOCK_BYTES);
    if (packed_state) image->run_state = block_unpack(packed_state, MAX_BLOCK_BYTES);
    if (!program || (packed_state && !image->run_state))
        return refuse(image, "a checksum is wrong", diagnostics);
    const char *flaw = image_program_decode(image, program);
    if (flaw) return refuse(image, arena_printf(image->arena, "%s is invalid", flaw), diagnostics);

    image_start_rows(image);
    for (uint32_t y = 0; y < image->layout.height; y++) {
        for (int part = 0; part < ROW_PARTS; part++) {
            image->rows[y][part] = read_block(file, cursor);
            // No one will unpack a row outside the fabric, so it is checked now.
            if (y < image->layout.top && !block_is_whole(image->rows[y][part]))
                return refuse_row(image, y, diagnostics);
        }
    }
    if (cursor->overran) return refuse(image, "it is cut short", diagnostics);
    return cursor_at_end(cursor) || refuse(image, "it goes on past its last row", diagnostics);
}

static Image *read_image(GBytes *file, const char *path, Diagnostics *diagnostics) {
    g_autoptr(Image) image = image_new();
    image->path = arena_strdup(image->arena, path);
    Cursor cursor = cursor_on(file);
    if (!read_header(image, &cursor, diagnostics)) return NULL;
    return read_blocks(image, file, &cursor, diagnostics) ? g_steal_pointer(&image) : NULL;
}

Image *image_open(GBytes *file, const char *path, Diagnostics *diagnostics) {
    g_autoptr(Image) image = read_image(file, path, diagnostics);
    for (uint32_t y = 0; image && y < image->layout.height; y++) {
        if (block_is_whole(image->rows[y][ROW_MEMORY]) && block_is_whole(image->rows[y][ROW_STATE]))
            continue;
        refuse_row(image, y, diagnostics);
        return NULL;
    }
    return g_steal_pointer(&image);
}

// Takes the file, which may be NULL.
static Image *load(GBytes *file, const char *path, Diagnostics *diagnostics) {
    g_autoptr(Image) image = file ? read_image(file, path, diagnostics) : NULL;
    g_bytes_unref(file);
    return image && image_read_kernels(image, diagnostics) ? g_steal_pointer(&image) : NULL;
}

Image *image_load(const char *path, Diagnostics *diagnostics) {
    return load(file_load(path, diagnostics), path, diagnostics);
}

Image *image_load_mapped(const char *path, Diagnostics *diagnostics) {
    return load(file_map(path, diagnostics), path, diagnostics);
}

uint64_t image_digest(const Image *image) {
    uint64_t digest = digest_add(0, block_checksum(image->packed_program));
    if (image->run_state)
        digest = digest_add_bytes(digest, g_bytes_get_data(image->run_state, NULL),
                                  g_bytes_get_size(image->run_state));
    for (uint32_t y = 0; y < image->layout.height; y++)
        for (int part = 0; part < ROW_PARTS; part++)
            digest = digest_add(digest, block_checksum(image->rows[y][part]));
    return digest;
}

static bool runs_are_sound(const Layout *layout, uint32_t y, GBytes *runs) {
    Cursor cursor = cursor_on(runs);
    uint64_t reached = (uint64_t)layout->left * MAPPED_END;
    while (cursor.left) {
        MemoryRun run;
        cursor_copy(&cursor, &run, sizeof run);
        uint64_t start = (uint64_t)run.x * MAPPED_END + run.address;
        if (!run.count || start < reached || run.x >= layout->width ||
            !words_exist(run.address, run.count) ||
            layout_at(layout, run.x, y)->kernel == NO_KERNEL)
            return false;
        reached = start + run.count;
        cursor_take(&cursor, run.count * sizeof(uint16_t));
    }
    return cursor_at_end(&cursor);
}

GBytes *image_unpack_row(const Image *image, uint32_t y, RowPart part, Diagnostics *diagnostics) {
    g_autoptr(GBytes) row = block_unpack(image->rows[y][part], MAX_BLOCK_BYTES);
    if (row && (part != ROW_MEMORY || runs_are_sound(&image->layout, y, row)))
        return g_steal_pointer(&row);
    refuse_row(image, y, diagnostics);
    return NULL;
}

// Takes the block.
static void write_block(FILE *stream, GBytes *block) {
    uint32_t size = block ? g_bytes_get_size(block) : 0;
    fwrite(&size, sizeof size, 1, stream);
    if (size) fwrite(g_bytes_get_data(block, NULL), 1, size, stream);
    g_bytes_unref(block);
}

static GBytes *pack(GBytes *bytes) {
    return bytes ? block_pack(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
}

static GBytes *packed_program(const Image *image) {
    if (image->packed_program) return g_bytes_ref(image->packed_program);
    g_autoptr(GBytes) program = image_program_encode(image);
    return pack(program);
}

static GBytes *own_row(void *context, uint32_t y, RowPart part) {
    GBytes *block = ((const Image *)context)->rows[y][part];
    return block ? g_bytes_ref(block) : NULL;
}

void image_write(const Image *image, FILE *stream, RowSupplier *supplier, void *context) {
    if (!supplier) supplier = own_row, context = (void *)image;
    fputs(SIGNATURE, stream);
    fwrite(&image->format, sizeof image->format, 1, stream);
    write_block(stream, packed_program(image));
    write_block(stream, pack(image->run_state));
    for (uint32_t y = 0; y < image->layout.height; y++)
        for (int part = 0; part < ROW_PARTS; part++)
            write_block(stream, supplier(context, y, part));
}

bool image_save(const Image *image, const char *path, RowSupplier *supplier, void *context,
                Diagnostics *diagnostics) {
    Output output;
    if (!output_open(&output, path, diagnostics)) return false;
    Output *unfinished = &output;
    FREE_IF_OUT_OF_MEMORY(unfinished, output_abandon);
    image_write(image, output.stream, supplier, context);
    return output_commit(&output, diagnostics);
}
