// Types as the source writes them: names, dimensions and records.
#include "compiler/tungsten/front/check/checker.h"

static const Type *within_depth(Checker *checker, const Type *type, Span span) {
    if (type->depth <= MAX_TYPE_DEPTH) return type;
    diag_error(checker->diagnostics, span, "this type is nested deeper than the limit of %d",
               MAX_TYPE_DEPTH);
    return NULL;
}

static bool check_extent(Checker *checker, Node *dimension, bool may_be_open, int *extent) {
    if (dimension->operand)
        return check_integer(checker, dimension->operand, "a dimension", 0, UINT16_MAX, extent);
    return may_be_open ||
           diag_error(
               checker->diagnostics, dimension->span,
               "give this dimension its extent: only a function's parameter may leave one open");
}

const Type *check_dimensions(Checker *checker, const Type *element, Node *dimensions,
                             bool may_be_open) {
    int room = MAX_ARRAY_RANK, count = 0;
    for (const Type *inner = element; inner && inner->kind == TYPE_ARRAY;
         inner = inner->array.element)
        room--;
    const Node *nodes[MAX_ARRAY_RANK];
    int extents[MAX_ARRAY_RANK] = {0};
    EACH_NODE (node, dimensions) {
        if (count == room) {
            diag_error(checker->diagnostics, node->span,
                       "this array has more dimensions than the limit of %d", MAX_ARRAY_RANK);
            return NULL;
        }
        nodes[count] = node;
        if (!check_extent(checker, node, may_be_open, &extents[count++])) element = NULL;
    }
    while (element && count--) {
        const Name *label = nodes[count]->name;
        element = type_array(checker->arena, element, extents[count], label ? label->text : NULL);
        element = within_depth(checker, element, nodes[count]->span);
    }
    return element;
}

static const Type *define_record(Checker *checker, Node *node) {
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(Member));
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    bool valid = true;
    EACH_NODE (group, node->items) {
        const Type *base = check_type(checker, group->type);
        valid = valid && group->declarators; // a syntax error leaves a group with none
        EACH_NODE (each, group->declarators) {
            Member member = {.name = each->name->text,
                             .type = check_dimensions(checker, base, each->dimensions, false)};
            if (!g_hash_table_add(names, each->name))
                diag_error(checker->diagnostics, each->span, "there is already a member '%s'",
                           member.name);
            valid = valid && member.type;
            g_array_append_val(members, member);
        }
    }
    if (members->len > MAX_MEMBERS)
        valid = diag_error(checker->diagnostics, node->span,
                           "this has more members than the limit of %d", MAX_MEMBERS);
    if (!valid) return NULL;
    Member *kept = arena_copy(checker->arena, members->data, members->len * sizeof(Member));
    const Type *type = type_record(checker->arena, node->name ? node->name->text : NULL,
                                   node->is_union, kept, (int)members->len);
    return within_depth(checker, type, node->span);
}

static const Type *check_record(Checker *checker, Node *node) {
    Declaration *tag = node->declaration;
    if (node->items) {
        const Type *type = define_record(checker, node);
        if (tag) tag->type = type;
        return type;
    }
    if (!tag->type || tag->type->record.is_union == node->is_union) return tag->type;
    diag_error(checker->diagnostics, node->span, "'%s' is a %s", node->name->text,
               node->is_union ? "struct, not a union" : "union, not a struct");
    diag_note(checker->diagnostics, tag->node->span, "it is declared here");
    return NULL;
}

const Type *check_type(Checker *checker, Node *node) {
    if (node->kind == NODE_SCALAR_TYPE) return type_scalar(node->scalar);
    if (node->kind == NODE_RECORD_TYPE) return check_record(checker, node);
    if (node->declaration->kind == DECLARED_TYPEDEF) return node->declaration->type;
    report_misuse(checker, node, "a type");
    return NULL;
}

bool check_scalar_type(Checker *checker, Node *node, const char *what, ScalarType *type) {
    const Type *checked = check_type(checker, node);
    if (!checked) return false;
    if (checked->kind != TYPE_SCALAR)
        return diag_error(checker->diagnostics, node->span, "%s needs a scalar type, not %s", what,
                          type_name(checker->arena, checked));
    *type = computing_type(checked->scalar);
    return true;
}
