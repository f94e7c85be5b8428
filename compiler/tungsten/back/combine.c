// An instruction may address memory once, or take and give single elements through descriptors. So
// a load, a store or a transfer often needs no instruction of its own.
#include "compiler/tungsten/back/assembly.h"

#include <string.h>

enum { WINDOW = 8 }; // how far an instruction is followed in search of its partner

typedef struct Counts {
    uint32_t reads, writes;
} Counts;

typedef struct Combiner {
    Counts *counts; // by register
    AsmInstruction **code;
    int length;
} Combiner;

static void count_operands(Counts *counts, const AsmInstruction *instruction, int step) {
    for (int i = 0; i < OPERAND_COUNT; i++)
        if (asm_reads_register(instruction, i))
            counts[instruction->operands[i].number].reads += step;
    if (asm_is_register(&instruction->operands[0]))
        counts[instruction->operands[0].number].writes += step;
}

static bool is_plain_move(const AsmInstruction *instruction) {
    return asm_is_move(instruction) && !instruction->repeats && !instruction->is_volatile;
}

// Whether its result goes to one reader and nowhere else.
static bool has_one_reader(const Combiner *combiner, const AsmInstruction *instruction) {
    const AsmOperand *result = &instruction->operands[0];
    return asm_is_register(result) && combiner->counts[result->number].reads == 1 &&
           combiner->counts[result->number].writes == 1 && !instruction->guard;
}

// Whether it does nothing but give a register or a predicate a value.
static bool only_computes(const AsmInstruction *instruction) {
    const AsmOperand *result = &instruction->operands[0];
    return asm_is_ordinary(instruction) &&
           (asm_is_register(result) || result->kind == OPERAND_PREDICATE);
}

static int position_reading(const AsmInstruction *instruction, int number) {
    for (int i = 0; i < OPERAND_COUNT; i++)
        if (asm_reads_register(instruction, i) && instruction->operands[i].number == number)
            return i;
    return UNSET;
}

static bool overwrites_source(const AsmInstruction *writer, const AsmInstruction *reader) {
    const AsmOperand *result = &writer->operands[0];
    if (result->kind == OPERAND_PREDICATE)
        return reader->operands[3].kind == OPERAND_PREDICATE &&
               reader->operands[3].number == result->number;
    return position_reading(reader, result->number) != UNSET;
}

// To the user, all that a call of a standard function does is on the line of that call.
static const Site *own_site(const AsmInstruction *instruction) {
    const Site *site = instruction->site;
    while (site->span.source->is_standard && site->caller) site = site->caller;
    return site;
}

static bool on_same_line(const AsmInstruction *first, const AsmInstruction *second) {
    bool is_inside = first->site->span.source->is_standard;
    return is_inside == second->site->span.source->is_standard &&
           ir_same_line(own_site(first), own_site(second));
}

// What may wait or fault must keep its line, for the report that names it.
static bool may_share_line(const AsmInstruction *first, const AsmInstruction *second) {
    return on_same_line(first, second) ||
           (only_computes(first) && first->operands[1].kind != OPERAND_INDEXED);
}

// The index of the one reader of code[index], if that instruction could be put off until there.
static int find_reader(const Combiner *combiner, int index) {
    const AsmInstruction *first = combiner->code[index];
    if (!first || !has_one_reader(combiner, first)) return UNSET;
    for (int i = index + 1; i < MIN(combiner->length, index + WINDOW); i++) {
        const AsmInstruction *next = combiner->code[i];
        if (!next) continue;
        if (position_reading(next, first->operands[0].number) != UNSET)
            return may_share_line(first, next) ? i : UNSET;
        // While a thread waits to receive, another may store what is loaded next.
        if (!only_computes(next) || overwrites_source(next, first) ||
            (asm_is_vector(first) && asm_addresses_memory(next)))
            break;
    }
    return UNSET;
}

// An instruction reads one queue or two iterators, and no descriptor steps twice in it.
static bool has_room_for(const AsmInstruction *reader, const AsmOperand *source) {
    int count = 0;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        const AsmOperand *other = &reader->operands[i];
        if (other->kind != OPERAND_VECTOR) continue;
        if (other->number == source->number) return false;
        if (i && (++count > 1 || !(other->is_iterator && source->is_iterator))) return false;
    }
    return true;
}

// `move` is a load or a receive, whose source goes into its reader.
static bool fold_source(const AsmInstruction *move, AsmInstruction *reader) {
    int position = position_reading(reader, move->operands[0].number);
    if (!is_plain_move(move) || !opcode_info[reader->opcode].computes || reader->repeats ||
        reader->is_volatile || position == 0 || asm_addresses_memory(reader))
        return false;
    bool loads = asm_addresses_memory(move) && !asm_is_vector(reader);
    bool receives = asm_is_vector(move) && has_room_for(reader, &move->operands[1]) &&
                    !reader->guard && reader->operands[0].kind != OPERAND_PREDICATE &&
                    reader->operands[3].kind != OPERAND_PREDICATE;
    if (loads || receives) reader->operands[position] = move->operands[1];
    return loads || receives;
}

// A mapped register is read when its load would have been, if the very next instruction takes it
// and has no other source that could stall it.
static bool fold_mapped_source(const AsmInstruction *load, AsmInstruction *next) {
    if (!load->is_volatile || !asm_is_move(load) || load->operands[1].kind != OPERAND_MEMORY ||
        !only_computes(next) || next->guard)
        return false;
    int position = position_reading(next, load->operands[0].number);
    for (int i = 1; i < OPERAND_COUNT; i++)
        if (i != position && next->operands[i].kind != OPERAND_NONE &&
            next->operands[i].kind != OPERAND_IMMEDIATE)
            return false;
    next->operands[position] = load->operands[1];
    next->is_volatile = true;
    return true;
}

// `move` is a store or a send, which takes over the operation that makes its value.
static bool fold_destination(const AsmInstruction *producer, AsmInstruction *move) {
    const AsmOperand *data = &move->operands[1];
    if (!is_plain_move(move) || !opcode_info[producer->opcode].computes || producer->repeats ||
        producer->is_volatile || asm_addresses_memory(producer) || !asm_is_register(data) ||
        data->number != producer->operands[0].number || (move->guard && !only_computes(producer)))
        return false;
    bool stores = asm_addresses_memory(move) && !asm_is_vector(producer);
    bool sends = asm_is_vector(move) && producer->operands[3].kind != OPERAND_PREDICATE;
    for (int i = 1; i < OPERAND_COUNT; i++) // one iterator cannot step twice in an instruction
        sends &= producer->operands[i].kind != OPERAND_VECTOR ||
                 producer->operands[i].number != move->operands[0].number;
    if (!stores && !sends) return false;
    if (!on_same_line(producer, move) && move->operands[0].kind != OPERAND_MEMORY) return false;
    move->site = producer->site;
    move->opcode = producer->opcode;
    for (int i = 1; i < OPERAND_COUNT; i++) move->operands[i] = producer->operands[i];
    return true;
}

// Whether it works on constants, and on registers that nothing else reads.
static bool has_own_sources(const Combiner *combiner, const AsmInstruction *instruction) {
    for (int i = 1; i < OPERAND_COUNT; i++)
        if (asm_reads_register(instruction, i) &&
            combiner->counts[instruction->operands[i].number].reads > 1)
            return false;
    return !asm_addresses_memory(instruction);
}

// `select d = op(y, ...), y` becomes a copy of y, which is often free, and the operation under the
// predicate. The copy takes the place of `producer`.
static bool fold_choice(const Combiner *combiner, AsmInstruction *producer,
                        AsmInstruction *select) {
    if ((select->opcode != OP_SELECT16 && select->opcode != OP_SELECT32) ||
        !only_computes(producer) || select->guard || !asm_is_register(&select->operands[0]))
        return false;
    int position = position_reading(select, producer->operands[0].number);
    AsmOperand result = select->operands[0], other = select->operands[3 - position];
    if (!asm_is_register(&select->operands[position]) || !asm_is_register(&other) ||
        producer->operands[3].kind == OPERAND_PREDICATE)
        return false;
    bool is_last_use =
        combiner->counts[other.number].reads == 1 && has_own_sources(combiner, producer);
    if (!is_last_use && position_reading(producer, other.number) == UNSET) return false;
    AsmInstruction guarded = *producer;
    guarded.guard = 1 + select->operands[3].number;
    guarded.negated = position == 2;
    guarded.operands[0] = result;
    for (int i = 1; i < OPERAND_COUNT; i++)
        if (asm_names_register(&guarded.operands[i]) && guarded.operands[i].number == other.number)
            guarded.operands[i].number = result.number;
    *producer = (AsmInstruction){ir_move_opcode(asm_register_width(&result)),
                                 .operands = {result, other}, .site = select->site};
    *select = guarded;
    return true;
}

// A dot product can be read where it is, until the next one starts.
static void read_accumulator(Combiner *combiner) {
    int copy = UNSET;
    for (int i = 0; i < combiner->length; i++) {
        AsmInstruction *instruction = combiner->code[i];
        AsmOperand *operands = instruction->operands;
        bool restarts = operands[0].kind == OPERAND_ACCUMULATOR || instruction->opcode == OP_CALL;
        for (int k = 1; k < OPERAND_COUNT && !restarts; k++) {
            if (operands[k].kind != OPERAND_PAIR || operands[k].number != copy) continue;
            operands[k] = (AsmOperand){.kind = OPERAND_ACCUMULATOR};
            combiner->counts[copy].reads--;
        }
        if (restarts) copy = UNSET;
        if (instruction->opcode == OP_FSTDPAS) copy = operands[0].number;
    }
}

// A check of what was just loaded looks at memory instead, so that the load can still be folded.
static void check_before_loading(Combiner *combiner) {
    AsmInstruction **code = combiner->code;
    for (int i = 1; i < combiner->length; i++) {
        AsmInstruction *load = code[i - 1], *check = code[i];
        if (!opcode_is_check(check->opcode) || check->guard || !asm_is_move(load) ||
            !only_computes(load) || load->guard || !asm_addresses_memory(load) ||
            position_reading(check, load->operands[0].number) != 2)
            continue;
        count_operands(combiner->counts, check, -1);
        check->operands[2] = load->operands[1];
        count_operands(combiner->counts, check, +1);
        code[i - 1] = check;
        code[i] = load;
    }
}

static void drop_dead_code(Combiner *combiner) {
    for (int i = combiner->length - 1; i >= 0; i--) {
        const AsmInstruction *instruction = combiner->code[i];
        if (!only_computes(instruction) || !asm_is_register(&instruction->operands[0]) ||
            combiner->counts[instruction->operands[0].number].reads)
            continue;
        count_operands(combiner->counts, instruction, -1);
        combiner->code[i] = NULL;
    }
}

static void fold_sources(Combiner *combiner) {
    AsmInstruction **code = combiner->code;
    for (int i = combiner->length - 1; i >= 0; i--) { // so that no take has to pass a later one
        int reader = find_reader(combiner, i);
        if (reader == UNSET) continue;
        if (fold_source(code[i], code[reader]) ||
            (reader == i + 1 && fold_mapped_source(code[i], code[reader])))
            code[i] = NULL;
    }
}

// Whether it is the copy that fold_choice leaves. What it copies is best made there and then.
static bool opens_choice(const Combiner *combiner, int index) {
    const AsmInstruction *next = index + 1 < combiner->length ? combiner->code[index + 1] : NULL;
    return asm_is_copy(combiner->code[index]) && next && next->guard;
}

static void fold_results(Combiner *combiner) {
    AsmInstruction **code = combiner->code;
    for (int i = combiner->length - 1; i >= 0; i--) {
        AsmInstruction *producer = code[i];
        int reader = find_reader(combiner, i);
        if (reader == UNSET) continue;
        if (fold_destination(producer, code[reader])) {
            code[i] = NULL;
        } else if (fold_choice(combiner, producer, code[reader])) {
            combiner->counts[producer->operands[0].number].writes++;
            // The copy goes below the comparison, which may read what it copies.
            memmove(&code[i], &code[i + 1], (reader - i - 1) * sizeof *code);
            code[reader - 1] = producer;
        } else if (only_computes(producer) && opens_choice(combiner, reader)) {
            producer->operands[0] = code[reader]->operands[0];
            code[reader] = g_steal_pointer(&code[i]);
        }
    }
}

static void combine_block(Counts *counts, AsmBlock *block) {
    Combiner combiner = {counts, (AsmInstruction **)block->code->pdata, (int)block->code->len};
    read_accumulator(&combiner);
    check_before_loading(&combiner);
    drop_dead_code(&combiner);
    fold_sources(&combiner);
    fold_results(&combiner);
    asm_compact(block);
}

void combine_instructions(Assembly *assembly) {
    EACH (AsmRoutine, routine, assembly->routines) {
        g_autofree Counts *counts = g_new0(Counts, routine->register_count);
        EACH (AsmBlock, block, routine->blocks)
            EACH (AsmInstruction, instruction, block->code) count_operands(counts, instruction, 1);
        EACH (AsmBlock, block, routine->blocks) combine_block(counts, block);
    }
}
