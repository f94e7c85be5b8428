#include "compiler/tungsten/front/syntax.h"

const char *declaration_kind_name(DeclarationKind kind) {
    static const char *const names[] = {
        [DECLARED_VARIABLE] = "a variable",
        [DECLARED_PARAM] = "a parameter",
        [DECLARED_CONST] = "a constant",
        [DECLARED_TYPEDEF] = "a type",
        [DECLARED_TAG] = "a tag",
        [DECLARED_MEMBER] = "a member",
        [DECLARED_SOCKET] = "a socket",
        [DECLARED_FIFO] = "a FIFO",
        [DECLARED_FILTER] = "a filter",
        [DECLARED_STREAM] = "a stream",
        [DECLARED_ITERATOR] = "an iterator",
        [DECLARED_RANGE] = "a range",
        [DECLARED_INDEX] = "a loop index",
        [DECLARED_FUNCTION] = "a function",
        [DECLARED_TABLE] = "a constant",
        [DECLARED_NOTHING] = "unknown",
    };
    return names[kind];
}

int node_count(const Node *list) {
    int count = 0;
    for (; list; list = list->next) count++;
    return count;
}

// What the node's first union holds, in words; or NULL.
static const char *detail(const Node *node) {
    switch (node->kind) {
    case NODE_NUMBER:
    case NODE_SCALAR_TYPE: return node->scalar == UNSET ? NULL : scalar_info[node->scalar].name;
    case NODE_UNARY:
    case NODE_BINARY:
    case NODE_LOGICAL:
    case NODE_ASSIGN: return node->op == UNSET ? NULL : operator_spelling(node->op);
    case NODE_RECORD_TYPE: return node->is_union ? "union" : "struct";
    case NODE_DECLARATION: return declaration_kind_name(node->declares);
    case NODE_CLAUSE: return node->takes_address ? "&" : NULL;
    case NODE_FUNCTION: return node->is_inline ? "inline" : NULL;
    default: return NULL;
    }
}

static void print_list(GString *out, const Node *list, int indent) {
    static const char *const kind_names[] = {
#define X(kind, name) name,
        NODE_KINDS(X)
#undef X
    };
    for (const Node *node = list; node; node = node->next) {
        g_string_append_printf(out, "%*s%s", indent, "", kind_names[node->kind]);
        if (node->name) g_string_append_printf(out, " %s", node->name->text);
        if (detail(node)) g_string_append_printf(out, " (%s)", detail(node));
        const Node *target = node->declaration ? node->declaration->node : NULL;
        if (target && target != node)
            g_string_append_printf(out, " -> %s:%u", target->span.source->path,
                                   span_line(target->span));
        g_string_append_c(out, '\n');
        for (int i = 0; i < NODE_CHILDREN; i++) print_list(out, node->children[i], indent + 2);
    }
}

void syntax_print(GString *out, const Node *list) { print_list(out, list, 0); }
