// Any code, on any routes, runs safely, and the same under an observer. Unless it has a race, it
// also runs the same in several stretches, without SIMD. Its core, with some bytes changed, is
// refused or runs safely.
#include "lib/base/files.h"
#include "runtime/machine/observe.h"

#include <unistd.h>

enum {
    SIDE = 2,
    CYCLES = 600,
    COLORS = 4,
    DESCRIPTORS = 12,
    MOST_INSTRUCTIONS = 48,
    DATA_WORDS = 64
};

typedef struct Input {
    const uint8_t *at, *end;
} Input;

static uint32_t take(Input *input, uint32_t bound) {
    return input->at < input->end ? *input->at++ % bound : 0;
}

// Mostly small, or near an address that matters.
static uint16_t take_word(Input *input) {
    static const uint16_t near[] = {0,
                                    0,
                                    0,
                                    0,
                                    0xfff0,
                                    MEMORY_WORDS - 8,
                                    MAPPED_COUNTER,
                                    MAPPED_OUTPUT_QUEUES,
                                    MAPPED_INPUT_QUEUES,
                                    MAPPED_ROUTES,
                                    MAPPED_SWITCHES,
                                    MAPPED_FLOAT_CONTROL,
                                    MAPPED_CACHE,
                                    ENDLESS_LENGTH,
                                    0x80,
                                    0x1c0};
    uint32_t choice = take(input, 256);
    return near[choice / 16] + choice % 16;
}

static Descriptor take_descriptor(Input *input, int index) {
    Descriptor descriptor = {.name = "d", .preloaded = index, .microthread = NO_MICROTHREAD};
    uint32_t flags = take(input, 256);
    descriptor.kind = flags % 3;
    descriptor.length = take_word(input);
    if (descriptor.length != ENDLESS_LENGTH) descriptor.length %= 40;
    if (descriptor.kind != DESCRIPTOR_VECTOR) {
        descriptor.queue = flags & 4 ? FABRIC_QUEUES : flags >> 3 & 1;
        descriptor.microthread = (int)(flags >> 4 & 3) - 1;
        descriptor.control = descriptor.kind == DESCRIPTOR_SEND && flags & 64;
        return descriptor;
    }
    descriptor.base = take_word(input);
    descriptor.rank = 1 + (int)(flags >> 2 & 3);
    descriptor.save = flags & 16, descriptor.wave = flags & 32;
    descriptor.step = descriptor.exits_loop = flags >> 6 == 3;
    for (int loop = 0; loop < descriptor.rank; loop++) {
        uint32_t shape = take(input, 256);
        descriptor.extents[loop] = 1 + shape % 16;
        descriptor.strides[loop] = (int16_t)(shape / 16 - 4);
    }
    return descriptor;
}

static Operand take_operand(Input *input, const Object *object, OperandClass class) {
    if (class == CLASS_NONE) return (Operand){0};
    if (class == CLASS_PRED) return (Operand){OPERAND_PREDICATE, take(input, PREDICATE_COUNT), 0};
    if (class == CLASS_DSR) return (Operand){OPERAND_DSR, take(input, DESCRIPTORS), 0};
    if (class == CLASS_LABEL)
        return (Operand){OPERAND_IMMEDIATE, 0,
                         object_address(object, take(input, object->code_count))};
    if (class >= CLASS_MESSAGE) return (Operand){OPERAND_IMMEDIATE, 0, take(input, 256)};
    uint32_t choice = take(input, 256), number = choice / 16;
    switch (choice % 16) {
    case 0 ... 4: return (Operand){OPERAND_VECTOR, number % DESCRIPTORS, 0};
    case 5 ... 7:
        return (Operand){OPERAND_IMMEDIATE, 0,
                         (uint32_t)take_word(input)
                             << (class_words(class) == 2 ? number / 8 * 16 : 0)};
    case 8: return (Operand){OPERAND_MEMORY, 0, take_word(input)};
    case 9: return (Operand){OPERAND_INDEXED, number, take_word(input)};
    case 10: return (Operand){OPERAND_SP + number % (OPERAND_VECTOR - OPERAND_SP), 0, 0};
    default:
        return class_words(class) == 2 ? (Operand){OPERAND_PAIR, number & 14, 0}
                                       : (Operand){OPERAND_REGISTER, number, 0};
    }
}

static void take_code(Input *input, Object *object) {
    static const Location location = {.file = "k", .line = 1};
    for (uint32_t i = 0; i < object->code_count; i++) {
        uint32_t flags = take(input, 256);
        Instruction *instruction = &object->code[i];
        *instruction = (Instruction){
            take(input, OPCODE_COUNT), flags & 12 ? 0 : flags & 3, false, flags & 16, {{0}}};
        instruction->negated = instruction->guard && flags & 32;
        for (int position = 0; position < OPERAND_COUNT; position++)
            instruction->operands[position] =
                take_operand(input, object, opcode_info[instruction->opcode].classes[position]);
        int position;
        if (object_instruction_flaw(object, i, &position))
            *instruction = (Instruction){.opcode = OP_YIELD};
        object->locations[i] = &location;
    }
    object->code[object->code_count - 1] = (Instruction){.opcode = OP_TERM};
}

static GBytes *take_kernel(Input *input) {
    g_autoptr(Object) object = object_new();
    Arena *arena = object->arena;
    static const Dimension dimension = {"n", DATA_WORDS};
    static const char *messages[] = {"{0} and {1}"};
    object->symbols = ARENA_NEW(arena, Symbol, object->symbol_count = 1);
    object->symbols[0] =
        (Symbol){"data", SCALAR_U16, .words = DATA_WORDS, .rank = 1, .dimensions = &dimension};
    object->messages = messages, object->message_count = 1;
    object->origin = DATA_WORDS;
    object->code_count = 2 + take(input, MOST_INSTRUCTIONS);
    object->code = ARENA_NEW(arena, Instruction, object->code_count);
    object->locations = ARENA_NEW(arena, const Location *, object->code_count);
    object->statements = ARENA_NEW(arena, bool, object->code_count);
    object->fifos[0] = (Fifo){"fifo", 0, 1 + take(input, 8), 1 + take(input, 2)};
    for (int queue = 0; queue < 2; queue++) {
        object->inputs[queue] = (Queue){.name = "in", .color = take(input, COLORS)};
        object->outputs[queue] = (Queue){.name = "out", .color = take(input, COLORS)};
    }
    if (take(input, 2))
        object->inputs[0].filter = (Filter){"filter", take(input, 4), take(input, 4), 0};
    object->tasks[MAIN_TASK] = (Task){"main", 0, true, false};
    for (int task = MAIN_TASK + 1; task <= TEARDOWN_TASK; task += TEARDOWN_TASK - MAIN_TASK - 1)
        if (take(input, 2))
            object->tasks[task] =
                (Task){"task", take(input, object->code_count), take(input, 2), false};
    object->descriptors = ARENA_NEW(arena, Descriptor, object->descriptor_count = DESCRIPTORS);
    for (int i = 0; i < DESCRIPTORS; i++) object->descriptors[i] = take_descriptor(input, i);
    take_code(input, object);
    return object_flaw(object) ? NULL : object_to_elf(object);
}

static Route take_route(Input *input) {
    uint32_t flags = take(input, 256);
    Route route = {.positions = flags % 4, .pop = flags >> 2 & 3, .ring = flags & 16};
    for (int position = 0; position < route.positions; position++) {
        uint32_t in = take(input, 256);
        route.rules[position] =
            (Rule){1 << in % PORT_COUNT | (in > 240) << PORT_C, take(input, 32), in & 64};
    }
    return route;
}

static Image *take_image(Input *input, Diagnostics *diagnostics) {
    static uint32_t classes[SIDE] = {0, 1}, grid[SIDE * SIDE] = {0, 1, 2, 3};
    g_autoptr(GBytes) elf = take_kernel(input);
    g_autoptr(Image) image = image_new();
    if (!elf || image_add_kernel(image, "k", elf, diagnostics) == NO_KERNEL) return NULL;
    TileType *types = ARENA_NEW(image->arena, TileType, SIDE * SIDE);
    uint32_t message_colors = take(input, 2) << (COLORS - 1);
    for (int i = 0; i < SIDE * SIDE; i++) {
        types[i].message_colors = message_colors;
        for (int color = 0; color < COLORS - 2 * !!message_colors; color++)
            types[i].routes[color] = take_route(input);
    }
    image->layout =
        (Layout){0, 0, SIDE, SIDE, SIDE, SIDE, SIDE * SIDE, classes, classes, grid, types};
    image_start_rows(image);
    return g_steal_pointer(&image);
}

typedef struct Ran {
    Outcome outcome;
    uint16_t data[SIDE * SIDE][DATA_WORDS];
} Ran;

static Ran run(const Image *image, MachineOptions options, int stretches, const char *core) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Machine) machine = machine_new(image, &options, diagnostics);
    Ran ran = {0};
    for (int i = 0; i < stretches && !ran.outcome.idle; i++)
        ran.outcome = machine_run(machine, CYCLES / stretches);
    machine_explain(machine, diagnostics->text);
    for (int i = 0; i < SIDE * SIDE; i++)
        machine_read(machine, i % SIDE, i / SIDE, 0, DATA_WORDS, ran.data[i]);
    if (core) g_assert(machine_save(machine, core, diagnostics));
    return ran;
}

static void check_same(const Ran *wanted, Ran got) {
    g_assert(got.outcome.ending == wanted->outcome.ending);
    g_assert(got.outcome.cycles == wanted->outcome.cycles);
    g_assert(memcmp(got.data, wanted->data, sizeof got.data) == 0);
}

static void run_changed_core(Input *input, const char *path) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Image) core = image_load(path, diagnostics);
    g_autoptr(Machine) whole = machine_new(core, &(MachineOptions){0}, diagnostics);
    g_assert(whole);
    uint32_t y = take(input, core->layout.height);
    size_t size;
    uint8_t *state =
        g_bytes_unref_to_data(image_unpack_row(core, y, ROW_STATE, diagnostics), &size);
    for (uint32_t changes = 1 + take(input, 3); size && changes--;) {
        size_t at = take(input, 256) << 8 | take(input, 256);
        state[at % size] ^= take(input, 256);
    }
    g_clear_pointer(&core->rows[y][ROW_STATE], g_bytes_unref);
    core->rows[y][ROW_STATE] = block_pack(state, size);
    g_free(state);
    g_autoptr(Machine) changed = machine_new(core, &(MachineOptions){0}, diagnostics);
    if (!changed) return;
    machine_run(changed, CYCLES);
    machine_explain(changed, diagnostics->text);
    g_assert(machine_save(changed, "/dev/null", diagnostics));
}

static bool go_on(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const ThreadPlace *place) {
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Input input = {data, data + size};
    bool tallies = take(&input, 2);
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Image) image = take_image(&input, diagnostics);
    if (!image) return 0;
    g_autofree char *core = g_strdup_printf("%s/fuzzed-core-%d", g_get_tmp_dir(), getpid());
    Observer observer = {.instruction = go_on, .in_time_order = true};
    MachineOptions plain = {.tallies = tallies}, observed = {.observer = &observer};
    Ran whole = run(image, plain, 1, core);
    check_same(&whole, run(image, observed, 1, NULL));
    plain.simd = SIMD_NONE;
    check_same(&whole, run(image, plain, 6, NULL));
    run_changed_core(&input, core);
    unlink(core);
    return 0;
}
