// Forms that we accept, but that neither the vendor's documentation nor a public program shows.
#include "compiler/tungsten/portable/review.h"

enum { MOST_BRANCHES_SEEN = 8 };

// Where a node stands.
typedef struct Position {
    const Node *parent;
    const Node *declaration; // that it is part of, or NULL
    bool in_list, in_parallel;
} Position;

static void unseen(PortingReview *review, const Node *node, const char *form, const char *hint) {
    add_warning(review, node->span, arena_printf(review->arena, "no public program shows %s", form),
                hint);
}

static bool is_called(const Node *node, const char *name) {
    return node->name && g_str_has_prefix(node->name->text, name);
}

static void review_assignment(PortingReview *review, const Node *node) {
    if (node->op == OPERATOR_SUBTRACT) unseen(review, node, "'-='", "write 'a <- a - b;'");
    if (node->op == OPERATOR_ADD && node->left->kind == NODE_MEMBER &&
        g_str_equal(node->left->name->text, "base") && node->left->operand->kind == NODE_NAME &&
        node->left->operand->declaration->variable &&
        node->left->operand->declaration->variable->rebased)
        unseen(review, node, "adding into a '.base'", "write 'a.base = a.base + n;'");
    if (node->sent_as && node->sent_as->scalar != SCALAR_WV)
        unseen(review, node, "a send with a prefix other than 'wv:'", "cast the value instead");
}

static void review_sum(PortingReview *review, const Node *node, const Node *parent) {
    if (parent->kind != NODE_ASSIGN && parent->kind != NODE_DECLARATOR)
        unseen(review, node, "a sum as part of a larger expression",
               "assign it to a variable first");
    else if (parent->kind == NODE_ASSIGN && parent->op != UNSET)
        unseen(review, node, "a sum that is added into something", "assign it to a variable first");
    if (node->head->next)
        unseen(review, node, "a sum over more than one loop",
               "set the total to 0, and add into it with '<+-'");
}

// The two spellings are taken to be the same, but each attribute has been seen in only some.
static void review_attributes(PortingReview *review, const Node *node) {
    bool is_pragma = node->span.source->text[node->span.start] != '[';
    EACH_NODE (attribute, node->head) {
        bool is_seen = is_called(attribute, "uthread.") ||
                       is_called(attribute, is_pragma ? "teardown" : "dot.");
        if (!is_seen)
            unseen(review, attribute,
                   arena_printf(review->arena, "'%s' %s", attribute->name->text,
                                is_pragma ? "in a pragma" : "as an attribute"),
                   is_called(attribute, "teardown") ? "write '#pragma teardown on'"
                   : is_called(attribute, "dot.")   ? "write it as '[[dot.id(1)]]' is written"
                                                    : NULL);
    }
    if (node->body->kind == NODE_FUNCTION || node->body->kind == NODE_DECLARATION)
        unseen(review, node, "an attribute before a declaration", "put it before a statement");
}

static void review_list(PortingReview *review, const Node *node) {
    const char *last = node->span.source->text + node->span.end - strlen(",}");
    while (g_ascii_isspace(*last)) last--;
    if (*last == ',') unseen(review, node, "a comma at the end of a list", NULL);
}

static bool names(const Node *node, DeclarationKind kind) {
    return node->declaration && node->declaration->kind == kind;
}

static void review_node(PortingReview *review, const Node *node, Position position) {
    bool holds_data =
        position.declaration && (position.declaration->declares == DECLARED_VARIABLE ||
                                 position.declaration->declares == DECLARED_CONST);
    switch (node->kind) {
    case NODE_BINARY:
        g_hash_table_insert(review->binaries, (void *)&node->span, (void *)node);
        break;
    case NODE_UNARY:
        if (node->op == OPERATOR_NOT)
            unseen(review, node, "'~'", "write 'v ^ -1', or 'v ^ 0xffff'");
        break;
    case NODE_RETURN:
        if (!node->operand)
            unseen(review, node, "a 'return' with no value",
                   "put the rest of the function in an 'else'");
        break;
    case NODE_ASSIGN: review_assignment(review, node); break;
    case NODE_SUM: review_sum(review, node, position.parent); break;
    case NODE_ATTRIBUTED: review_attributes(review, node); break;
    case NODE_LIST: review_list(review, node); break;
    case NODE_FIELD:
        if (node->name && holds_data)
            unseen(review, node, "a member named in an initial value", "list the members in order");
        break;
    case NODE_NAME:
    case NODE_CALL:
        if (position.in_list && holds_data &&
            (names(node, DECLARED_VARIABLE) || names(node, DECLARED_INDEX) ||
             names(node, DECLARED_FUNCTION)))
            unseen(review, node, "a run-time value in a list of initial values",
                   "assign it afterwards");
        break;
    case NODE_DECLARATOR:
        if (names(node, DECLARED_TABLE))
            unseen(review, node, "a 'const' array or record", "leave out 'const'");
        break;
    case NODE_CAST:
        if (node->target->kind != NODE_SCALAR_TYPE)
            unseen(review, node, "a cast to a typedef", "name the scalar type itself");
        break;
    case NODE_EVALUATE:
        if (node->operand->kind == NODE_INDEX)
            unseen(review, node, "a read whose value is dropped", "assign it to a variable");
        break;
    case NODE_PARALLEL:
        if (position.in_parallel) unseen(review, node, "one 'parallel' inside another", NULL);
        if (node_count(node->items) > MOST_BRANCHES_SEEN)
            unseen(review, node, "a 'parallel' of more than 8 branches", NULL);
        break;
    default: break;
    }
}

static void review_tree(PortingReview *review, const Node *node, Position position) {
    review_node(review, node, position);
    position.parent = node;
    if (node->kind == NODE_DECLARATION) position.declaration = node;
    position.in_list |= node->kind == NODE_LIST;
    position.in_parallel |= node->kind == NODE_PARALLEL;
    for (int i = 0; i < NODE_CHILDREN; i++)
        EACH_NODE (child, node->children[i]) review_tree(review, child, position);
}

void review_syntax(PortingReview *review, const Node *kernel) {
    review_tree(review, kernel, (Position){0});
}
