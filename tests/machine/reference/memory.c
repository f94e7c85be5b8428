// Memory, the mapped registers, and a task's scalar operands.
#include "tests/machine/reference/tile.h"

// A route word has a rule in its low byte. A switch has one in the low byte of its first word, and
// two in its second. A rule has its outputs in bits 4:0, and its input in bits 7:5.
enum { SWAPS = 1 << 8, SUSPENDED = 1 << 15, RING = 1 << 12, POP_SHIFT = 13, NO_RULE = 0xa0 };
enum { COUNTER_RUNS = 4 };

static bool within(uint16_t address, int first, int count) {
    return address >= first && address < first + count;
}

int ref_queue_color_now(const Tile *tile, int queue, bool output) {
    return (output ? tile->words[MAPPED_OUTPUT_QUEUES + queue] >> 4
                   : tile->words[MAPPED_INPUT_QUEUES + 2 * queue]) &
           0x1f;
}

// Of several inputs, the byte shows the lowest.
static uint8_t byte_of(Rule rule) {
    return rule.outputs | g_bit_nth_lsf(rule.inputs | 1 << PORT_COUNT, -1) << 5;
}

static void write_rule(Rule *rule, uint8_t byte) {
    if (byte == byte_of(*rule)) return;
    rule->outputs = byte & 0x1f;
    rule->inputs = 1 << (byte >> 5) & 0x1f;
}

static uint64_t count_at(const Tile *tile, Cycle cycle) {
    bool runs = tile->words[MAPPED_COUNTER_CONTROL] & COUNTER_RUNS;
    return tile->counter + (runs ? cycle - tile->counter_since : 0);
}

uint16_t ref_peek(const Tile *tile, uint16_t address, Cycle cycle) {
    if (within(address, MAPPED_COUNTER, 3))
        return count_at(tile, cycle) >> 16 * (address - MAPPED_COUNTER);
    if (within(address, MAPPED_ROUTES, COLOR_COUNT)) {
        const Color *color = &tile->colors[address - MAPPED_ROUTES];
        Rule rule = color->route.rules[0];
        return byte_of(rule) | rule.swap * SWAPS | color->suspended * SUSPENDED;
    }
    if (within(address, MAPPED_SWITCHES, 4 * COLOR_COUNT)) {
        const Route *route = &tile->colors[(address - MAPPED_SWITCHES) / 4].route;
        if (address % 4 == 0)
            return byte_of(route->rules[1]) | route->ring * RING | route->pop << POP_SHIFT;
        return address % 4 == 1 ? byte_of(route->rules[2]) | byte_of(route->rules[3]) << 8 : 0;
    }
    return address == MAPPED_ROW      ? tile->y
           : address == MAPPED_COLUMN ? tile->x
                                      : tile->words[address];
}

static void poke_switch(Color *color, int word, uint16_t value) {
    Route *route = &color->route;
    if (word == 0) {
        write_rule(&route->rules[1], value);
        route->ring = value & RING;
        route->pop = value >> POP_SHIFT & 3;
    } else if (word == 1) {
        write_rule(&route->rules[2], value);
        write_rule(&route->rules[3], value >> 8);
    }
    route->positions = 1;
    for (int position = 1; position < SWITCH_POSITIONS; position++)
        if (byte_of(route->rules[position]) != NO_RULE) route->positions = position + 1;
    if (color->position >= route->positions) color->position = 0;
}

static void poke(Tile *tile, uint16_t address, uint16_t value) {
    if (within(address, MAPPED_COUNTER, 3) || address == MAPPED_COUNTER_CONTROL) {
        tile->counter = count_at(tile, now(tile));
        tile->counter_since = now(tile);
    }
    if (within(address, MAPPED_COUNTER, 3)) {
        tile->counter ^= (uint64_t)(ref_peek(tile, address, now(tile)) ^ value)
                         << 16 * (address - MAPPED_COUNTER);
    } else if (within(address, MAPPED_ROUTES, COLOR_COUNT)) {
        Color *color = &tile->colors[address - MAPPED_ROUTES];
        write_rule(&color->route.rules[0], value);
        color->route.rules[0].swap = value & SWAPS;
        color->suspended = value & SUSPENDED;
    } else if (within(address, MAPPED_SWITCHES, 4 * COLOR_COUNT)) {
        poke_switch(&tile->colors[(address - MAPPED_SWITCHES) / 4], address % 4, value);
    } else {
        tile->words[address] = value;
    }
}

void ref_preset(Tile *tile, uint16_t address, uint32_t count, const uint16_t *words) {
    for (uint32_t i = 0; i < count; i++)
        if (ref_peek(tile, address + i, 0) != words[i]) poke(tile, address + i, words[i]);
}

static uint16_t load_word(Tile *tile, uint16_t address) {
    if (!within(address, MAPPED_COUNTER, 3)) return ref_peek(tile, address, now(tile));
    if (address == MAPPED_COUNTER) tile->latched = count_at(tile, now(tile));
    return tile->latched >> 16 * (address - MAPPED_COUNTER);
}

bool ref_load(Tile *tile, uint16_t address, int words, uint32_t *value) {
    if (!words_exist(address, words) ||
        object_unmodelled_register(tile->object, address, words, false))
        return false;
    *value = 0;
    for (int i = 0; i < words; i++) *value |= (uint32_t)load_word(tile, address + i) << 16 * i;
    return true;
}

bool ref_store(Tile *tile, const Instruction *by, uint16_t address, int words, uint32_t value) {
    if (!words_exist(address, words) ||
        object_unmodelled_register(tile->object, address, words, true) ||
        (touches_routing(address, words) && !by->routing))
        return false;
    for (int i = 0; i < words; i++) poke(tile, address + i, value >> 16 * i);
    return true;
}

int ref_register_index(Operand operand) {
    switch (operand.kind) {
    case OPERAND_REGISTER:
    case OPERAND_PAIR: return operand.number;
    case OPERAND_ACCUMULATOR: return FIRST_ACCUMULATOR + 2 * operand.number;
    case OPERAND_PREDICATE: return FIRST_PREDICATE + operand.number;
    case OPERAND_SP: return STACK_POINTER;
    case OPERAND_JTR: return LOOP_EXIT;
    default: return NONE;
    }
}

uint16_t ref_address_of(const Thread *task, Operand operand) {
    switch (operand.kind) {
    case OPERAND_MEMORY: return operand.value;
    case OPERAND_INDEXED: return task->registers[operand.number] + operand.value;
    case OPERAND_STACK: return task->registers[STACK_POINTER] + operand.value;
    default: return task->registers[STACK_POINTER];
    }
}

bool ref_read_scalars(Tile *tile, Thread *task, const Instruction *instruction) {
    for (int i = 1; i < OPERAND_COUNT; i++) {
        Operand operand = instruction->operands[i];
        int words = operand_words(instruction, i), index = ref_register_index(operand);
        task->sources[i] =
            operand.kind == OPERAND_IP ? object_address(tile->object, task->next) : operand.value;
        if (index != NONE) {
            task->sources[i] = task->registers[index];
            if (words == 2) task->sources[i] |= (uint32_t)task->registers[index + 1] << 16;
        } else if (opcode_info[instruction->opcode].classes[i] == CLASS_QUAD) {
            task->sources[i] = ref_address_of(task, operand);
        } else if (operand_is_addressed(operand)) {
            if (!ref_load(tile, ref_address_of(task, operand), words, &task->sources[i]))
                return false;
            if (operand.kind == OPERAND_POP) task->registers[STACK_POINTER] += words;
        }
    }
    return true;
}

bool ref_write_scalar(Tile *tile, Thread *task, const Instruction *instruction, uint32_t value) {
    Operand operand = instruction->operands[0];
    int words = operand_words(instruction, 0);
    if (operand.kind == OPERAND_PUSH) task->registers[STACK_POINTER] -= words;
    if (operand_is_addressed(operand))
        return ref_store(tile, instruction, ref_address_of(task, operand), words, value);
    for (int i = 0; ref_register_index(operand) != NONE && i < words; i++)
        task->registers[ref_register_index(operand) + i] = value >> 16 * i;
    return true;
}
