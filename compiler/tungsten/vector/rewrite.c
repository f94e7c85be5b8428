// Puts a nest's steps in its place.
#include "compiler/tungsten/vector/nest.h"

// Whether a level goes on in each operand where the one inside it ends.
static bool continues(const VectorNest *nest, const VectorStep *step, int level) {
    int inner = nest->levels[level - 1].extent;
    for (const StepOperand *operand = step->operands; operand < step->operands + OPERAND_COUNT;
         operand++) {
        const AccessPattern *pattern = operand->pattern;
        if (operand->kind != VECTOR_MEMORY || !pattern) continue;
        if (!pattern_is_known(nest, pattern) ||
            pattern->strides[level] != (int64_t)pattern->strides[level - 1] * inner)
            return false;
    }
    return true;
}

int step_rank(const VectorNest *nest, const VectorStep *step) {
    int rank = 1;
    for (int level = 1; level < nest->depth; level++) rank += !continues(nest, step, level);
    return rank;
}

typedef struct Rewriter {
    VectorNest *nest;
    Site *site;
    Builder builder;
    Value *extents[MAX_LEVELS], *count;
} Rewriter;

static Storage *buffer_for(Rewriter *rewriter, const VectorStep *producer) {
    VectorNest *nest = rewriter->nest;
    while ((int)nest->buffers->len <= producer->buffer)
        g_ptr_array_add(nest->buffers, ir_storage_new(nest->module, "__buffer", 2, NULL));
    uint32_t elements = nest->strip ? nest->strip : nest->levels[nest->depth - 1].most;
    for (int level = 0; level + 1 < nest->depth; level++) elements *= nest->levels[level].extent;
    Storage *buffer = nest->buffers->pdata[producer->buffer];
    uint32_t words = MAX(buffer->words, elements * producer->origin->width);
    *nest->spare_words -= (int)(words - buffer->words);
    buffer->words = words;
    return buffer;
}

static void fill_operand(Rewriter *rewriter, const VectorStep *step, int position, Value *vector) {
    const StepOperand *operand = &step->operands[position];
    VectorOperand *target = &vector->vector->operands[position];
    Value **arg = &vector->args[ARG_OPERANDS + position];
    target->kind = operand->kind;
    if (operand->kind == VECTOR_CHANNEL) {
        target->channel = operand->value->channel;
        target->control = operand->value->control;
    } else if (operand->pattern) {
        target->memory = operand->pattern->access->memory;
        *arg = ir_arg(operand->pattern->access, 0);
    } else if (operand->kind == VECTOR_MEMORY) {
        target->memory.storage = buffer_for(rewriter, position ? operand->producer : step);
    } else if (operand->value) {
        *arg = operand->value;
    }
}

static void fill_walks(Rewriter *rewriter, const VectorStep *step, Value *vector) {
    Builder *builder = &rewriter->builder;
    Value **extents = &vector->args[ARG_EXTENTS], *inside = ir_word(builder, 1);
    int rank = 0;
    for (int level = 0; level < rewriter->nest->depth; level++) {
        Value *extent = rewriter->extents[level];
        if (level && continues(rewriter->nest, step, level)) {
            extents[rank - 1] = ir_binary(builder, OP_IMUL16, extents[rank - 1], extent);
        } else {
            for (int i = 0; i < OPERAND_COUNT; i++) {
                const StepOperand *operand = &step->operands[i];
                if (operand->kind != VECTOR_MEMORY) continue;
                vector->args[ARG_STRIDES + i * MAX_RANK + rank] =
                    operand->pattern
                        ? pattern_stride(rewriter->nest, builder, operand->pattern, level)
                        : inside;
            }
            extents[rank++] = extent;
        }
        inside = ir_binary(builder, OP_IMUL16, inside, extent);
    }
    vector->vector->rank = rank;
}

// A report of a wait names the line of the transfer, or the loop's if there are two such lines.
static Site *site_of(const VectorNest *nest, const VectorStep *step) {
    Site *site = NULL;
    for (const StepOperand *operand = step->operands; operand < step->operands + OPERAND_COUNT;
         operand++) {
        if (operand->kind != VECTOR_CHANNEL) continue;
        if (site && !ir_same_line(site, operand->value->site)) return nest->body->last->site;
        site = operand->value->site;
    }
    if (site) return site;
    bool operates =
        ir_computes(step->origin) && step->opcode != ir_move_opcode(step->origin->width);
    return (operates || !step->sink ? step->origin : step->sink)->site;
}

static void emit_step(Rewriter *rewriter, const VectorStep *step) {
    Builder *builder = &rewriter->builder;
    builder->site = site_of(rewriter->nest, step);
    Value *vector = ir_vector(builder, step->opcode);
    vector->vector->nest = rewriter->site;
    vector->vector->step = (int)(step - rewriter->nest->steps);
    Builder after = *builder;
    builder->before = vector;
    vector->args[ARG_ELEMENTS] = rewriter->count;
    for (int i = 0; i < OPERAND_COUNT; i++) fill_operand(rewriter, step, i, vector);
    fill_walks(rewriter, step, vector);
    *builder = after;
    if (step->operands[0].kind != VECTOR_SCALAR) return;
    vector->width = step->origin->width;
    ir_replace(step->origin, vector);
    if (step->sink) ir_move(step->sink, builder->block, builder->before);
}

// The outermost loop stays, but each round does many. Returns how many.
static Value *strip_mine(VectorNest *nest) {
    const Level *level = &nest->levels[nest->depth - 1];
    LoopCounter counter = level->counter;
    Block *header = level->loop->header;
    Value *branch = level->loop->latch->last;
    Builder builder = {nest->module, nest->routine, header, header->last, branch->site};
    Value *rounds = ir_binary(&builder, OP_SUB16, counter.upper, counter.index);
    if (nest->strip == STRIP_IF_NEEDED) {
        LoopCounter inner = nest->levels[0].counter;
        Value *row = ir_binary(&builder, OP_SUB16, inner.upper, inner.lower);
        Value *fits = ir_binary(&builder, OP_LTEU32, ir_binary(&builder, OP_IMUL16UD, row, rounds),
                                ir_constant(nest->module, WIDTH_32, MOST_ELEMENTS));
        rounds = ir_select(&builder, fits, rounds, ir_word(&builder, 1));
    } else if (level->extent != UNKNOWN_EXTENT && level->extent % nest->strip == 0) {
        rounds = ir_word(&builder, nest->strip);
    } else {
        rounds = ir_binary(&builder, OP_MINU16, rounds, ir_word(&builder, nest->strip));
    }
    return rounds;
}

static void close_strip(VectorNest *nest, Value *rounds) {
    const Level *level = &nest->levels[nest->depth - 1];
    Value *branch = level->loop->latch->last, *index = level->counter.index;
    Builder builder = ir_before(nest->module, nest->routine, branch);
    Value *next = ir_binary(&builder, OP_ADD16, index, rounds);
    set_next_value(level->loop, index, next);
    branch->args[0] = ir_binary(&builder, OP_LT16, next, level->counter.upper);
    branch->counted = false;
}

static void cut_loop(const Level *level) {
    Block *header = level->loop->header, *latch = level->loop->latch;
    cfg_unlink(latch, header);
    if (level->counter.upper) return;
    ir_remove(header->predecessors[0]->last->previous); // the transfer is endless in itself
    latch->last->op = IR_RETURN;
}

Value *level_extent(const VectorNest *nest, Builder *builder, int level, Value *rounds) {
    LoopCounter counter = nest->levels[level].counter;
    if (level == nest->depth - 1 && rounds) return rounds;
    return counter.upper ? ir_binary(builder, OP_SUB16, counter.upper, counter.lower)
                         : ir_word(builder, 1);
}

static void find_extents(Rewriter *rewriter, Value *rounds) {
    const VectorNest *nest = rewriter->nest;
    Builder *builder = &rewriter->builder;
    rewriter->count = ir_word(builder, 1);
    for (int level = 0; level < nest->depth; level++) {
        Value *extent = rewriter->extents[level] = level_extent(nest, builder, level, rounds);
        rewriter->count = ir_binary(builder, OP_IMUL16, extent, rewriter->count);
    }
    if (is_endless(nest)) rewriter->count = ir_word(builder, ENDLESS_LENGTH);
}

void rewrite_nest(VectorNest *nest) {
    g_autoptr(GPtrArray) replaced = g_ptr_array_new();
    EACH_VALUE (value, nest->body)
        if (value->op != IR_PHI && value != nest->body->last &&
            (variation_of(nest, value) >= STREAMED || value->op == IR_PUT))
            g_ptr_array_add(replaced, value);

    Value *rounds = nest->strip ? strip_mine(nest) : NULL;
    widen_checks(nest, rounds);
    Rewriter rewriter = {nest, loop_site(outermost(nest)),
                         .builder = ir_before(nest->module, nest->routine, nest->body->last)};
    find_extents(&rewriter, rounds);
    for (const VectorStep *step = nest->steps; step < nest->steps + nest->step_count; step++) {
        if (!step->is_redundant) emit_step(&rewriter, step);
        if (step->operands[0].kind == VECTOR_SCALAR) g_ptr_array_remove_fast(replaced, step->sink);
    }
    EACH (Value, value, replaced)
        if (value->block) ir_remove(value);
    if (rounds) close_strip(nest, rounds);
    for (int level = 0; level < nest->depth - (rounds != NULL); level++)
        cut_loop(&nest->levels[level]);
}
