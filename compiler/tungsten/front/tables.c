// How a local array gets its constant words: from the image if nothing writes it, else by stores.
#include "compiler/tungsten/front/checker.h"

// The size of the pieces that a table is stored in: its elements, where they are plain numbers.
static const Type *piece_type(const Variable *variable) {
    const Type *element = type_innermost(variable->type);
    return element->kind == TYPE_SCALAR && element->words <= 2 ? element : type_scalar(SCALAR_U16);
}

static void emit_pieces(Checker *checker, const Table *table, uint32_t from, uint32_t to) {
    const Type *piece = piece_type(table->variable);
    Span span = table->block->span;
    for (uint32_t at = from; at < to; at += piece->words) {
        uint32_t bits = at < table->count ? table->words[at] : 0;
        if (at + 1 < table->count) bits |= (uint32_t)table->words[at + 1] << 16;
        emit_assign(checker, place_new(checker, table->variable, piece, at),
                    expr_constant(checker, piece->scalar, bits, span), span);
    }
}

static void emit_copy_of_words(Checker *checker, const Table *table, uint32_t count) {
    const Type *piece = piece_type(table->variable);
    const Type *type = type_array(checker->arena, piece, count / piece->words, NULL);
    const char *name = arena_printf(checker->arena, "%s.initial", table->variable->name);
    Variable *source = variable_new(checker, name, table->block->span, type);
    source->initial = table->words;
    source->initial_words = count;
    emit(checker, STMT_DECLARE, source->span)->variable = source;
    Stmt *copy = emit(checker, STMT_COPY, source->span);
    copy->copy.to = place_new(checker, table->variable, type, 0);
    copy->copy.from = place_whole(checker, source);
}

static void emit_zeros(Checker *checker, const Table *table, uint32_t from) {
    const Type *piece = piece_type(table->variable);
    Span span = table->block->span;
    uint32_t count = (table->variable->type->words - from) / piece->words;
    Stmt *loop = emit(checker, STMT_LOOP, span);
    loop->loop.index = variable_new(checker, "element.", span, type_scalar(SCALAR_XP));
    loop->loop.lower = expr_constant(checker, SCALAR_XP, 0, span);
    loop->loop.upper = expr_constant(checker, SCALAR_XP, count, span);
    Subscript subscript = {expr_load(checker, place_whole(checker, loop->loop.index), span),
                           piece->words, count};
    Place *element = place_new(checker, table->variable, piece, from);
    element->subscript_count = 1;
    element->subscripts = arena_copy(checker->arena, &subscript, sizeof subscript);
    begin_list(checker, &loop->loop.body);
    emit_assign(checker, element, expr_constant(checker, piece->scalar, 0, span), span);
}

static void finish_table(Checker *checker, const Table *table) {
    Variable *variable = table->variable;
    uint32_t count = table->count, words = variable->type->words;
    if (!variable->written && !variable->address_taken && variable->address == UNSET) {
        variable->initial = table->words;
        variable->initial_words = count;
        return;
    }
    variable->written = true;
    while (count && !table->words[count - 1]) count--;
    count += count % piece_type(variable)->words;
    checker->context = table->context;
    begin_list(checker, &table->block->block.body);
    if (count <= FEW_WORDS)
        emit_pieces(checker, table, 0, count);
    else
        emit_copy_of_words(checker, table, count);
    if (words - count <= FEW_WORDS)
        emit_pieces(checker, table, count, words);
    else
        emit_zeros(checker, table, count);
}

void finish_tables(Checker *checker) {
    EACH (Table, table, checker->tables) finish_table(checker, table);
}
