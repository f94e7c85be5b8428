// Register allocation. Copies are coalesced, busiest first. Then the live ranges that are used most
// densely choose first among the registers that are free throughout, and a range that is left over
// turns out those that are cheaper to spill. The rest live in memory, which costs little, as an
// instruction can address it once.
//
// Subroutines are done before their callers, so a call spoils only the registers that it uses.
#include "compiler/tungsten/back/rematerialise.h"
#include "compiler/tungsten/ir/cfg.h"

#include <math.h>

typedef struct Allocator {
    Assembly *assembly;
    AsmRoutine *routine;
    Arena *arena;
    LiveRange *ranges;
    int end;               // of time
    int first_unspillable; // registers from here on only carry spilled values, and cannot be
                           // spilled
    int *chosen;           // by virtual register
    uint64_t *busy;        // for each real register, a set of times
    Rematerialiser *remat; // once some range has found no register
    Storage *slots;
} Allocator;

// Coalescing

static int find_root(int *parents, int number) {
    while (parents[number] != number) number = parents[number] = parents[parents[number]];
    return number;
}

static int compare_depths(gconstpointer a, gconstpointer b) {
    return cfg_depth((*(AsmBlock *const *)b)->source) - cfg_depth((*(AsmBlock *const *)a)->source);
}

static void rename_registers(AsmRoutine *routine, const int *names) {
    EACH (AsmBlock, block, routine->blocks) {
        for (guint i = 0; i < block->code->len; i++) {
            AsmInstruction *instruction = block->code->pdata[i];
            AsmOperand *operands = instruction->operands;
            for (int k = 0; k < OPERAND_COUNT; k++)
                if (asm_names_register(&operands[k]))
                    operands[k].number = names[operands[k].number];
            if (asm_is_copy(instruction) && operands[0].number == operands[1].number)
                block->code->pdata[i] = NULL;
        }
        asm_compact(block);
    }
}

static void coalesce(Allocator *allocator) {
    AsmRoutine *routine = allocator->routine;
    LiveRange *ranges = find_live_ranges(allocator->arena, routine, &allocator->end);
    g_autofree int *parents = g_new(int, routine->register_count);
    for (int i = 0; i < routine->register_count; i++) parents[i] = i;
    g_autoptr(GPtrArray) blocks = g_ptr_array_copy(routine->blocks, NULL, NULL);
    g_ptr_array_sort(blocks, compare_depths);
    EACH (AsmBlock, block, blocks) {
        EACH (AsmInstruction, instruction, block->code) {
            if (!asm_is_copy(instruction)) continue;
            int to = find_root(parents, instruction->operands[0].number);
            int from = find_root(parents, instruction->operands[1].number);
            if (to == from || ranges_overlap(&ranges[to], &ranges[from])) continue;
            range_absorb(&ranges[from], &ranges[to]);
            parents[to] = from;
        }
    }
    // The survivors are numbered afresh, which keeps later tables small.
    g_autofree int *names = g_new(int, routine->register_count);
    int count = 0;
    for (int i = 0; i < routine->register_count; i++)
        if (ranges[i].segments) names[i] = count++;
    for (int i = 0; i < routine->register_count; i++)
        if (parents[i] != i) names[i] = names[find_root(parents, i)];
    rename_registers(routine, names);
    routine->register_count = count;
}

// Choosing

static uint64_t *times_of(const Allocator *allocator, int real) {
    return allocator->busy + (size_t)real * (allocator->end / 64 + 1);
}

// The times of a segment that fall in one word of a set.
static uint64_t times_within(const LiveSegment *segment, int word) {
    int from = MAX(segment->from - 64 * word, 0), to = MIN(segment->to - 64 * word, 64);
    return ~UINT64_C(0) >> (64 - (to - from)) << from;
}

static bool is_free(const uint64_t *busy, const LiveSegment *segment) {
    for (; segment; segment = segment->next)
        for (int word = segment->from / 64; 64 * word < segment->to; word++)
            if (busy[word] & times_within(segment, word)) return false;
    return true;
}

// Takes the times if they are free, and frees them if they are taken.
static void toggle(uint64_t *busy, const LiveSegment *segment) {
    for (; segment; segment = segment->next)
        for (int word = segment->from / 64; 64 * word < segment->to; word++)
            busy[word] ^= times_within(segment, word);
}

// Single registers are taken from the bottom and pairs from the top, so that pairs stay whole.
static int choose_register(const Allocator *allocator, const LiveRange *range) {
    for (int i = 0; i < REGISTER_COUNT; i += (int)range->width) {
        int first = range->width == WIDTH_16 ? i : REGISTER_COUNT - 2 - i;
        int last = first + (int)range->width - 1;
        if (!is_free(times_of(allocator, first), range->segments) ||
            (last != first && !is_free(times_of(allocator, last), range->segments)))
            continue;
        for (int real = first; real <= last; real++) {
            toggle(times_of(allocator, real), range->segments);
            allocator->routine->clobbers |= 1U << real;
        }
        return first;
    }
    return UNSET;
}

static void allocate_routine(Assembly *assembly, AsmRoutine *routine);

static void reserve_for_calls(Allocator *allocator) {
    int time = 0;
    EACH (AsmBlock, block, allocator->routine->blocks) {
        EACH (AsmInstruction, instruction, block->code) {
            time += 2;
            if (instruction->opcode != OP_CALL) continue;
            AsmRoutine *callee = instruction->operands[1].label->routine;
            allocate_routine(allocator->assembly, callee);
            allocator->routine->clobbers |= callee->clobbers;
            for (int real = 0; real < REGISTER_COUNT; real++)
                if (callee->clobbers >> real & 1)
                    toggle(times_of(allocator, real), &(LiveSegment){time - 1, time, NULL});
        }
    }
}

typedef struct Priority {
    double weight;
    int number;
} Priority;

static int highest_first(gconstpointer first, gconstpointer second) {
    const Priority *a = first, *b = second;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

// A range that can be rematerialised saves its load, and is never stored.
static double spill_cost(Allocator *allocator, int number) {
    if (number >= allocator->first_unspillable) return INFINITY;
    return allocator->ranges[number].weight /
           (rematerialising_move(allocator->remat, number) ? 2 : 1);
}

static void toggle_range(Allocator *allocator, int number) {
    const LiveRange *range = &allocator->ranges[number];
    for (int i = 0; i < (int)range->width; i++)
        toggle(times_of(allocator, allocator->chosen[number] + i), range->segments);
}

static bool shares_register(const Allocator *allocator, int other, int first, Width width) {
    return words_overlap(allocator->chosen[other], allocator->ranges[other].width, first, width);
}

// Takes the register whose holders are cheapest to spill, if they cost less than this range would.
static void evict_for(Allocator *allocator, int number) {
    const LiveRange *range = &allocator->ranges[number];
    g_autoptr(GArray) conflicts = g_array_new(false, false, sizeof(int));
    for (int i = 0; i < allocator->routine->register_count; i++)
        if (allocator->ranges[i].segments && allocator->chosen[i] != UNSET &&
            ranges_overlap(range, &allocator->ranges[i]))
            g_array_append_val(conflicts, i);
    int *first = (int *)conflicts->data, *end = first + conflicts->len, best = UNSET;
    double least = spill_cost(allocator, number);
    for (int real = 0; real < REGISTER_COUNT; real += (int)range->width) {
        double cost = 0;
        for (const int *conflict = first; conflict < end && cost < least; conflict++)
            if (shares_register(allocator, *conflict, real, range->width))
                cost += spill_cost(allocator, *conflict);
        if (cost >= least) continue;
        least = cost;
        best = real;
    }
    if (best == UNSET) return;
    int *evicted = first;
    for (const int *conflict = first; conflict < end; conflict++)
        if (shares_register(allocator, *conflict, best, range->width)) *evicted++ = *conflict;
    for (const int *conflict = first; conflict < evicted; conflict++)
        toggle_range(allocator, *conflict);
    allocator->chosen[number] =
        choose_register(allocator, range); // a call may yet stand in its way
    for (const int *conflict = first; conflict < evicted; conflict++)
        allocator->chosen[*conflict] = choose_register(allocator, &allocator->ranges[*conflict]);
}

// Density keeps most ranges in registers, but may leave a loop's counter out for a value that is
// hardly used.
static void evict_cheaper_ranges(Allocator *allocator) {
    enum { MOST_EVICTIONS = 32 };
    allocator->remat = rematerialiser_new(allocator->arena, allocator->routine, allocator->ranges);
    g_autoptr(GArray) priorities = g_array_new(false, false, sizeof(Priority));
    for (int i = 0; i < allocator->first_unspillable; i++)
        if (allocator->chosen[i] == UNSET)
            g_array_append_val(priorities, ((Priority){spill_cost(allocator, i), i}));
    g_array_sort(priorities, highest_first);
    for (guint i = 0; i < MIN(priorities->len, MOST_EVICTIONS); i++)
        evict_for(allocator, g_array_index(priorities, Priority, i).number);
}

// Returns whether every range got a register.
static bool choose_registers(Allocator *allocator) {
    AsmRoutine *routine = allocator->routine;
    allocator->ranges = find_live_ranges(allocator->arena, routine, &allocator->end);
    allocator->busy =
        ARENA_NEW(allocator->arena, uint64_t, REGISTER_COUNT * (allocator->end / 64 + 1));
    allocator->chosen = ARENA_NEW(allocator->arena, int, routine->register_count);
    routine->clobbers = 0;
    reserve_for_calls(allocator);
    g_autoptr(GArray) priorities = g_array_new(false, false, sizeof(Priority));
    for (int i = 0; i < routine->register_count; i++) {
        int length = 0;
        for (const LiveSegment *part = allocator->ranges[i].segments; part; part = part->next)
            length += part->to - part->from;
        if (!length) continue;
        Priority priority = {
            i >= allocator->first_unspillable ? INFINITY : allocator->ranges[i].weight / length, i};
        g_array_append_val(priorities, priority);
    }
    g_array_sort(priorities, highest_first);
    bool all = true;
    for (guint i = 0; i < priorities->len; i++) {
        int number = g_array_index(priorities, Priority, i).number;
        allocator->chosen[number] = choose_register(allocator, &allocator->ranges[number]);
        all &= allocator->chosen[number] != UNSET;
    }
    if (all) return true;
    evict_cheaper_ranges(allocator);
    for (int i = 0; i < routine->register_count; i++)
        if (allocator->chosen[i] == UNSET) return false;
    return true;
}

// Spilling

static AsmOperand new_slot(Allocator *allocator, Width width) {
    if (!allocator->slots)
        allocator->slots = ir_storage_new(allocator->assembly->module, "__frame_slots", 0, NULL);
    Storage *slots = allocator->slots;
    slots->alignment = MAX(slots->alignment, width);
    slots->words += slots->words % width + width;
    return (AsmOperand){OPERAND_MEMORY, .value = slots->words - width, .symbol = slots};
}

// Has the instruction address `number` in its slot, or else carries it from and to there in a new
// register. Adds the load to `code`; returns the store that must follow, or NULL.
static AsmInstruction *spill_operand(Allocator *allocator, AsmInstruction *instruction, int number,
                                     AsmOperand slot, GPtrArray *code) {
    int mentions = 0, position = 0;
    bool read = false;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        const AsmOperand *operand = &instruction->operands[i];
        if (!asm_names_register(operand) || operand->number != number) continue;
        mentions++;
        position = i;
        read |= asm_reads_register(instruction, i);
    }
    bool written =
        asm_is_register(instruction->operands) && instruction->operands->number == number;
    bool updates = mentions == 2 && written && !instruction->guard;
    bool has_room = slot.kind == OPERAND_IMMEDIATE
                        ? asm_is_register(&instruction->operands[position])
                        : !asm_addresses_memory(instruction) && !asm_is_vector(instruction);
    if ((mentions == 1 || updates) && has_room) {
        instruction->operands[position] = slot;
        if (!updates) return NULL;
        read = false; // only the result needs carrying
    }
    Width width = allocator->ranges[number].width;
    AsmOperand carrier = asm_register(width, allocator->routine->register_count++);
    for (int i = 0; i < OPERAND_COUNT; i++)
        if (asm_names_register(&instruction->operands[i]) &&
            instruction->operands[i].number == number)
            instruction->operands[i].number = carrier.number;
    if (read)
        g_ptr_array_add(code,
                        asm_move(allocator->assembly, width, carrier, slot, instruction->site));
    return written ? asm_move(allocator->assembly, width, slot, carrier, instruction->site) : NULL;
}

static void spill(Allocator *allocator) {
    AsmRoutine *routine = allocator->routine;
    int count = routine->register_count;
    g_autofree AsmOperand *slots = g_new0(AsmOperand, count);
    g_autoptr(GHashTable) needless = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < count; i++) {
        if (allocator->chosen[i] != UNSET) continue;
        const AsmInstruction *move = rematerialising_move(allocator->remat, i);
        slots[i] = move ? move->operands[1] : new_slot(allocator, allocator->ranges[i].width);
        g_hash_table_add(needless, (void *)move);
    }
    EACH (AsmBlock, block, routine->blocks) {
        g_autoptr(GPtrArray) old = g_ptr_array_copy(block->code, NULL, NULL);
        g_ptr_array_set_size(block->code, 0);
        EACH (AsmInstruction, instruction, old) {
            if (g_hash_table_contains(needless, instruction)) continue;
            AsmInstruction *store = NULL;
            for (int i = OPERAND_COUNT - 1; i >= 0; i--) {
                int number = instruction->operands[i].number;
                if (!asm_names_register(&instruction->operands[i]) || number >= count ||
                    !slots[number].kind)
                    continue;
                AsmInstruction *after =
                    spill_operand(allocator, instruction, number, slots[number], block->code);
                if (after) store = after;
            }
            g_ptr_array_add(block->code, instruction);
            if (store) g_ptr_array_add(block->code, store);
        }
    }
}

static void allocate_routine(Assembly *assembly, AsmRoutine *routine) {
    if (routine->allocated) return;
    routine->allocated = true;
    g_autoptr(Arena) arena = arena_new();
    Allocator allocator = {assembly, routine, .arena = arena};
    coalesce(&allocator);
    allocator.first_unspillable = routine->register_count;
    while (!choose_registers(&allocator)) spill(&allocator);
    rename_registers(routine, allocator.chosen);
}

void allocate_registers(Assembly *assembly) {
    EACH (AsmRoutine, routine, assembly->routines) allocate_routine(assembly, routine);
}
