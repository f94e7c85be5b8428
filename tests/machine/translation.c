// On random Yeti programs, translated code leaves the same core as the portable interpreter, and
// the short cuts give the same values as the long way. A gang, whose lanes keep parting, does as
// the reference does. YETI_SEEDS chooses the programs.
#include "compiler/paint/paint.h"
#include "tests/machine/differences.h"
#include "tests/machine/seeds.h"
#include "tests/unit/scratch.h"

enum { USUAL_SEEDS = 300, DATA_WORDS = 4096, CYCLES = 60000, LINES = 60, LABELS = 6 };

enum { FIXED_FAMILIES = 2, FAMILIES = 4, FAMILY_SIZE = 8 };

typedef struct Writer {
    GRand *random;
    GString *text;
    int registers;         // few make them alias and depend on each other; many, run out of shadows
    int periods[FAMILIES]; // the elements in one trip of each family's outermost loop
} Writer;

static int pick(const Writer *writer, int bound) {
    return g_rand_int_range(writer->random, 0, bound);
}

// Arithmetic on two NaNs gives the bits of either, so only the floats' choices and conversions mix
// with arbitrary bits here. vectors.c tries the rest.
static Opcode pick_opcode(const Writer *writer) {
    static const Opcode floats[] = {OP_FMINS,   OP_FMAXS,   OP_FLTS,   OP_FNEGS,
                                    OP_XP162FS, OP_XP322FS, OP_FS2XP16};
    if (pick(writer, 4) == 0) return floats[pick(writer, G_N_ELEMENTS(floats))];
    Opcode opcode = pick(writer, OP_FEQS);
    return opcode_info[opcode].divides && pick(writer, 8) ? OP_ADD16 : opcode;
}

static void put_register(const Writer *writer, OperandClass class) {
    int number = pick(writer, writer->registers);
    if (class == CLASS_PRED)
        g_string_append_printf(writer->text, "P%d", number % PREDICATE_COUNT);
    else if (pick(writer, 12) == 0)
        g_string_append_printf(writer->text, "A%d", number % ACCUMULATOR_COUNT);
    else if (class_words(class) == 2)
        g_string_append_printf(writer->text, "D%x", number & ~1);
    else
        g_string_append_printf(writer->text, "R%x", number);
}

// Rf is kept small enough for an address, which is now and then beyond the data.
static void put_scalar(const Writer *writer, OperandClass class, bool written, bool addressed) {
    if (addressed && class != CLASS_PRED)
        g_string_append_printf(writer->text, pick(writer, 2) ? "[Rf+%d]" : "[%d]",
                               pick(writer, 40) ? pick(writer, 16)
                                                : DATA_WORDS - 2 + pick(writer, 4));
    else if (!written && class != CLASS_PRED && pick(writer, 4) == 0)
        g_string_append_printf(writer->text, "0x%04x",
                               pick(writer, pick(writer, 2) ? 20 : 0x10000));
    else
        put_register(writer, class);
}

// `vectors` holds a descriptor register for each position, or -1; it may be NULL.
static void put_instruction(const Writer *writer, Opcode opcode, const int *vectors) {
    const OpcodeInfo *info = &opcode_info[opcode];
    int addressed = pick(writer, 12);
    g_string_append_printf(writer->text, "%s ", info->mnemonic);
    for (int position = 0; position < OPERAND_COUNT && info->classes[position]; position++) {
        g_string_append(writer->text, position == 1 ? " = " : position ? ", " : "");
        if (vectors && vectors[position] >= 0 && info->classes[position] != CLASS_PRED)
            g_string_append_printf(writer->text, "[T%02x]", vectors[position]);
        else
            put_scalar(writer, info->classes[position], !position, position == addressed);
    }
    g_string_append(writer->text, ";\n");
}

static void put_guard(const Writer *writer) {
    g_string_append_printf(writer->text, "%sP%d? ", pick(writer, 2) ? "!" : "",
                           pick(writer, PREDICATE_COUNT));
}

// The descriptors of a family have one shape. Some coincide, some overlap and some are apart. Those
// of the last two families change as the program runs.
static void declare_family(Writer *writer, int family) {
    static const int counts[] = {2, 3, 7, 8, 16, 21, 70, 300, 600};
    int count = counts[pick(writer, G_N_ELEMENTS(counts))] + pick(writer, 2);
    int rows = count < 100 && pick(writer, 2) ? 2 + pick(writer, 3) : 1;
    int planes = count < 20 ? 1 + pick(writer, 3) : 1,
        volumes = count < 8 ? 1 + pick(writer, 2) : 1;
    bool plain = pick(writer, 2); // as the compiler makes them for a row
    if (plain && family >= FIXED_FAMILIES && pick(writer, 2)) rows = planes = volumes = 1;
    writer->periods[family] = volumes * planes * rows == 1 ? 1 : count * rows * planes;
    for (int member = 0; member < FAMILY_SIZE; member++) {
        int stride = pick(writer, 6) ? 1 : pick(writer, 4) - 1;
        int row = pick(writer, 4) ? count + pick(writer, 2) : pick(writer, 3);
        int plane = pick(writer, 4) ? rows * row + pick(writer, 2) : 0;
        int base = 700 * (1 + pick(writer, 3)) + (pick(writer, 3) ? 0 : pick(writer, 80));
        bool changes = family >= FIXED_FAMILIES && !plain;
        int volume = pick(writer, 2) * planes * plane;
        if (volumes * planes * rows == 1) volume = count * stride;
        g_string_append_printf(writer->text,
                               "vector v%d_%d register(T%02x) = {.base=%d, .extent={%d,%d,%d,%d}, "
                               ".stride={%d,%d,%d,%d}, .save=%d, .wave=%d};\n",
                               family, member, family * FAMILY_SIZE + member, base, volumes, planes,
                               rows, count, volume, plane, row, stride, changes && !pick(writer, 6),
                               changes && !pick(writer, 8));
    }
}

// Moves a descriptor, or changes its length.
static void put_change(const Writer *writer, int number) {
    bool moves = pick(writer, 2);
    int unit = moves || !pick(writer, 4) ? 1 : writer->periods[number / FAMILY_SIZE];
    g_string_append_printf(
        writer->text,
        "and16 Re = R0, %d;\nimul16 Re = Re, %d;\nadd16 Re = Re, %d;\n%s T%02x = Re;\n",
        moves      ? 0x1ff
        : unit > 1 ? 3
                   : 0x3f,
        unit, moves ? 700 : 0, moves ? "setds1a" : "setds1l", number);
}

static void put_vectors(const Writer *writer) {
    static const Opcode narrow[] = {OP_ADD16,  OP_SUB16, OP_XOR16, OP_IMUL16,
                                    OP_IMOV16, OP_SLL16, OP_NOT16};
    static const Opcode wide[] = {OP_ADD32,  OP_SUB32, OP_XOR32,  OP_IMUL32,
                                  OP_IMOV32, OP_FMAXS, OP_MERGE32};
    int family = pick(writer, FAMILIES), first = family * FAMILY_SIZE;
    if (family >= FIXED_FAMILIES) {
        put_change(writer, first + pick(writer, FAMILY_SIZE));
        g_string_append_printf(writer->text, "and16 R%d = R1, 0x3e;\n", WAVE_REGISTER);
    }
    for (int left = 1 + pick(writer, 6); left--;) {
        int vectors[OPERAND_COUNT];
        for (int position = 0; position < OPERAND_COUNT; position++)
            vectors[position] =
                pick(writer, position ? 5 : 30) ? first + pick(writer, FAMILY_SIZE) : -1;
        put_instruction(writer, (family % 2 ? wide : narrow)[pick(writer, G_N_ELEMENTS(wide))],
                        vectors);
    }
}

static void put_line(const Writer *writer) {
    int kind = pick(writer, 20);
    if (kind == 0 || (kind == 19 && writer->registers % 2)) {
        put_vectors(writer);
    } else if (kind == 1) {
        g_string_append_printf(writer->text, "and16 Rf = R%x, 0x%x;\n",
                               pick(writer, writer->registers), DATA_WORDS - 1);
    } else if (kind == 2) {
        g_string_append(writer->text, "call routine;\n");
    } else if (kind < 5) {
        // Mixing in the count of branches keeps the program from settling into one path.
        g_string_append_printf(
            writer->text, "add16 Re = [0x20], 0x9e37;\nst16 [0x20] = Re;\nltu16 P%d = Re, R%x;\n",
            pick(writer, PREDICATE_COUNT), pick(writer, writer->registers));
        put_guard(writer);
        g_string_append_printf(writer->text, "jnc label%d;\n", pick(writer, LABELS));
    } else {
        if (kind < 9) put_guard(writer);
        put_instruction(writer, pick_opcode(writer), NULL);
    }
}

static void write_program(int seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) text = g_string_new("");
    Writer writer = {random, text, 4 + seed % 11, {0}};
    g_string_append_printf(text, "param WORDS;\nu16 data[WORDS] address(0);\norigin 0x5000;\n");
    for (int family = 0; family < FAMILIES; family++) declare_family(&writer, family);
    g_string_append(text, "task main id(8) status(active) {\n");
    for (int line = 0; line < LINES; line++) {
        if (line % (LINES / LABELS) == 0)
            g_string_append_printf(text, "label%d:\n", line / (LINES / LABELS));
        put_line(&writer);
    }
    g_string_append(text, "jmp label0;\nroutine:\n");
    for (int line = 0; line < 3; line++) put_instruction(&writer, pick_opcode(&writer), NULL);
    g_string_append(text, "jmp [SP++];\n}\n");
    put_file("random.yeti", text->str);
}

// It has only `words` of data. Beyond those, nothing is done in line or planned in advance.
static Image *build(int pes, int words) {
    g_autofree char *layout =
        g_strdup_printf("code(rect(0 0 %d 1) 'random [WORDS:%d])", pes, words);
    put_file("one.paint", layout);
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    Image *image = paint_image("one.paint", &(PaintOptions){.threads = 1}, diagnostics);
    ck_assert_msg(image, "%.500s", diagnostics->text->str);
    return image;
}

// Returns the core, and leaves the last `data` in place of the first.
static GBytes *run(const Image *image, Simd simd, int cycles, int stretches,
                   uint16_t data[DATA_WORDS]) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Machine) machine = machine_new(image, &(MachineOptions){.simd = simd}, diagnostics);
    machine_write(machine, 0, 0, 0, DATA_WORDS, data);
    for (int i = 0; i < stretches; i++) machine_run(machine, cycles / stretches);
    machine_read(machine, 0, 0, 0, DATA_WORDS, data);
    ck_assert(machine_save(machine, "core", diagnostics));
    return file_read("core", SIZE_MAX, NO_SPAN, diagnostics);
}

START_TEST(a_random_program_gives_one_answer) {
    write_program(_i);
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    uint16_t data[4][DATA_WORDS];
    for (int i = 0; i < DATA_WORDS; i++)
        data[0][i] = data[1][i] = data[2][i] = data[3][i] = g_rand_int(random);
    g_autoptr(Image) image = build(1, DATA_WORDS);
    g_autoptr(Image) unplanned = build(1, 1);
    g_autoptr(GBytes) interpreted = run(image, SIMD_NONE, CYCLES, 1, data[0]);
    g_autoptr(GBytes) translated = run(image, SIMD_AVX512, CYCLES, 1, data[1]);
    g_autoptr(GBytes) stopped_often =
        run(image, _i % 2 ? SIMD_AVX2 : SIMD_AVX512, CYCLES, 6, data[2]);
    g_bytes_unref(run(unplanned, SIMD_NONE, CYCLES, 1, data[3]));
    ck_assert(g_bytes_equal(translated, interpreted));
    ck_assert(g_bytes_equal(stopped_often, interpreted));
    ck_assert(memcmp(data[0], data[3], sizeof data[0]) == 0);
}

// Some PEs start with the same data as the one before, and so keep together.
START_TEST(a_random_program_runs_in_a_gang_as_the_reference_does) {
    write_program(_i);
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    int pes = _i % 10 ? 4 + _i % 3 : 18;
    g_autoptr(Image) image = build(pes, _i % 7 ? DATA_WORDS : 1);
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Reference) reference = reference_new(image, diagnostics);
    MachineOptions options = {.simd = _i / 3 % (SIMD_NONE + 1)};
    g_autoptr(Machine) machine = machine_new(image, &options, diagnostics);
    uint16_t data[DATA_WORDS];
    for (int x = 0; x < pes; x++) {
        for (int i = x && g_rand_boolean(random) ? DATA_WORDS : 0; i < DATA_WORDS; i++)
            data[i] = g_rand_int(random);
        machine_write(machine, x, 0, 0, DATA_WORDS, data);
        reference_write(reference, x, 0, 0, DATA_WORDS, data);
    }
    g_autoptr(GString) differences = g_string_new(NULL);
    find_differences(image, reference, machine, machine_run(machine, CYCLES / 3), differences);
    ck_assert_msg(!differences->len, "%.1500s", differences->str);
}

// Two rows take every pair of places near the end of the data, as their length goes round. R4 keeps
// a trace of each result. Then one row goes down through the start of memory.
static const char moving_rows[] =
    "param WORDS;\nu16 data[WORDS] address(0);\norigin 0x5000;\n"
    "vector to register(T00) = {.base=100, .length=37, .stride=%d};\n"
    "vector from register(T01) = {.base=100, .length=37, .stride=%d};\n"
    "vector noise register(T02) = {.base=200, .length=37, .stride=1};\n"
    "vector all register(T03) = {.base=3940, .length=156, .stride=1};\n"
    "task main id(8) status(active) {\n"
    "imov16 R0 = 3980;\nouter:\nimov16 R1 = 3900;\ninner:\n"
    "add16 R2 = R2, 1;\numod16 R2 = R2, 53;\nsetds1a T00 = R0;\nsetds1a T01 = R1;\n"
    "%s%s"
    "imul16 R4 = R4, 3;\nadd16 R4 = R4, [T03];\n"
    "add16 R1 = R1, 1;\nlt16 P0 = R1, 4060;\nP0? jnc inner;\n"
    "add16 R0 = R0, 1;\nlt16 P0 = R0, 4097;\nP0? jnc outer;\n"
    "imov16 R0 = 60;\ndown:\nsetds1a T00 = R0;\nnot16 [T00] = [T00];\n"
    "sub16 R0 = R0, 1;\njmp down;\n}\n";

static void check_translation(const char *text, int seed) {
    put_file("random.yeti", text);
    g_autoptr(Image) image = build(1, DATA_WORDS);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    for (int cycles = 20000000; cycles > 1000; cycles = MIN(cycles - 97, 2000)) {
        uint16_t data[2][DATA_WORDS];
        for (int i = 0; i < DATA_WORDS; i++) data[0][i] = data[1][i] = g_rand_int(random);
        g_autoptr(GBytes) interpreted = run(image, SIMD_NONE, cycles, 1, data[0]);
        g_autoptr(GBytes) translated = run(image, SIMD_AVX512, cycles, 1, data[1]);
        ck_assert(g_bytes_equal(translated, interpreted));
    }
}

START_TEST(moving_rows_are_checked_to_the_word) {
    static const int strides[][2] = {{1, 1}, {1, 0}, {1, -1}, {-1, -1}, {1, 2}};
    const int *stride = strides[_i / 4];
    g_autofree char *text =
        g_strdup_printf(moving_rows, stride[0], stride[1],
                        _i & 1 ? "setds1l T00 = R2;\nsetds1l T01 = R2;\nsetds1l T02 = R2;\n" : "",
                        _i & 2 ? "maxu16 [T00] = [T01], [T02];\nxor16 [T00] = [T00], [T01];\n"
                               : "add16 [T00] = [T01], [T02];\n");
    check_translation(text, _i);
}

// Two descriptors keep their place, until one runs out of memory. Now and then the second is left
// in the middle of a row, and for a while it is set back each time.
static const char saved_rows[] =
    "param WORDS;\nu16 data[WORDS] address(0);\norigin 0x5000;\n"
    "vector to register(T00) = {.base=100, .length=24, .extent={1,%d}, .stride={%d,1}, .save=1};\n"
    "vector from register(T01) = {.base=90, .extent={1,12}, .stride={%d,1}, .save=1};\n"
    "vector few register(T02) = {.base=10, .length=6, .stride=1};\n"
    "task main id(8) status(active) {\nagain:\n"
    "add16 [T00] = [T00], [T01];\nxor16 [T00] = [T01], R0;\nadd16 R0 = R0, 1;\n"
    "and16 R1 = R0, 3;\neq16 P0 = R1, 0;\nP0? add16 [T02] = [T02], [T01];\n"
    "lt16 P0 = R0, 20;\nP0? setds1a T01 = R0;\njmp again;\n}\n";

START_TEST(saved_rows_move_on) {
    static const int rows[][2] = {{24, 24}, {12, 13}, {48, 50}, {24, -24}};
    static const int steps[] = {12, 17, 0};
    g_autofree char *text =
        g_strdup_printf(saved_rows, rows[_i % 4][0], rows[_i % 4][1], steps[_i / 4]);
    check_translation(text, _i);
}

void add_tests(TCase *tests) {
    Seeds seeds = seeds_from("YETI_SEEDS", USUAL_SEEDS);
    tcase_add_checked_fixture(tests, enter_scratch_folder, leave_scratch_folder);
    tcase_add_loop_test(tests, moving_rows_are_checked_to_the_word, 0, 20);
    tcase_add_loop_test(tests, saved_rows_move_on, 0, 12);
    tcase_add_loop_test(tests, a_random_program_gives_one_answer, seeds.first, seeds.end);
    tcase_add_loop_test(tests, a_random_program_runs_in_a_gang_as_the_reference_does, seeds.first,
                        seeds.end);
}
