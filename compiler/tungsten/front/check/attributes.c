// Attributes, and the pragmas that spell them another way.
#include "compiler/tungsten/front/check/checker.h"

// An attribute of the vendor's that we do not know should not stop a program from building.
static void report_unknown(Checker *checker, Node *attribute, const char *const *known) {
    if (attribute->warned) return;
    attribute->warned = true;
    diag_warning(checker->diagnostics, attribute->span, "unknown attribute '%s' is ignored",
                 attribute->name->text);
    Suggestion suggestion = {.wanted = attribute->name->text};
    for (; *known; known++) suggestion_offer(&suggestion, *known);
    diag_suggest(checker->diagnostics, &suggestion);
}

// The attribute's position among the NULL-terminated `known`; or UNSET, after a warning.
static int identify(Checker *checker, Node *attribute, const char *const *known) {
    for (int i = 0; known[i]; i++)
        if (is_named(attribute, known[i])) return i;
    report_unknown(checker, attribute, known);
    return UNSET;
}

// Whether the value is the first of two words.
static bool choose(Checker *checker, const Node *attribute, const char *first, const char *second) {
    const Node *value = attribute->operand;
    if (!value || value->kind != NODE_NAME || !(is_named(value, first) || is_named(value, second)))
        diag_error(checker->diagnostics, value ? value->span : attribute->span,
                   "'%s' must be '%s' or '%s'", attribute->name->text, first, second);
    return is_named(value, first);
}

static bool is_on(Checker *checker, const Node *attribute) {
    return !attribute->operand || choose(checker, attribute, "on", "off");
}

static void read_number(Checker *checker, const Node *attribute, int count, int *number) {
    const char *what = arena_printf(checker->arena, "'%s'", attribute->name->text);
    if (attribute->operand)
        check_integer(checker, attribute->operand, what, 0, count - 1, number);
    else
        diag_error(checker->diagnostics, attribute->span, "%s needs a number", what);
}

void check_socket_attributes(Checker *checker, CheckedChannel *socket, Node *attributes) {
    enum { DIR, IQ, ID };
    static const char *const known[] = {"dir", "iq", "id", NULL};
    int id = UNSET;
    EACH_NODE (attribute, attributes) {
        switch (identify(checker, attribute, known)) {
        case DIR:
            socket->allows[DIRECTION_IN] = choose(checker, attribute, "in", "out");
            socket->allows[DIRECTION_OUT] = !socket->allows[DIRECTION_IN];
            break;
        case IQ:
            read_number(checker, attribute, FABRIC_QUEUES, &socket->pinned[DIRECTION_IN]);
            break;
        case ID: read_number(checker, attribute, FABRIC_QUEUES, &id); break;
        default: break;
        }
    }
    if (id != UNSET)
        socket->pinned[socket->allows[DIRECTION_IN] ? DIRECTION_IN : DIRECTION_OUT] = id;
}

static void check_teardown(Checker *checker, Node *node) {
    if (!checker->context.at_file_level) {
        diag_error(checker->diagnostics, node->span,
                   "the teardown block belongs at file level, outside any braces");
    } else if (checker->teardown) {
        diag_error(checker->diagnostics, node->span, "there is already a teardown block");
        diag_note(checker->diagnostics, checker->teardown->span, "it is here");
    } else if (node->body->kind != NODE_BLOCK) {
        diag_error(checker->diagnostics, node->span,
                   "'teardown' must come before a block in braces");
    }
    checker->teardown = node;
    checker->program->teardown = check_body(checker, node->body);
    check_flow(checker, checker->program->teardown);
}

void check_attributed(Checker *checker, Node *node) {
    enum { DOT_ID, DOT_STATE, DOT_LOAD, MATH_FAST, TEARDOWN, MATH_EHALF, UTHREAD_ENABLE };
    static const char *const known[] = {"dot.id",   "dot.state",  "dot.load",       "math.fast",
                                        "teardown", "math.ehalf", "uthread.enable", NULL};
    DotAttributes outer = checker->context.dot, *inner = &checker->context.dot;
    bool is_teardown = false;
    EACH_NODE (attribute, node->head) {
        switch (identify(checker, attribute, known)) {
        case DOT_ID: read_number(checker, attribute, ACCUMULATOR_COUNT, &inner->accumulator); break;
        case DOT_STATE: inner->keeps_sum = is_on(checker, attribute); break;
        case DOT_LOAD: inner->discards_sum = !is_on(checker, attribute); break;
        case TEARDOWN: is_teardown = is_on(checker, attribute); break;
        // These allow lower precision, but do not ask for it; and threads switch at any wait.
        case MATH_FAST:
        case MATH_EHALF:
        case UTHREAD_ENABLE: is_on(checker, attribute); break;
        default: break;
        }
    }
    if (is_teardown)
        check_teardown(checker, node);
    else
        check_statement(checker, node->body);
    checker->context.dot = outer;
}

bool uses_dot_state(const Node *list) {
    for (const Node *node = list; node; node = node->next) {
        if (node->kind == NODE_ATTRIBUTE && is_named(node, "dot.state")) return true;
        for (int i = 0; node->kind != NODE_ASSIGN && i < NODE_CHILDREN; i++)
            if (uses_dot_state(node->children[i])) return true;
    }
    return false;
}
