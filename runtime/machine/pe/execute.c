// The interpreter: threaded code, with one handler for each micro-operation.
#include "lib/behaviours.h"
#include "runtime/machine/pe/actions.h"
#include "runtime/machine/pe/core.h"

// How long a task of an ordered PE runs between looks at the clock. The horizon would not do, as
// it depends on the host, and what microthreads take from a task depends on where it stops.
enum { ORDERED_QUANTUM = 1 << 16 };

#define BITS(Class, offset) ((Bits##Class)words_get(file + (offset), sizeof(Bits##Class) / 2))

// Each of these returns false, having changed nothing, when the micro-operation must be handed off.
#define COMPUTE_FORM(name, id, D, A, B, C, constant, divides)                                      \
    INLINE bool name(char *file, const Uop *uop) {                                                 \
        Bits##A a = (constant) && CLASS_##B == CLASS_NONE ? uop->immediate : BITS(A, uop->a);      \
        Bits##B b = (constant) && CLASS_##C == CLASS_NONE ? uop->immediate : BITS(B, uop->b);      \
        Bits##C c = (constant) ? uop->immediate : BITS(C, uop->c);                                 \
        if ((divides) && !b) return false;                                                         \
        words_set(file + uop->d, sizeof(Bits##D) / 2, apply_##id(a, b, c));                        \
        return true;                                                                               \
    }
#define COMPUTE_FORMS(id, D, A, B, C, divides)                                                     \
    COMPUTE_FORM(run_##id##_R, id, D, A, B, C, FORM_REGISTER, divides)                             \
    COMPUTE_FORM(run_##id##_I, id, D, A, B, C, FORM_IMMEDIATE, divides)
#define COMPUTE(id, mnemonic, D, A, B, C, ...) COMPUTE_FORMS(id, D, A, B, C, false)
#define DIVIDE(id, mnemonic, D, A, B, C, ...) COMPUTE_FORMS(id, D, A, B, C, true)
#include "lib/isa.def"

INLINE bool access_memory(const Core *core, char *file, const Uop *uop, int words, bool stores) {
    uint16_t address = BITS(U16, uop->a) + uop->immediate;
    if (address > core->last_addresses[words - 1]) return false;
    if (stores)
        words_set(core->memory + address, words, words_get(file + uop->b, words));
    else
        words_set(file + uop->d, words, words_get(core->memory + address, words));
    return true;
}

// clang-format off
#define DISPATCH goto *handlers[uop->handler]
#define GO_TO(next) { uop = next; if (!uop) return core.mid_turn; DISPATCH; }
#define TRY(done) if (G_UNLIKELY(!(done))) goto hand_off; uop++; DISPATCH;
#define JUMP_WHEN(taken) if (taken) { core.slack -= uop->cycles; GO_TO(core_go_on(&core, uop->target)) } uop++; DISPATCH;
// clang-format on

// NOLINTNEXTLINE(readability-function-size): labels cannot be shared between functions
static bool execute(Shard *shard, Tile *tile, int slot) {
    static const void *const handlers[UOP_NATIVE + 1] = {
        [UOP_NOP] = &&nop,
        [UOP_LOAD16] = &&load16,
        [UOP_LOAD32] = &&load32,
        [UOP_STORE16] = &&store16,
        [UOP_STORE32] = &&store32,
        [UOP_JUMP] = &&jump,
        [UOP_JUMP_IF] = &&jump_if,
        [UOP_JUMP_UNLESS] = &&jump_unless,
        [UOP_FIRST_ACTION... UOP_KINDS - 1] = &&action,
        [UOP_NATIVE] = &&native,
#define COMPUTE(id, ...)                                                                           \
    [UOP_COMPUTE(OP_##id, FORM_REGISTER)] = &&id##_R,                                              \
                          [UOP_COMPUTE(OP_##id, FORM_IMMEDIATE)] = &&id##_I,
#include "lib/isa.def"
    };
    TaskState *task = tile_task(tile, slot);
    char *file = task->file;
    Time pause =
        tile->program->ordered ? tile_clocks(tile)[slot] + ORDERED_QUANTUM : shard->horizon;
    Core core = {.pause = (int64_t)pause,
                 .file = file,
                 .dsrs = tile_dsrs(tile),
                 .slot = slot,
                 .shard = shard,
                 .tile = tile};
    const Uop *uop;
    task->started = true;

    // clang-format off
             GO_TO(core_resume(&core))
native:      GO_TO(tile->program->enter(&core, uop))
action:      GO_TO(actions[uop->number](&core, uop))
hand_off:    GO_TO(core_hand_off(&core, uop))
nop:         TRY(true)
load16:      TRY(access_memory(&core, file, uop, 1, false))
load32:      TRY(access_memory(&core, file, uop, 2, false))
store16:     TRY(access_memory(&core, file, uop, 1, true))
store32:     TRY(access_memory(&core, file, uop, 2, true))
jump:        JUMP_WHEN(true)
jump_if:     JUMP_WHEN(BITS(PRED, uop->c))
jump_unless: JUMP_WHEN(!BITS(PRED, uop->c))
#define COMPUTE(id, ...) id##_R: TRY(run_##id##_R(file, uop)) id##_I: TRY(run_##id##_I(file, uop))
#include "lib/isa.def"
    // clang-format on
}

const Engine ENGINE_NAME(engine) = {execute, ENGINE_NAME(kernels)};
