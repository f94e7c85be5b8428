#include "runtime/machine/pe/expand.h"

#include "runtime/machine/fabric/channel.h"
#include "runtime/machine/pe/replan.h"

typedef struct Expansion {
    Program *program;
    GArray *drafts;
    uint32_t index;
    Instruction instruction;
    const Plan *plan; // of a vector instruction on one element, which becomes scalar code
} Expansion;

static uint8_t hidden(int position) { return FILE_HIDDEN + 4 * position; }

static int operand_words(const Expansion *expansion, int position) {
    return MAX(class_words(opcode_info[expansion->instruction.opcode].classes[position]), 1);
}

static Draft *emit(Expansion *expansion, int number, Uop uop) {
    uop.instruction = expansion->index;
    uop.number = number;
    uop.kind = MIN(number, UOP_KINDS);
    Draft draft = {.uop = uop, .short_cut = UOP_VECTOR};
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

static void emit_plan(Expansion *expansion, const Plan *plan, UopKind short_cut, uint8_t reg) {
    Uop uop = {.plan = arena_copy(expansion->program->arena, plan, sizeof *plan),
               .d = reg,
               .a = plan->input == NO_QUEUE ? plan->output_end : plan->input_end,
               .b = plan->output >= FABRIC_QUEUES};
    Draft *draft = emit(expansion, UOP_VECTOR, uop);
    bool plain = !expansion->program->ordered && !plan->kind &&
                 (!uop.b || short_cut == UOP_SEND16 || short_cut == UOP_SEND32);
    if (plain) draft->short_cut = short_cut;
}

// One wavelet between a queue and a register.
static void emit_wavelet(Expansion *expansion, bool sends, int queue, Time kind, uint8_t reg,
                         int words) {
    Plan plan = {.count = 1,
                 .opcode = move_of(words),
                 .input = NO_QUEUE,
                 .output = NO_QUEUE,
                 .slot = NO_SLOT,
                 .kind = kind};
    *(sends ? &plan.output : &plan.input) = (int8_t)queue;
    plan.walks[!sends] = (Walk){.kind = WALK_QUEUE, .words = words};
    plan.walks[sends] = (Walk){.kind = WALK_REGISTER, .words = words, .scalar = sends, .base = reg};
    plan_complete(&plan, expansion->program);
    emit_plan(expansion, &plan, (sends ? UOP_SEND16 : UOP_RECEIVE16) + (words == 2), reg);
}

// Returns the register that holds the source: its own, or else `spare`.
static uint8_t fetch(Expansion *expansion, int position, uint8_t spare) {
    Operand operand = expansion->instruction.operands[position];
    int words = operand_words(expansion, position);
    if (file_offset(operand) >= 0) return file_offset(operand);
    if (operand.kind == OPERAND_NONE) return FILE_ZERO;
    if (operand.kind == OPERAND_IMMEDIATE) {
        emit_constant(expansion, spare, words, operand.value);
    } else if (operand.kind == OPERAND_VECTOR) {
        emit_wavelet(expansion, false, expansion->plan->input, 0, spare, words);
    } else {
        Uop load = address_of(operand);
        load.d = spare;
        emit(expansion, UOP_LOAD16 + (words == 2), load);
        if (operand.kind == OPERAND_POP) emit_stack_step(expansion, words);
    }
    return spare;
}

static void store(Expansion *expansion, Operand to, uint8_t from, int words) {
    if (to.kind == OPERAND_VECTOR) {
        emit_wavelet(expansion, true, expansion->plan->output, expansion->plan->kind, from, words);
        return;
    }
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
    // A receive may wait, so it comes before the loads.
    for (int receives = 1; receives >= 0; receives--)
        for (int position = 1; position <= last - immediate; position++)
            if ((instruction->operands[position].kind == OPERAND_VECTOR) == receives)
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

// False if a descriptor can change, or the instruction would fault.
static bool plan_in_advance(const Program *program, const Instruction *instruction, Plan *plan) {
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
    plan_complete(plan, program);
    return true;
}

static void expand_one_element(Expansion *expansion, const Plan *plan) {
    expansion->plan = plan;
    for (int position = 0; position < OPERAND_COUNT; position++)
        if (plan->walks[position].kind == WALK_MEMORY)
            expansion->instruction.operands[position] =
                (Operand){OPERAND_MEMORY, 0, (uint16_t)plan->walks[position].base};
    expand_scalar(expansion);
}

static void emit_vector(Expansion *expansion, const Plan *plan) {
    Program *program = expansion->program;
    Sweep sweep;
    if (!plan) {
        program->plans_transfers |= program->end_count > 0;
        uint32_t kept = (expansion->index + 61U * program->kernel) % KEPT_PLANS;
        emit(expansion, UOP_VECTOR, (Uop){.immediate = kept})->short_cut = UOP_MOVING_SWEEP;
    } else if (plan->copy == COPY_SEND || plan->copy == COPY_RECEIVE) {
        UopKind run = plan->copy == COPY_SEND ? UOP_SEND_RUN16 : UOP_RECEIVE_RUN16;
        emit_plan(expansion, plan, run + (plan->walks[0].words == 2), 0);
    } else if (!sweep_make(&sweep, plan, program) || !(sweep.runs || sweep.transfers)) {
        emit_plan(expansion, plan, UOP_VECTOR, 0);
    } else {
        Plan swept = *plan;
        swept.sweep = arena_copy(program->arena, &sweep, sizeof sweep);
        if (sweep.runs)
            emit(expansion, UOP_SWEEP, (Uop){.sweep = swept.sweep});
        else
            emit_plan(expansion, &swept, UOP_SWEPT_TRANSFER, 0);
    }
}

static int expand_vector(Expansion *expansion) {
    const Instruction *instruction = &expansion->instruction;
    Instruction *vector = &expansion->program->code[expansion->index].vector;
    *vector = *instruction;
    for (int position = 0; position < OPERAND_COUNT; position++)
        if (operand_is_addressed(instruction->operands[position]))
            vector->operands[position] = (Operand){OPERAND_PAIR, hidden(position) / 2, 0};
    Plan plan;
    bool planned = plan_in_advance(expansion->program, vector, &plan);
    emit_guard(expansion);
    if (planned && plan.count == 1 && plan.slot == NO_SLOT) {
        expand_one_element(expansion, &plan);
        return opcode_info[plan.opcode].cycles - 1;
    }
    for (int position = 1; position < OPERAND_COUNT; position++)
        if (operand_is_addressed(instruction->operands[position]))
            fetch(expansion, position, hidden(position));
    emit_vector(expansion, planned ? &plan : NULL);
    if (operand_is_addressed(instruction->operands[0]))
        store(expansion, instruction->operands[0], hidden(0), operand_words(expansion, 0));
    return 0;
}

static void expand_jump(Expansion *expansion) {
    const Instruction *instruction = &expansion->instruction;
    Operand to = instruction->operands[1];
    uint32_t target;
    if (instruction->opcode == OP_CALL) {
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
    if (opcode_rebases(opcode)) kind = UOP_REBASE;
    if (opcode_resizes(opcode)) kind = UOP_RESIZE;
    if (classes[1] == CLASS_QUAD && other.kind == OPERAND_MEMORY) {
        uop.dsr = program_declared(expansion->program, other.value);
        if (uop.dsr) kind = UOP_RELOAD;
    }
    if (classes[0] == CLASS_DSR)
        uop.d = expansion->program->dsr_places[instruction->operands[0].number];
    emit(expansion, kind, uop);
}

// The usual case of `bound` stays in the fast code.
static void skip_if_in_bounds(Expansion *expansion, uint8_t subscript) {
    Operand extent = expansion->instruction.operands[3];
    if (extent.kind != OPERAND_IMMEDIATE || extent.value > INT16_MAX) return;
    emit(expansion, UOP_COMPUTE(OP_LTU16, FORM_IMMEDIATE),
         (Uop){.d = hidden(0), .a = subscript, .immediate = extent.value});
    emit(expansion, UOP_JUMP_IF, (Uop){.c = hidden(0)})->target = expansion->index + 1;
}

static void expand_control(Expansion *expansion) {
    const Instruction *instruction = &expansion->instruction;
    uint32_t number = instruction->operands[1].value;
    Uop uop = {0};
    emit_guard(expansion);
    switch (instruction->opcode) {
    case OP_NOP: emit(expansion, UOP_NOP, uop); break;
    case OP_FLIP: emit_wavelet(expansion, true, (int)number, STAMP_FLIP, FILE_ZERO, 1); break;
    case OP_JOIN:
        FOR_EACH_BIT (thread, number) {
            int slot = expansion->program->slot_of[thread];
            if (slot != NO_SLOT) uop.immediate |= 1U << slot;
        }
        emit(expansion, UOP_JOIN, uop);
        break;
    case OP_WATCH:
    case OP_WATCHD:
        if (instruction->opcode == OP_WATCH) uop.b = fetch(expansion, 2, hidden(2));
        uop.c = fetch(expansion, 3, hidden(3));
        emit(expansion, UOP_CONTROL, uop);
        break;
    default:
        if (opcode_traps(instruction->opcode)) {
            uop.b = fetch(expansion, 2, hidden(2));
            uop.c = fetch(expansion, 3, hidden(3));
        }
        if (instruction->opcode == OP_BOUND) skip_if_in_bounds(expansion, uop.b);
        if (instruction->operands[0].kind == OPERAND_NONE)
            emit(expansion, UOP_CONTROL, uop);
        else
            expand_descriptor(expansion);
    }
}

int expand_instruction(Program *program, uint32_t index, GArray *drafts) {
    Expansion expansion = {program, drafts, index, program->object->code[index], NULL};
    Instruction *instruction = &expansion.instruction;
    for (int position = 1; position < OPERAND_COUNT; position++)
        if (instruction->operands[position].kind == OPERAND_IP)
            instruction->operands[position] =
                (Operand){OPERAND_IMMEDIATE, 0, object_address(program->object, index)};
    if (instruction->opcode == OP_SETJT) instruction->opcode = OP_IMOV16;
    if (instruction_is_vector(instruction)) return expand_vector(&expansion);
    Opcode opcode = instruction->opcode;
    if (opcode_info[opcode].computes)
        expand_scalar(&expansion);
    else if (opcode == OP_JMP || opcode == OP_JNC || opcode == OP_CALL)
        expand_jump(&expansion);
    else
        expand_control(&expansion);
    return 0;
}
