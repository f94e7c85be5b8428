#include "tests/unit/yeti_support.h"

typedef struct Example {
    const char *source, *expected;
} Example;

// Sources, and a part of their disassembly.
static const Example accepted[] = {
    // Expressions
    {"xp a = 1 + 2 * 3 << 1 | 1;", "{0xf}"},
    {"xp a[] = {-7 / 2, -7 % 2, ~0, !5, 3 > 2 && 1 <= 0, 0b101};",
     "{0xfffd, 0xffff, 0xffff, 0x0, 0x0, 0x5}"},
    {"param z = 0; xp a[] = {z ? 1 / z : 9, z && 1 / z};", "{0x9, 0x0}"},
    {"xp a[later]; param later = 2 * sooner; param sooner = 3;", "xp a[6]"},
    {"sp a[5]; xp n = words(a);", "{0xa}"},
    {"u64 a = (1 << 63) + 1;", "{0x8000000000000001}"},
    {"u64 a = ~0xfffffffffffffff0;", "{0xf}"},

    // Floats. The first hp lies just above a tie, which a double cannot tell.
    {"hp a[] = {1.00048828125000000000001, 1.00048828125, 65504, -0.0};",
     "{0x3c01, 0x3c00, 0x7bff, 0x8000}"},
    {"sp a[] = {1, 0x1, 0x1p-149, 1.0 / 4, -inf};",
     "{0x3f800000, 0x1, 0x1, 0x3e800000, 0xff800000}"},
    {"ep a = 1.0009;", "{0x3f802000}"},
    {"fmuls D0 = D2, 2; fmov32 D0 = -1.5;", "0x40000000; //@k.yeti:1\n    fmov32 D0 = 0xbfc00000"},
    {"imov16 R0 = hp(1);", "R0 = 0x3c00"},

    // Data
    {"xp s[] = {\"a\\n∀\", 0};", "s[4] address(0x0) = {0x61, 0xa, 0x2200, 0x0}"},
    {"xp m[][3] = {{1}, {2, 3}};", "m[2][3] address(0x0) = {0x1, 0x0, 0x0, 0x2, 0x3, 0x0}"},
    {"u32 a[9] = {fill(8, -2)};", "{fill(8, 0xfffffffe)}"},
    {"u16 table[] = {a, b}; a: nop; b: nop;", "{0x2, 0x4}"},

    // Placement
    {"xp a; sp b;", "sp b address(0x2)"},
    {"xp a; xp b align(16);", "xp b address(0x10)"},
    {"xp a[6]; sp b bank(4);", "sp b address(0xc)"},
    {"xp a[4]; xp pinned address(2);", "xp a[4] address(0x3)"},
    {"xp a; xp b[8]; xp view[2] address(b + 4);", "view[2] address(0x5)"},
    {"origin 0; xp a; nop;", "xp a address(0x4)"},
    {"xp a[3]; vector v;", "vector v address(0x4)"},
    {"xp all[24574];", "origin 0x5ffe"},

    // Descriptors and queues
    {"vector v = {.extent={3,4}};", "{.length=12, .base=v, .extent={3,4}, .stride={4,1}}"},
    {"vector v = {.length=2, .vp=0, .ua=NONE,};", "{.length=2,"},
    {"iqueue a register(IQ3) = {.color=1}; recv r = {.qid=a, .upr=LOW};", ".qid=IQ3, .utid=3"},
    {"iqueue a register(IQ3) = {.color=1}; recv r = {.qid=3, .utid=1, .upr=NONE};", ".qid=IQ3}"},
    {"vector v register(T1f); ld16 R0 = [v]; setds1l v = 3;",
     "[T1f]; //@k.yeti:1\n    setds1l T1f"},

    // Code
    {"param i = R5; xp a; xp b; ld16 i = [b + i];", "ld16 R5 = [R5+0x1]"},
    {"xp a[8]; xp b[2] address(a + 2); add16 R0 = [3], 0; add16 R0 = [4], 0;",
     "[(b+0x1)], 0x0; //@k.yeti:1\n    add16 R0 = [(a+0x4)]"},
    {"st16 [0x7c03] = R0;", "routing st16"},
    {"st16 [R1 + 0x7b80] = R0;", "routing st16"},
    {"vector v register(T20) = {.base=0x7c80}; imov16 [v] = 0;", "routing imov16"},
    {"st16 [0x7f00] = R0;", "    st16"},
    {"task main { P0? jmp main; }", "jmp main; //@k.yeti:1\n    term;"},
    {"task main { jmp main; }", "jmp main; //@k.yeti:1\n}"},
    {"task main { jmp out; out: }", "out:\n    term;"},
    {"task a {} task main {} task b id(9) {}", "task a id(10) status(idle)"},
    {"handler first {} handler second {}", "task first id(8) status(active)"},
    {"xp main; nop;", "task _main id(8) status(active)"},
    {"task main { join w; actvt w; } task w {}", "join 0x200; //@k.yeti:1\n    actvt 0x9"},
    {"xp vector; xp add16; task: ld16 R0 = [add16]; jmp task;", "jmp task"},
    {"\n/* two\nlines */ nop; // not //@a.w:9", "nop; //@k.yeti:3"},
    {"nop; //@c:/a [1].w:4[f] < @b.w:5  ", "nop; //@c:/a [1].w:4[f] < @b.w:5\n"},
    {"\xef\xbb\xbfnop;\r\n\tterm;", "term; //@k.yeti:2"},
};

// Sources with one mistake, and a part of its message.
#define FILTERED(n) "iqueue q" #n " register(IQ" #n ") = {.color=" #n ", .filter=f};"

static const Example refused[] = {
    {"ad16 R1 = R1, 1;", "did you mean 'add16'?"},
    {"nop\nnop R1 R2;", "2:5: error: expected"},
    {"add16 R1 = R1, 1\nnop;", "1:17: error: expected ';' at the end"},
    {"task main { nop;", "expected a statement or '}', but the file ends here"},
    {"xp R1;", "as a name, write it `R1`"},
    {"xp a[2; ld16 R0 = [a];", "expected ']', not ';'"},
    {"xp a = 1 − 2;", "a typographic minus"},
    {"/* nop;", "never closed"},
    {"xp a = 18446744073709551616;", "at most 64 bits"},
    {"xp a[] = \"\\q\";", "the escapes are"},
    {"xp a; a: nop;", "first as this data"},
    {"xp total; ld16 R0 = [totl];", "did you mean 'total'?"},
    {"ld16 R10 = 0;", "registers count in hex"},
    {"param a = b; param b = a; xp c = a;", "defined by itself"},
    {"param a; xp c = a;", "'a' has no value"},
    {"xp a[b]; b: nop;", "has not been placed yet"},
    {"xp a = 1 / 0;", "division by zero"},
    {"u64 a = 1 << 64;", "more than 64 bits"},
    {"u64 a = -0xffffffffffffffff;", "more than 64 bits"},
    {"xp a = 65536;", "from -32768 to 65535"},
    {"xp a = 0.5;", "a whole number is needed"},
    {"hp a = 65520;", "too large for an hp"},
    {"xp a[2] = {1, 2, 3};", "no room for this value"},
    {"xp a[2][2] = {1, {2}};", "no row starts here"},
    {"xp a[];", "only the first extent of initialised data"},
    {"xp a adress(0);", "did you mean 'address'?"},
    {"xp all[24575];", "data needs 24575, descriptors 0 and code 2"},
    {"xp a[2] address(0x5fff);", "not within memory"},
    {"xp a address(4); origin 4;", "overlaps data at 0x4"},
    {"sp a bank(1);", "does not suit an alignment of 2"},
    {"vector v = {.vp=1};", "the field 'vp' is not supported"},
    {"vector v = {.length=1, .length=2};", "given twice"},
    {"vector v = {.extent={2,2}, .stride=1};", "one stride for each extent"},
    {"vector v = {.extent={1,1,1,1,1}};", "1 to 4 loops"},
    {"vector v register(T00); vector w register(T00);", "already holds 'v'"},
    {"recv r = {.qid=IQ1};", "no iqueue is declared"},
    {"oqueue q register(OQ0) = {.color=1}; recv r = {.qid=OQ0};", "an input queue is needed"},
    {"iqueue q register(IQ0) = {.color=24};", "from 0 to 23"},
    {"iqueue q register(IQ0) = {.color=2, .filter=f};", "no filter has this name"},
    {"xp a[4]; fifo q register(FQ0) = {.base=a, .length=5};", "run into code"},
    {"task t id(3) {}", "data tasks (0 to 7) are not supported"},
    {"task t id(30) {}", "task 30 is the timer's"},
    {"filter f = {.limit=1};" FILTERED(0) FILTERED(1) FILTERED(2) FILTERED(3) FILTERED(4)
         FILTERED(5) FILTERED(6),
     "a PE has 6 filters"},
    {"nop; task t id(8) {}", "instructions outside any block form that task"},
    {"add16 R1 = R2;", "the form is 'add16 u16 = u16, u16'"},
    {"add32 D0 = R2, D4;", "1:12: error: a 32-bit operand is needed here"},
    {"add32 D1 = D2, D4;", "no such register"},
    {"add16 [1] = [2], 3;", "only one operand may address memory"},
    {"R0? nop;", "a guard is P0, P1 or P2"},
    {"jmp 1;", "no instruction starts at this address"},
    {"actvt 9;", "this task is not declared"},
    {"variable sp a[2] at(D0);", "must be in memory"},
    {"record a size(2) { sp b offset(1); }", "past the end of its record"},
    {"record a size(1) { record a b; }", "no earlier record"},
};

START_TEST(a_source_assembles_as_expected) {
    g_autoptr(Object) object = assembled(accepted[_i].source);
    g_autoptr(GString) text = disassembled(object);
    ASSERT_HOLDS(text->str, accepted[_i].expected);
}

START_TEST(a_mistake_gets_one_message) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    ck_assert_ptr_null(try_to_assemble(refused[_i].source, NULL, diagnostics));
    ASSERT_HOLDS(diagnostics->text->str, refused[_i].expected);
    ck_assert_msg(diagnostics->errors == 1, "%s", diagnostics->text->str);
}

START_TEST(mistakes_of_different_kinds_are_found_in_one_run) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    try_to_assemble("xp a = 99999;\nfoo R1;\njmp nowhere;\nnop R1;\n", NULL, diagnostics);
    ck_assert_int_eq(diagnostics->errors, 4);
}

START_TEST(settings_give_params_and_colors) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    const char *settings[] = {
        "N=5", "k=-0.5", "in={.color=7,.bus=0}", "tx={.color=9,.bus=0}", "_=0", "Nn=1", NULL};
    g_autoptr(Object) object = try_to_assemble("param N = 1; param k; sp a[N] = {k};"
                                               "iqueue rx register(IQ0) = {.color=in};"
                                               "oqueue tx register(OQ0) = {.color=2};",
                                               settings, diagnostics);
    ck_assert_uint_eq(object->symbols[0].words, 10);
    ck_assert_uint_eq(object->symbols[0].initial[1], 0xbf00);
    ck_assert_uint_eq(object->inputs[0].color, 7);
    ck_assert_uint_eq(object->outputs[0].color, 9);
    ck_assert_int_eq(diagnostics->warnings, 1);
    ASSERT_HOLDS(diagnostics->text->str, "no use for the setting 'Nn'");
}

START_TEST(instructions_are_found_by_name_or_meaning) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(GString) text = g_string_new(NULL);
    ck_assert(isa_look_up(text, "SAR16", diagnostics));
    ck_assert_str_eq(text->str, "sar16 s16 = s16, u16\n"
                                "    shift right, copying the sign\n"
                                "    1 cycle; as a vector, up to 4 elements a cycle\n");
    ck_assert(isa_look_up(text, "leading", diagnostics));
    ASSERT_HOLDS(text->str, "clz16");
    ck_assert(!isa_look_up(text, "fmusl", diagnostics));
    ASSERT_HOLDS(diagnostics->text->str, "did you mean 'fmuls'?");
}

START_TEST(the_reference_page_is_the_table) {
    g_autoptr(GString) table = g_string_new(NULL);
    isa_reference_append(table);
    g_autofree char *page = NULL;
    ck_assert(g_file_get_contents(SOURCE_ROOT "/docs/instructions.md", &page, NULL, NULL));
    ck_assert_msg(strcmp(page, table->str) == 0, "run: yetias reference out=docs/instructions.md");
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_source_assembles_as_expected, 0, G_N_ELEMENTS(accepted));
    tcase_add_loop_test(tests, a_mistake_gets_one_message, 0, G_N_ELEMENTS(refused));
    tcase_add_test(tests, mistakes_of_different_kinds_are_found_in_one_run);
    tcase_add_test(tests, settings_give_params_and_colors);
    tcase_add_test(tests, instructions_are_found_by_name_or_meaning);
    tcase_add_test(tests, the_reference_page_is_the_table);
}
