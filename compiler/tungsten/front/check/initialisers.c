// Initial values. Those that are constant go into the image where they can; the rest are stores.
#include "compiler/tungsten/front/check/checker.h"

static const Expr *check_half(Checker *checker, Node *field) {
    RValue half = check_value(checker, field->operand, SCALAR_U16);
    return value_as(checker, value_as_bits(half), SCALAR_U16);
}

static RValue join_halves(Checker *checker, Node *list) {
    Node *fields = list->items;
    if (node_count(fields) != 2 || fields->name || fields->next->name) {
        diag_error(checker->diagnostics, list->span, "a wv is two halves: '{low, high}'");
        return ERROR_VALUE;
    }
    const Expr *low = check_half(checker, fields);
    const Expr *high = check_half(checker, fields->next);
    if (!low || !high) return ERROR_VALUE;
    if (low->kind == EXPR_CONSTANT && high->kind == EXPR_CONSTANT)
        return value_computed(
            expr_constant(checker, SCALAR_WV, low->bits | high->bits << 16, list->span), list);
    high = expr_operation(checker, OPERATOR_SHIFT_LEFT, list->span,
                          expr_convert(checker, high, SCALAR_U32),
                          expr_constant(checker, SCALAR_U16, 16, list->span), NULL);
    const Expr *both = expr_operation(checker, OPERATOR_OR, list->span,
                                      expr_convert(checker, low, SCALAR_U32), high, NULL);
    return value_computed(expr_bitcast(checker, both, SCALAR_WV), list);
}

RValue check_scalar_initialiser(Checker *checker, Node *initialiser, ScalarType type) {
    if (initialiser->kind == NODE_LIST && type == SCALAR_WV)
        return join_halves(checker, initialiser);
    if (initialiser->kind == NODE_LIST && !initialiser->items->next && !initialiser->items->name)
        initialiser = initialiser->items->operand;
    return check_value(checker, initialiser, type);
}

static void set_word(GArray *words, uint32_t offset, uint16_t word) {
    if (offset >= words->len) g_array_set_size(words, offset + 1);
    g_array_index(words, uint16_t, offset) = word;
}

static void fill_scalar(Checker *checker, GArray *words, const Place *place, Node *node) {
    ScalarType type = place->type->scalar;
    const Expr *value = value_as(checker, check_scalar_initialiser(checker, node, type), type);
    if (!value) return;
    if (value->kind == EXPR_CONSTANT) {
        set_word(words, place->offset, value->bits);
        if (is_wide(type)) set_word(words, place->offset + 1, value->bits >> 16);
    } else {
        mark_written(checker, place->variable);
        emit_assign(checker, place, value, node->span);
    }
}

static uint32_t part_count(const Type *type) {
    if (type->kind == TYPE_ARRAY) return type->words ? type->array.extent : 0;
    return type->record.is_union ? 1 : type->record.member_count;
}

static Place part_of(const Place *whole, uint32_t index) {
    const Type *type = whole->type;
    Place part = *whole;
    part.type = type->kind == TYPE_ARRAY ? type->array.element : type->record.members[index].type;
    part.offset +=
        type->kind == TYPE_ARRAY ? index * part.type->words : type->record.members[index].offset;
    return part;
}

static void fill_list(Checker *checker, GArray *words, const Place *place, Node *list);

// Fills a place from the fields, and gives those that are left. As in C, the braces of an inner
// array or record may be left out.
static Node *fill_from(Checker *checker, GArray *words, Place place, Node *field) {
    if (!enter(checker, field)) return NULL;
    Node *rest = field;
    if (place.type->kind == TYPE_SCALAR) {
        fill_scalar(checker, words, arena_copy(checker->arena, &place, sizeof place),
                    field->operand);
        rest = field->next;
    } else if (field->operand->kind == NODE_LIST) {
        fill_list(checker, words, &place, field->operand);
        rest = field->next;
    } else {
        for (uint32_t i = 0; i < part_count(place.type) && rest && (rest == field || !rest->name);
             i++)
            rest = fill_from(checker, words, part_of(&place, i), rest);
    }
    leave(checker);
    return rest;
}

static void fill_list(Checker *checker, GArray *words, const Place *place, Node *list) {
    Node *field = list->items;
    for (uint32_t index = 0; field; index++) {
        if (field->name) {
            const Member *member = find_member(checker, place->type, field);
            if (!member) return;
            index = member - place->type->record.members;
        } else if (index >= part_count(place->type)) {
            break;
        }
        Node *rest = fill_from(checker, words, part_of(place, index), field);
        if (rest == field && field->name) break;
        field = rest;
    }
    if (field)
        diag_error(checker->diagnostics, field->span, "too many values for %s",
                   type_name(checker->arena, place->type));
}

static void fill(Checker *checker, Variable *variable, Node *declarator) {
    Node *initialiser = declarator->initialiser;
    g_autoptr(GArray) words = g_array_new(false, true, sizeof(uint16_t));
    Stmt *block = variable->file_level ? NULL : emit(checker, STMT_BLOCK, initialiser->span);
    const Stmt **stores = checker->context.tail;
    const Place *whole = place_whole(checker, variable);
    if (variable->type->kind == TYPE_SCALAR)
        fill_scalar(checker, words, whole, initialiser);
    else
        fill_list(checker, words, whole, initialiser);
    const char *unmodelled =
        unmodelled_register(variable->address, (int)variable->type->words, true);
    if (unmodelled)
        diag_error(checker->diagnostics, initialiser->span,
                   "this would set %s: that is not simulated", unmodelled);
    // The words that a short list leaves out are zeros, also in registers that start otherwise.
    if (!block && variable->address >= MAPPED_FIRST && words->len)
        g_array_set_size(words, variable->type->words);

    checker->nodes += (int)words->len / FEW_WORDS;
    LocalTable table = {variable, checker->context, block,
                        arena_copy(checker->arena, words->data, words->len * sizeof(uint16_t)),
                        words->len};
    Initialisation init = {variable,
                           declarator->span,
                           (int)checker->initialisations->len,
                           table.words,
                           table.count,
                           .is_table = declarator->declaration->kind == DECLARED_TABLE,
                           .is_computed = checker->context.tail != stores};
    if (init.is_table || !block)
        g_ptr_array_add(checker->initialisations, arena_copy(checker->arena, &init, sizeof init));
    else if (variable->overlays || variable->address != UNSET)
        variable->written = true;
    if (block) {
        g_ptr_array_add(checker->tables, arena_copy(checker->arena, &table, sizeof table));
    } else {
        variable->initial = table.words;
        variable->initial_words = table.count;
    }
}

void check_initialiser(Checker *checker, Variable *variable, Node *declarator) {
    Node *initialiser = declarator->initialiser;
    bool is_scalar = variable->type->kind == TYPE_SCALAR;
    if (is_scalar ? variable->exported : initialiser->kind == NODE_LIST) {
        fill(checker, variable, declarator);
        return;
    }
    mark_written(checker, variable);
    const Place *whole = place_whole(checker, variable);
    Span span = span_join(variable->span, initialiser->span);
    if (is_scalar)
        emit_store(checker, whole,
                   check_scalar_initialiser(checker, initialiser, variable->type->scalar), span);
    else
        check_copy(checker, whole, initialiser, span);
}

// How a local array gets its constant words: from the image if nothing writes it, else by stores.

// The size of the pieces that a table is stored in: its elements, where they are plain numbers.
static const Type *piece_type(const Variable *variable) {
    const Type *element = type_innermost(variable->type);
    return element->kind == TYPE_SCALAR && element->words <= 2 ? element : type_scalar(SCALAR_U16);
}

static void emit_pieces(Checker *checker, const LocalTable *table, uint32_t from, uint32_t to) {
    const Type *piece = piece_type(table->variable);
    Span span = table->block->span;
    for (uint32_t at = from; at < to; at += piece->words) {
        uint32_t bits = at < table->count ? table->words[at] : 0;
        if (at + 1 < table->count) bits |= (uint32_t)table->words[at + 1] << 16;
        emit_assign(checker, place_new(checker, table->variable, piece, at),
                    expr_constant(checker, piece->scalar, bits, span), span);
    }
}

static void emit_copy_of_words(Checker *checker, const LocalTable *table, uint32_t count) {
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

static void emit_zeros(Checker *checker, const LocalTable *table, uint32_t from) {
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

static void finish_table(Checker *checker, const LocalTable *table) {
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
    EACH (LocalTable, table, checker->tables) finish_table(checker, table);
}
