#include "compiler/tungsten/back/liveness.h"

#include "compiler/tungsten/ir/cfg.h"
#include "lib/machine/timing.h"

// Only the registers that some block reads before writing take part in the data flow.
typedef struct Dataflow {
    const AsmRoutine *routine;
    int *bit_of;     // by register: its place in a set, plus one
    GArray *members; // the registers, by place
    int words;       // of a set
    uint64_t *live_in, *written;
} Dataflow;

static void add_member(uint64_t *set, int bit) { set[bit / 64] |= UINT64_C(1) << bit % 64; }

static uint64_t *set_of(const Dataflow *flow, uint64_t *sets, const Block *block) {
    return sets + (size_t)block->id * flow->words;
}

// Once to number the members, and again to fill in the sets.
static void scan_blocks(Dataflow *flow) {
    g_autofree const AsmBlock **writer = g_new0(const AsmBlock *, flow->routine->register_count);
    EACH (AsmBlock, block, flow->routine->blocks) {
        EACH (AsmInstruction, instruction, block->code) {
            for (int i = 0; i < OPERAND_COUNT; i++) {
                int number = instruction->operands[i].number;
                if (!asm_reads_register(instruction, i) || writer[number] == block) continue;
                if (!flow->bit_of[number])
                    flow->bit_of[number] = (int)g_array_append_val(flow->members, number)->len;
                if (flow->words)
                    add_member(set_of(flow, flow->live_in, block->source),
                               flow->bit_of[number] - 1);
            }
            if (!asm_is_register(&instruction->operands[0])) continue;
            int number = instruction->operands[0].number;
            writer[number] = block;
            if (flow->words && flow->bit_of[number])
                add_member(set_of(flow, flow->written, block->source), flow->bit_of[number] - 1);
        }
    }
}

static uint64_t live_out(const Dataflow *flow, const Block *block, int word) {
    uint64_t live = 0;
    for (int i = 0; i < 2 && block->successors[i]; i++)
        live |= set_of(flow, flow->live_in, block->successors[i])[word];
    return live;
}

static void solve(Dataflow *flow) {
    const GPtrArray *blocks = flow->routine->source->blocks;
    for (uint64_t grown = 1; grown;) {
        grown = 0;
        for (int i = (int)blocks->len - 1; i >= 0; i--) {
            const Block *block = blocks->pdata[i];
            uint64_t *in = set_of(flow, flow->live_in, block);
            const uint64_t *written = set_of(flow, flow->written, block);
            for (int word = 0; word < flow->words; word++) {
                uint64_t more = live_out(flow, block, word) & ~written[word] & ~in[word];
                in[word] |= more;
                grown |= more;
            }
        }
    }
}

// Time is walked backwards, so a new segment comes before all the others.
static void add_segment(Arena *arena, LiveRange *range, int from, int to) {
    LiveSegment *first = range->segments;
    if (first && first->from <= to) {
        first->from = MIN(first->from, from);
        return;
    }
    range->segments = arena_copy(arena, &(LiveSegment){from, to, first}, sizeof(LiveSegment));
}

// The cycles that an operand would add if it were in memory. An instruction can address it once for
// nothing, and otherwise needs a load or a store; a value that is renewed is soon loaded again.
static double spill_cycles(const AsmInstruction *instruction, int position) {
    double cycles = asm_addresses_memory(instruction) || asm_is_vector(instruction) ? 1 : 0.4;
    if (position || !asm_is_register(instruction->operands)) return cycles;
    for (int i = 0; i < OPERAND_COUNT; i++)
        if (asm_reads_register(instruction, i) &&
            instruction->operands[i].number == instruction->operands[0].number)
            return 1 + LOAD_AFTER_STORE;
    return cycles + 1;
}

// A block that some rounds of its loop go past counts for less.
static double block_weight(const Block *block) {
    const Block *latch = block->loop ? block->loop->latch : NULL;
    return cfg_frequency(block) * (latch && !cfg_dominates(block, latch) ? 0.4 : 1);
}

static void walk_instruction(Arena *arena, LiveRange *ranges, const AsmInstruction *instruction,
                             int start, int time, double weight) {
    for (int i = 0; i < OPERAND_COUNT; i++) {
        const AsmOperand *operand = &instruction->operands[i];
        if (!asm_names_register(operand)) continue;
        LiveRange *range = &ranges[operand->number];
        range->width = asm_register_width(operand);
        range->weight += weight * spill_cycles(instruction, i);
        if (i == 0 && asm_is_register(operand)) {
            add_segment(arena, range, time + 1, time + 2);
            range->segments->from = time + 1;
        }
        // Sharing the destination's register would make a reduction of a vector instruction.
        if (asm_reads_register(instruction, i))
            add_segment(arena, range, start, time + 1 + instruction->repeats);
    }
}

LiveRange *find_live_ranges(Arena *arena, const AsmRoutine *routine, int *end) {
    g_autofree int *bit_of = g_new0(int, routine->register_count);
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(int));
    Dataflow flow = {routine, bit_of, .members = members};
    scan_blocks(&flow);
    flow.words = (int)members->len / 64 + 1;
    size_t size = (size_t)routine->blocks->len * flow.words;
    g_autofree uint64_t *sets = g_new0(uint64_t, 2 * size);
    flow.live_in = sets;
    flow.written = sets + size;
    scan_blocks(&flow);
    solve(&flow);

    int time = 0;
    EACH (AsmBlock, block, routine->blocks) time += 2 * (int)block->code->len;
    *end = time;
    LiveRange *ranges = ARENA_NEW(arena, LiveRange, routine->register_count);
    for (int b = (int)routine->blocks->len - 1; b >= 0; b--) {
        const AsmBlock *block = routine->blocks->pdata[b];
        int start = time - 2 * (int)block->code->len;
        for (int word = 0; word < flow.words && start < time; word++)
            for (uint64_t live = live_out(&flow, block->source, word); live; live &= live - 1)
                add_segment(arena,
                            &ranges[g_array_index(members, int, 64 * word + __builtin_ctzll(live))],
                            start, time);
        for (int i = (int)block->code->len - 1; i >= 0; i--)
            walk_instruction(arena, ranges, block->code->pdata[i], start, time -= 2,
                             block_weight(block->source));
    }
    return ranges;
}

bool ranges_overlap(const LiveRange *first, const LiveRange *second) {
    for (const LiveSegment *a = first->segments, *b = second->segments; a && b;) {
        if (a->to <= b->from)
            a = a->next;
        else if (b->to <= a->from)
            b = b->next;
        else
            return true;
    }
    return false;
}

void range_absorb(LiveRange *range, LiveRange *other) {
    LiveSegment *a = range->segments, *b = other->segments, head = {.to = UNSET}, *last = &head;
    while (a && b) {
        LiveSegment **earlier = a->from < b->from ? &a : &b, *next = *earlier;
        *earlier = next->next;
        if (last->to == next->from)
            last->to = next->to;
        else
            last = last->next = next;
    }
    last->next = a ? a : b;
    range->segments = head.next;
    range->weight += other->weight;
    *other = (LiveRange){0};
}
