#include "runtime/machine/pe/memory.h"

#include "runtime/machine/fabric/router.h"

#include <fenv.h>

enum { COUNTER_RUNS = 4, COUNTER_WORDS = 3, MAPPED_WORDS = MAPPED_END - MAPPED_FIRST };

void set_host_rounding(int mode) {
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    fesetround(modes[mode]);
}

Registers *tile_registers(Shard *shard, Tile *tile) {
    if (!tile->registers) tile->registers = POOL_NEW(&shard->pool, Registers);
    return tile->registers;
}

static const uint16_t *plain_registers(const Tile *tile) {
    return tile->registers && tile->registers->plain ? tile->registers->plain
                                                     : tile->program->initial_mapped;
}

uint16_t *tile_plain_registers(Shard *shard, Tile *tile) {
    Registers *registers = tile_registers(shard, tile);
    if (registers->plain) return registers->plain;
    registers->plain = pool_alloc(&shard->pool, MAPPED_WORDS * sizeof(Word), sizeof(Time));
    const uint16_t *initial = tile->program->initial_mapped;
    if (initial) memcpy(registers->plain, initial, MAPPED_WORDS * sizeof(Word));
    return registers->plain;
}

static uint64_t count_at(const Registers *registers, Time now) {
    bool runs = registers->counter_control & COUNTER_RUNS && now > registers->counter_since;
    return registers->counter + (runs ? now - registers->counter_since : 0);
}

static int counter_shift(uint16_t address) {
    unsigned word = address - MAPPED_COUNTER;
    return word < COUNTER_WORDS ? 16 * (int)word : -1;
}

uint16_t mapped_peek(const Tile *tile, uint16_t address, Time now) {
    static const Registers untouched;
    const Registers *registers = tile->registers ? tile->registers : &untouched;
    if (counter_shift(address) >= 0) return count_at(registers, now) >> counter_shift(address);
    if (touches_routing(address, 1)) return routing_read(tile, address);
    switch (address) {
    case MAPPED_COUNTER_CONTROL: return registers->counter_control;
    case MAPPED_FLOAT_CONTROL: return registers->float_control;
    case MAPPED_ROW: return tile->y;
    case MAPPED_COLUMN: return tile->x;
    default: return plain_registers(tile) ? plain_registers(tile)[address - MAPPED_FIRST] : 0;
    }
}

static void mapped_write(Shard *shard, Tile *tile, uint16_t address, uint16_t value, Time now) {
    int shift = counter_shift(address);
    if (touches_routing(address, 1)) {
        routing_write(shard, tile, address, value, now);
    } else if (shift >= 0 || address == MAPPED_COUNTER_CONTROL) {
        Registers *registers = tile_registers(shard, tile);
        uint64_t count = count_at(registers, now);
        if (shift < 0)
            registers->counter_control = value;
        else
            count = (count & ~((uint64_t)UINT16_MAX << shift)) | (uint64_t)value << shift;
        registers->counter = count;
        registers->counter_since = now;
    } else if (address == MAPPED_FLOAT_CONTROL) {
        tile_registers(shard, tile)->float_control = value;
        tile->rounding = value & 3;
    } else if (address != MAPPED_ROW && address != MAPPED_COLUMN) {
        tile_plain_registers(shard, tile)[address - MAPPED_FIRST] = value;
    }
}

void mapped_preset(Shard *shard, Tile *tile, uint16_t address, uint32_t count,
                   const uint16_t *words, Time now) {
    for (uint32_t i = 0; i < count; i++)
        if (mapped_peek(tile, address + i, now) != words[i])
            mapped_write(shard, tile, address + i, words[i], now);
}

void memory_grow(Shard *shard, Tile *tile) {
    if (tile->memory_words == MEMORY_WORDS) return;
    char *whole = pool_alloc(&shard->pool, MEMORY_WORDS * sizeof(Word) + CACHE_LINE, CACHE_LINE);
    tile->memory =
        memcpy(whole + tile->program->skew, tile->memory, tile->memory_words * sizeof(Word));
    tile->memory_words = MEMORY_WORDS;
}

char *memory_span(Shard *shard, Tile *tile, int64_t low, int64_t high, bool writes) {
    if (low >= MAPPED_CACHE && high <= MAPPED_END) {
        const uint16_t *plain = writes ? tile_plain_registers(shard, tile) : plain_registers(tile);
        return plain ? (char *)(plain + (low - MAPPED_FIRST)) : NULL;
    }
    if (low < 0 || high > (writes ? MEMORY_WORDS : tile->memory_words)) return NULL;
    if (high > tile->memory_words) memory_grow(shard, tile);
    return (char *)(tile->memory + low);
}

static bool exists(const Act *act, uint16_t address, int words, const char *verb) {
    if (words_exist(address, words)) return true;
    act_fault(act, "%s address 0x%04x, which is neither memory nor a register", verb, address);
    return false;
}

static uint16_t load_word(const Act *act, uint16_t address) {
    Tile *tile = act->tile;
    if (address < MEMORY_WORDS) return address < tile->memory_words ? tile->memory[address] : 0;
    int shift = counter_shift(address);
    if (shift < 0 || !tile->registers) return mapped_peek(tile, address, act->now);
    if (!shift) tile->registers->latched = count_at(tile->registers, act->now);
    return tile->registers->latched >> shift;
}

bool memory_load(const Act *act, uint16_t address, int words, uint32_t *value) {
    if (!exists(act, address, words, "read of")) return false;
    *value = load_word(act, address);
    if (words == 2) *value |= (uint32_t)load_word(act, address + 1) << 16;
    return true;
}

bool memory_store(const Act *act, uint16_t address, int words, uint32_t value) {
    Tile *tile = act->tile;
    if (!exists(act, address, words, "write to")) return false;
    char *stored = memory_span(act->shard, tile, address, address + words, true);
    if (stored) {
        words_set(stored, words, value);
        return true;
    }
    if (touches_routing(address, words) && !tile->program->object->code[act->instruction].routing) {
        act_fault(act,
                  "write to the routing register 0x%04x, which this code was not built to "
                  "reach: pin an array there, or assign its .base",
                  address);
        return false;
    }
    for (int word = 0; word < words; word++)
        mapped_write(act->shard, tile, address + word, value >> 16 * word, act->now);
    if (words_overlap(address, words, MAPPED_FLOAT_CONTROL, 1)) set_host_rounding(tile->rounding);
    return true;
}

Result memory_access(const Act *act, const Uop *uop) {
    char *file = tile_task(act->tile, act->slot)->file;
    bool stores = uop->kind == UOP_STORE16 || uop->kind == UOP_STORE32;
    int words = uop->kind == UOP_LOAD32 || uop->kind == UOP_STORE32 ? 2 : 1;
    uint16_t address = words_get(file + uop->a, 1) + uop->immediate;
    if (access_is_ordered(act->tile->program, address, address + words, stores) &&
        act_too_early(act))
        return RESULT_WAITS;
    uint32_t value = stores ? words_get(file + uop->b, words) : 0;
    if (stores) return memory_store(act, address, words, value) ? RESULT_DONE : RESULT_BLOCKS;
    if (!memory_load(act, address, words, &value)) return RESULT_BLOCKS;
    words_set(file + uop->d, words, value);
    return RESULT_DONE;
}
