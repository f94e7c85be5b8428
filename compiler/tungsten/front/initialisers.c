// Initial values. Those that are constant go into the image where they can; the rest are stores.
#include "compiler/tungsten/front/checker.h"

static const Expr *check_half(Checker *checker, Node *field) {
    Value half = check_value(checker, field->operand, SCALAR_U16);
    return value_as(checker, value_as_bits(half), SCALAR_U16);
}

static Value join_halves(Checker *checker, Node *list) {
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

Value check_scalar_initialiser(Checker *checker, Node *initialiser, ScalarType type) {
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
    Table table = {variable, checker->context, block,
                   arena_copy(checker->arena, words->data, words->len * sizeof(uint16_t)),
                   words->len};
    Promise promise = {variable,
                       declarator->span,
                       (int)checker->promises->len,
                       table.words,
                       table.count,
                       .is_table = declarator->declaration->kind == DECLARED_TABLE,
                       .is_computed = checker->context.tail != stores};
    if (promise.is_table || !block)
        g_ptr_array_add(checker->promises, arena_copy(checker->arena, &promise, sizeof promise));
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
