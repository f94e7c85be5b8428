#include "lib/base/files.h"
#include "lib/formats/image_program.h"
#include "tests/unit/image_support.h"

#include <unistd.h>

// x, address, count, then the words.
static const uint16_t two_runs[] = {0, 4, 2, 11, 12, 2, 0, 1, 13};

static Image *filled_image(void) {
    Image *image = sample_image();
    add_entry(image,
              (MapEntry){"pe.", SCALAR_U16, 0, 1, 0, 2,
                         .dimensions = (MapDimension[]){{"y", 1, 0, 0, 1}, {"x", 3, 0, 1, 0}}});
    add_entry(image,
              (MapEntry){"pe.v", SCALAR_SP, 0x1c, 2, 3, 3,
                         .dimensions = (MapDimension[]){
                             {"x", 2, 0, -2, 0}, {"n", 12, 2, 0, 0}, {"_word", 2, 1, 0, 0}}});
    image->rows[1][ROW_MEMORY] = block_pack(two_runs, sizeof two_runs);
    image->rows[2][ROW_STATE] = block_pack("state", 5);
    image->run_state = g_bytes_new_static("clock", 5);
    return image;
}

static GBytes *saved(const Image *image) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    ck_assert(image_save(image, path, NULL, NULL, diagnostics));
    GBytes *file = file_read(path, SIZE_MAX, NO_SPAN, diagnostics);
    unlink(path);
    return file;
}

static void assert_refused(GBytes *file, const char *words) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    ck_assert_ptr_null(image_open(file, "bad.img", diagnostics));
    ck_assert_msg(strstr(diagnostics->text->str, "bad.img") &&
                      strstr(diagnostics->text->str, words),
                  "%s", diagnostics->text->str);
    g_bytes_unref(file);
}

START_TEST(an_image_reads_back_as_it_was_written) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Image) image = filled_image();
    g_autoptr(GBytes) file = saved(image);
    g_autoptr(Image) loaded = image_open(file, "a.img", diagnostics);
    ck_assert(image_read_kernel(loaded, 0, diagnostics));
    ck_assert_mem_eq(layout_at(&loaded->layout, 1, 2), layout_at(&image->layout, 1, 2),
                     sizeof(TileType));
    ck_assert(g_bytes_equal(loaded->run_state, image->run_state));
    g_autoptr(GBytes) row = image_unpack_row(loaded, 1, ROW_MEMORY, diagnostics);
    ck_assert_mem_eq(g_bytes_get_data(row, NULL), two_runs, sizeof two_runs);

    g_clear_pointer(&loaded->packed_program, g_bytes_unref);
    g_autoptr(GBytes) again = saved(loaded);
    ck_assert(g_bytes_equal(file, again));
}

START_TEST(every_flipped_bit_and_every_other_length_is_refused) {
    g_autoptr(Image) image = filled_image();
    size_t size;
    g_autofree uint8_t *data = g_bytes_unref_to_data(saved(image), &size);
    data = g_realloc(data, size + 1);
    data[size] = 0;
    assert_refused(g_bytes_new(data, size + 1), "past its last row");
    for (size_t at = 0; at < size; at++) {
        assert_refused(g_bytes_new(data, at), "");
        for (int bit = 1; bit <= UINT8_MAX; bit <<= 1) {
            data[at] ^= bit;
            assert_refused(g_bytes_new(data, size), "");
            data[at] ^= bit;
        }
    }
}

// Returns what the refusal should name, or NULL past the last way.
static const char *spoil(Image *image, int way) {
    Layout *layout = &image->layout;
    MapEntry *entry = &image->map.entries[1];
    switch (way) {
    case 0: layout->column_class[2] = 2; return "a class";
    case 1: layout->row_class[0] = 1; return "a class";
    case 2: layout->grid[1] = 2; return "a tile's type";
    case 3: layout->types[1].kernel = 1; return "a tile's kernel";
    case 4: layout->types[0].routes[3].start = 2; return "a route";
    case 5: layout->types[0].routes[3].rules[1].outputs = 1 << PORT_COUNT; return "a route";
    case 6: layout->types[0].message_colors = 1 << COLOR_COUNT; return "colors";
    case 7: layout->left = MESH_WIDTH; return "the mesh's size";
    case 8: entry->x = 1; return "a symbol's place";
    case 9: entry->y = MESH_HEIGHT; return "a symbol's place";
    case 10: entry->address = MEMORY_WORDS - 23; return "a symbol's place";
    case 11: entry->dimensions[1].extent = UINT32_MAX; return "a symbol's place";
    case 12: entry->type = SCALAR_TYPE_COUNT; return "a symbol's type";
    case 13: entry->name = "\xff"; return "a name";
    case 14: layout->left = 1; return "a kernel's place";
    case 15: layout->top = 1; return "a kernel's place";
    case 16:
        entry->dimensions[0].extent = 0;
        entry->dimensions[1].extent = entry->dimensions[2].extent = UINT32_MAX;
        return "a symbol's place";
    default: return NULL;
    }
}

START_TEST(a_whole_file_with_unsound_contents_is_refused) {
    for (int way = 0;; way++) {
        g_autoptr(Image) image = filled_image();
        const char *flaw = spoil(image, way);
        if (!flaw) break;
        assert_refused(saved(image), flaw);
    }
}

// Only the hashes of the sources may be missing, and then all of them, as in release 0.1.
START_TEST(a_program_that_is_cut_short_is_refused) {
    g_autoptr(Image) image = filled_image();
    g_array_append_val(image->source_hashes, ((SourceHash){1, 2}));
    g_autoptr(GBytes) whole = image_program_encode(image);
    size_t size = g_bytes_get_size(whole), hashes = sizeof(uint32_t) + sizeof(SourceHash);
    for (size_t length = 1; length < size; length++) {
        g_autoptr(GBytes) part = g_bytes_new_from_bytes(whole, 0, length);
        g_autoptr(Image) read = image_new();
        ck_assert_int_eq(!image_program_decode(read, part), length == size - hashes);
    }
}

START_TEST(unsound_runs_are_refused) {
    static const uint16_t rows[][8] = {
        {1, 0, 1, 9, 0, 0, 1, 9},              // out of order
        {0, 3, 1, 9, 0, 3, 1, 9},              // overlapping
        {0, 0, 1, 9, MESH_WIDTH, 0, 1, 9},     // off the mesh
        {0, 0, 1, 9, MESH_WIDTH - 1, 0, 1, 9}, // no kernel
        {0, 0, 1, 9, 0, MEMORY_WORDS, 1, 9},   // no such word
        {0, MAPPED_END - 4, 5, 9, 9, 9, 9, 9}, // past the last register
        {0, 0, 6, 9, 9, 9, 9, 9},              // cut short
        {0, 0, 0, 0, 1, 2, 9, 9},              // empty
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Diagnostics) diagnostics = diagnostics_new();
        g_autoptr(Image) image = sample_image();
        image->rows[0][ROW_MEMORY] = block_pack(rows[i], sizeof rows[i]);
        ck_assert_ptr_null(image_unpack_row(image, 0, ROW_MEMORY, diagnostics));
        ck_assert_ptr_nonnull(strstr(diagnostics->text->str, "row 0"));
    }
}

START_TEST(a_block_unpacks_only_within_its_limit) {
    g_autoptr(GBytes) block = block_pack("state", 5), whole = block_unpack(block, 5);
    ck_assert_uint_eq(g_bytes_get_size(whole), 5);
    ck_assert_ptr_null(block_unpack(block, 4));
}

START_TEST(the_map_is_in_the_vendors_format) {
    g_autoptr(Image) image = filled_image();
    g_autoptr(GString) text = map_format(&image->map);
    ck_assert_str_eq(text->str, "pe.  [ y<1 x<3          ] ( 0x0            1+x   0 )\n"
                                "pe.v [ x<2 n<12 _word<2 ] ( 0x1c+2*n+_word 2-2*x 3 )\n");
}

static bool matches(const char *text) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Image) image = filled_image();
    g_autoptr(Source) source = source_from_text("a.map", text, strlen(text), diagnostics);
    return map_matches(&image->map, source, "a.img", diagnostics);
}

#define REGION_LINE "pe. [ y<1 x<3 ] ( 0x0 1+x 0 )\r\n"
#define SYMBOL_LINE "pe.v\t[ x<2 n<12 _word<2 ] ( 0x1c+2*n+_word 2-2*x 3 )"

START_TEST(a_map_may_differ_only_in_white_space) {
    ck_assert(matches(REGION_LINE SYMBOL_LINE));
    ck_assert(!matches(REGION_LINE));
    ck_assert(!matches(REGION_LINE SYMBOL_LINE "\n" REGION_LINE));
    ck_assert(!matches(REGION_LINE "pe.v [ x<2 n<12 _word<2 ] ( 0x1e+2*n+_word 2-2*x 3 )"));
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, an_image_reads_back_as_it_was_written);
    tcase_add_test(tests, every_flipped_bit_and_every_other_length_is_refused);
    tcase_add_test(tests, a_whole_file_with_unsound_contents_is_refused);
    tcase_add_test(tests, a_program_that_is_cut_short_is_refused);
    tcase_add_test(tests, unsound_runs_are_refused);
    tcase_add_test(tests, a_block_unpacks_only_within_its_limit);
    tcase_add_test(tests, the_map_is_in_the_vendors_format);
    tcase_add_test(tests, a_map_may_differ_only_in_white_space);
}
