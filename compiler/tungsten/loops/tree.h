// Building, searching and copying pieces of the checked program.
//
// A parameter called `list` stands for a statement and all that follow it. Any other statement
// stands for itself alone, whatever its `next` is.
#pragma once

#include "compiler/tungsten/loops/tuner.h"

#define EACH_STATEMENT(stmt, list) for (const Stmt *stmt = (list); stmt; stmt = stmt->next)

#define COPY(tuner, node) arena_copy((tuner)->arena, node, sizeof *(node))

static inline bool is_checked(const Expr *expr) {
    return expr->kind == EXPR_OPERATION && expr->operation.must_fit;
}
static inline bool is_constant(const Expr *expr) { return expr->kind == EXPR_CONSTANT; }
static inline int number_of(const Expr *constant) { return (int16_t)constant->bits; }
static inline bool is_narrow_integer(ScalarType type) {
    return type == SCALAR_XP || type == SCALAR_U16;
}
static inline bool is_load_of(const Expr *expr, const Variable *variable) {
    return expr->kind == EXPR_LOAD && expr->place->variable == variable;
}
static inline bool is_element(const Expr *expr) {
    return expr->kind == EXPR_LOAD && !is_plain_scalar(expr->place->variable);
}
static inline bool is_extreme(const Expr *expr) {
    return is_operation(expr, OPERATOR_MIN) || is_operation(expr, OPERATOR_MAX);
}
static inline bool is_loop(const Stmt *stmt) {
    return stmt->kind == STMT_LOOP || stmt->kind == STMT_WHILE;
}
static inline bool is_lone(const Stmt *list, StmtKind kind) {
    return list && !list->next && list->kind == kind;
}
static inline const Stmt *last_of(const Stmt *list) {
    while (list && list->next) list = list->next;
    return list;
}
static inline bool is_index(const Tuner *tuner, const Expr *expr) {
    return expr->kind == EXPR_LOAD && facts_of(tuner, expr->place->variable)->is_index;
}
// The list as one statement, for a search. It lasts until the end of the enclosing block.
#define AS_BLOCK(list) (&(Stmt){STMT_BLOCK, .block.body = (list)})

double float_value(const Expr *constant);

// `low < high`, or `low <= high`.
typedef struct Ordering {
    const Expr *low, *high;
    bool is_strict;
} Ordering;
bool as_ordering(const Expr *expr, Ordering *ordering); // false unless it is <, <=, > or >=

// Variables

// The name of a variable that is made up holds a dot, which these add to a `stem`.
const Variable *new_scalar(Tuner *tuner, const char *stem, ScalarType type);
const Variable *new_index(Tuner *tuner, const char *name);
const Variable *new_local(Tuner *tuner, const Variable *like);
const Variable *new_scratch(Tuner *tuner, const char *stem, const Type *type);

// Expressions

Expr load_from(const Place *place, Span span); // not in any arena
const Expr *make_constant(Tuner *tuner, ScalarType type, uint32_t bits);
const Expr *make_number(Tuner *tuner, int64_t number);
const Expr *make_unary(Tuner *tuner, Operator op, ScalarType type, const Expr *a);
const Expr *make_binary(Tuner *tuner, Operator op, const Expr *a, const Expr *b);
const Expr *make_both(Tuner *tuner, const Expr *first, const Expr *second); // `first` may be NULL
const Expr *make_select(Tuner *tuner, const Expr *condition, const Expr *yes, const Expr *no);
// A conversion or a bitcast, unless it has that type already.
const Expr *make_cast(Tuner *tuner, Operator op, ScalarType type, const Expr *a);
const Expr *make_load(Tuner *tuner, const Place *place);
const Expr *load_of(Tuner *tuner, const Variable *variable);
const Expr *element_of(Tuner *tuner, const Variable *array, const Expr *index);
// Of the words at `place`, which counts from the start of what lies at `origin`.
const Place *place_within(Tuner *tuner, const Place *origin, const Place *place);

bool same_place(const Place *first, const Place *second);
bool same_expr(const Expr *first, const Expr *second);
// The other operand of an operation on `known`; NULL if that is neither of the two.
const Expr *other_operand(const Expr *expr, const Expr *known);
bool mentions(const Expr *expr, const Variable *variable);
bool reads_data(const Expr *expr); // an element, or anything but 16-bit integers
bool may_fault(const Expr *expr);  // or never end
bool bounds_may_fault(const Stmt *loop);

// Statements

typedef struct List {
    const Stmt *first;
    Stmt *last;
} List;

// Each adds a copy, which the caller may still change.
Stmt *add(Tuner *tuner, List *to, const Stmt *stmt);
void add_all(Tuner *tuner, List *to, const Stmt *list);
void add_declaration(Tuner *tuner, List *to, const Variable *variable);
void add_assignment(Tuner *tuner, List *to, const Expr *destination, const Expr *value);
// Declares a scalar that starts as the value, and gives a load of it.
const Expr *add_scalar(Tuner *tuner, List *to, const char *stem, const Expr *value);
Stmt *add_if(Tuner *tuner, List *to, const Expr *condition, const Stmt *body, const Stmt *other);
// Declares a scalar as `add_scalar` does, but on the line of `like`.
const Expr *add_scalar_at(Tuner *tuner, List *to, const Stmt *like, const char *stem,
                          const Expr *value);
// With the index and the line of `like`, and its bounds where these are NULL.
Stmt *add_loop(Tuner *tuner, List *to, const Stmt *like, const Expr *lower, const Expr *upper,
               const Stmt *body);

// Lists of one statement
const Stmt *make_loop(Tuner *tuner, const Variable *index, const Expr *lower, const Expr *upper,
                      const Stmt *body);
const Stmt *alone(Tuner *tuner, const Stmt *stmt);
const Stmt *with_body(Tuner *tuner, const Stmt *loop, const Stmt *body);
const Stmt *assignment(Tuner *tuner, const Expr *destination, const Expr *value);

// Searching. A test that gives true ends the search.

// What a statement is made of. A destination counts as a load.
typedef struct Parts {
    Expr destination, source; // of kind EXPR_LOAD if it has one; `source` is that of a copy
    const Expr *values[2];
    const Stmt *lists[2];
} Parts;
void find_parts(const Stmt *stmt, Parts *parts);

typedef bool ExprTest(const Expr *expr, void *context);
typedef bool StmtTest(const Stmt *stmt, void *context);
ExprTest is_same_as;     // the expression that is its context
ExprTest loads_variable; // that is its context
ExprTest is_choice;      // a `?:`, which evaluates only one of its arms
// Those that it is made of, without itself. The statements of a sequence are left out.
bool any_operand(const Expr *expr, ExprTest *test, void *context);
bool any_subexpression(const Expr *expr, ExprTest *test, void *context);
bool any_own_expr(const Stmt *stmt, ExprTest *test, void *context); // not of inner statements
bool any_statement(const Stmt *stmt, StmtTest *test, void *context);
bool any_expr(const Stmt *stmt, ExprTest *test, void *context);

bool declares(const Stmt *list, const Variable *variable);
bool is_declared_in(const Stmt *stmt, const Variable *variable); // at any depth
bool is_straight(const Stmt *list);                              // it has no branch of its own
bool is_in_list(const Stmt *stmt, const Stmt *list);
bool holds_loop(const Stmt *list);
int count_mentions(const Stmt *stmt, const Variable *variable);
int count_nodes(const Stmt *list);

// Copying. A mapper gives what takes the place of an expression; for a destination, a load.

typedef const Expr *Mapper(Tuner *tuner, const Expr *expr, void *context);
const Expr *map_operands(Tuner *tuner, const Expr *expr, Mapper *mapper, void *context);
const Stmt *map_list(Tuner *tuner, const Stmt *list, Mapper *mapper, void *context);

const Expr *replace_in_expr(Tuner *tuner, const Expr *expr, const Expr *from, const Expr *to);
const Stmt *replace_in_list(Tuner *tuner, const Stmt *list, const Expr *from, const Expr *to);
// The loop's body, with `value` for its index.
const Stmt *body_at(Tuner *tuner, const Stmt *loop, const Expr *value);
// A declaration of a new variable, and then the list with that in the place of `variable`.
const Stmt *declare_afresh(Tuner *tuner, const Variable *variable, const Stmt *list);
// A copy whose outermost declarations are of new variables, so that it can join another list.
const Stmt *with_fresh_locals(Tuner *tuner, const Stmt *list);
