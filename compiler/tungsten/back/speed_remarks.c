// Adds to each loop's remark what it costs and what limits it, from the code as it is placed.
#include "compiler/tungsten/back/assembly.h"
#include "compiler/tungsten/back/banks.h"
#include "compiler/tungsten/ir/loops.h"
#include "compiler/tungsten/vector/vectorise.h"

#define LIMITS(X)                                                                                  \
    X(BANKS, "two sources that start in one bank")                                                 \
    X(SOURCES, "three vector sources in one instruction")                                          \
    X(STRIDES, "its strides")                                                                      \
    X(REDUCTION, "a total that takes one element at a time")                                       \
    X(QUEUES, "its queues")                                                                        \
    X(MEMORY, "the reading of memory")                                                             \
    X(ARITHMETIC, "its arithmetic")                                                                \
    X(VECTORS, "its vectors")                                                                      \
    X(INSTRUCTIONS, "its scalar instructions")                                                     \
    X(STALLS, "waits for results")                                                                 \
    X(BRANCHES, "its branches")

typedef enum Limit {
#define X(name, text) LIMIT_##name,
    LIMITS(X) LIMIT_COUNT
#undef X
} Limit;

typedef struct Speed {
    double cycles[LIMIT_COUNT]; // by what they are owed to
    bool steps[MAX_STEPS];      // that have been counted, as unrolling makes copies
} Speed;

// A fault of the operands is named if it costs a fifth, since the user can fix it.
static void remark_on_speed(Module *module, Site *site, const Speed *speed, const char *unit) {
    static const char *const texts[] = {
#define X(name, text) text,
        LIMITS(X)
#undef X
    };
    double total = 0;
    Limit worst = 0, fixable = 0;
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++) {
        total += speed->cycles[limit];
        if (speed->cycles[limit] > speed->cycles[worst]) worst = limit;
        if (limit < LIMIT_QUEUES) fixable = worst;
    }
    char figure[G_ASCII_DTOSTR_BUF_SIZE];
    ir_remark(module, site, "%s; %s %s %s, limited by %s", site->remark,
              g_ascii_formatd(figure, sizeof figure, total < 1000 ? "%.3g" : "%.0f", total),
              total == 1 ? "cycle" : "cycles", unit,
              texts[5 * speed->cycles[fixable] >= total ? fixable : worst]);
}

// Improves the operands one way after another, and charges each with what that saves.
static void add_vector(const Module *module, const Value *value, Speed *speed) {
    Opcode opcode = value->vector->opcode;
    const OpcodeInfo *info = &opcode_info[opcode];
    Access accesses[OPERAND_COUNT];
    vector_accesses(module, value, accesses);
    int rate = vector_rate(opcode, accesses);
    for (Limit limit = 0; limit <= LIMIT_ARITHMETIC; limit++) {
        for (int i = 0; i < OPERAND_COUNT; i++) {
            Access *access = &accesses[i],
                   dense = {ACCESS_MEMORY, .stride = class_words(info->classes[i])};
            bool totals = !i && (access->kind == ACCESS_SCALAR ||
                                 (access->kind == ACCESS_MEMORY && !access->stride));
            if ((limit == LIMIT_STRIDES && access->kind == ACCESS_MEMORY && !totals) ||
                (limit == LIMIT_REDUCTION && totals) ||
                (limit == LIMIT_QUEUES && access->kind == ACCESS_QUEUE))
                *access = dense;
            if (i && (limit == LIMIT_MEMORY ||
                      (limit == LIMIT_SOURCES && i == 3 && accesses[1].kind && accesses[2].kind)))
                access->kind = ACCESS_SCALAR;
        }
        int improved = limit == LIMIT_ARITHMETIC
                           ? 0
                           : MIN(rate, vector_rate_with_clash(opcode, accesses, false));
        speed->cycles[limit] += (double)(rate - improved) / RATE_UNIT;
        rate = improved;
    }
}

static void describe_vectors(Module *module) {
    g_autoptr(GHashTable) speeds = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    EACH (Routine, routine, module->routines) {
        EACH_BLOCK (block, routine) {
            EACH_VALUE (value, block) {
                Site *nest = value->op == IR_VECTOR ? value->vector->nest : NULL;
                if (!nest) continue;
                Speed *speed = g_hash_table_lookup(speeds, nest);
                if (!speed) g_hash_table_insert(speeds, nest, speed = g_new0(Speed, 1));
                if (!speed->steps[value->vector->step]) add_vector(module, value, speed);
                speed->steps[value->vector->step] = true;
            }
        }
    }
    EACH (Site, site, module->remarked) {
        const Speed *speed = g_hash_table_lookup(speeds, site);
        if (speed) remark_on_speed(module, site, speed, "an element");
    }
}

// A vector whose length is known only at run time has its own remark.
static void add_block(const Module *module, const AsmBlock *block, double share, Speed *speed) {
    g_autofree Instruction *code = g_new(Instruction, block->code->len);
    for (int i = 0; i < (int)block->code->len; i++) {
        code[i] = asm_for_timing(block->code->pdata[i]);
        int cycles = issue_cycles(code, i), stall = stall_cycles(&code[i], cycles);
        bool jumps = code[i].opcode == OP_JNC || code[i].opcode == OP_JMP;
        speed->cycles[jumps ? LIMIT_BRANCHES : LIMIT_INSTRUCTIONS] += share * (cycles - stall);
        speed->cycles[LIMIT_STALLS] += share * stall;
    }
    EACH_VALUE (value, block->source) {
        Access accesses[OPERAND_COUNT];
        if (value->op != IR_VECTOR || !ir_is_constant(ir_arg(value, ARG_ELEMENTS)) ||
            !vector_accesses(module, value, accesses))
            continue;
        speed->cycles[LIMIT_VECTORS] +=
            share * vector_cycles(vector_rate(value->vector->opcode, accesses),
                                  ir_arg(value, ARG_ELEMENTS)->bits);
    }
}

// Each way of a branch is taken to be as likely as the other.
static void describe_loops(Module *module, const AsmRoutine *routine) {
    g_autofree Speed *speeds = g_new0(Speed, routine->source->blocks->len); // by first block
    EACH (AsmBlock, block, routine->blocks) {
        const Loop *loop = block->source->loop;
        if (!loop || !cfg_is_innermost(loop)) continue;
        double share = loop->latch && !cfg_dominates(block->source, loop->latch) ? 0.5 : 1;
        add_block(module, block, share / MAX(loop_site(loop)->copies, 1), &speeds[loop->first]);
    }
    // What an unrolled loop leaves over comes after it, in a loop with the same site.
    g_autoptr(GHashTable) described = g_hash_table_new(NULL, NULL);
    EACH_BLOCK (block, routine->source) {
        if (!cfg_is_header(block) || !cfg_is_innermost(block->loop)) continue;
        Site *site = loop_site(block->loop);
        if (site->remark && !site->is_vector && g_hash_table_add(described, site))
            remark_on_speed(module, site, &speeds[block->loop->first], "a round");
    }
}

void remark_on_speeds(Assembly *assembly) {
    describe_vectors(assembly->module);
    EACH (AsmRoutine, routine, assembly->routines) describe_loops(assembly->module, routine);
}
