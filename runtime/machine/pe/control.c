#include "runtime/machine/pe/control.h"

#include "runtime/machine/pe/memory.h"

// A stored descriptor is {base, length, 1 + the index of the declared one that it came from, 0}.
static Result descriptor_load(const Act *act, Dsr *dsr, uint16_t address) {
    const Program *program = act->tile->program;
    const Dsr *declared = program_declared(program, address);
    if (declared) {
        *dsr = *declared;
        return RESULT_DONE;
    }
    uint32_t low, index;
    if (!memory_load(act, address, 2, &low) || !memory_load(act, address + 2, 2, &index))
        return RESULT_BLOCKS;
    if (index > program->object->descriptor_count)
        return act_fault(act, "the words at 0x%04x are not a descriptor", address);
    *dsr = index ? dsr_from(program->object, index - 1) : (Dsr){0};
    dsr->base = low;
    dsr->length = low >> 16;
    return RESULT_DONE;
}

static Result descriptor_store(const Act *act, const Dsr *dsr, uint16_t address) {
    bool stored = memory_store(act, address, 2, dsr->base | (uint32_t)dsr->length << 16) &&
                  memory_store(act, address + 2, 2, dsr->descriptor);
    return stored ? RESULT_DONE : RESULT_BLOCKS;
}

Result descriptor_execute(const Act *act, const Uop *uop) {
    Tile *tile = act->tile;
    const Instruction *instruction = &tile->program->object->code[act->instruction];
    uint16_t value = words_get(tile_task(tile, act->slot)->file + uop->a, 1) + uop->immediate;
    if (instruction->opcode == OP_STDWDS)
        return descriptor_store(act, tile_dsr(tile, instruction->operands[1].number), value);
    Dsr *dsr = &tile_dsrs(tile)[uop->d];
    uint32_t loop = instruction->operands[2].value;
    switch (instruction->opcode) {

    case OP_SETDS: dsr->strides[loop] = (int16_t)value; break;
    case OP_SETDX:
        if (loop < G_N_ELEMENTS(dsr->extents)) dsr->extents[loop] = value;
        break;
    default: return descriptor_load(act, dsr, value);
    }
    return RESULT_DONE;
}

static Result trap(const Act *act, const Uop *uop, Opcode opcode, const char *message) {
    const char *file = tile_task(act->tile, act->slot)->file;
    const OperandClass *classes = opcode_info[opcode].classes + 2;
    const uint32_t bits[] = {words_get(file + uop->b, class_words(classes[0])),
                             words_get(file + uop->c, 2)};
    if (!isa_trap_fires(opcode, bits[0], bits[1])) return RESULT_DONE;
    if (act_out_of_turn(act)) return RESULT_WAITS;
    g_autoptr(GString) text = g_string_new(message);
    for (int i = 0; i < 2; i++) {
        g_autofree char *number =
            g_strdup_printf("%" G_GINT64_FORMAT, operand_number(classes[i], bits[i]));
        g_string_replace(text, i ? "{1}" : "{0}", number, 0);
    }
    return act_fault(act, "%s", text->str);
}

static char *watch_cursor(const Act *act, int number, uint16_t words) {
    const Dsr *dsr = tile_dsr(act->tile, number);
    const Descriptor *declared = act->tile->program->object->descriptors;
    WatchedCursor cursor = {number,        NO_QUEUE,     0,           dsr->base,
                            dsr->position, dsr->extents, dsr->strides};
    if (dsr->descriptor && declared[dsr->descriptor - 1].kind == DESCRIPTOR_VECTOR)
        cursor.rank = MAX(declared[dsr->descriptor - 1].rank, 1);
    else if (dsr->descriptor)
        cursor.queue = declared[dsr->descriptor - 1].queue;
    return races_watch_cursor(act->tile->races, act->instruction, &cursor, words);
}

static Result watch(const Act *act, const Uop *uop, const Instruction *instruction) {
    const char *file = tile_task(act->tile, act->slot)->file;
    uint16_t b = words_get(file + uop->b, 1), c = words_get(file + uop->c, 1);
    g_autofree char *race = instruction->opcode == OP_WATCH
                                ? races_watch(act->tile->races, act->instruction, b, c)
                                : watch_cursor(act, instruction->operands[2].number, c);
    return race ? act_fault(act, "%s", race) : RESULT_DONE;
}

Result control_execute(const Act *act, const Uop *uop) {
    Tile *tile = act->tile;
    const Program *program = tile->program;
    const Instruction *instruction = &program->object->code[act->instruction];
    uint32_t number = instruction->operands[1].value, self = 1U << act->slot;
    if (instruction->opcode == OP_ENDLESS) {
        tile->endless = number ? tile->endless | self : tile->endless & ~self;
        return RESULT_DONE;
    }
    if (instruction->opcode == OP_WATCH || instruction->opcode == OP_WATCHD)
        return watch(act, uop, instruction);
    if (opcode_traps(instruction->opcode))
        return trap(act, uop, instruction->opcode, program->object->messages[number]);
    if (act_out_of_turn(act)) return RESULT_WAITS;
    switch (instruction->opcode) {
    case OP_YIELD: return program->ordered ? RESULT_YIELDS : RESULT_DONE;
    case OP_BLK: tile_task(tile, program->slot_of[number])->blocked = true; return RESULT_DONE;
    case OP_UBLK:
        task_unblock(act->shard, tile, program->slot_of[number], act->now + 1);
        return RESULT_DONE;
    case OP_ACTVT:
        task_activate(act->shard, tile, program->slot_of[number], act->now + 1,
                      tile->endless & self);
        return RESULT_DONE;
    default: task_finish(act->shard, tile, act->slot, act->now + 1); return RESULT_BLOCKS;
    }
}
