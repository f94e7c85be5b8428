// What the manual says of a statement by its shape alone. The compiler has its own answers to these
// questions, which are the ones on trial.
#include "tests/oracle/evaluator.h"

#include "compiler/tungsten/front/visit.h"

static bool returns(const Stmt *statement) { return statement->kind == STMT_RETURN; }

static bool find_return(const Stmt *statement, void *found) {
    *(bool *)found |= returns(statement);
    return true;
}

bool shape_is_endless(const Stmt *loop) {
    if (loop->kind == STMT_WHILE || (loop->kind == STMT_LOOP && loop->loop.upper)) return false;
    bool can_return = false;
    visit_parts(&(Visitor){.statement = find_return, .context = &can_return}, loop);
    return !can_return;
}

// Background loops

static bool find_send(const Stmt *statement, void *found) {
    *(bool *)found |= statement->kind == STMT_PUT && channel_may_wait(statement->put.channel);
    return true;
}

static bool transfers(const Stmt *list);

static void find_receive(const Expr *expr, void *found) {
    *(bool *)found |= (expr->kind == EXPR_TAKE && channel_may_wait(expr->channel)) ||
                      (expr->kind == EXPR_CALL && transfers(expr->call.function->body));
}

static bool transfers(const Stmt *list) {
    bool found = false;
    visit_statements(&(Visitor){find_send, find_receive, .context = &found}, list);
    return found;
}

// The simple statements on the longest path, less those that the front end made up.
static int count_written(const Stmt *list) {
    int count = 0;
    for (; list; list = list->next) {
        switch (list->kind) {
        case STMT_DECLARE: break;
        case STMT_ASSIGN: count += !strchr(list->assign.place->variable->name, '.'); break;
        case STMT_LOOP: count += count_written(list->loop.body); break;
        case STMT_BLOCK: count += count_written(list->block.body); break;
        case STMT_IF:
        case STMT_WHILE:
            count += MAX(count_written(list->branch.body), count_written(list->branch.otherwise));
            break;
        case STMT_FOREVER:
        case STMT_PARALLEL: count += 2; break;
        default: count++;
        }
    }
    return count;
}

bool shape_is_background(const Stmt *loop) {
    return loop->kind == STMT_LOOP && shape_is_endless(loop) &&
           count_written(loop->loop.body) <= 1 && transfers(loop->loop.body);
}

// Variables

typedef struct Search {
    const Variable *variable;
    bool found;
} Search;

// Variables are numbered in the order of their declarations.
static void find_earlier_local(const Place *place, void *context) {
    Search *search = context;
    search->found |= !place->variable->file_level && place->variable->id <= search->variable->id;
}

bool shape_uses_locals(const Stmt *loop) {
    Search search = {loop->loop.index, false};
    visit_parts(&(Visitor){.place = find_earlier_local, .context = &search}, loop);
    return search.found;
}

static void find_variable(const Place *place, void *context) {
    Search *search = context;
    search->found |= place->variable == search->variable;
}

static void search_callee(const Expr *expr, void *search) {
    if (expr->kind == EXPR_CALL)
        visit_statements(&(Visitor){NULL, search_callee, find_variable, search},
                         expr->call.function->body);
}

bool shape_uses(const Stmt *statement, const Variable *variable) {
    Search search = {variable, false};
    visit_parts(&(Visitor){NULL, search_callee, find_variable, &search}, statement);
    return search.found;
}

// Polling loops

// `while (c) {}`, or `forever { if (c) return; }`
const Expr *shape_polls(const Stmt *loop) {
    const Stmt *test = loop->kind == STMT_FOREVER ? loop->block.body : loop;
    bool only_tests = loop->kind == STMT_WHILE ? !loop->branch.body
                                               : test && test->kind == STMT_IF && !test->next &&
                                                     !test->branch.otherwise && test->branch.body &&
                                                     returns(test->branch.body);
    return only_tests && !test->branch.condition->has_effects ? test->branch.condition : NULL;
}
