// Instruction selection. A phi becomes a copy from a register of its own, which each predecessor
// writes. A comparison is made where its predicate is first needed in a block.
#include "compiler/tungsten/back/assembly.h"
#include "compiler/tungsten/ir/cfg.h"
#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/ir/loops.h"

// A value's virtual register is its id.
typedef struct Selector {
    Assembly *assembly;
    AsmRoutine *routine;
    AsmBlock *block;
    const Site *site;
    const Value *predicates[PREDICATE_COUNT]; // what each register holds
    int next_predicate;
    const Value *accumulator; // what A0 holds
    GSList **described;       // by value id: the descriptors with a field that it sets early
} Selector;

#define NO_OPERAND ((AsmOperand){0})

// Operands

static AsmOperand symbolic(OperandKind kind, Memory memory) {
    Storage *storage = memory.storage;
    return (AsmOperand){kind, .value = (uint16_t)memory.offset,
                        .symbol = storage_is_pointee(storage) ? NULL : storage};
}

static AsmOperand operand_of(const Value *value) {
    if (value->op == IR_ADDRESS) return symbolic(OPERAND_IMMEDIATE, value->memory);
    return ir_is_constant(value) ? asm_number(value->bits) : asm_register(value->width, value->id);
}

static AsmOperand memory_operand(Memory memory, const Value *index) {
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

static AsmInstruction *emit(Selector *selector, Opcode opcode, AsmOperand d, AsmOperand a) {
    AsmInstruction *instruction = asm_new(selector->assembly, opcode, selector->site);
    instruction->operands[0] = d;
    instruction->operands[1] = a;
    g_ptr_array_add(selector->block->code, instruction);
    return instruction;
}

// The address `memory + index` as a value.
static AsmOperand address_operand(Selector *selector, Memory memory, const Value *index) {
    AsmOperand start = memory_operand(memory, index);
    bool indexed = start.kind == OPERAND_INDEXED;
    start = (AsmOperand){OPERAND_IMMEDIATE, .value = start.value, .symbol = start.symbol};
    if (!indexed) return start;
    if (!start.symbol && !start.value) return operand_of(index);
    AsmOperand sum = asm_register(WIDTH_16, selector->routine->register_count++);
    emit(selector, OP_ADD16, sum, operand_of(index))->operands[2] = start;
    return sum;
}

static AsmOperand predicate_operand(Selector *selector, const Value *predicate) {
    AsmOperand operand = {.kind = OPERAND_PREDICATE};
    for (; operand.number < PREDICATE_COUNT; operand.number++)
        if (selector->predicates[operand.number] == predicate) return operand;
    operand.number = selector->next_predicate++ % PREDICATE_COUNT;
    selector->predicates[operand.number] = predicate;
    if (ir_is_constant(predicate)) {
        emit(selector, OP_EQ16, operand, asm_number(predicate->bits))->operands[2] = asm_number(1);
        return operand;
    }
    AsmInstruction *compare =
        emit(selector, predicate->op, operand, operand_of(ir_arg(predicate, 0)));
    compare->operands[2] = operand_of(ir_arg(predicate, 1));
    compare->site = predicate->site;
    return operand;
}

static void forget_registers(Selector *selector) {
    for (int i = 0; i < PREDICATE_COUNT; i++) selector->predicates[i] = NULL;
    selector->next_predicate = 0;
    selector->accumulator = NULL;
}

// For an instruction whose last argument is its predicate.
static uint8_t guard_of(Selector *selector, const Value *value) {
    return 1 + predicate_operand(selector, ir_arg(value, value->count - 1)).number;
}

// Instructions that go through descriptors, and those that prepare them

enum { FILE_SIZE = 16 }; // each file of descriptor registers has instructions of its own

static AsmOperand dsr(int number) { return (AsmOperand){OPERAND_DSR, .number = number}; }

static void set_field(Selector *selector, int number, DescriptorField field, AsmOperand value) {
    int file = number / FILE_SIZE;
    if (field < FIELD_EXTENTS) {
        emit(selector, (field == FIELD_BASE ? OP_SETS0A : OP_SETS0L) + file, dsr(number), value);
        return;
    }
    emit(selector, field < FIELD_STRIDES ? OP_SETDX : OP_SETDS, dsr(number), value)->operands[2] =
        asm_number((field - FIELD_EXTENTS) % MAX_RANK);
}

static void set_own_field(Selector *selector, const DescriptorShape *shape, int number,
                          DescriptorField field) {
    const Value *value = shape->fields[field];
    set_field(selector, number, field,
              field == FIELD_BASE
                  ? address_operand(selector, (Memory){shape->storage, shape->offset}, value)
                  : operand_of(value));
}

static void find_early_fields(Selector *selector) {
    const GPtrArray *blocks = selector->routine->source->blocks;
    EACH (AsmDescriptor, descriptor, selector->assembly->descriptors.resident) {
        const Block *block = descriptor->block;
        if ((guint)block->id >= blocks->len || blocks->pdata[block->id] != block) continue;
        for (DescriptorField field = 0; field < FIELD_COUNT; field++) {
            if (!field_is_set_early(descriptor, field)) continue;
            GSList **list = &selector->described[descriptor->shape.fields[field]->id];
            if (!g_slist_find(*list, descriptor)) *list = g_slist_append(*list, descriptor);
        }
    }
}

static void set_early_fields(Selector *selector, const Value *value) {
    for (GSList **list = &selector->described[value->id]; *list;
         *list = g_slist_delete_link(*list, *list)) {
        const AsmDescriptor *descriptor = (*list)->data;
        selector->site = descriptor->site;
        for (DescriptorField field = 0; field < FIELD_COUNT; field++)
            if (descriptor->shape.fields[field] == value)
                set_own_field(selector, &descriptor->shape, descriptor->number, field);
    }
}

// Gets a descriptor ready for use at an operand position, and gives its register.
static int prepare(Selector *selector, AsmDescriptor *descriptor, int position) {
    int number = descriptor->number;
    if (number == UNSET) {
        number = FIRST_SCRATCH + position;
        emit(selector, OP_LDS0WDS + number / FILE_SIZE, dsr(number),
             (AsmOperand){OPERAND_MEMORY, .descriptor = descriptor});
    } else if (descriptor->set_in && cfg_dominates(descriptor->set_in, selector->block->source)) {
        return number;
    }
    descriptor->set_in = selector->block->source;
    for (DescriptorField field = 0; field < FIELD_COUNT; field++)
        if (!field_is_fixed(descriptor->shape.fields[field]) &&
            !field_is_set_early(descriptor, field))
            set_own_field(selector, &descriptor->shape, number, field);
    return number;
}

static AsmOperand through(int number) { return (AsmOperand){OPERAND_VECTOR, .number = number}; }

static void prepare_operands(Selector *selector, const Value *value, AsmOperand *operands) {
    AsmDescriptor *descriptors[OPERAND_COUNT];
    for (int i = 0; i < OPERAND_COUNT; i++) {
        descriptors[i] = descriptor_of(&selector->assembly->descriptors, value, i);
        int same = 0;
        while (descriptors[same] != descriptors[i]) same++;
        if (descriptors[i])
            operands[i] = same < i ? operands[same] : through(prepare(selector, descriptors[i], i));
        else if (value->vector->operands[i].kind == VECTOR_SCALAR)
            operands[i] = operand_of(i ? ir_arg(value, ARG_OPERANDS + i) : value);
        else
            operands[i] = NO_OPERAND;
    }
}

// Gives the running result its first value. A dot product runs in an accumulator.
static void start_reduction(Selector *selector, const Value *value, AsmOperand *operands) {
    bool dot = value->vector->opcode == OP_FDPS, started = false;
    if (dot) operands[0] = (AsmOperand){.kind = OPERAND_ACCUMULATOR};
    for (int i = 1; i < OPERAND_COUNT; i++) {
        if (value->vector->operands[i].kind != VECTOR_RESULT) continue;
        const Value *first = ir_arg(value, ARG_OPERANDS + i);
        if (!started && !(dot && selector->accumulator == first))
            emit(selector, ir_move_opcode(value->width), operands[0], operand_of(first));
        started = true;
        operands[i] = operands[0];
    }
}

static void select_vector(Selector *selector, const Value *value) {
    const AsmDescriptor *resized = cursor_needing_length(&selector->assembly->descriptors, value);
    if (resized)
        set_field(selector, resized->number, FIELD_LENGTH, operand_of(ir_arg(value, ARG_ELEMENTS)));
    AsmOperand operands[OPERAND_COUNT];
    prepare_operands(selector, value, operands);
    start_reduction(selector, value, operands);
    AsmInstruction *instruction = emit(selector, value->vector->opcode, NO_OPERAND, NO_OPERAND);
    for (int i = 0; i < OPERAND_COUNT; i++) instruction->operands[i] = operands[i];
    instruction->repeats = true;
    instruction->routing = ir_may_write_register(value, touches_routing);
    if (resized) set_field(selector, resized->number, FIELD_LENGTH, asm_number(0));
    if (value->vector->opcode != OP_FDPS) return;
    emit(selector, OP_FSTDPAS, operand_of(value), operands[0]);
    selector->accumulator = value;
}

// A contested cursor must not step before a wait is over, so its move is folded into no other.
static void select_element(Selector *selector, const Value *value, AsmOperand to, AsmOperand from) {
    bool takes = value->op == IR_TAKE;
    from.is_iterator = takes && value->channel->kind == CHANNEL_ITERATOR;
    AsmInstruction *move =
        emit(selector, ir_move_opcode((takes ? value : ir_data(value))->width), to, from);
    move->is_volatile = value->contested;
    move->routing = ir_may_write_register(value, touches_routing);
}

// The register of the one descriptor that a scalar instruction uses, once that is ready.
static int prepare_only(Selector *selector, const Value *value) {
    return prepare(selector, descriptor_of(&selector->assembly->descriptors, value, 0),
                   value->op == IR_TAKE);
}

static void select_rewind(Selector *selector, const Value *value) {
    int number = prepare_only(selector, value);
    set_field(selector, number, FIELD_BASE,
              address_operand(selector, value->memory, ir_arg(value, 0)));
}

static void select_loop_field(Selector *selector, const Value *value, DescriptorField innermost) {
    set_field(selector, prepare_only(selector, value), innermost + value->level,
              operand_of(ir_arg(value, 0)));
}

static void select_describe(Selector *selector, const Value *value) {
    emit(selector, OP_STDWDS, memory_operand(value->memory, ir_arg(value, 0)),
         dsr(prepare_only(selector, value)));
}

static void select_bind(Selector *selector, const Value *value) {
    int number = prepare_only(selector, value);
    emit(selector, OP_LDS0WDS + number / FILE_SIZE, dsr(number),
         memory_operand(value->memory, ir_arg(value, 0)));
}

// The other instructions

static void select_computation(Selector *selector, const Value *value) {
    if (value->width == WIDTH_PREDICATE) return;
    AsmOperand sources[3];
    for (int i = 0; i < value->count; i++) {
        const Value *arg = ir_arg(value, i);
        sources[i] =
            arg->width == WIDTH_PREDICATE ? predicate_operand(selector, arg) : operand_of(arg);
    }
    AsmInstruction *instruction = emit(selector, value->op, operand_of(value), NO_OPERAND);
    for (int i = 0; i < value->count; i++) instruction->operands[1 + i] = sources[i];
}

static void select_access(Selector *selector, const Value *value) {
    AsmOperand memory = memory_operand(value->memory, ir_arg(value, 0));
    uint8_t guard = ir_is_guarded(value) ? guard_of(selector, value) : 0;
    const Value *data = value->op == IR_LOAD ? value : ir_arg(value, 1);
    Opcode move = ir_move_opcode(data->width);
    AsmInstruction *access = value->op == IR_LOAD ? emit(selector, move, operand_of(data), memory)
                                                  : emit(selector, move, memory, operand_of(data));
    access->guard = guard;
    access->negated = guard && value->negated;
    access->is_volatile = storage_is_volatile(value->memory.storage);
    access->routing = ir_may_write_register(value, touches_routing);
}

static void select_trap(Selector *selector, const Value *value) {
    uint8_t guard = guard_of(selector, value);
    AsmInstruction *trap = emit(selector, OP_TRAP, NO_OPERAND,
                                (AsmOperand){OPERAND_IMMEDIATE, .message = value->message});
    trap->operands[2] = operand_of(ir_arg(value, 0));
    trap->operands[3] = operand_of(ir_arg(value, 1));
    trap->guard = guard;
    trap->negated = value->negated;
}

// Where the compiler's own words lie is not known yet, so placement fills in OP_AVOID16's range.
static void select_check(Selector *selector, const Value *value) {
    AsmInstruction *check = emit(selector, value->check, NO_OPERAND,
                                 (AsmOperand){OPERAND_IMMEDIATE, .message = value->message});
    check->operands[2] = operand_of(ir_arg(value, 0));
    if (opcode_info[value->check].classes[3]) check->operands[3] = asm_number(value->words);
}

static void select_watch(Selector *selector, const Value *value) {
    AsmOperand b = operand_of(ir_arg(value, 0));
    if (value->memory.storage) b = address_operand(selector, value->memory, ir_arg(value, 0));
    if (value->cursor) {
        const AsmDescriptor *cursor =
            g_hash_table_lookup(selector->assembly->descriptors.cursors, value->cursor);
        b = (AsmOperand){OPERAND_DSR, .number = cursor->number};
    }
    AsmInstruction *watch =
        emit(selector, value->cursor ? OP_WATCHD : OP_WATCH, NO_OPERAND, asm_number(value->event));
    watch->operands[2] = b;
    watch->operands[3] = operand_of(ir_arg(value, 1));
}

static void select_probe(Selector *selector, const Value *value) {
    const Value *arg = ir_arg(value, 0);
    bool in_memory = value->memory.storage;
    emit(selector, !in_memory && arg->width == WIDTH_32 ? OP_PROBE32 : OP_PROBE16, NO_OPERAND,
         in_memory ? memory_operand(value->memory, arg) : operand_of(arg));
}

static AsmOperand entry_of(const Assembly *assembly, const Routine *routine) {
    const AsmRoutine *target = assembly->routines->pdata[routine->id];
    return (AsmOperand){OPERAND_IMMEDIATE, .label = target->blocks->pdata[0]};
}

static void select_spawn(Selector *selector, const Routine *routine) {
    Storage *entry = selector->assembly->entries[routine->task];
    if (entry)
        emit(selector, OP_IMOV16, symbolic(OPERAND_MEMORY, (Memory){entry, 0}),
             entry_of(selector->assembly, routine));
    emit(selector, OP_ACTVT, NO_OPERAND, asm_number(routine->task));
}

static AsmOperand phi_register(const Selector *selector, const Value *phi) {
    return asm_register(phi->width, (int)(selector->routine->source->value_count + phi->id));
}

static void select_exit(Selector *selector, const Value *value) {
    const Block *block = value->block;
    AsmInstruction *exit = &selector->block->exit;
    exit->site = value->site;
    if (value->op == IR_BRANCH) {
        exit->guard = guard_of(selector, value);
        exit->negated = value->negated;
    } else if (value->op == IR_JUMP && block->successors[0]->first->op == IR_PHI) {
        int index = cfg_predecessor_index(block->successors[0], block);
        EACH_PHI (phi, block->successors[0])
            emit(selector, ir_move_opcode(phi->width), phi_register(selector, phi),
                 operand_of(ir_arg(phi, index)));
    }
}

// The switch has no `default`, so an instruction that it forgets fails the build.
static void select_value(Selector *selector, const Value *value) {
    if (ir_computes(value)) {
        select_computation(selector, value);
        return;
    }
    switch ((IrOpcode)value->op) {
    case IR_PHI:
        emit(selector, ir_move_opcode(value->width), operand_of(value),
             phi_register(selector, value));
        break;
    case IR_LOAD:
    case IR_STORE: select_access(selector, value); break;
    case IR_FLIP:
        emit(selector, OP_FLIP, NO_OPERAND, asm_number(value->channel->socket.output_queue));
        break;
    case IR_CALL:
        emit(selector, OP_CALL, NO_OPERAND, entry_of(selector->assembly, value->routine));
        forget_registers(selector);
        break;
    case IR_SPAWN: select_spawn(selector, value->routine); break;
    case IR_JOIN: emit(selector, OP_JOIN, NO_OPERAND, asm_number(value->bits)); break;
    case IR_YIELD: emit(selector, OP_YIELD, NO_OPERAND, NO_OPERAND); break;
    case IR_ENDLESS: emit(selector, OP_ENDLESS, NO_OPERAND, asm_number(value->bits)); break;
    case IR_TRAP: select_trap(selector, value); break;
    case IR_CHECK: select_check(selector, value); break;
    case IR_PROBE: select_probe(selector, value); break;
    case IR_WATCH: select_watch(selector, value); break;
    case IR_JUMP:
    case IR_BRANCH:
    case IR_RETURN: select_exit(selector, value); break;
    case IR_VECTOR: select_vector(selector, value); break;
    case IR_TAKE:
        select_element(selector, value, operand_of(value), through(prepare_only(selector, value)));
        break;
    case IR_PUT:
        select_element(selector, value, through(prepare_only(selector, value)),
                       operand_of(ir_arg(value, 0)));
        break;
    case IR_REWIND: select_rewind(selector, value); break;
    case IR_EXTENT: select_loop_field(selector, value, FIELD_EXTENTS); break;
    case IR_STRIDE: select_loop_field(selector, value, FIELD_STRIDES); break;
    case IR_DESCRIBE: select_describe(selector, value); break;
    case IR_BIND: select_bind(selector, value); break;
    case IR_BEFORE_FIRST:
    case IR_CONSTANT:
    case IR_ADDRESS:
    case IR_OPCODE_COUNT: g_assert_not_reached(); // these are in no block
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
static void set_up_stack(Selector *selector, int words) {
    const Routine *routine = selector->routine->source;
    if (!words || routine->kind == ROUTINE_SUBROUTINE) return;
    Storage *stack = ir_storage_new(selector->assembly->module, "__stack", words, NULL);
    stack->alignment = 1;
    selector->block = selector->routine->blocks->pdata[0];
    selector->site = routine->site;
    emit(selector, OP_IMOV16, (AsmOperand){.kind = OPERAND_SP},
         symbolic(OPERAND_IMMEDIATE, (Memory){stack, words}));
}

static void select_routine(Assembly *assembly, AsmRoutine *routine, int stack) {
    g_autofree GSList **described = g_new0(GSList *, routine->source->value_count);
    Selector selector = {assembly, routine, .described = described};
    find_early_fields(&selector);
    set_up_stack(&selector, stack);
    EACH (AsmBlock, block, routine->blocks) {
        selector.block = block;
        forget_registers(&selector);
        EACH_VALUE (value, block->source) {
            selector.site = value->site;
            select_value(&selector, value);
            set_early_fields(&selector, value);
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
        AsmBlock copy = {block, routine, .code = arena_list(module->arena)};
        g_ptr_array_add(routine->blocks, arena_copy(module->arena, &copy, sizeof copy));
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
