// Selects the instructions that go through descriptors, and those that prepare them.
#include "compiler/tungsten/back/selection.h"
#include "compiler/tungsten/ir/cfg.h"
#include "compiler/tungsten/ir/effects.h"

enum { FILE_SIZE = 16 }; // each file of descriptor registers has instructions of its own

static AsmOperand dsr(int number) { return (AsmOperand){OPERAND_DSR, .number = number}; }

static void set_field(Selection *selection, int number, Field field, AsmOperand value) {
    int file = number / FILE_SIZE;
    if (field < FIELD_EXTENTS) {
        select_add(selection, (field == FIELD_BASE ? OP_SETS0A : OP_SETS0L) + file, dsr(number),
                   value);
        return;
    }
    select_add(selection, field < FIELD_STRIDES ? OP_SETDX : OP_SETDS, dsr(number), value)
        ->operands[2] = asm_number((field - FIELD_EXTENTS) % MAX_RANK);
}

static void set_own_field(Selection *selection, const Shape *shape, int number, Field field) {
    const Value *value = shape->fields[field];
    set_field(selection, number, field,
              field == FIELD_BASE
                  ? address_operand(selection, (Memory){shape->storage, shape->offset}, value)
                  : operand_of(value));
}

void find_early_fields(Selection *selection) {
    const GPtrArray *blocks = selection->routine->source->blocks;
    EACH (AsmDescriptor, descriptor, selection->assembly->descriptors.resident) {
        const Block *block = descriptor->block;
        if ((guint)block->id >= blocks->len || blocks->pdata[block->id] != block) continue;
        for (Field field = 0; field < FIELD_COUNT; field++) {
            if (!field_is_set_early(descriptor, field)) continue;
            GSList **list = &selection->described[descriptor->shape.fields[field]->id];
            if (!g_slist_find(*list, descriptor)) *list = g_slist_append(*list, descriptor);
        }
    }
}

void set_early_fields(Selection *selection, const Value *value) {
    for (GSList **list = &selection->described[value->id]; *list;
         *list = g_slist_delete_link(*list, *list)) {
        const AsmDescriptor *descriptor = (*list)->data;
        selection->site = descriptor->site;
        for (Field field = 0; field < FIELD_COUNT; field++)
            if (descriptor->shape.fields[field] == value)
                set_own_field(selection, &descriptor->shape, descriptor->number, field);
    }
}

// Gets a descriptor ready for use at an operand position, and gives its register.
static int prepare(Selection *selection, AsmDescriptor *descriptor, int position) {
    int number = descriptor->number;
    if (number == UNSET) {
        number = FIRST_SCRATCH + position;
        select_add(selection, OP_LDS0WDS + number / FILE_SIZE, dsr(number),
                   (AsmOperand){OPERAND_MEMORY, .descriptor = descriptor});
    } else if (descriptor->set_in && cfg_dominates(descriptor->set_in, selection->block->source)) {
        return number;
    }
    descriptor->set_in = selection->block->source;
    for (Field field = 0; field < FIELD_COUNT; field++)
        if (!field_is_fixed(descriptor->shape.fields[field]) &&
            !field_is_set_early(descriptor, field))
            set_own_field(selection, &descriptor->shape, number, field);
    return number;
}

static AsmOperand through(int number) { return (AsmOperand){OPERAND_VECTOR, .number = number}; }

static void prepare_lanes(Selection *selection, const Value *value, AsmOperand *operands) {
    AsmDescriptor *descriptors[OPERAND_COUNT];
    for (int i = 0; i < OPERAND_COUNT; i++) {
        descriptors[i] = descriptor_of(&selection->assembly->descriptors, value, i);
        int same = 0;
        while (descriptors[same] != descriptors[i]) same++;
        if (descriptors[i])
            operands[i] =
                same < i ? operands[same] : through(prepare(selection, descriptors[i], i));
        else if (value->vector->lanes[i].kind == LANE_SCALAR)
            operands[i] = operand_of(i ? ir_arg(value, VECTOR_LANES + i) : value);
        else
            operands[i] = NO_OPERAND;
    }
}

// Gives the running result its first value. A dot product runs in an accumulator.
static void start_reduction(Selection *selection, const Value *value, AsmOperand *operands) {
    bool dot = value->vector->opcode == OP_FDPS, started = false;
    if (dot) operands[0] = (AsmOperand){.kind = OPERAND_ACCUMULATOR};
    for (int i = 1; i < OPERAND_COUNT; i++) {
        if (value->vector->lanes[i].kind != LANE_RESULT) continue;
        const Value *first = ir_arg(value, VECTOR_LANES + i);
        if (!started && !(dot && selection->accumulator == first))
            select_add(selection, ir_move_opcode(value->width), operands[0], operand_of(first));
        started = true;
        operands[i] = operands[0];
    }
}

static void select_vector(Selection *selection, const Value *value) {
    const AsmDescriptor *borrowed = borrowed_length(&selection->assembly->descriptors, value);
    if (borrowed)
        set_field(selection, borrowed->number, FIELD_LENGTH,
                  operand_of(ir_arg(value, VECTOR_COUNT)));
    AsmOperand operands[OPERAND_COUNT];
    prepare_lanes(selection, value, operands);
    start_reduction(selection, value, operands);
    AsmInstruction *instruction =
        select_add(selection, value->vector->opcode, NO_OPERAND, NO_OPERAND);
    for (int i = 0; i < OPERAND_COUNT; i++) instruction->operands[i] = operands[i];
    instruction->repeats = true;
    instruction->routing = ir_may_write_register(value, touches_routing);
    if (borrowed) set_field(selection, borrowed->number, FIELD_LENGTH, asm_number(0));
    if (value->vector->opcode != OP_FDPS) return;
    select_add(selection, OP_FSTDPAS, operand_of(value), operands[0]);
    selection->accumulator = value;
}

// A contested cursor must not step before a wait is over, so its move is folded into no other.
static void select_element(Selection *selection, const Value *value, AsmOperand to,
                           AsmOperand from) {
    bool takes = value->op == IR_TAKE;
    from.is_iterator = takes && value->channel->kind == CHANNEL_ITERATOR;
    AsmInstruction *move =
        select_add(selection, ir_move_opcode((takes ? value : ir_data(value))->width), to, from);
    move->is_volatile = value->contested;
    move->routing = ir_may_write_register(value, touches_routing);
}

void select_through_descriptor(Selection *selection, const Value *value) {
    if (value->op == IR_VECTOR) {
        select_vector(selection, value);
        return;
    }
    AsmDescriptor *descriptor = descriptor_of(&selection->assembly->descriptors, value, 0);
    int number = prepare(selection, descriptor, value->op == IR_TAKE);
    const Value *arg = value->count ? ir_arg(value, 0) : NULL;
    switch (value->op) {
    case IR_TAKE: select_element(selection, value, operand_of(value), through(number)); break;
    case IR_PUT: select_element(selection, value, through(number), operand_of(arg)); break;
    case IR_REWIND:
        set_field(selection, number, FIELD_BASE, address_operand(selection, value->memory, arg));
        break;
    case IR_EXTENT:
        set_field(selection, number, FIELD_EXTENTS + value->level, operand_of(arg));
        break;
    case IR_STRIDE:
        set_field(selection, number, FIELD_STRIDES + value->level, operand_of(arg));
        break;
    case IR_DESCRIBE:
        select_add(selection, OP_STDWDS, memory_operand(value->memory, arg), dsr(number));
        break;
    default:
        select_add(selection, OP_LDS0WDS + number / FILE_SIZE, dsr(number),
                   memory_operand(value->memory, arg));
    }
}
