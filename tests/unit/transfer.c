// Random symbols in random orders, against a model that moves one word at a time.
#include "runtime/data/symbol_copy.h"
#include "tests/unit/image_support.h"

enum { MODEL_WORDS = 128, RANK = 5, ROUNDS = 200, SYMBOLS = 12 };
typedef uint16_t Model[MESH_HEIGHT][MESH_WIDTH][MODEL_WORDS];

static int draw(GRand *random, int least, int most) {
    return g_rand_int_range(random, least, most + 1);
}

// Symbols overlap at random, and some are flipped or have gaps.
static MapEntry add_random_entry(Image *image, GRand *random, const char *name) {
    int flipped = draw(random, 0, 1), words = draw(random, 1, 2), inner = draw(random, 1, 4);
    int pitch = inner * words + draw(random, 0, 3) / 3;
    MapDimension dimensions[RANK] = {
        {"y", draw(random, 1, 2), 0, 0, draw(random, 1, 2)},
        {"x", draw(random, 1, 3), 0, flipped ? -1 : 1, 0},
        {"r", draw(random, 1, 4), pitch, 0, 0},
        {"c", inner, words, 0, 0},
        {"_word", words, 1, 0, 0},
    };
    add_entry(image, (MapEntry){name, words == 2 ? SCALAR_SP : SCALAR_XP, draw(random, 0, 40),
                                2 * flipped + draw(random, 0, 1), draw(random, 0, 1), RANK,
                                .dimensions = dimensions});
    return image->map.entries[image->map.count - 1];
}

static char *draw_order(GRand *random, const MapEntry *entry, int order[RANK]) {
    for (int i = 0; i < RANK; i++) {
        int other = draw(random, 0, i);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
    GString *text = g_string_new(NULL);
    for (int i = 0; i < RANK; i++)
        if (entry->dimensions[order[i]].extent > 1 || draw(random, 0, 1))
            g_string_append_printf(text, "%s, ", entry->dimensions[order[i]].name);
    return g_string_free(text, false);
}

static uint16_t *model_word(Model model, const MapEntry *entry, const int order[RANK],
                            size_t word) {
    int address = entry->address, x = entry->x, y = entry->y;
    for (int i = RANK - 1; i >= 0; i--) {
        const MapDimension *dimension = &entry->dimensions[order[i]];
        int index = word % dimension->extent;
        word /= dimension->extent;
        address += index * dimension->address_step;
        x += index * dimension->x_step;
        y += index * dimension->y_step;
    }
    return &model[y][x][address];
}

static void move_random_symbol(Image *image, Model model, GRand *random, const char *name) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    MapEntry entry = add_random_entry(image, random, name);
    int order[RANK];
    g_autofree char *text = draw_order(random, &entry, order);
    g_autoptr(Selection) selection = selection_new(&image->map, name, text, diagnostics);
    g_autofree uint16_t *words = symbol_buffer(selection, diagnostics);
    Memories store = image_memories(image);
    ck_assert(symbol_read(&store, selection, words, diagnostics));
    size_t wrong = 0;
    for (size_t i = 0; i < selection->words; i++) {
        uint16_t *word = model_word(model, &entry, order, i);
        wrong += words[i] != *word;
        words[i] = *word = g_rand_int(random);
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert(symbol_write(&store, selection, words, diagnostics));
}

START_TEST(every_word_goes_where_the_map_says) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(Image) image = sample_image();
        Model model = {0};
        for (int pe = 0; pe < MESH_HEIGHT * MESH_WIDTH; pe++)
            model[pe / MESH_WIDTH][pe % MESH_WIDTH][1] = PRESET_WORD;
        for (int i = 0; i < SYMBOLS; i++)
            move_random_symbol(image, model, random, arena_printf(image->arena, "s%d", i));
    }
}

static bool move(Image *image, const char *name, uint16_t *words, bool writing,
                 Diagnostics *diagnostics) {
    g_autoptr(Selection) selection = selection_new(&image->map, name, NULL, diagnostics);
    Memories store = image_memories(image);
    return writing ? symbol_write(&store, selection, words, diagnostics)
                   : symbol_read(&store, selection, words, diagnostics);
}

START_TEST(lines_of_one_name_follow_one_another) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Image) image = sample_image();
    add_entry(image, (MapEntry){"v", SCALAR_XP, 0, 2, 0, 1,
                                .dimensions = (MapDimension[]){{"n", 2, 1, 0, 0}}});
    add_entry(image, (MapEntry){"v", SCALAR_XP, 0, 0, 0, 1,
                                .dimensions = (MapDimension[]){{"n", 1, 1, 0, 0}}});
    add_entry(image,
              (MapEntry){"row", SCALAR_XP, 0, 0, 0, 2,
                         .dimensions = (MapDimension[]){{"x", 3, 0, 1, 0}, {"n", 2, 1, 0, 0}}});
    uint16_t row[6];
    ck_assert(move(image, "v", (uint16_t[]){1, 2, 3}, true, diagnostics));
    ck_assert(move(image, "row", row, false, diagnostics));
    ck_assert_mem_eq(row, ((uint16_t[]){3, PRESET_WORD, 0, PRESET_WORD, 1, 2}), sizeof row);
}

START_TEST(a_pe_without_a_kernel_reads_as_zero_and_is_not_written) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Image) image = sample_image();
    add_entry(image, (MapEntry){"v", SCALAR_XP, 1, MESH_WIDTH - 2, 0, 1,
                                .dimensions = (MapDimension[]){{"x", 2, 0, 1, 0}}});
    uint16_t words[] = {1, 2};
    ck_assert(!move(image, "v", words, true, diagnostics));
    ck_assert_ptr_nonnull(strstr(diagnostics->text->str, "(4, 0)"));
    ck_assert(move(image, "v", words, false, diagnostics));
    ck_assert_mem_eq(words, ((uint16_t[]){PRESET_WORD, 0}), sizeof words);
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, every_word_goes_where_the_map_says);
    tcase_add_test(tests, lines_of_one_name_follow_one_another);
    tcase_add_test(tests, a_pe_without_a_kernel_reads_as_zero_and_is_not_written);
}
