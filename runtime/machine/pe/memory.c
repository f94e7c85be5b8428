#include "runtime/machine/pe/memory.h"

#include "runtime/machine/fabric/router.h"

#include <fenv.h>

enum { COUNTER_RUNS = 4, COUNTER_WORDS = 3, MAPPED_WORDS = MAPPED_END - MAPPED_FIRST };

void set_host_rounding(Shard *shard, int mode) {
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    if (mode != shard->rounding) fesetround(modes[shard->rounding = mode]);
}

Registers *lane_registers(Gang *gang, int lane) {
    Registers **registers = &lane_extras(gang, lane)->registers;
    if (!*registers) *registers = POOL_NEW(&gang->shard->pool, Registers);
    return *registers;
}

static const Registers *registers_of(Seat seat) {
    static const Registers untouched;
    const Registers *own = seat.gang->extras ? seat.gang->extras[seat.lane].registers : NULL;
    return own ? own : &untouched;
}

uint16_t *lane_plain_registers(Gang *gang, int lane) {
    Registers *registers = lane_registers(gang, lane);
    if (registers->plain) return registers->plain;
    registers->plain = pool_alloc(&gang->shard->pool, MAPPED_WORDS * sizeof(Word), sizeof(Word));
    const uint16_t *initial = gang->program->initial_mapped;
    if (initial) memcpy(registers->plain, initial, MAPPED_WORDS * sizeof(Word));
    return registers->plain;
}

void set_float_control(Seat seat, uint16_t value) {
    lane_registers(seat.gang, seat.lane)->float_control = value;
    for (int bit = 0; bit < 2; bit++)
        seat.gang->rounding[bit] = (seat.gang->rounding[bit] & ~lane_bit(seat.lane)) |
                                   (Lanes)(value >> bit & 1) << seat.lane;
}

static uint64_t count_at(Seat seat, Time now) {
    const Registers *registers = registers_of(seat);
    uint64_t cycle = cycle_of(seat.gang->shard->machine, now);
    bool runs = registers->counter_control & COUNTER_RUNS && cycle > registers->counter_since;
    return registers->counter + (runs ? cycle - registers->counter_since : 0);
}

static int counter_shift(uint16_t address) {
    unsigned word = address - MAPPED_COUNTER;
    return word < COUNTER_WORDS ? 16 * (int)word : -1;
}

uint16_t mapped_peek(Seat seat, uint16_t address, Time now) {
    const Registers *registers = registers_of(seat);
    if (counter_shift(address) >= 0) return count_at(seat, now) >> counter_shift(address);
    if (touches_routing(address, 1)) return routing_read(seat, address);
    const uint16_t *plain = registers->plain ?: seat.gang->program->initial_mapped;
    switch (address) {
    case MAPPED_COUNTER_CONTROL: return registers->counter_control;
    case MAPPED_FLOAT_CONTROL: return registers->float_control;
    case MAPPED_ROW: return lane_y(seat.gang, seat.lane);
    case MAPPED_COLUMN: return lane_x(seat.gang, seat.lane);
    default: return plain ? plain[address - MAPPED_FIRST] : 0;
    }
}

static void mapped_write(Seat seat, uint16_t address, uint16_t value, Time now) {
    int shift = counter_shift(address);
    if (touches_routing(address, 1)) {
        routing_write(seat, address, value, now);
    } else if (shift >= 0 || address == MAPPED_COUNTER_CONTROL) {
        uint64_t count = count_at(seat, now);
        Registers *registers = lane_registers(seat.gang, seat.lane);
        if (shift < 0)
            registers->counter_control = value;
        else
            count = (count & ~((uint64_t)UINT16_MAX << shift)) | (uint64_t)value << shift;
        registers->counter = count;
        registers->counter_since = cycle_of(seat.gang->shard->machine, now);
    } else if (address == MAPPED_FLOAT_CONTROL) {
        set_float_control(seat, value);
    } else if (address != MAPPED_ROW && address != MAPPED_COLUMN) {
        lane_plain_registers(seat.gang, seat.lane)[address - MAPPED_FIRST] = value;
    }
}

void mapped_preset(Seat seat, uint16_t address, uint32_t count, const uint16_t *words, Time now) {
    for (uint32_t i = 0; i < count; i++) {
        if (mapped_peek(seat, address + i, now) == words[i]) continue;
        // The host acts before the cycle, and so before the router.
        mapped_write(seat, address + i, words[i], now - touches_routing((int)(address + i), 1));
    }
}

void preset_mapped_symbols(Gang *gang) {
    const Program *program = gang->program;
    const Object *object = program->object;
    for (uint32_t i = 0; program->initial_mapped && i < object->symbol_count; i++) {
        const Symbol *symbol = &object->symbols[i];
        FOR_EACH_BIT (lane,
                      symbol->address >= MAPPED_FIRST && symbol->initial_words ? gang->all : 0)
            mapped_preset((Seat){gang, (int)lane}, symbol->address, symbol->words,
                          program->initial_mapped + (symbol->address - MAPPED_FIRST), LEG_START);
    }
}

INLINE void copy_either_way(Word *stored, Word *words, size_t count, bool stores) {
    memcpy(stores ? stored : words, stores ? words : stored, count * sizeof(Word));
}

// Between a lane's memory and an array, a plane at a time.
INLINE void copy_words(Seat seat, uint32_t address, uint32_t count, Word *words, bool stores) {
    const size_t step = 2 * (size_t)seat.gang->width;
    Word *at = lane_word(seat.gang, seat.gang->memory, seat.lane, address), *end = words + count;
    if (step == 2) return copy_either_way(at, words, count, stores);
    if (address % 2 && count) copy_either_way(at, words++, 1, stores), at += step - 1;
    for (; words + 1 < end; words += 2, at += step) copy_either_way(at, words, 2, stores);
    if (words < end) copy_either_way(at, words, 1, stores);
}

void memory_read(Seat seat, uint32_t address, uint32_t count, uint16_t *words, Time now) {
    const Gang *gang = seat.gang;
    uint32_t stored = address < gang->memory_words ? MIN(count, gang->memory_words - address) : 0;
    if (stored) copy_words(seat, address, stored, words, false);
    if (stored < count) memset(words + stored, 0, (count - stored) * sizeof *words);
    for (uint32_t i = 0; address >= MAPPED_FIRST && i < count; i++)
        words[i] = mapped_peek(seat, address + i, now);
}

void memory_write(Seat seat, uint32_t address, uint32_t count, const uint16_t *words, Time now) {
    if (address >= MAPPED_FIRST) {
        mapped_preset(seat, address, count, words, now);
        return;
    }
    if (address + count > seat.gang->memory_words) gang_grow(seat.gang);
    copy_words(seat, address, count, (Word *)words, true);
}

bool act_fault(const Act *act, const char *format, ...) {
    Gang *gang = act->seat.gang;
    va_list arguments;
    va_start(arguments, format);
    g_hash_table_insert(gang->shard->faults, thread_key(gang, act->seat.lane, act->slot),
                        g_strdup_vprintf(format, arguments));
    va_end(arguments);
    return false;
}

static bool is_usable(const Act *act, uint16_t address, int words, bool writes) {
    const char *verb = writes ? "write to" : "read of";
    const char *what =
        address < MAPPED_FIRST
            ? NULL
            : object_unmodelled_register(act->seat.gang->program->object, address, words, writes);
    if (what)
        return act_fault(act, "%s 0x%04x, which is %s: that is not simulated", verb, address, what);
    return words_exist(address, words) ||
           act_fault(act, "%s address 0x%04x, which is neither memory nor a register", verb,
                     address);
}

static uint16_t load_word(const Act *act, uint16_t address) {
    Seat seat = act->seat;
    if (address < seat.gang->memory_words)
        return *lane_word(seat.gang, seat.gang->memory, seat.lane, address);
    if (address < MEMORY_WORDS) return 0;
    int shift = counter_shift(address);
    if (shift < 0) return mapped_peek(seat, address, act->now);
    // A counter that has never been written is not worth its registers.
    if (!shift && registers_of(seat)->latched != count_at(seat, act->now))
        lane_registers(seat.gang, seat.lane)->latched = count_at(seat, act->now);
    return registers_of(seat)->latched >> shift;
}

bool memory_load(const Act *act, uint16_t address, int words, uint32_t *value) {
    if (!is_usable(act, address, words, false)) return false;
    *value = load_word(act, address);
    if (words == 2) *value |= (uint32_t)load_word(act, address + 1) << 16;
    return true;
}

bool memory_store(const Act *act, uint16_t address, int words, uint32_t value) {
    Gang *gang = act->seat.gang;
    if (!is_usable(act, address, words, true)) return false;
    if (address < MEMORY_WORDS) {
        if (address + (uint32_t)words > gang->memory_words) gang_grow(gang);
        lane_set(gang, gang->memory, act->seat.lane, address, words, value);
        return true;
    }
    if (touches_routing(address, words) && !gang->program->object->code[act->instruction].routing)
        return act_fault(act,
                         "write to the routing register 0x%04x, which this code was not built to "
                         "reach: pin an array there, or assign its .base",
                         address);
    for (int word = 0; word < words; word++)
        mapped_write(act->seat, address + word, value >> 16 * word, act->now);
    round_as(gang, act->seat.lane);
    return true;
}
