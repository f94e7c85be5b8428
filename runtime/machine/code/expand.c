#include "runtime/machine/code/expand.h"

#include "runtime/machine/code/replan.h"

typedef struct Expansion {
    Program *program;
    GArray *drafts;
    uint32_t index;
    Instruction instruction;
} Expansion;

static uint8_t hidden(int position) { return FILE_HIDDEN + 4 * position; }

static int operand_words(const Expansion *expansion, int position) {
    return MAX(class_words(opcode_info[expansion->instruction.opcode].classes[position]), 1);
}

static Draft *emit(Expansion *expansion, int number, Uop uop) {
    uop.instruction = expansion->index;
    uop.number = number;
    uop.kind = MIN(number, UOP_KINDS);
    if (number == UOP_JOIN || (number == UOP_TRANSFER && (!uop.plan || uop.plan->slot == NO_SLOT)))
        uop.d = expansion->program->wait_count++ % MOST_WAITS;
    Draft draft = {.uop = uop};
    g_array_append_val(expansion->drafts, draft);
    return &g_array_index(expansion->drafts, Draft, expansion->drafts->len - 1);
}

static Opcode move_of(int words) { return words == 2 ? OP_IMOV32 : OP_IMOV16; }

static void emit_constant(Expansion *expansion, uint8_t to, int words, uint32_t value) {
    emit(expansion, UOP_COMPUTE(move_of(words), FORM_IMMEDIATE),
         (Uop){.d = to, .immediate = value});
}

static void emit_stack_step(Expansion *expansion, int words) {
    emit(expansion, UOP_COMPUTE(OP_ADD16, FORM_IMMEDIATE),
         (Uop){.d = FILE_SP, .a = FILE_SP, .immediate = (uint16_t)words});
}

static Uop address_of(Operand operand) {
    uint8_t base = operand.kind == OPERAND_MEMORY    ? FILE_ZERO
                   : operand.kind == OPERAND_INDEXED ? FILE_GENERAL + 2 * operand.number
                                                     : FILE_SP;
    return (Uop){.a = base, .immediate = operand.kind >= OPERAND_PUSH ? 0 : operand.value};
}

// Returns the register that holds the source: its own, or else `spare`.
static uint8_t fetch(Expansion *expansion, int position, uint8_t spare) {
    Operand operand = expansion->instruction.operands[position];
    int words = operand_words(expansion, position);
    if (file_offset(operand) >= 0) return file_offset(operand);
    if (operand.kind == OPERAND_NONE) return FILE_ZERO;
    if (operand.kind == OPERAND_IMMEDIATE) {
        emit_constant(expansion, spare, words, operand.value);
    } else {
        Uop load = address_of(operand);
        load.d = spare;
        emit(expansion, UOP_LOAD16 + (words == 2), load);
        if (operand.kind == OPERAND_POP) emit_stack_step(expansion, words);
    }
    return spare;
}

static void store(Expansion *expansion, Operand to, uint8_t from, int words) {
    if (to.kind == OPERAND_PUSH) emit_stack_step(expansion, -words);
    Uop uop = address_of(to);
    uop.b = from;
    emit(expansion, UOP_STORE16 + (words == 2), uop);
}

// Computes into the register `to`. A move may return the source's own register instead.
static uint8_t compute(Expansion *expansion, uint8_t to) {
    const Instruction *instruction = &expansion->instruction;
    if (opcode_moves(instruction->opcode)) return fetch(expansion, 1, to);
    int last = OPERAND_COUNT - 1;
    while (instruction->operands[last].kind == OPERAND_NONE) last--;
    bool immediate = instruction->operands[last].kind == OPERAND_IMMEDIATE;
    uint8_t sources[OPERAND_COUNT] = {0};
    for (int position = 1; position <= last - immediate; position++)
        sources[position] = fetch(expansion, position, hidden(position));
    Uop uop = {.d = to,
               .a = sources[1],
               .b = sources[2],
               .c = sources[3],
               .immediate = instruction->operands[last].value};
    Opcode opcode = instruction->opcode;
    if (immediate) opcode = simpler_with_constant(opcode, &uop.immediate);
    emit(expansion, UOP_COMPUTE(opcode, immediate), uop);
    return to;
}

static uint8_t guard_register(const Instruction *instruction) {
    return FILE_PREDICATES + 2 * (instruction->guard - 1);
}

// A jump that `skips` the rest of its instruction is taken when the predicate fails.
static void emit_jump(Expansion *expansion, uint32_t target, bool skips) {
    const Instruction *instruction = &expansion->instruction;
    UopKind kind = UOP_JUMP;
    if (instruction->guard) kind = instruction->negated == skips ? UOP_JUMP_IF : UOP_JUMP_UNLESS;
    Draft *draft = emit(expansion, kind, (Uop){.c = guard_register(instruction)});
    draft->target = target;
}

static void emit_guard(Expansion *expansion) {
    if (expansion->instruction.guard) emit_jump(expansion, expansion->index + 1, true);
    expansion->instruction.guard = 0;
}

static void expand_scalar(Expansion *expansion) {
    const Instruction *instruction = &expansion->instruction;
    int to = file_offset(instruction->operands[0]), words = operand_words(expansion, 0);
    emit_guard(expansion);
    uint8_t result = compute(expansion, to < 0 ? hidden(0) : to);
    if (to < 0)
        store(expansion, instruction->operands[0], result, words);
    else if (opcode_moves(instruction->opcode) && file_offset(instruction->operands[1]) >= 0)
        emit(expansion, UOP_COMPUTE(move_of(words), FORM_REGISTER), (Uop){.d = to, .a = result});
}

bool plan_in_advance(const Program *program, const Instruction *instruction, Plan *plan) {
    Dsr dsrs[OPERAND_COUNT];
    for (int position = 0; position < OPERAND_COUNT; position++) {
        Operand operand = instruction->operands[position];
        if (operand.kind != OPERAND_VECTOR) continue;
        const Dsr *dsr = &program->preloaded[operand.number];
        dsrs[position] = *dsr;
        if (program->dsr_places[operand.number] != NO_PLACE || !dsr->descriptor ||
            program->object->descriptors[dsr->descriptor - 1].wave)
            return false;
    }
    if (plan_start(plan, program, instruction, dsrs, 0)) return false;
    plan_complete(plan);
    return true;
}

static void expand_one_element(Expansion *expansion, const Plan *plan) {
    for (int position = 0; position < OPERAND_COUNT; position++)
        if (plan->walks[position].kind == WALK_MEMORY)
            expansion->instruction.operands[position] =
                (Operand){OPERAND_MEMORY, 0, (uint16_t)plan->walks[position].base};
    expand_scalar(expansion);
}

static void emit_transfer(Expansion *expansion, const Plan *plan) {
    emit(expansion, UOP_TRANSFER,
         (Uop){.plan = arena_copy(expansion->program->arena, plan, sizeof *plan),
               .forks = plan->slot != NO_SLOT && plan_flows(plan)});
}

static bool may_be_queue(const Program *program, Operand operand) {
    return operand.kind == OPERAND_VECTOR && program->queue_dsrs >> operand.number & 1;
}

static bool may_transfer(const Program *program, const Instruction *instruction) {
    for (int position = 0; position < OPERAND_COUNT; position++)
        if (may_be_queue(program, instruction->operands[position])) return true;
    return false;
}

// A sweep's result is stored after its cycles have passed, too late for a fault. That cannot matter
// if the same place has been read as a source.
static bool may_store_late(const Instruction *instruction) {
    Operand to = instruction->operands[0];
    return !operand_is_addressed(to) || instruction_reads(instruction, to);
}

static int8_t stream_place(const Program *program, const Instruction *instruction) {
    int8_t place = NO_PLACE;
    for (const Operand *operand = instruction->operands;
         operand < instruction->operands + OPERAND_COUNT && place == NO_PLACE; operand++)
        if (may_be_queue(program, *operand)) place = program->dsr_places[operand->number];
    return place;
}

static void emit_vector(Expansion *expansion, const Plan *plan) {
    Program *program = expansion->program;
    Sweep sweep;
    bool sweeps = may_store_late(&expansion->instruction);
    program->code[expansion->index].stream = stream_place(program, &expansion->instruction);
    if (plan && plan_transfers(plan)) {
        emit_transfer(expansion, plan);
    } else if (sweeps && plan && plan_is_aligned(plan) &&
               sweep_make(&sweep, plan, program, program->memory_words) && sweep.runs) {
        emit(expansion, UOP_SWEEP,
             (Uop){.sweep = arena_copy(program->arena, &sweep, sizeof sweep)});
        program->code[expansion->index].elements = sweep.cycles;
        program->longest_sweep = MAX(program->longest_sweep, plan->count);
    } else {
        uint32_t kept = (expansion->index + 61U * program->kernel) % KEPT_SETS;
        emit(expansion,
             !sweeps || may_transfer(program, &expansion->instruction) ? UOP_TRANSFER
                                                                       : UOP_MOVING_SWEEP,
             (Uop){.immediate = kept});
    }
}

static void expand_vector(Expansion *expansion) {
    const Instruction *instruction = &expansion->instruction;
    Instruction *vector = &expansion->program->code[expansion->index].vector;
    *vector = *instruction;
    for (int position = 0; position < OPERAND_COUNT; position++)
        if (operand_is_addressed(instruction->operands[position]))
            vector->operands[position] = (Operand){OPERAND_PAIR, hidden(position) / 2, 0};
    Plan plan;
    bool planned = plan_in_advance(expansion->program, vector, &plan);
    emit_guard(expansion);
    if (planned && plan.count == 1 && plan.rate == RATE_UNIT && !plan_transfers(&plan)) {
        expand_one_element(expansion, &plan);
        return;
    }
    for (int position = 1; position < OPERAND_COUNT; position++)
        if (operand_is_addressed(instruction->operands[position]))
            fetch(expansion, position, hidden(position));
    emit_vector(expansion, planned ? &plan : NULL);
    guint count = expansion->drafts->len;
    if (operand_is_addressed(instruction->operands[0]))
        store(expansion, instruction->operands[0], hidden(0), operand_words(expansion, 0));
    while (count < expansion->drafts->len)
        g_array_index(expansion->drafts, Draft, count++).trails = true;
}

static void expand_flip(Expansion *expansion, int queue) {
    emit_guard(expansion);
    Plan plan = {.count = 1,
                 .opcode = OP_IMOV16,
                 .input = NO_QUEUE,
                 .output = (int8_t)queue,
                 .slot = NO_SLOT,
                 .kind = WAVELET_FLIP,
                 .walks = {{.kind = WALK_QUEUE, .words = 1},
                           {.kind = WALK_CONSTANT, .words = 1, .scalar = 1}}};
    plan_complete(&plan);
    emit_transfer(expansion, &plan);
}

static void expand_jump(Expansion *expansion) {
    const Instruction *instruction = &expansion->instruction;
    Operand to = instruction->operands[1];
    uint32_t target;
    if (opcode_info[instruction->opcode].effect == EFFECT_CALL) {
        emit_guard(expansion);
        uint32_t back = object_address(expansion->program->object, expansion->index + 1);
        emit_constant(expansion, hidden(0), 1, back);
        store(expansion, (Operand){.kind = OPERAND_PUSH}, hidden(0), 1);
    }
    if (to.kind == OPERAND_IMMEDIATE &&
        object_index(expansion->program->object, to.value, &target)) {
        emit_jump(expansion, target, false);
        return;
    }
    emit_guard(expansion);
    emit(expansion, UOP_JUMP_TO, (Uop){.a = fetch(expansion, 1, hidden(1))});
}

// The address or value that it takes is a + immediate; a declared descriptor is found here.
static void expand_descriptor(Expansion *expansion) {
    emit_guard(expansion);
    const Instruction *instruction = &expansion->instruction;
    const OperandClass *classes = opcode_info[instruction->opcode].classes;
    Operand other = instruction->operands[classes[0] == CLASS_DSR];
    Uop uop = {.a = FILE_ZERO, .immediate = other.value};
    if (classes[0] == CLASS_QUAD || classes[1] == CLASS_QUAD)
        uop = address_of(other);
    else if (other.kind != OPERAND_IMMEDIATE)
        uop = (Uop){.a = fetch(expansion, 1, hidden(1))};
    Opcode opcode = instruction->opcode;
    UopKind kind = UOP_DESCRIPTOR;
    if (opcode_does(opcode, DSR_REBASE)) kind = UOP_REBASE;
    if (opcode_does(opcode, DSR_RESIZE)) kind = UOP_RESIZE;
    if (classes[1] == CLASS_QUAD && other.kind == OPERAND_MEMORY) {
        uop.dsr = program_declared(expansion->program, other.value);
        if (uop.dsr) kind = UOP_RELOAD;
    }
    if (classes[0] == CLASS_DSR)
        uop.d = expansion->program->dsr_places[instruction->operands[0].number];
    emit(expansion, kind, uop);
}

// A check against constants stays in the fast code while it passes.
static void expand_check(Expansion *expansion) {
    emit_guard(expansion);
    const Instruction *instruction = &expansion->instruction;
    Uop check = {0};
    if (instruction->operands[2].kind != OPERAND_DSR) check.b = fetch(expansion, 2, hidden(2));
    check.c = fetch(expansion, 3, hidden(3));
    Operand c = instruction->operands[3];
    AllowedRange allowed = isa_allowed_range(instruction->opcode, c.value);
    if (allowed.count && (c.kind == OPERAND_NONE || c.kind == OPERAND_IMMEDIATE)) {
        bool wide = operand_words(expansion, 2) == 2;
        if (allowed.first)
            emit(expansion, UOP_COMPUTE(wide ? OP_SUB32 : OP_SUB16, FORM_IMMEDIATE),
                 (Uop){.d = hidden(1), .a = check.b, .immediate = allowed.first});
        emit(expansion, UOP_COMPUTE(wide ? OP_LTEU32 : OP_LTEU16, FORM_IMMEDIATE),
             (Uop){.d = hidden(0),
                   .a = allowed.first ? hidden(1) : check.b,
                   .immediate = allowed.count - 1});
        emit(expansion, UOP_JUMP_IF, (Uop){.c = hidden(0)})->target = expansion->index + 1;
    }
    emit(expansion, UOP_CHECK, check);
}

static void expand_as(Expansion *expansion, UopKind kind, uint32_t immediate) {
    emit_guard(expansion);
    emit(expansion, kind, (Uop){.immediate = immediate});
}

static uint32_t slots_of(const Program *program, uint32_t threads) {
    uint32_t slots = 0;
    FOR_EACH_BIT (thread, threads)
        if (program->slot_of[thread] != NO_SLOT) slots |= 1U << program->slot_of[thread];
    return slots;
}

void expand_instruction(Program *program, uint32_t index, GArray *drafts) {
    Expansion expansion = {program, drafts, index, program->object->code[index]};
    Instruction *instruction = &expansion.instruction;
    for (int position = 1; position < OPERAND_COUNT; position++)
        if (instruction->operands[position].kind == OPERAND_IP)
            instruction->operands[position] =
                (Operand){OPERAND_IMMEDIATE, 0, object_address(program->object, index)};
    uint32_t number = instruction->operands[1].value;
    switch (opcode_info[instruction->opcode].effect) {
    case EFFECT_COMPUTE:
        (instruction_is_vector(instruction) ? expand_vector : expand_scalar)(&expansion);
        break;
    case EFFECT_SET_EXIT:
        instruction->opcode = OP_IMOV16;
        expand_scalar(&expansion);
        break;
    case EFFECT_JUMP:
    case EFFECT_CALL: expand_jump(&expansion); break;
    case EFFECT_WATCH:
    case EFFECT_CHECK: expand_check(&expansion); break;
    case EFFECT_DESCRIPTOR: expand_descriptor(&expansion); break;
    case EFFECT_FLIP: expand_flip(&expansion, (int)number); break;
    case EFFECT_NOTHING: expand_as(&expansion, UOP_NOP, 0); break;
    case EFFECT_JOIN: expand_as(&expansion, UOP_JOIN, slots_of(program, number)); break;
    case EFFECT_SCHEDULE: expand_as(&expansion, UOP_CONTROL, 0); break;
    }
}
