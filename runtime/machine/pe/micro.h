// The micro-operations that the interpreter carries out in line. Each run_NAME returns false,
// having changed nothing, when it needs the slow path.
#pragma once

#include "lib/behaviours.h"
#include "runtime/machine/pe/copy.h"

// The interpreter's working state, which stays in host registers.
typedef struct Core {
    char *file;
    uint16_t *memory;
    uint32_t memory_words;
    uint32_t result; // of the last computation
    // The task's base time is `threshold - slack`. When the slack runs out, it must look at the
    // clock.
    int64_t slack, threshold;
    Shard *shard;
    Tile *tile;
    int slot;
} Core;

INLINE Time core_time(const Core *core, int64_t cycles) {
    return core->threshold - core->slack + cycles;
}

#define BITS(Class, offset) ((Bits##Class)words_get(core->file + (offset), sizeof(Bits##Class) / 2))

// Each run_NAME takes the position of a source that is `core->result`, or 0.
#define SOURCE(Class, position, offset)                                                            \
    (chain == (position) ? (Bits##Class)core->result : BITS(Class, offset))

#define COMPUTE_FORM(name, id, D, A, B, C, constant, divides)                                      \
    enum { ID_##name = UOP_COMPUTE(OP_##id, constant) };                                           \
    INLINE bool run_##name(Core *core, const Uop *uop, int chain) {                                \
        Bits##A a = (constant) && CLASS_##B == CLASS_NONE ? uop->immediate : SOURCE(A, 1, uop->a); \
        Bits##B b = (constant) && CLASS_##C == CLASS_NONE ? uop->immediate : SOURCE(B, 2, uop->b); \
        Bits##C c = (constant) ? uop->immediate : SOURCE(C, 3, uop->c);                            \
        if ((divides) && !b) return false;                                                         \
        core->result = apply_##id(a, b, c);                                                        \
        words_set(core->file + uop->d, sizeof(Bits##D) / 2, core->result);                         \
        return true;                                                                               \
    }
#define COMPUTE_FORMS(id, D, A, B, C, divides)                                                     \
    COMPUTE_FORM(id##_R, id, D, A, B, C, FORM_REGISTER, divides)                                   \
    COMPUTE_FORM(id##_I, id, D, A, B, C, FORM_IMMEDIATE, divides)
#define COMPUTE(id, mnemonic, D, A, B, C, ...) COMPUTE_FORMS(id, D, A, B, C, false)
#define DIVIDE(id, mnemonic, D, A, B, C, ...) COMPUTE_FORMS(id, D, A, B, C, true)
#include "lib/isa.def"

enum {
#define X(name) ID_##name = UOP_##name,
    FOR_EACH_UOP(X)
#undef X
};

INLINE bool access_memory(Core *core, const Uop *uop, int chain, int words, bool stores) {
    uint32_t address = (uint16_t)(SOURCE(U16, 1, uop->a) + uop->immediate);
    if (G_UNLIKELY(address + words > core->memory_words)) return false;
    if (stores) {
        words_set(core->memory + address, words, words_get(core->file + uop->b, words));
    } else {
        core->result = words_get(core->memory + address, words);
        words_set(core->file + uop->d, words, core->result);
    }
    return true;
}

#define ACCESS(name, words, stores)                                                                \
    INLINE bool run_##name(Core *core, const Uop *uop, int chain) {                                \
        return access_memory(core, uop, chain, words, stores);                                     \
    }
ACCESS(LOAD16, 1, false)
ACCESS(LOAD32, 2, false)
ACCESS(STORE16, 1, true)
ACCESS(STORE32, 2, true)

INLINE bool run_REBASE(Core *core, const Uop *uop, int chain) {
    Dsr *dsr = &tile_dsrs(core->tile)[uop->d];
    dsr->base = SOURCE(U16, 1, uop->a) + uop->immediate;
    dsr->position = 0;
    return true;
}

INLINE bool predicate_holds(const Core *core, const Uop *uop, int chain) {
    return SOURCE(PRED, 3, uop->c);
}

// One wavelet, to or from a register.
INLINE bool move_wavelet(Core *core, const Uop *uop, int words, bool sends) {
    Channel *channel = core->tile->queues[uop->a];
    if (!(sends ? channel_room(channel) : channel->count)) return false;
    Time stamp = (sends ? channel_back(channel) : channel_front(channel))->stamp;
    Time now = core_time(core, uop->cycles), cycle = MAX(now, stamp);
    if (cycle >= core->shard->cap) return false;
    if (sends) {
        channel_push(core->shard, channel, words_get(core->file + uop->d, words), 0, cycle);
    } else {
        words_set(core->file + uop->d, words, channel_front(channel)->data);
        channel_pop(core->shard, channel, cycle);
        cycle = transfer_end(cycle + 1, stamp) - 1;
    }
    core->slack -= (int64_t)(cycle - now);
    return true;
}

INLINE bool move_run(Core *core, const Uop *uop, CopyIssue *issue) {
    int64_t cycles = issue(core->shard, core->tile, core->slot, uop, core_time(core, uop->cycles));
    core->slack -= MAX(cycles, 0);
    return cycles != DECLINED;
}
