#include "lib/base/files.h"
#include "lib/formats/object_file.h"
#include "tests/unit/yeti_support.h"

#define SAMPLES SOURCE_ROOT "/tests/fuzz/samples/"

static Object *sample_object(void) {
    g_autofree char *text = NULL;
    ck_assert(g_file_get_contents(SAMPLES "yeti/everything.yeti", &text, NULL, NULL));
    return assembled(text);
}

static Object *loaded(GBytes *elf) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    Object *object = object_from_elf(elf, "k.o", diagnostics);
    ck_assert_msg(object, "%s", diagnostics->text->str);
    return object;
}

static void assert_refused(GBytes *elf, const char *reason) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    ck_assert_ptr_null(object_from_elf(elf, "k.o", diagnostics));
    ASSERT_HOLDS(diagnostics->text->str, "'k.o'");
    ASSERT_HOLDS(diagnostics->text->str, reason);
}

static void assert_round_trip(const Object *object) {
    g_autoptr(GBytes) first = object_to_elf(object);
    g_autoptr(Object) copy = loaded(first);
    g_autoptr(GString) before = disassembled(object), after = disassembled(copy);
    ck_assert_msg(g_string_equal(before, after), "the file lost something");
    g_autoptr(Object) again = assembled(after->str);
    g_autoptr(GBytes) second = object_to_elf(again);
    ck_assert(g_bytes_equal(first, second));
}

START_TEST(every_declaration_survives_a_round_trip) {
    g_autoptr(Object) object = sample_object();
    assert_round_trip(object);
}

static Operand random_operand(GRand *random, OperandClass class) {
    if (class == CLASS_NONE) return (Operand){0};
    Operand operand = {.kind = g_rand_int_range(random, 1, OPERAND_KIND_COUNT)};
    if (g_rand_boolean(random)) operand.number = g_rand_int_range(random, 0, 48) % 17;
    if (operand.kind >= OPERAND_IMMEDIATE && operand.kind <= OPERAND_STACK)
        operand.value = (uint64_t)g_rand_int(random) >> g_rand_int_range(random, 0, 33);
    return operand;
}

START_TEST(random_forms_of_every_instruction_survive_a_round_trip) {
    enum { FORMS = 20 };
    g_autoptr(GString) text = g_string_new("oqueue tx register(OQ0) = {.color=0}; trap \"m\";");
    for (int i = 0; i < OPCODE_COUNT * FORMS; i++) g_string_append(text, "nop;");
    g_autoptr(Object) object = assembled(text->str);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0, position = 0; i < OPCODE_COUNT * FORMS; i++) {
        Instruction *at = &object->code[i + 1];
        *at = (Instruction){i / FORMS, g_rand_int_range(random, 0, 4), .routing = true};
        at->negated = at->guard && g_rand_boolean(random);
        for (int k = 0; k < OPERAND_COUNT; k++)
            at->operands[k] = random_operand(random, opcode_info[at->opcode].classes[k]);
        while (object_instruction_flaw(object, i + 1, &position))
            at->operands[position] =
                random_operand(random, opcode_info[at->opcode].classes[position]);
    }
    assert_round_trip(object);
}

START_TEST(each_version_of_the_format_still_loads) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autofree char *path = g_strdup_printf(SAMPLES "object/everything-%d.o", _i);
    g_autoptr(GBytes) elf = file_read(path, MAX_OBJECT_BYTES, NO_SPAN, diagnostics);
    g_autoptr(Object) stored = loaded(elf), fresh = sample_object();
    g_autoptr(GString) was = disassembled(stored), is = disassembled(fresh);
    g_string_replace(was, "everything.yeti", "k.yeti", 0);
    ck_assert_str_eq(was->str, is->str);
}

START_TEST(the_timers_task_and_eight_filters_of_the_first_release_still_load) {
    g_autoptr(Object) object = assembled("task t id(9) { nop; }");
    object->tasks[TIMER_TASK] = object->tasks[9];
    object->tasks[9] = (Task){0};
    for (int queue = 0; queue < FABRIC_QUEUES; queue++)
        object->inputs[queue] = (Queue){"q", queue, {.name = "f", .limit = 3}};
    g_autoptr(GBytes) elf = object_to_elf(object);
    g_autoptr(Object) stored = loaded(elf);
    ck_assert_str_eq(stored->tasks[TIMER_TASK].name, "t");
    ck_assert_int_eq(stored->inputs[FABRIC_QUEUES - 1].filter.limit, 3);
}

START_TEST(any_damaged_byte_or_lost_end_is_refused) {
    g_autoptr(Object) object = assembled("xp a = 1; nop;");
    g_autoptr(GBytes) elf = object_to_elf(object);
    for (size_t at = 0, size = g_bytes_get_size(elf); at < size; at++) {
        uint8_t *bytes = g_memdup2(g_bytes_get_data(elf, NULL), size);
        bytes[at] ^= 1 << at % 8;
        g_autoptr(GBytes) damaged = g_bytes_new_take(bytes, size);
        g_autoptr(GBytes) cut = g_bytes_new_from_bytes(elf, 0, at);
        assert_refused(damaged, "cannot load");
        assert_refused(cut, "cannot load");
    }
}

static const char *spoil(Object *object, int way) {
    switch (way) {
    case 0: object->code[2].operands[1].value = 1; return "no instruction starts";
    case 1: object->code[object->code_count - 1].guard = 1; return "runs past its end";
    case 2: object->code[1].operands[0] = (Operand){OPERAND_PAIR, 0, 0}; return "16-bit operand";
    case 3: object->tasks[9].name = NULL; return "not declared";
    case 4: object->message_count = 0; return "no such message";
    case 5: object->inputs[0].name = NULL; return "queue is not declared";
    case 6: object->symbols[0].address = object->origin; return "symbol is not in free memory";
    case 7: object->symbols[0].words++; return "does not match its shape";
    case 8: object->fifos[0].base = MEMORY_WORDS - 1; return "FIFO is not in free memory";
    case 9: object->descriptors[1].address = MEMORY_WORDS - 2; return "descriptor is not in free";
    case 10: object->descriptors[2].preloaded = 0; return "share a register";
    case 11: object->origin = MEMORY_WORDS - 2; return "code is not within memory";
    case 12: object->outputs[0].color = COLOR_COUNT; return "malformed";
    case 13: object->tasks[8].entry = object->code_count; return "malformed";
    default: object->variables[1].place.number = REGISTER_COUNT; return "no such register";
    }
}

START_TEST(an_object_that_is_unsafe_to_run_is_refused) {
    g_autoptr(Object) object = sample_object();
    const char *reason = spoil(object, _i);
    g_autoptr(GBytes) elf = object_to_elf(object);
    assert_refused(elf, reason);
}

START_TEST(callers_cannot_pile_up_through_earlier_locations) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < MAX_INLINE_DEPTH; i++) g_string_append(text, "nop;\n");
    g_autoptr(Object) object = assembled(g_string_append(text, "term;")->str);
    for (int i = 1; i <= MAX_INLINE_DEPTH; i++)
        ((Location *)object->locations[i])->caller = object->locations[i - 1];
    g_autoptr(GBytes) too_deep = object_to_elf(object);
    assert_refused(too_deep, "malformed");
    ((Location *)object->locations[1])->caller = NULL;
    g_autoptr(GBytes) deepest = object_to_elf(object);
    object_free(loaded(deepest));
}

START_TEST(memory_at_reset_follows_the_symbols) {
    g_autoptr(Object) object =
        assembled("xp a[4] = {1, 2, 7}; xp b[2] address(a + 2) = {7}; xp c = 9; vector v;");
    uint16_t words[5];
    object_initial_words(object, 1, 5, words);
    ck_assert_mem_eq(words, ((uint16_t[]){2, 7, 0, 9, 0}), sizeof words);
    ck_assert_uint_eq(object_free_words(object), MEMORY_WORDS - 5 - 4 - 2);
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, every_declaration_survives_a_round_trip);
    tcase_add_test(tests, random_forms_of_every_instruction_survive_a_round_trip);
    tcase_add_loop_test(tests, each_version_of_the_format_still_loads, 1, OBJECT_VERSION + 1);
    tcase_add_test(tests, the_timers_task_and_eight_filters_of_the_first_release_still_load);
    tcase_add_test(tests, any_damaged_byte_or_lost_end_is_refused);
    tcase_add_loop_test(tests, an_object_that_is_unsafe_to_run_is_refused, 0, 15);
    tcase_add_test(tests, callers_cannot_pile_up_through_earlier_locations);
    tcase_add_test(tests, memory_at_reset_follows_the_symbols);
}
