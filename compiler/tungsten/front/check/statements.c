// Statements: blocks, branches, loops and threads.
#include "compiler/tungsten/front/check/checker.h"

void check_statements(Checker *checker, Node *list) {
    EACH_NODE (node, list) check_statement(checker, node);
}

// `braces` may be NULL.
static const Stmt *check_list(Checker *checker, Node *list, const Node *braces) {
    const Stmt *statements = NULL;
    Context outer = begin_list(checker, &statements);
    if (braces) emit_probes(checker, braces);
    check_statements(checker, list);
    checker->context = outer;
    return statements;
}

const Stmt *check_body(Checker *checker, Node *node) {
    bool is_braces = node && node->kind == NODE_BLOCK && !node->name;
    return check_list(checker, is_braces ? node->items : node, is_braces ? node : NULL);
}

static const Stmt *check_body_unless(Checker *checker, Node *node, bool ruled_out) {
    bool was_dead = checker->context.dead;
    checker->context.dead |= ruled_out;
    const Stmt *body = check_body(checker, node);
    checker->context.dead = was_dead;
    return body;
}

static void check_block(Checker *checker, Node *node) {
    Stmt *block = emit(checker, STMT_BLOCK, node->span);
    block->block.label = node->name ? node->name->text : NULL;
    block->block.body = check_list(checker, node->items, NULL);
}

// Its line is reached again after each trip.
static const Stmt *with_closing_probes(Checker *checker, const Node *loop, const Stmt *body) {
    const Stmt **end = &body;
    while (*end) end = &((Stmt *)*end)->next;
    Context outer = begin_list(checker, end);
    emit_probes(checker, loop);
    checker->context = outer;
    return body;
}

static void check_branch(Checker *checker, Node *node) {
    const Expr *condition =
        value_as(checker, check_value(checker, node->condition, NO_HINT), SCALAR_U1);
    bool known = condition && condition->kind == EXPR_CONSTANT, holds = known && condition->bits;
    const Stmt *body = check_body_unless(checker, node->then, known && !holds);
    const Stmt *otherwise = check_body_unless(checker, node->otherwise, holds);
    if (known && (node->kind == NODE_IF || !holds)) {
        if (!(holds ? body : otherwise)) return;
        Stmt *block = emit(checker, STMT_BLOCK, node->span);
        block->block.body = holds ? body : otherwise;
        block->block.is_chosen = true;
        return;
    }
    Stmt *branch = emit(checker, node->kind == NODE_IF ? STMT_IF : STMT_WHILE, node->span);
    branch->branch.condition = condition;
    branch->branch.body =
        node->kind == NODE_WHILE ? with_closing_probes(checker, node, body) : body;
    branch->branch.otherwise = otherwise;
}

// Loops

static const Expr *check_bound(Checker *checker, Node *node) {
    RValue bound = check_value(checker, node, SCALAR_XP);
    if (bound.kind != VALUE_ERROR && is_float(bound.type)) {
        diag_error(checker->diagnostics, node->span, "the bounds of a range must be integers");
        return NULL;
    }
    if (bound.kind == VALUE_COMPUTED && is_number(bound.type))
        return expr_narrow(checker, bound.expr, "the bound");
    if (bound.turned_negative && !refuse_changed_sign(checker, bound)) return NULL;
    int64_t number = bound.kind == VALUE_CONSTANT ? constant_value(bound.constant) : 0;
    if ((number < INT16_MIN || number > INT16_MAX) && !checker->context.dead) {
        diag_error(checker->diagnostics, node->span,
                   "a loop's index is an xp, which cannot reach %s",
                   constant_text(checker->arena, bound.constant));
        diag_hint(checker->diagnostics, "nest two loops, or count in a u32 with 'while'");
        return NULL;
    }
    return value_as(checker, bound, SCALAR_XP);
}

bool check_range(Checker *checker, Node *range, const Expr **lower, const Expr **upper) {
    *lower = *upper = NULL;
    if (!range || range->is_faulty) return false;
    const Expr *first = check_bound(checker, range->left);
    const Expr *last = range->right ? check_bound(checker, range->right) : NULL;
    range->is_faulty = !first || (range->right && !last);
    if (range->is_faulty) return false;
    warn_of_downward_range(checker, range, first, last);
    *lower = first;
    *upper = last;
    return true;
}

// Only so that its mistakes are reported where it stands. Each loop evaluates the bounds anew.
static void check_let(Checker *checker, Node *node) {
    const Expr *lower = NULL, *upper = NULL;
    check_range(checker, node->operand, &lower, &upper);
}

Variable *declare_index(Checker *checker, Node *binder) {
    return binder->declaration->variable =
               variable_new(checker, binder->name->text, binder->span, type_scalar(SCALAR_XP));
}

Stmt *begin_loop(Checker *checker, Node *binder, Span span) {
    Stmt *loop = emit(checker, STMT_LOOP, span);
    check_range(checker, binder->declaration->range, &loop->loop.lower, &loop->loop.upper);
    loop->loop.index = declare_index(checker, binder);
    return loop;
}

bool range_is_empty(const Expr *lower, const Expr *upper) {
    return lower && upper && lower->kind == EXPR_CONSTANT && upper->kind == EXPR_CONSTANT &&
           (int16_t)lower->bits >= (int16_t)upper->bits;
}

// One simple statement, under any loops and conditions.
static bool is_one_statement(const Node *node) {
    switch (node->kind) {
    case NODE_BLOCK: return !node->items || (!node->items->next && is_one_statement(node->items));
    case NODE_LOOP:
    case NODE_ATTRIBUTED: return is_one_statement(node->body);
    case NODE_IF:
    case NODE_WHILE:
        return is_one_statement(node->then) &&
               (!node->otherwise || is_one_statement(node->otherwise));
    default:
        return node->kind == NODE_ASSIGN || node->kind == NODE_EVALUATE ||
               node->kind == NODE_DECLARATION || node->kind == NODE_RESET;
    }
}

// Where a list is a thread already, the background loop that ends it needs none of its own.
static void drop_final_background(Stmt *last) {
    while (last && last->next) last = (Stmt *)last->next;
    if (last && last->kind == STMT_BACKGROUND) *last = *last->block.body;
}

// The thread that starts it says where it counts from.
static void emit_background(Checker *checker, Stmt *loop) {
    const Expr *lower = loop->loop.lower;
    if (lower->kind != EXPR_CONSTANT) {
        const Place *first =
            place_whole(checker, temporary_new(checker, "first.", lower->span, SCALAR_XP));
        emit_assign(checker, first, lower, lower->span);
        loop->loop.lower = expr_load(checker, first, lower->span);
    }
    emit(checker, STMT_BACKGROUND, loop->span)->block.body = loop;
}

// An endless transfer goes on in the background, and the program carries on past it.
static void check_loop(Checker *checker, Node *node) {
    const Stmt **start = checker->context.tail;
    int errors = checker->diagnostics->errors;
    Stmt *loop = begin_loop(checker, node->head, node->span);
    loop->loop.body =
        check_body_unless(checker, node->body, range_is_empty(loop->loop.lower, loop->loop.upper));
    if (!loop->loop.lower || loop->loop.upper || checker->diagnostics->errors > errors ||
        !is_one_statement(node))
        return;
    drop_final_background((Stmt *)loop->loop.body);
    if (!makes_transfer(loop->loop.body)) return;
    checker->context.tail = start;
    emit_background(checker, loop);
}

static void check_forever(Checker *checker, Node *node) {
    Stmt *forever = emit(checker, STMT_FOREVER, node->span);
    forever->block.body = check_body(checker, node->operand);
}

// Threads

static void check_thread(Checker *checker, Node *node) {
    if (node->kind == NODE_DECLARATION) {
        diag_error(checker->diagnostics, node->span,
                   "a declaration cannot be a branch of 'parallel'");
        diag_hint(checker->diagnostics, "move it out, or put it in braces with its branch");
    }
    const Stmt *list = NULL;
    Context outer = begin_list(checker, &list);
    checker->context.in_parallel = true;
    check_statement(checker, node);
    checker->context = outer;
    if (!list) return;
    drop_final_background((Stmt *)list);
    Stmt *thread = emit(checker, STMT_BLOCK, node->span);
    if (list->next)
        thread->block.body = list;
    else
        *thread = *list;
}

static void check_parallel(Checker *checker, Node *node) {
    Context outer = begin_list(checker, &emit(checker, STMT_PARALLEL, node->span)->block.body);
    EACH_NODE (branch, node->items) check_thread(checker, branch);
    checker->context = outer;
}

static void emit_discard(Checker *checker, const Node *name, Span span) {
    const Channel *channel = use_channel(checker, name, DIRECTION_IN);
    if (!channel) return;
    ScalarType type = channel->typed ? channel->type : SCALAR_U32;
    emit(checker, STMT_EVALUATE, span)->value = expr_take(checker, channel, type, span);
}

static void check_dispatch(Checker *checker, Node *node) {
    Context outer = begin_list(checker, &emit(checker, STMT_FOREVER, node->span)->block.body);
    if (declared_as(node->head, DECLARED_SOCKET))
        emit_discard(checker, node->head, node->span);
    else
        report_misuse(checker, node->head, "a socket");
    EACH_NODE (handler, node->body) {
        if (!is_named(handler, "wavelet")) {
            diag_error(checker->diagnostics, handler->span, "'%s' handlers are not supported",
                       handler->name->text);
            diag_hint(checker->diagnostics, "the only kind is 'wavelet()'");
        } else if (handler != node->body && is_named(node->body, "wavelet")) {
            diag_error(checker->diagnostics, handler->span, "this dispatch already has a handler");
        }
        check_statements(checker, handler->items);
    }
    checker->context = outer;
}

// Simple statements

static void emit_on_channel(Checker *checker, StmtKind kind, Node *node, Node *name) {
    bool flips = kind == STMT_FLIP;
    if (declared_as(name, flips ? DECLARED_SOCKET : DECLARED_ITERATOR))
        emit(checker, kind, node->span)->channel =
            use_channel(checker, name, flips ? DIRECTION_OUT : DIRECTION_IN);
    else
        report_misuse(checker, name, flips ? "a socket" : "an iterator");
}

static void check_evaluation(Checker *checker, Node *node) {
    Node *operand = node->operand;
    if (operand->kind == NODE_CALL && operand->declaration) {
        const Expr *call = check_call(checker, operand);
        emit(checker, STMT_EVALUATE, node->span)->value = call;
    } else if (operand->kind == NODE_MEMBER && is_named(operand, "flip")) {
        emit_on_channel(checker, STMT_FLIP, node, operand->operand);
    } else if (operand->kind == NODE_INDEX && !operand->right) {
        emit_discard(checker, operand->left, node->span);
    } else if (operand->kind == NODE_MEMBER && declared_as(operand->operand, DECLARED_SOCKET)) {
        diag_error(checker->diagnostics, operand->span, "a socket has no '.%s'",
                   operand->name->text);
        diag_hint(checker->diagnostics, "its one action is '.flip'");
    } else if (check_value(checker, operand, NO_HINT).kind != VALUE_ERROR) {
        diag_error(checker->diagnostics, operand->span, "this statement does nothing");
    }
}

void check_statement(Checker *checker, Node *node) {
    if (!enter(checker, node)) return;
    if (node->kind != NODE_FUNCTION) emit_probes(checker, node);
    const struct VisibleVariable *scope = checker->context.scope;
    switch (node->kind) {
    case NODE_IMPORT: check_statements(checker, node->items); break;
    case NODE_FUNCTION: check_function(checker, node); break;
    case NODE_DECLARATION: check_declaration(checker, node); break;
    case NODE_LET: check_let(checker, node); break;
    case NODE_ITERATOR: check_iterator(checker, node); break;
    case NODE_BLOCK: check_block(checker, node); break;
    case NODE_LOOP: check_loop(checker, node); break;
    case NODE_IF:
    case NODE_WHILE: check_branch(checker, node); break;
    case NODE_PARALLEL: check_parallel(checker, node); break;
    case NODE_FOREVER: check_forever(checker, node); break;
    case NODE_DISPATCH: check_dispatch(checker, node); break;
    case NODE_ASSIGN: check_assignment(checker, node); break;
    case NODE_EVALUATE: check_evaluation(checker, node); break;
    case NODE_RESET: emit_on_channel(checker, STMT_RESET, node, node->operand); break;
    case NODE_RETURN: check_return(checker, node); break;
    case NODE_ATTRIBUTED: check_attributed(checker, node); break;
    default: g_assert_not_reached();
    }
    if (node->kind != NODE_DECLARATION && node->kind != NODE_ATTRIBUTED)
        checker->context.scope = scope;
    leave(checker);
}
