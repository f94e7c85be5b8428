#include "compiler/tungsten/back/homes.h"

#include "compiler/tungsten/ir/effects.h"

enum { LONGEST_LIFE = 2000 }; // in instructions, that is searched for stores

typedef struct Candidate {
    const AsmInstruction *move;
    int writes;
    bool is_settled;
} Candidate;

struct Homes {
    const Life *lives;
    GPtrArray *code;       // by time
    Candidate *candidates; // by register
    GHashTable *walked;    // the storages that the routine's vector instructions write
    bool walks_anywhere;   // one of them, or an iterator, writes an array that `.base` moves
};

Homes *find_homes(Arena *arena, const AsmRoutine *routine, const Life *lives) {
    Homes *homes = ARENA_NEW(arena, Homes, 1);
    *homes = (Homes){lives, arena_list(arena), ARENA_NEW(arena, Candidate, routine->register_count),
                     .walked = arena_table(arena, NULL, NULL)};
    EACH (AsmBlock, block, routine->blocks) {
        EACH (AsmInstruction, instruction, block->code) {
            g_ptr_array_add(homes->code, instruction);
            if (!asm_is_register(instruction->operands)) continue;
            Candidate *candidate = &homes->candidates[instruction->operands[0].number];
            candidate->move = instruction;
            candidate->writes++;
        }
        EACH_VALUE (value, block->source) {
            if (value->op == IR_VECTOR)
                g_hash_table_add(homes->walked, value->vector->lanes[0].memory.storage);
            homes->walks_anywhere |= ir_has(value, TRAIT_DESCRIBED) && ir_is_barrier(value);
        }
    }
    return homes;
}

static bool may_overwrite(const Homes *homes, const AsmInstruction *instruction,
                          const AsmOperand *home, int words) {
    const Storage *storage = home->symbol;
    const AsmOperand *target = &instruction->operands[0];
    Opcode opcode = instruction->opcode;
    if (opcode == OP_CALL || opcode == OP_JOIN || opcode == OP_ACTVT || opcode == OP_YIELD ||
        opcode == OP_STDWDS || instruction->is_volatile)
        return true;
    if (target->kind == OPERAND_VECTOR)
        return homes->walks_anywhere || g_hash_table_contains(homes->walked, storage);
    if (!asm_is_addressed(target) || target->symbol != storage) return false;
    return target->kind != OPERAND_MEMORY ||
           words_overlap(0, words, (int16_t)(target->value - home->value), WIDTH_32);
}

// No iterator, parameter or other thread reaches it.
static bool has_one_name(const Storage *storage) {
    return storage && storage->kind == STORAGE_PLAIN && !storage->escapes && !storage->shared;
}

static bool is_home(const Homes *homes, const AsmInstruction *move, const Life *life) {
    const AsmOperand *source = &move->operands[1];
    if (!asm_is_move(move) || move->guard || move->repeats || move->is_volatile) return false;
    if (source->kind == OPERAND_IMMEDIATE) return true;
    if (source->kind != OPERAND_MEMORY || !has_one_name(source->symbol)) return false;
    int budget = LONGEST_LIFE;
    for (const Stretch *stretch = life->stretches; stretch; stretch = stretch->next)
        for (int i = stretch->from / 2; 2 * i + 1 < stretch->to; i++)
            if (--budget < 0 || may_overwrite(homes, homes->code->pdata[i], source, life->width))
                return false;
    return true;
}

const AsmInstruction *home_move(Homes *homes, int number) {
    Candidate *candidate = &homes->candidates[number];
    if (!candidate->is_settled &&
        (candidate->writes != 1 || !is_home(homes, candidate->move, &homes->lives[number])))
        candidate->move = NULL;
    candidate->is_settled = true;
    return candidate->move;
}
