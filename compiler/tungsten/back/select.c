// Instruction selection. A phi becomes a copy from a register of its own, which each predecessor
// writes. A comparison is made where its predicate is first needed in a block.
#include "compiler/tungsten/back/selection.h"
#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/ir/loops.h"

static AsmOperand symbolic(OperandKind kind, Memory memory) {
    Storage *storage = memory.storage;
    bool stands_in = storage->kind == STORAGE_INDIRECT || storage->kind == STORAGE_ANYWHERE;
    return (AsmOperand){kind, .value = (uint16_t)memory.offset,
                        .symbol = stands_in ? NULL : storage};
}

AsmOperand operand_of(const Value *value) {
    if (value->op == IR_ADDRESS) return symbolic(OPERAND_IMMEDIATE, value->memory);
    return ir_is_constant(value) ? asm_number(value->bits) : asm_register(value->width, value->id);
}

AsmOperand memory_operand(Memory memory, const Value *index) {
    AsmOperand operand = symbolic(OPERAND_MEMORY, memory);
    if (ir_is_constant(index)) {
        operand.value = (uint16_t)(operand.value + index->bits);
    } else if (index->op == IR_ADDRESS) {
        operand.value = (uint16_t)(operand.value + index->memory.offset);
        operand.symbol = index->memory.storage;
    } else {
        operand.kind = OPERAND_INDEXED;
        operand.number = (int)index->id;
    }
    return operand;
}

AsmInstruction *select_add(Selection *selection, Opcode opcode, AsmOperand d, AsmOperand a) {
    AsmInstruction *instruction = asm_new(selection->assembly, opcode, selection->site);
    instruction->operands[0] = d;
    instruction->operands[1] = a;
    g_ptr_array_add(selection->block->code, instruction);
    return instruction;
}

AsmOperand address_operand(Selection *selection, Memory memory, const Value *index) {
    AsmOperand start = memory_operand(memory, index);
    bool indexed = start.kind == OPERAND_INDEXED;
    start.kind = OPERAND_IMMEDIATE;
    if (!indexed) return start;
    if (!start.symbol && !start.value) return operand_of(index);
    AsmOperand sum = asm_register(WIDTH_16, selection->routine->register_count++);
    select_add(selection, OP_ADD16, sum, operand_of(index))->operands[2] = start;
    return sum;
}

static AsmOperand predicate_operand(Selection *selection, const Value *predicate) {
    AsmOperand operand = {.kind = OPERAND_PREDICATE};
    for (; operand.number < PREDICATE_COUNT; operand.number++)
        if (selection->predicates[operand.number] == predicate) return operand;
    operand.number = selection->next_predicate++ % PREDICATE_COUNT;
    selection->predicates[operand.number] = predicate;
    if (ir_is_constant(predicate)) {
        select_add(selection, OP_EQ16, operand, asm_number(predicate->bits))->operands[2] =
            asm_number(1);
        return operand;
    }
    AsmInstruction *compare =
        select_add(selection, predicate->op, operand, operand_of(ir_arg(predicate, 0)));
    compare->operands[2] = operand_of(ir_arg(predicate, 1));
    compare->site = predicate->site;
    return operand;
}

static void forget_registers(Selection *selection) {
    for (int i = 0; i < PREDICATE_COUNT; i++) selection->predicates[i] = NULL;
    selection->next_predicate = 0;
    selection->accumulator = NULL;
}

// For an instruction whose last argument is its predicate.
static uint8_t guard_of(Selection *selection, const Value *value) {
    return 1 + predicate_operand(selection, ir_arg(value, value->count - 1)).number;
}

static void select_computation(Selection *selection, const Value *value) {
    if (value->width == WIDTH_PREDICATE) return;
    AsmOperand sources[3];
    for (int i = 0; i < value->count; i++) {
        const Value *arg = ir_arg(value, i);
        sources[i] =
            arg->width == WIDTH_PREDICATE ? predicate_operand(selection, arg) : operand_of(arg);
    }
    AsmInstruction *instruction = select_add(selection, value->op, operand_of(value), NO_OPERAND);
    for (int i = 0; i < value->count; i++) instruction->operands[1 + i] = sources[i];
}

static void select_access(Selection *selection, const Value *value) {
    AsmOperand memory = memory_operand(value->memory, ir_arg(value, 0));
    uint8_t guard = ir_is_guarded(value) ? guard_of(selection, value) : 0;
    const Value *data = value->op == IR_LOAD ? value : ir_arg(value, 1);
    Opcode move = ir_move_opcode(data->width);
    AsmInstruction *access = value->op == IR_LOAD
                                 ? select_add(selection, move, operand_of(data), memory)
                                 : select_add(selection, move, memory, operand_of(data));
    access->guard = guard;
    access->negated = guard && value->negated;
    access->is_volatile = storage_is_volatile(value->memory.storage);
    access->routing = ir_may_write_register(value, touches_routing);
}

static void select_trap(Selection *selection, const Value *value) {
    uint8_t guard = guard_of(selection, value);
    AsmInstruction *trap = select_add(selection, OP_TRAP, NO_OPERAND,
                                      (AsmOperand){OPERAND_IMMEDIATE, .message = value->message});
    trap->operands[2] = operand_of(ir_arg(value, 0));
    trap->operands[3] = operand_of(ir_arg(value, 1));
    trap->guard = guard;
    trap->negated = value->negated;
}

// Where the compiler's own words lie is not known yet, so placement fills in OP_AVOID16's range.
static void select_check(Selection *selection, const Value *value) {
    AsmInstruction *check = select_add(selection, value->check, NO_OPERAND,
                                       (AsmOperand){OPERAND_IMMEDIATE, .message = value->message});
    check->operands[2] = operand_of(ir_arg(value, 0));
    if (opcode_info[value->check].classes[3]) check->operands[3] = asm_number(value->words);
}

static void select_watch(Selection *selection, const Value *value) {
    AsmOperand b = operand_of(ir_arg(value, 0));
    if (value->memory.storage) b = address_operand(selection, value->memory, ir_arg(value, 0));
    if (value->cursor) {
        const AsmDescriptor *cursor =
            g_hash_table_lookup(selection->assembly->descriptors.cursors, value->cursor);
        b = (AsmOperand){OPERAND_DSR, .number = cursor->number};
    }
    AsmInstruction *watch = select_add(selection, value->cursor ? OP_WATCHD : OP_WATCH, NO_OPERAND,
                                       asm_number(value->event));
    watch->operands[2] = b;
    watch->operands[3] = operand_of(ir_arg(value, 1));
}

static void select_probe(Selection *selection, const Value *value) {
    const Value *arg = ir_arg(value, 0);
    bool in_memory = value->memory.storage;
    select_add(selection, !in_memory && arg->width == WIDTH_32 ? OP_PROBE32 : OP_PROBE16,
               NO_OPERAND, in_memory ? memory_operand(value->memory, arg) : operand_of(arg));
}

static AsmOperand entry_of(const Assembly *assembly, const Routine *routine) {
    const AsmRoutine *target = assembly->routines->pdata[routine->id];
    return (AsmOperand){OPERAND_IMMEDIATE, .label = target->blocks->pdata[0]};
}

static void select_spawn(Selection *selection, const Routine *routine) {
    Storage *entry = selection->assembly->entries[routine->task];
    if (entry)
        select_add(selection, OP_IMOV16, symbolic(OPERAND_MEMORY, (Memory){entry, 0}),
                   entry_of(selection->assembly, routine));
    select_add(selection, OP_ACTVT, NO_OPERAND, asm_number(routine->task));
}

static AsmOperand phi_register(const Selection *selection, const Value *phi) {
    return asm_register(phi->width, (int)(selection->routine->source->value_count + phi->id));
}

static void select_exit(Selection *selection, const Value *value) {
    const Block *block = value->block;
    AsmInstruction *exit = &selection->block->exit;
    exit->site = value->site;
    if (value->op == IR_BRANCH) {
        exit->guard = guard_of(selection, value);
        exit->negated = value->negated;
    } else if (value->op == IR_JUMP && block->successors[0]->first->op == IR_PHI) {
        int index = cfg_predecessor_index(block->successors[0], block);
        EACH_PHI (phi, block->successors[0])
            select_add(selection, ir_move_opcode(phi->width), phi_register(selection, phi),
                       operand_of(ir_arg(phi, index)));
    }
}

static void select_value(Selection *selection, const Value *value) {
    switch (value->op) {
    case IR_PHI:
        select_add(selection, ir_move_opcode(value->width), operand_of(value),
                   phi_register(selection, value));
        break;
    case IR_LOAD:
    case IR_STORE: select_access(selection, value); break;
    case IR_FLIP:
        select_add(selection, OP_FLIP, NO_OPERAND, asm_number(value->channel->socket.output_queue));
        break;
    case IR_CALL:
        select_add(selection, OP_CALL, NO_OPERAND, entry_of(selection->assembly, value->routine));
        forget_registers(selection);
        break;
    case IR_SPAWN: select_spawn(selection, value->routine); break;
    case IR_JOIN: select_add(selection, OP_JOIN, NO_OPERAND, asm_number(value->bits)); break;
    case IR_YIELD: select_add(selection, OP_YIELD, NO_OPERAND, NO_OPERAND); break;
    case IR_ENDLESS: select_add(selection, OP_ENDLESS, NO_OPERAND, asm_number(value->bits)); break;
    case IR_TRAP: select_trap(selection, value); break;
    case IR_CHECK: select_check(selection, value); break;
    case IR_PROBE: select_probe(selection, value); break;
    case IR_WATCH: select_watch(selection, value); break;
    case IR_JUMP:
    case IR_BRANCH:
    case IR_RETURN: select_exit(selection, value); break;
    default:
        if (ir_computes(value))
            select_computation(selection, value);
        else
            select_through_descriptor(selection, value);
    }
}

static int stack_words(const Routine *routine, int *known) {
    if (known[routine->id]) return known[routine->id] - 1;
    int words = 0;
    EACH_BLOCK (block, routine)
        EACH_VALUE (value, block) {
            int needed = value->op == IR_CALL ? 1 + stack_words(value->routine, known) : 0;
            words = MAX(words, needed);
        }
    known[routine->id] = words + 1;
    return words;
}

// The stack holds nothing but return addresses.
static void set_up_stack(Selection *selection, int words) {
    const Routine *routine = selection->routine->source;
    if (!words || routine->kind == ROUTINE_SUBROUTINE) return;
    Storage *stack = ir_storage_new(selection->assembly->module, "__stack", words, NULL);
    stack->alignment = 1;
    selection->block = selection->routine->blocks->pdata[0];
    selection->site = routine->site;
    select_add(selection, OP_IMOV16, (AsmOperand){.kind = OPERAND_SP},
               symbolic(OPERAND_IMMEDIATE, (Memory){stack, words}));
}

static void select_routine(Assembly *assembly, AsmRoutine *routine, int stack) {
    g_autofree GSList **described = g_new0(GSList *, routine->source->value_count);
    Selection selection = {assembly, routine, .described = described};
    find_early_fields(&selection);
    set_up_stack(&selection, stack);
    EACH (AsmBlock, block, routine->blocks) {
        selection.block = block;
        forget_registers(&selection);
        EACH_VALUE (value, block->source) {
            selection.site = value->site;
            select_value(&selection, value);
            set_early_fields(&selection, value);
        }
    }
}

// Once a loop's variable has been stepped, what counts from it is made to count from the new value,
// so that the two can share a register.
static void count_from_stepped(Module *module, Value *value) {
    bool adds = ir_adds_constant(value);
    if (!adds && !ir_is_access(value)) return;
    const Value *phi = ir_arg(value, 0);
    const Loop *loop = phi->op == IR_PHI ? phi->block->loop : NULL;
    if (!loop || loop->header != phi->block || !loop->latch) return;
    Value *next = ir_arg(phi, cfg_predecessor_index(loop->header, loop->latch));
    if (!ir_adds_constant(next) || ir_arg(next, 0) != phi || next->id >= value->id ||
        !cfg_dominates(next->block, value->block))
        return;
    uint32_t step = ir_arg(next, 1)->bits;
    value->args[0] = next;
    if (adds)
        value->args[1] = ir_constant(module, WIDTH_16, ir_arg(value, 1)->bits - step);
    else
        value->memory.offset = (int16_t)(value->memory.offset - step);
}

// The copies of a phi need an edge to themselves.
static void prepare_phis(Module *module, Routine *routine) {
    EACH_BLOCK (block, routine)
        EACH_VALUE (value, block) count_from_stepped(module, value);
    EACH_BLOCK (block, routine)
        for (int i = 0; block->successors[1] && i < 2; i++)
            if (block->successors[i]->first->op == IR_PHI)
                cfg_split_edge(module, routine, block, block->successors[i]);
    cfg_analyse(module, routine);
}

static AsmRoutine *new_routine(Module *module, const Routine *source) {
    AsmRoutine *routine = ARENA_NEW(module->arena, AsmRoutine, 1);
    *routine = (AsmRoutine){source, arena_list(module->arena),
                            .register_count = 2 * (int)source->value_count};
    EACH_BLOCK (block, source) {
        AsmBlock twin = {block, routine, .code = arena_list(module->arena)};
        g_ptr_array_add(routine->blocks, arena_copy(module->arena, &twin, sizeof twin));
    }
    return routine;
}

Assembly *select_instructions(Module *module) {
    Assembly *assembly = ARENA_NEW(module->arena, Assembly, 1);
    *assembly = (Assembly){module, .routines = arena_list(module->arena),
                           .placed = arena_list(module->arena)};
    int served[THREAD_COUNT] = {0};
    EACH (Routine, routine, module->routines) {
        prepare_phis(module, routine);
        g_ptr_array_add(assembly->routines, new_routine(module, routine));
        if (routine->task != UNSET && served[routine->task]++ == 1)
            assembly->entries[routine->task] = ir_storage_new(module, "__entry", 1, NULL);
    }
    if (!plan_descriptors(&assembly->descriptors, module)) return NULL;
    g_autofree int *stacks = g_new0(int, module->routines->len);
    EACH (AsmRoutine, routine, assembly->routines)
        select_routine(assembly, routine, stack_words(routine->source, stacks));
    return assembly;
}
