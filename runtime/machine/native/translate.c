// The order of translation, and all that passes control: jumps, entries and exits.
#include "runtime/machine/native/translate.h"

#include "runtime/machine/native/moving.h"
#include "runtime/machine/native/translation.h"

#include <sys/mman.h>

#define IN_CORE(field) in_memory(RDI, offsetof(Core, field))

static const HostRegister saved_registers[] = {RBX, RBP, R12, R13, R14, R15};

// The code begins as a Translated.
static void put_frame(Translation *translation) {
    HostCode *code = &translation->code;
    for (size_t i = 0; i < G_N_ELEMENTS(saved_registers); i++) x86_push(code, saved_registers[i]);
    x86_add(code, in_register(RSP), -FRAME_BYTES);
    x86_move(code, in_memory(RSP, FRAME_CORE), in_register(RDI), 8);
    x86_move(code, in_register(HOST_FILE), IN_CORE(file), 8);
    x86_move(code, in_memory(RSP, FRAME_DSRS), IN_CORE(dsrs), 8);
    x86_move(code, in_register(HOST_SLACK), IN_CORE(slack), 8);
    x86_move(code, in_register(HOST_MEMORY), IN_CORE(memory), 8);
    // One load of both would have to wait for the caller's two stores to reach the cache.
    x86_move(code, in_memory(RSP, FRAME_LAST_ADDRESSES), IN_CORE(last_addresses[0]), 4);
    x86_move(code, in_memory(RSP, FRAME_LAST_ADDRESSES + 4), IN_CORE(last_addresses[1]), 4);
    if (translation->program->tallied)
        x86_move(code, in_memory(RSP, FRAME_TALLIES), IN_CORE(counters), 8);
    x86_jump_through(code, in_memory(RSI, offsetof(Uop, entry)));

    x86_place(code, translation->leave);
    x86_move(code, in_register(RDI), in_memory(RSP, FRAME_CORE), 8);
    x86_move(code, IN_CORE(slack), in_register(HOST_SLACK), 8);
    x86_add(code, in_register(RSP), FRAME_BYTES);
    for (size_t i = G_N_ELEMENTS(saved_registers); i--;) x86_pop(code, saved_registers[i]);
    x86_return(code);
}

static void leave_at(Translation *translation, const Uop *uop) {
    x86_move(&translation->code, in_register(RAX), address_of(uop), 8);
    x86_jump(&translation->code, ALWAYS, translation->leave);
}

// The live cells that are not yet cached when `to` is reached from `from`.
static Cells stale_cells(const Step *from, const Step *to) {
    const Region *before = from->region, *after = to->region;
    Cells stale = to->live & after->cached;
    FOR_EACH_BIT (cell, from->clobbers ? 0 : stale & before->cached)
        if (before->hosts[cell] == after->hosts[cell]) stale ^= (Cells)1 << cell;
    return stale;
}

// Its address is held in RAX.
static Spot events_of(Translation *translation, const Uop *uop) {
    x86_move(&translation->code, in_register(RAX), in_memory(RSP, FRAME_TALLIES), 8);
    return in_memory(
        RAX, (int32_t)((uop - translation->uops) * sizeof(Counter) + offsetof(Counter, events)));
}

static void translate_jump(Translation *translation, const Step *step, const Uop *uop) {
    HostCode *code = &translation->code;
    const Step *target = step + (uop->target - uop);
    Cells stale = stale_cells(step, target);
    Mark warm = landing(translation, target, LANDING_WARM), not_taken = x86_marks(code, 1);
    bool counted = translation->program->tallied;
    if (uop->kind != UOP_JUMP) {
        Condition taken = uop->kind == UOP_JUMP_IF ? IF_NOT_ZERO : IF_ZERO;
        x86_test(code, source_spot(translation, step, step->sources[0]), 2);
        if (!stale && !uop->cycles && !counted) {
            x86_jump(code, taken, warm);
            return;
        }
        x86_jump(code, taken ^ 1, not_taken);
    }
    if (counted) x86_add(code, events_of(translation, uop), 1);
    load_cached(code, target->region, stale);
    if (uop->cycles) x86_add(code, in_register(HOST_SLACK), -uop->cycles);
    x86_jump(code, uop->cycles > 0 ? IF_GREATER : ALWAYS, warm);
    if (uop->cycles > 0) x86_jump(code, ALWAYS, landing(translation, target, LANDING_EXIT));
    x86_place(code, not_taken);
}

static void translate_sweeps(Translation *translation, const Step *step, const Uop *uops) {
    HostCode *code = &translation->code;
    Loop loop;
    loop_find(&loop, translation->program, uops, (int)step->length);
    uint32_t cycles = 0;
    for (int i = 0; i < loop.count && !loop.moves; i++) {
        translation->longest_loop = MAX(translation->longest_loop, cycles);
        cycles += uops[i].sweep->cycles;
    }
    bool counted = loop.moves && translation->program->tallied;
    if (counted) x86_move(code, in_memory(RSP, FRAME_SLACK), in_register(HOST_SLACK), 8);
    if (loop.moves)
        guard_moving_loop(code, &loop, translation->program,
                          landing(translation, step, LANDING_EXIT));
    translate_loop(code, &loop, translation->program);
    if (counted) {
        Spot events = events_of(translation, uops);
        x86_move(code, in_register(RDX), in_memory(RSP, FRAME_SLACK), 8);
        x86_subtract(code, RDX, HOST_SLACK);
        x86_add_spot(code, RDX, events);
        x86_move(code, events, in_register(RDX), 8);
    }
    x86_add(code, in_register(HOST_SLACK), -(int32_t)cycles);
    x86_jump(code, IF_NOT_GREATER, landing(translation, step + step->length, LANDING_EXIT));
}

static void translate_transfer(Translation *translation, const Step *step, const Uop *uop) {
    HostCode *code = &translation->code;
    x86_move(code, in_register(RDI), in_memory(RSP, FRAME_CORE), 8);
    x86_test_bits(code, IN_CORE(alone), 1);
    x86_jump(code, IF_ZERO, landing(translation, step, LANDING_EXIT));
    x86_move(code, IN_CORE(slack), in_register(HOST_SLACK), 8);
    x86_move(code, in_register(RSI), address_of(uop), 8);
    x86_move(code, in_register(RDX), address_of(uop->plan), 8);
    x86_call(code, translation->transfer_for(uop));
    x86_test_bits(code, in_register(RAX), 1);
    x86_jump(code, IF_ZERO, landing(translation, step, LANDING_EXIT));
    x86_move(code, in_register(RDI), in_memory(RSP, FRAME_CORE), 8);
    x86_move(code, in_register(HOST_SLACK), IN_CORE(slack), 8);
    x86_add(code, in_register(HOST_SLACK), 0);
    x86_jump(code, IF_NOT_GREATER, landing(translation, step + 1, LANDING_EXIT));
}

static void translate_step(Translation *translation, const Step *step, const Uop *uop) {
    if (step->selects || uop->kind == UOP_KINDS)
        translate_computation(translation, step, uop);
    else if (uop->kind >= UOP_LOAD16 && uop->kind <= UOP_STORE32)
        translate_access(translation, step, uop);
    else if (uop_sets_descriptor(uop))
        translate_descriptor_change(translation, step, uop);
    else if (uop_jumps(uop))
        translate_jump(translation, step, uop);
    else if (step->loops)
        translate_sweeps(translation, step, uop);
    else if (uop->inlines)
        translate_transfer(translation, step, uop);
    else if (uop->kind != UOP_NOP)
        leave_at(translation, uop);
}

static bool is_used(const Translation *translation, const Step *step, Landing which) {
    return translation->landings[step - translation->steps] >> which & 1;
}

// The landings that are off the straight path.
static void put_detours(Translation *translation, const Step *step, const Uop *uop) {
    HostCode *code = &translation->code;
    if (step->entry && !is_used(translation, step, LANDING_COLD)) {
        x86_place(code, landing(translation, step, LANDING_COLD));
        load_cached(code, step->region, step->live);
        x86_jump(code, ALWAYS, landing(translation, step, LANDING_WARM));
    }
    if (!is_used(translation, step, LANDING_EXIT)) return;
    x86_place(code, landing(translation, step, LANDING_EXIT));
    leave_at(translation, uop);
}

static void put_steps(Translation *translation, uint32_t count) {
    HostCode *code = &translation->code;
    const Step *steps = translation->steps,
               *last = &(Step){.region = steps->region, .clobbers = true};
    for (const Step *step = steps; step < steps + count; last = step, step += step->length) {
        if (last->clobbers) x86_place(code, landing(translation, step, LANDING_COLD));
        load_cached(code, step->region, stale_cells(last, step));
        if (step->loop_head && last->region != step->region) x86_align(code);
        x86_place(code, landing(translation, step, LANDING_WARM));
        translate_step(translation, step, &translation->uops[step - steps]);
    }
    for (uint32_t k = 0; k < count; k += steps[k].length)
        put_detours(translation, &steps[k], &translation->uops[k]);
}

typedef struct Door {
    GangLoop *loop;
    uint32_t offset;
} Door;

// Returns a Door for each.
static GArray *put_gang_loops(Translation *translation, Program *program) {
    GArray *doors = g_array_new(false, false, sizeof(Door));
    const Uop *end = program->fast + program->fast_count;
    for (const Uop *uop = program->fast; uop < end && program->ganged; uop++) {
        GangLoop loop = {0};
        uint32_t offset = translation->code.bytes->len;
        int count = translate_gang_loop(&translation->code, &loop, program, uop, (int)(end - uop));
        if (!count) continue;
        Door door = {arena_copy(program->arena, &loop, sizeof loop), offset};
        g_array_append_val(doors, door);
        ((Sweep *)uop->sweep)->gang_loop = door.loop;
        uop += count - 1;
        leave_at(translation, uop + 1);
        program->margin_planes = MAX(program->margin_planes, loop.held_count);
        translation->longest_loop =
            MAX(translation->longest_loop, loop.cycles - uop->sweep->cycles);
    }
    return doors;
}

typedef struct Mapping {
    char *start;
    size_t size;
} Mapping;

static void unmap(gpointer data) {
    const Mapping *mapping = data;
    munmap(mapping->start, mapping->size);
}

// The code is never both writable and executable. NULL on a system that forbids making any.
static char *install(Arena *arena, const GString *bytes) {
    Mapping mapping = {mmap(NULL, bytes->len, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
                       bytes->len};
    if (mapping.start == MAP_FAILED) return NULL;
    arena_own(arena, arena_copy(arena, &mapping, sizeof mapping), unmap);
    memcpy(mapping.start, bytes->str, bytes->len);
    return mprotect(mapping.start, mapping.size, PROT_READ | PROT_EXEC) ? NULL : mapping.start;
}

// Code that runs only once would take longer to translate than to interpret.
static bool has_loop(const Uop *uops, uint32_t count) {
    for (const Uop *uop = uops; uop < uops + count; uop++)
        if (uop_jumps(uop) && uop->target <= uop) return true;
    return false;
}

void translate(Program *program, InlineTransferFor *transfer_for) {
    Uop *uops = program->fast;
    uint32_t count = program->fast_count;
    if (program->simd == SIMD_NONE || !has_loop(uops, count)) return;
    g_autofree Step *steps = steps_find(program, uops, count);
    g_autoptr(GPtrArray) regions = g_ptr_array_new_with_free_func(g_free);
    steps_choose_caching(steps, uops, count, regions);

    g_autofree uint8_t *landings = g_new0(uint8_t, count);
    Translation translation = {.code = x86_begin(),
                               .program = program,
                               .transfer_for = transfer_for,
                               .uops = uops,
                               .steps = steps,
                               .landings = landings};
    HostCode *code = &translation.code;
    translation.leave = x86_marks(code, 1);
    translation.first_landing = x86_marks(code, count * LANDINGS);
    put_frame(&translation);
    put_steps(&translation, count);
    g_autoptr(GArray) doors = put_gang_loops(&translation, program);
    x86_link(code);

    char *installed = install(program->arena, code->bytes);
    program->enter = (Translated *)installed;
    program->longest_run += translation.longest_loop;
    for (uint32_t k = 0; installed && k < count; k++) {
        if (!steps[k].entry || (steps[k].clobbers && !steps[k].loops)) continue;
        uops[k].entry =
            installed + x86_offset(code, landing(&translation, &steps[k], LANDING_COLD));
    }
    for (guint i = 0; installed && i < doors->len; i++) {
        Door door = g_array_index(doors, Door, i);
        door.loop->door.entry = installed + door.offset;
    }
    x86_clear(code);
}
