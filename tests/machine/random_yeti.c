#include "tests/machine/random_yeti.h"

#include "tests/machine/kernels.h"

enum { LINES = 60, LABELS = 6, FIXED_FAMILIES = 2, FAMILIES = 4, FAMILY_SIZE = 8 };

typedef struct Writer {
    GRand *random;
    GString *text;
    int registers; // few make them alias and depend on each other; many, run out of host registers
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

void write_random_program(int seed) {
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
    put_file("pe.yeti", text->str);
}

Image *build_row(int pes, int words, const char *settings) {
    g_autofree char *layout =
        g_strdup_printf("code(rect(0 0 %d 1) 'pe [WORDS:%d %s])", pes, words, settings);
    return paint_layout(layout);
}

GBytes *run_on_data(Machine *machine, int cycles, int stretches, uint16_t data[DATA_WORDS]) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    machine_write(machine, 0, 0, 0, DATA_WORDS, data);
    for (int i = 0; i < stretches; i++) machine_run(machine, cycles / stretches);
    machine_read(machine, 0, 0, 0, DATA_WORDS, data);
    ck_assert(machine_save(machine, "core", diagnostics));
    return file_read("core", SIZE_MAX, NO_SPAN, diagnostics);
}
