// A dry run follows the IR for its values, and charges each block with the cycles of its machine
// instructions. So a kernel that only computes, on data that its source gives, is timed exactly.
//
// Data that would come from outside is made up, in the same way for every compilation of a kernel.
// Threads run one after another, and nothing waits. A long loop is sampled: some of its rounds are
// run, and each stands for those around it. Only choices of speed may rest on the result.
#include "compiler/tungsten/back/dry_run.h"

#include "compiler/tungsten/back/assembly.h"
#include "compiler/tungsten/ir/loops.h"
#include "lib/machine/numbers.h"
#include "lib/machine/timing.h"

// A step is an instruction of the IR, or an element of a vector.
enum {
    LOOP_STEPS = 1 << 15,        // that an outermost loop may take before it is sampled
    INNER_SHARE = 4,             // a loop inside another may take this many times fewer
    FEWEST_STEPS = 64,           // that any loop may take
    STEPS_PER_INSTRUCTION = 500, // for the whole run, which also has LEAST_STEPS
    LEAST_STEPS = 8 * LOOP_STEPS,
};

typedef struct Datum {
    uint32_t bits;
    Doubt doubt;
} Datum;

typedef struct Word {
    uint16_t bits;
    uint8_t doubt;
} Word;

// The cycles that a run of instructions in a block owes to one statement.
typedef struct Charge {
    Tally *tally;  // NULL for none
    int cycles[2]; // if the block goes on to its first successor, and to its second
    struct Charge *next;
} Charge;

typedef struct Frame {
    const Routine *routine;
    Datum *values;    // by id
    Datum *incoming;  // for the phis of one block
    Charge **charges; // by block id
    Tally **tallies;  // by block id: of its last instruction
} Frame;

typedef struct DryRun {
    Arena *arena;
    Frame *frames;       // by routine id, as nothing recurses
    Word *memory;        // all that 16 bits reach
    GHashTable *tallies; // by where a statement's text starts
    GHashTable *cursors; // the address that each has come to
    bool *is_sampled;    // by storage id: stores to it may have been skipped
    Tally *whole;
    MadeUpRange integers;
    Tally *caller; // of the statement whose call is under way, or NULL
    double weight; // how many rounds the one at hand stands for
    int64_t steps, most_steps;
} DryRun;

typedef struct Edge {
    const Block *from, *to; // `to` is NULL where the routine ends
} Edge;

// Charges

// Of the outermost statement around it that has one.
static Tally *tally_of(const DryRun *run, const Site *site) {
    Tally *tally = NULL;
    for (; site; site = site->outer) {
        Span span = (site->statement ?: site)->span;
        if (span.source) tally = g_hash_table_lookup(run->tallies, span_key(span)) ?: tally;
    }
    return tally;
}

static void charge(DryRun *run, Tally *tally, Tally cost) {
    Tally *payers[] = {run->caller ?: tally, run->whole};
    for (int i = !payers[0]; i < 2; i++) {
        payers[i]->cycles += run->weight * cost.cycles;
        payers[i]->safeguards += run->weight * cost.safeguards;
        payers[i]->is_sampled |= run->weight > 1;
        payers[i]->doubt = MAX(payers[i]->doubt, cost.doubt);
    }
}

// `code` has the instructions since the last label, which may stall those of this block.
static Charge *price_block(DryRun *run, const AsmBlock *block, GArray *code) {
    Charge *charges = NULL;
    int branches_to = UNSET; // the successor, once the block's branch has been passed
    if (block->labelled) g_array_set_size(code, 0);
    EACH (AsmInstruction, instruction, block->code) {
        Instruction timed = asm_for_timing(instruction);
        g_array_append_val(code, timed);
        Tally *tally = tally_of(run, instruction->site);
        if (!charges || charges->tally != tally)
            charges = arena_copy(run->arena, &(Charge){tally, .next = charges}, sizeof(Charge));
        for (int way = 0; way < 2; way++)
            if (way != branches_to)
                charges->cycles[way] += issue_cycles((Instruction *)code->data, (int)code->len - 1);
        if (instruction->opcode != OP_JNC) continue;
        branches_to = instruction->negated != block->exit.negated;
        charges->cycles[branches_to] += taken_cycles(&timed);
    }
    return charges;
}

static Frame new_frame(DryRun *run, const AsmRoutine *routine) {
    const Routine *source = routine->source;
    Frame frame = {source, ARENA_NEW(run->arena, Datum, source->value_count),
                   ARENA_NEW(run->arena, Datum, source->value_count),
                   ARENA_NEW(run->arena, Charge *, source->blocks->len),
                   ARENA_NEW(run->arena, Tally *, source->blocks->len)};
    GArray *code = arena_array(run->arena, sizeof(Instruction));
    EACH (AsmBlock, block, routine->blocks) {
        frame.charges[block->source->id] = price_block(run, block, code);
        frame.tallies[block->source->id] = tally_of(run, block->source->last->site);
    }
    return frame;
}

// Data

// Floats lie to both sides of zero.
static Datum make_up(const DryRun *run, ScalarType type, uint32_t seed) {
    uint32_t draw = (seed + 1) * 0x9e3779b1U;
    draw = (draw ^ draw >> 15) * 0x85ebca6bU >> 24;
    if (!scalar_info[type].is_float)
        return (Datum){run->integers.least + draw % (run->integers.most - run->integers.least + 1),
                       DOUBT_MADE_UP};
    float value = ((float)draw - 127.5F) / 64;
    return (Datum){type == SCALAR_HP ? float_to_half(value) : float_bits(value), DOUBT_MADE_UP};
}

static Datum read_memory(const DryRun *run, uint16_t address, int words) {
    Word low = run->memory[address], high = {0};
    if (words > 1) high = run->memory[(uint16_t)(address + 1)];
    return (Datum){low.bits | (uint32_t)high.bits << 16,
                   address >= MAPPED_FIRST ? DOUBT_MADE_UP : low.doubt};
}

static void write_memory(DryRun *run, uint16_t address, int words, Datum datum) {
    for (int i = 0; i < words; i++)
        run->memory[(uint16_t)(address + i)] = (Word){datum.bits >> 16 * i, datum.doubt};
}

// The host is taken to fill the arrays that the source leaves zero, and no others.
static void fill_storage(DryRun *run, const Storage *storage) {
    bool is_given = false;
    for (uint32_t i = 0; i < storage->initial_words; i++) {
        write_memory(run, storage->address + i, 1, (Datum){.bits = storage->initial[i]});
        is_given |= storage->initial[i] != 0;
    }
    if (is_given || !storage->exported || !storage->variable) return;
    const Type *element = type_innermost(storage->variable->type);
    ScalarType type = element->kind == TYPE_SCALAR ? element->scalar : SCALAR_XP;
    int width = MIN(scalar_info[type].words, WIDTH_32);
    for (uint32_t i = 0; i < storage->words; i += width)
        write_memory(run, storage->address + i, width,
                     make_up(run, type, storage->variable->id << 16 | i));
}

static uint16_t start_of(Memory memory) {
    return (storage_is_pointee(memory.storage) ? 0 : memory.storage->address) + memory.offset;
}

static Datum datum_of(const Frame *frame, const Value *value) {
    if (value->id) return frame->values[value->id];
    return (Datum){.bits = value->op == IR_ADDRESS ? start_of(value->memory) : value->bits};
}

static Datum argument(const Frame *frame, const Value *value, int index) {
    return datum_of(frame, ir_arg(value, index));
}

static uint16_t address_of(const Frame *frame, const Value *access) {
    return start_of(access->memory) + argument(frame, access, 0).bits;
}

static Datum as_read_from(const DryRun *run, Memory memory, Datum datum) {
    if (run->is_sampled[memory.storage->id]) datum.doubt = DOUBT_SAMPLED;
    return datum;
}

static Datum take_from(const DryRun *run, const Channel *channel) {
    return make_up(run, channel->typed ? channel->type : SCALAR_XP, channel->id);
}

static Datum compute(Opcode opcode, const Datum sources[3]) {
    Datum result = {0, MAX(MAX(sources[0].doubt, sources[1].doubt), sources[2].doubt)};
    isa_evaluate(opcode, (uint32_t[]){sources[0].bits, sources[1].bits, sources[2].bits},
                 &result.bits);
    return result;
}

// Vectors

typedef struct Operands {
    Access accesses[OPERAND_COUNT];
    int widths[OPERAND_COUNT], strides[OPERAND_COUNT][MAX_RANK]; // in words
    Datum scalars[OPERAND_COUNT]; // the first is the running result, if there is one
} Operands;

static void find_operand(DryRun *run, const Frame *frame, const Value *value, int position,
                         Operands *operands) {
    const VectorOperand *operand = &value->vector->operands[position];
    Datum given = argument(frame, value, ARG_OPERANDS + position);
    int width = operands->widths[position] =
        class_words(opcode_info[value->vector->opcode].classes[position]);
    if (operand->kind == VECTOR_CHANNEL) {
        operands->accesses[position].kind = ACCESS_QUEUE;
        given = take_from(run, operand->channel);
    }
    operands->scalars[operand->kind == VECTOR_RESULT ? 0 : position] = given;
    if (operand->kind != VECTOR_MEMORY) return;
    for (int level = 0; level < value->vector->rank; level++)
        operands->strides[position][level] =
            width * (int16_t)argument(frame, value, ARG_STRIDES + position * MAX_RANK + level).bits;
    uint16_t address = start_of(operand->memory) + given.bits;
    if (operand->channel) {
        address = GPOINTER_TO_UINT(g_hash_table_lookup(run->cursors, operand->channel));
        g_hash_table_insert(
            run->cursors, (void *)operand->channel,
            GUINT_TO_POINTER(address + width * operand->channel->walk.strides[0]->bits));
    }
    operands->accesses[position] = (Access){ACCESS_MEMORY, address, operands->strides[position][0]};
}

static void run_element(DryRun *run, const Vector *vector, Operands *operands) {
    Datum sources[OPERAND_COUNT];
    const Access *accesses = operands->accesses;
    for (int i = 1; i < OPERAND_COUNT; i++)
        sources[i] = accesses[i].kind == ACCESS_MEMORY
                         ? as_read_from(run, vector->operands[i].memory,
                                        read_memory(run, accesses[i].address, operands->widths[i]))
                         : operands->scalars[vector->operands[i].kind == VECTOR_RESULT ? 0 : i];
    operands->scalars[0] = compute(vector->opcode, sources + 1);
    if (accesses->kind == ACCESS_MEMORY)
        write_memory(run, accesses->address, operands->widths[0], operands->scalars[0]);
}

// It is charged in full, but only its first `budget` elements are computed.
static Datum run_vector(DryRun *run, const Frame *frame, const Value *value, int budget) {
    const Vector *vector = value->vector;
    Operands operands = {0};
    for (int i = 0; i < OPERAND_COUNT; i++) find_operand(run, frame, value, i, &operands);
    Datum count = argument(frame, value, ARG_ELEMENTS);
    int rate = vector_rate(vector->opcode, operands.accesses);
    charge(run, tally_of(run, value->site),
           (Tally){vector_cycles(rate, count.bits), .doubt = count.doubt});
    int extents[MAX_RANK] = {0}, rounds[MAX_RANK] = {0};
    for (int level = 0; level + 1 < vector->rank; level++)
        extents[level] = (int)argument(frame, value, ARG_EXTENTS + level).bits;
    for (int left = MIN((int)count.bits, budget); left--; run->steps++) {
        run_element(run, vector, &operands);
        for (int level = 0; level < vector->rank; level++) {
            bool wraps = ++rounds[level] == extents[level];
            for (int i = 0; i < OPERAND_COUNT; i++)
                operands.accesses[i].address +=
                    operands.strides[i][level] * (wraps ? 1 - rounds[level] : 1);
            if (!wraps) break;
            rounds[level] = 0;
        }
    }
    bool is_cut_short = (int)count.bits > budget;
    if (is_cut_short) operands.scalars[0].doubt = DOUBT_SAMPLED;
    if (vector->operands->kind == VECTOR_MEMORY)
        run->is_sampled[vector->operands->memory.storage->id] |= is_cut_short || run->weight > 1;
    return operands.scalars[0];
}

// Blocks

static void run_routine(DryRun *run, const Routine *routine, int budget);

static bool holds(const Frame *frame, const Value *test) {
    return argument(frame, test, test->count - 1).bits != test->negated;
}

static void run_call(DryRun *run, const Value *call, int budget) {
    Tally *caller = run->caller;
    run->caller = caller ?: tally_of(run, call->site);
    run_routine(run, call->routine, budget);
    run->caller = caller;
}

static Datum run_value(DryRun *run, const Frame *frame, const Value *value, int budget) {
    Datum sources[3] = {0};
    switch (value->op) {
    case IR_PHI: return frame->incoming[value->id];
    case IR_LOAD:
        return as_read_from(run, value->memory,
                            read_memory(run, address_of(frame, value), value->width));
    case IR_TAKE: return take_from(run, value->channel);
    case IR_VECTOR: return run_vector(run, frame, value, budget);
    case IR_STORE:
        run->is_sampled[value->memory.storage->id] |= run->weight > 1;
        if (!ir_is_guarded(value) || holds(frame, value))
            write_memory(run, address_of(frame, value), ir_data(value)->width,
                         argument(frame, value, 1));
        break;
    case IR_REWIND:
        g_hash_table_insert(run->cursors, (void *)value->channel,
                            GUINT_TO_POINTER(address_of(frame, value)));
        break;
    case IR_CALL:
    case IR_SPAWN: run_call(run, value, budget); break;
    default:
        if (!ir_computes(value)) break;
        for (int i = 0; i < value->count; i++) sources[i] = argument(frame, value, i);
        return compute(value->op, sources);
    }
    return (Datum){0};
}

// Finds the values that the phis at the end of the edge are to take.
static void cross(const Frame *frame, Edge edge) {
    if (!edge.to || edge.to->first->op != IR_PHI) return;
    int index = cfg_predecessor_index(edge.to, edge.from);
    EACH_PHI (phi, edge.to) frame->incoming[phi->id] = argument(frame, phi, index);
}

static Edge run_block(DryRun *run, const Frame *frame, const Block *block, int budget) {
    for (const Value *value = block->first; value != block->last; value = value->next)
        frame->values[value->id] = run_value(run, frame, value, budget);
    run->steps += 1 + block->last->id - block->first->id;
    bool branches = block->last->op == IR_BRANCH;
    int way = branches && !holds(frame, block->last);
    for (const Charge *each = frame->charges[block->id]; each; each = each->next)
        charge(run, each->tally, (Tally){.cycles = each->cycles[way]});
    const Site *site = block->last->site;
    if (branches)
        charge(run, frame->tallies[block->id],
               (Tally){.safeguards = (site->statement ?: site)->is_safeguard,
                       .doubt = argument(frame, block->last, 0).doubt});
    Edge edge = {block, run->steps < run->most_steps ? block->successors[way] : NULL};
    cross(frame, edge);
    return edge;
}

// Loops

// The phi of the loop's header that the value is a sum of, with what does not change; or NULL.
// Adds that to `*offset`.
static const Value *counter_in(const Frame *frame, const Loop *loop, const Value *value,
                               uint16_t *offset) {
    for (; value->op == OP_ADD16 && is_invariant(loop, ir_arg(value, 1)); value = ir_arg(value, 0))
        *offset += argument(frame, value, 1).bits;
    return value->op == IR_PHI && value->block == loop->header ? value : NULL;
}

// What each round adds to a phi, or 0 if that is not the same each time.
static int16_t step_of(const Frame *frame, const Loop *loop, const Value *phi) {
    uint16_t step = 0;
    return (int16_t)(counter_in(frame, loop, next_value(loop, phi), &step) == phi ? step : 0);
}

// The last edge out of it, if it has any.
static Edge find_exit(const Frame *frame, const Loop *loop) {
    for (int id = loop->first + loop->count - 1; id >= loop->first; id--) {
        const Block *block = frame->routine->blocks->pdata[id];
        for (int i = 0; i < ir_successor_count(block); i++)
            if (!cfg_in_loop(loop, block->successors[i]))
                return (Edge){block, block->successors[i]};
    }
    return (Edge){0};
}

// How many rounds are to come after the one that has just ended, or 0 if that is not known.
static int rounds_left(const Frame *frame, const Loop *loop, Edge exit) {
    const Value *test = exit.from ? ir_arg(exit.from->last, 0) : NULL;
    if (!test || test->count != 2 || loop->header->predecessor_count != 2) return 0;
    int side = is_invariant(loop, ir_arg(test, 0));
    const Value *phi = counter_in(frame, loop, ir_arg(test, side), &(uint16_t){0});
    int step = phi && is_invariant(loop, ir_arg(test, !side)) ? step_of(frame, loop, phi) : 0;
    uint16_t gap = argument(frame, test, !side).bits - argument(frame, test, side).bits;
    return step ? (uint16_t)(step > 0 ? gap : -gap) / ABS(step) : 0;
}

static void skip_rounds(const Frame *frame, const Loop *loop, int rounds) {
    if (!rounds) return;
    EACH_PHI (phi, loop->header) {
        int step = step_of(frame, loop, phi);
        Datum *next = &frame->incoming[phi->id];
        if (step)
            next->bits = (uint16_t)(next->bits + rounds * step);
        else
            next->doubt = DOUBT_SAMPLED;
    }
}

static Edge run_loop(DryRun *run, const Frame *frame, const Loop *loop, int budget);

// Runs a round of the loop, or if that is NULL, the whole routine.
static Edge run_round(DryRun *run, const Frame *frame, const Loop *loop, int budget) {
    const Block *first = loop ? loop->header : ir_entry(frame->routine);
    Edge edge = {.to = first};
    do {
        edge = edge.to->loop == loop ? run_block(run, frame, edge.to, budget)
                                     : run_loop(run, frame, edge.to->loop, budget);
    } while (edge.to && edge.to != first && (!loop || cfg_in_loop(loop, edge.to)));
    return edge;
}

// Each round that runs is in the middle of those that it stands for. They are odd in number, so
// that both of two alternating cases are seen. Outside the statements that are timed, a loop whose
// length is not known has one round.
static Edge run_loop(DryRun *run, const Frame *frame, const Loop *loop, int budget) {
    int64_t start = run->steps;
    double weight = run->weight;
    Edge exit = find_exit(frame, loop);
    bool is_timed = run->caller || (exit.from && frame->tallies[exit.from->id]);
    for (int rounds = 1, stride = 1;; rounds++) {
        run->weight = weight * stride;
        Edge edge = run_round(run, frame, loop, MAX(budget / INNER_SHARE, FEWEST_STEPS));
        run->weight = weight;
        if (edge.to != loop->header) return edge;
        int skipped = (stride - 1) / 2, left = rounds_left(frame, loop, exit) - skipped;
        if (left <= 0 && (stride > 1 || !is_timed)) break;
        int64_t spent = run->steps - start;
        int64_t samples = MAX((budget - spent) * rounds / spent, 2);
        stride = left > samples ? MIN(MAX(stride, (int)(left / samples) | 1), left) : 1;
        skip_rounds(frame, loop, skipped + stride / 2);
    }
    cross(frame, exit);
    return exit;
}

static void run_routine(DryRun *run, const Routine *routine, int budget) {
    if (++run->steps < run->most_steps) run_round(run, &run->frames[routine->id], NULL, budget);
}

Tally *dry_run(const Assembly *assembly, const GArray *spans, MadeUpRange integers) {
    const Module *module = assembly->module;
    g_autoptr(Arena) arena = arena_new();
    g_autofree Word *memory = g_new0(Word, UINT16_MAX + 1);
    g_autofree Tally *tallies = g_new0(Tally, spans->len + 1);
    DryRun run = {arena,
                  ARENA_NEW(arena, Frame, module->routines->len),
                  memory,
                  arena_table(arena, NULL, NULL),
                  arena_table(arena, NULL, NULL),
                  ARENA_NEW(arena, bool, module->storages->len),
                  tallies,
                  integers,
                  .weight = 1,
                  .most_steps =
                      LEAST_STEPS + STEPS_PER_INSTRUCTION * (int64_t)assembly->code_count};
    for (guint i = 0; i < spans->len; i++)
        g_hash_table_insert(run.tallies, span_key(g_array_index(spans, Span, i)), &tallies[1 + i]);
    EACH (AsmRoutine, routine, assembly->routines)
        run.frames[routine->source->id] = new_frame(&run, routine);
    EACH (Storage, storage, assembly->placed) fill_storage(&run, storage);
    run_routine(&run, module->routines->pdata[0], LOOP_STEPS);
    // The copies of a function, one for each shape of its arguments, share their text and a tally.
    for (guint i = 0; i < spans->len; i++)
        tallies[1 + i] =
            *(Tally *)g_hash_table_lookup(run.tallies, span_key(g_array_index(spans, Span, i)));
    return run.steps < run.most_steps ? g_steal_pointer(&tallies) : NULL;
}
