// Variables, elements and members: all that can be loaded or stored.
#include "compiler/tungsten/front/check/checker.h"

static const Place *check_variable(Checker *checker, Node *node) {
    DeclarationKind kind = node->declaration ? node->declaration->kind : DECLARED_NOTHING;
    if (kind != DECLARED_VARIABLE && kind != DECLARED_TABLE && kind != DECLARED_INDEX) {
        report_misuse(checker, node, "a variable");
        return NULL;
    }
    Variable *variable = node->declaration->variable;
    return variable ? place_whole(checker, variable) : NULL;
}

static const Expr *check_subscript(Checker *checker, Node *node) {
    RValue value = check_value(checker, node, SCALAR_XP);
    if (value.kind != VALUE_ERROR && is_float(value.type)) {
        diag_error(checker->diagnostics, node->span, "a subscript must be an integer");
        diag_hint(checker->diagnostics, "cast it: '(xp)...'");
        return NULL;
    }
    if (checker->options->check && value.kind == VALUE_COMPUTED && is_wide(value.type) &&
        is_number(value.type))
        return expr_narrow(checker, value.expr, "the subscript");
    return value_as(checker, value, value.type == SCALAR_U16 ? SCALAR_U16 : SCALAR_XP);
}

static const Place *check_element(Checker *checker, Node *node) {
    if (!node->right) {
        diag_error(checker->diagnostics, node->span, "expected a variable here");
        return NULL;
    }
    const Place *array = check_place(checker, node->left);
    const Expr *index = check_subscript(checker, node->right);
    if (!array || !index) return NULL;
    if (array->type->kind != TYPE_ARRAY) {
        diag_error(checker->diagnostics, node->left->span, "this is %s, not an array",
                   type_name(checker->arena, array->type));
        return NULL;
    }
    Place *element = arena_copy(checker->arena, array, sizeof *array);
    element->type = array->type->array.element;
    Subscript subscript = {index, element->type->words, array->type->array.extent};
    if (index->kind == EXPR_CONSTANT && index->bits < subscript.extent) {
        element->offset += index->bits * subscript.stride;
        return element;
    }
    if (index->kind == EXPR_CONSTANT)
        warn_of_subscript(checker, array, node->right,
                          index->type == SCALAR_XP ? (int16_t)index->bits : (int)index->bits);
    Subscript *subscripts = ARENA_NEW(checker->arena, Subscript, ++element->subscript_count);
    for (int i = 0; i < array->subscript_count; i++) subscripts[i] = array->subscripts[i];
    subscripts[array->subscript_count] = subscript;
    element->subscripts = subscripts;
    return element;
}

const Member *find_member(Checker *checker, const Type *type, const Node *node) {
    int count = type->kind == TYPE_RECORD ? type->record.member_count : 0;
    for (int i = 0; i < count; i++)
        if (type->record.members[i].name == node->name->text) return &type->record.members[i];
    diag_error(checker->diagnostics, node->span, "%s has no member '%s'",
               type_name(checker->arena, type), node->name->text);
    Suggestion suggestion = {.wanted = node->name->text};
    for (int i = 0; i < count; i++) suggestion_offer(&suggestion, type->record.members[i].name);
    if (type->kind == TYPE_ARRAY) suggestion_offer(&suggestion, "base");
    diag_suggest(checker->diagnostics, &suggestion);
    return NULL;
}

const Place *select_member(Checker *checker, const Place *record, Node *node) {
    const Member *member = record ? find_member(checker, record->type, node) : NULL;
    if (!member) return NULL;
    Place *place = arena_copy(checker->arena, record, sizeof *record);
    place->type = member->type;
    place->offset += member->offset;
    return place;
}

const Place *check_place(Checker *checker, Node *node) {
    switch (node->kind) {
    case NODE_INDEX: return check_element(checker, node);
    case NODE_MEMBER: return select_member(checker, check_place(checker, node->operand), node);
    case NODE_NAME: return check_variable(checker, node);
    default: diag_error(checker->diagnostics, node->span, "expected a variable here"); return NULL;
    }
}

void mark_written(Checker *checker, const Variable *variable) {
    mutable_variable(checker, variable)->written = true;
    if (variable->owner != current_function(checker) || variable->by_reference ||
        variable->rebased || variable->overlays || variable->address != UNSET)
        checker->context.instance->function.has_side_effects = true;
}

void mark_base_read(Checker *checker, const Variable *variable) {
    mutable_variable(checker, variable)->address_taken = true;
    mutable_variable(checker, variable_root(variable))->base_is_read = true;
}

bool require_writable(Checker *checker, const Node *place) {
    const Node *root = place;
    while (root->kind == NODE_INDEX || root->kind == NODE_MEMBER) root = root->children[0];
    const Declaration *declaration = root->kind == NODE_NAME ? root->declaration : NULL;
    if (!declaration ||
        (declaration->kind != DECLARED_INDEX && declaration->kind != DECLARED_TABLE &&
         declaration->kind != DECLARED_CONST && declaration->kind != DECLARED_PARAM))
        return true;
    diag_error(checker->diagnostics, place->span, "'%s' is %s, and cannot be changed",
               root->name->text, declaration_kind_name(declaration->kind));
    diag_note(checker->diagnostics, declaration->node->span, "it is declared here");
    return false;
}

const Place *evaluate_subscripts(Checker *checker, const Place *place) {
    Place *evaluated = arena_copy(checker->arena, place, sizeof *place);
    Subscript *subscripts =
        arena_copy(checker->arena, place->subscripts, place->subscript_count * sizeof *subscripts);
    for (int i = 0; i < place->subscript_count; i++) {
        const Expr *index = subscripts[i].index;
        const Place *kept =
            place_whole(checker, temporary_new(checker, "subscript.", index->span, index->type));
        emit_assign(checker, kept, index, index->span);
        subscripts[i].index = expr_load(checker, kept, index->span);
    }
    evaluated->subscripts = subscripts;
    return evaluated;
}
