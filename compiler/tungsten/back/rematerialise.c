#include "compiler/tungsten/back/rematerialise.h"

#include "compiler/tungsten/ir/effects.h"

enum { LONGEST_RANGE = 2000 }; // in instructions, that is searched for stores

typedef struct Candidate {
    const AsmInstruction *move;
    int writes;
    bool is_settled;
} Candidate;

struct Rematerialiser {
    const LiveRange *ranges;
    GPtrArray *code;       // by time
    Candidate *candidates; // by register
    GHashTable *walked;    // the storages that the routine's vector instructions write
    bool walks_anywhere;   // one of them, or an iterator, writes an array that `.base` moves
};

Rematerialiser *rematerialiser_new(Arena *arena, const AsmRoutine *routine,
                                   const LiveRange *ranges) {
    Rematerialiser *remat = ARENA_NEW(arena, Rematerialiser, 1);
    *remat = (Rematerialiser){ranges, arena_list(arena),
                              ARENA_NEW(arena, Candidate, routine->register_count),
                              .walked = arena_table(arena, NULL, NULL)};
    EACH (AsmBlock, block, routine->blocks) {
        EACH (AsmInstruction, instruction, block->code) {
            g_ptr_array_add(remat->code, instruction);
            if (!asm_is_register(instruction->operands)) continue;
            Candidate *candidate = &remat->candidates[instruction->operands[0].number];
            candidate->move = instruction;
            candidate->writes++;
        }
        EACH_VALUE (value, block->source) {
            if (value->op == IR_VECTOR)
                g_hash_table_add(remat->walked, value->vector->operands[0].memory.storage);
            remat->walks_anywhere |= ir_has(value, TRAIT_USES_DESCRIPTOR) && ir_is_barrier(value);
        }
    }
    return remat;
}

static bool may_overwrite(const Rematerialiser *remat, const AsmInstruction *instruction,
                          const AsmOperand *source, int words) {
    const Storage *storage = source->symbol;
    const AsmOperand *target = &instruction->operands[0];
    Opcode opcode = instruction->opcode;
    if (opcode == OP_CALL || opcode == OP_JOIN || opcode == OP_ACTVT || opcode == OP_YIELD ||
        opcode == OP_STDWDS || instruction->is_volatile)
        return true;
    if (target->kind == OPERAND_VECTOR)
        return remat->walks_anywhere || g_hash_table_contains(remat->walked, storage);
    if (!asm_is_addressed(target) || target->symbol != storage) return false;
    return target->kind != OPERAND_MEMORY ||
           words_overlap(0, words, (int16_t)(target->value - source->value), WIDTH_32);
}

// No iterator, parameter or other thread reaches it.
static bool has_one_name(const Storage *storage) {
    return storage && storage->kind == STORAGE_PLAIN && !storage->escapes && !storage->shared;
}

static bool can_rematerialise(const Rematerialiser *remat, const AsmInstruction *move,
                              const LiveRange *range) {
    const AsmOperand *source = &move->operands[1];
    if (!asm_is_move(move) || move->guard || move->repeats || move->is_volatile) return false;
    if (source->kind == OPERAND_IMMEDIATE) return true;
    if (source->kind != OPERAND_MEMORY || !has_one_name(source->symbol)) return false;
    int budget = LONGEST_RANGE;
    for (const LiveSegment *segment = range->segments; segment; segment = segment->next)
        for (int i = segment->from / 2; 2 * i + 1 < segment->to; i++)
            if (--budget < 0 || may_overwrite(remat, remat->code->pdata[i], source, range->width))
                return false;
    return true;
}

const AsmInstruction *rematerialising_move(Rematerialiser *remat, int number) {
    Candidate *candidate = &remat->candidates[number];
    if (!candidate->is_settled &&
        (candidate->writes != 1 ||
         !can_rematerialise(remat, candidate->move, &remat->ranges[number])))
        candidate->move = NULL;
    candidate->is_settled = true;
    return candidate->move;
}
