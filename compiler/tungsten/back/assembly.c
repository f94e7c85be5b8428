#include "compiler/tungsten/back/assembly.h"

bool asm_addresses_memory(const AsmInstruction *instruction) {
    for (int i = 0; i < OPERAND_COUNT; i++)
        if (asm_is_addressed(&instruction->operands[i])) return true;
    return false;
}

bool asm_is_vector(const AsmInstruction *instruction) {
    for (int i = 0; i < OPERAND_COUNT; i++)
        if (instruction->operands[i].kind == OPERAND_VECTOR) return true;
    return false;
}

bool asm_is_ordinary(const AsmInstruction *instruction) {
    const OpcodeInfo *info = &opcode_info[instruction->opcode];
    return info->computes && !info->divides && !instruction->is_volatile &&
           !asm_is_vector(instruction);
}

bool asm_is_copy(const AsmInstruction *instruction) {
    return asm_is_move(instruction) && !instruction->guard &&
           asm_is_register(&instruction->operands[0]) && asm_is_register(&instruction->operands[1]);
}

Instruction asm_for_timing(const AsmInstruction *instruction) {
    Instruction timed = {.opcode = instruction->opcode, .guard = instruction->guard};
    for (int i = 0; i < OPERAND_COUNT; i++) {
        const AsmOperand *operand = &instruction->operands[i];
        bool is_descriptor = operand->kind == OPERAND_DSR || operand->kind == OPERAND_VECTOR;
        timed.operands[i] =
            is_descriptor ? (Operand){operand->kind, operand->number, 0}
                          : (Operand){operand->kind, operand->symbol ? operand->symbol->id : 0,
                                      (uint32_t)operand->number << 16 ^ operand->value};
    }
    return timed;
}

AsmInstruction *asm_new(Assembly *assembly, Opcode opcode, const Site *site) {
    AsmInstruction *instruction = ARENA_NEW(assembly->module->arena, AsmInstruction, 1);
    instruction->opcode = opcode;
    instruction->site = site;
    return instruction;
}

AsmInstruction *asm_move(Assembly *assembly, Width width, AsmOperand to, AsmOperand from,
                         const Site *site) {
    AsmInstruction *move = asm_new(assembly, ir_move_opcode(width), site);
    move->operands[0] = to;
    move->operands[1] = from;
    return move;
}

void asm_compact(AsmBlock *block) {
    int count = 0;
    EACH (AsmInstruction, instruction, block->code)
        if (instruction) block->code->pdata[count++] = instruction;
    g_ptr_array_set_size(block->code, count);
}

bool code_is_past_memory(const Assembly *assembly) {
    const Module *module = assembly->module;
    return module->options->check || (module->optimises_size && module->program->probe_count);
}

bool has_room_for_code(const Assembly *assembly) {
    uint32_t origin = code_is_past_memory(assembly) ? CHECKED_CODE_FIRST : 0;
    return origin + assembly->code_count * INSTRUCTION_WORDS <= code_limit(origin);
}

bool code_may_fit(Assembly *assembly) {
    assembly->code_count = 0;
    EACH (AsmRoutine, routine, assembly->routines)
        EACH (AsmBlock, block, routine->blocks) {
            assembly->code_count += block->exit.guard != 0;
            EACH (AsmInstruction, instruction, block->code)
                assembly->code_count += !asm_is_copy(instruction);
        }
    return has_room_for_code(assembly);
}
