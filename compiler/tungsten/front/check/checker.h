// What the files of the type checker share.
//
// A function that meets an error reports it and gives NULL, or a VALUE_ERROR. Its callers pass that
// on in silence, so each mistake is reported once.
#pragma once

#include "compiler/tungsten/each.h"
#include "compiler/tungsten/front/check/check.h"
#include "compiler/tungsten/front/check/constant.h"

// For an expression whose surroundings suggest no type.
#define NO_HINT SCALAR_TYPE_COUNT

typedef enum RValueKind {
    VALUE_ERROR,
    VALUE_CONSTANT,   // constant: made of literals, `param` and `const` alone
    VALUE_COMPUTED,   // expr
    VALUE_COMPARISON, // expr, a u1: an xp that is -1 when true, or 1 under `+` and `-`
    VALUE_MASK,       // expr, a u1: an xp that is -1 when true
    VALUE_RAW,        // channel: an untyped wavelet
} RValueKind;

// How an integer constant was written. An amount, such as 40000, must keep its value. The others
// may stand for a pattern of bits, as 0xffff does in an xp.
typedef enum Notation {
    NOTATION_AMOUNT,
    NOTATION_MINUS_ONE,   // the literal, which C programmers write for all ones
    NOTATION_BITWISE,     // a shift or a bitwise operation, which may yet be meant as an amount
    NOTATION_HEXADECIMAL, // or cast
} Notation;

// An expression that may still be waiting for its context to decide its type.
typedef struct RValue {
    RValueKind kind;
    ScalarType type; // for an `untyped` value, the one that it takes when nothing else decides
    bool untyped;    // an unsuffixed literal, or a raw wavelet
    Notation notation;
    bool turned_negative; // a constant did, when a signed type took its bits
    bool overflowed;      // constant arithmetic went past the range of a u32 or a float type
    Node *node;
    union {
        const Constant *constant;
        const Expr *expr;
        const Channel *channel;
    };
} RValue;
#define ERROR_VALUE ((RValue){.kind = VALUE_ERROR})

typedef enum Direction { DIRECTION_IN, DIRECTION_OUT, DIRECTIONS } Direction;

// Whether control comes out of a statement's end.
typedef enum Flow {
    FLOW_FALLS_THROUGH,
    FLOW_STOPS_FOR_THESE_PARAMS, // so what follows draws no warning
    FLOW_STOPS,
} Flow;

// One checked copy of a function.
typedef struct Instance {
    Function function;
    struct Instance *sibling; // of the same function
    GPtrArray *callees;       // of Instance
    GPtrArray *sockets[DIRECTIONS];
    GPtrArray *returns; // that wait for the result's type to be inferred
    bool result_failed; // after an error, nothing is known of its result
    bool transfers;     // it sends or receives
    Flow flow;          // of a call
    bool reached;       // by some chain of calls from the top level
} Instance;

static inline const Instance *instance_of(const Function *function) {
    return (const Instance *)function;
}

// Whether anything can run what this function declares. NULL is the top level.
static inline bool is_reached(const Function *owner) {
    return !owner || instance_of(owner)->reached;
}

// What the `dot` attributes around a statement say about its sums.
typedef struct DotAttributes {
    bool keeps_sum, discards_sum; // dot.state(on), dot.load(off)
    int accumulator;
} DotAttributes;

typedef struct CheckedFunction {
    Node *node;
    DotAttributes dot;
    const Type **formal_types; // an open dimension has extent 0
    Instance *instances;
    bool failed;
} CheckedFunction;

typedef struct CheckedChannel {
    Channel channel;
    const Setting *setting; // a socket's color
    bool allows[DIRECTIONS];
    bool used[DIRECTIONS];  // by the text of a function that is reached
    bool live[DIRECTIONS];  // by a statement that constants do not rule out
    int pinned[DIRECTIONS]; // a queue, or UNSET
} CheckedChannel;

// Where the statement that is being checked stands.
typedef struct Context {
    Instance *instance; // the top level has one too
    const Stmt **tail;  // where the next statement goes
    DotAttributes dot;
    const struct VisibleVariable
        *scope; // the variables declared so far, if there are probes to put in
    bool at_file_level;
    bool in_parallel, in_sum;
    bool dead;           // a constant condition rules this code out, so it draws no warnings
    bool wants_constant; // a division by zero is an error, not a fault at run time
} Context;

// Up to this many words are cheaper to store one by one than with a loop or a copy.
enum { FEW_WORDS = 8 };

// A local variable's constant words, and the block that is to put them in place.
typedef struct LocalTable {
    Variable *variable;
    Context context;
    Stmt *block;
    const uint16_t *words;
    uint32_t count;
} LocalTable;

// The constant words that a declaration gives a variable: at the start, or for good if it is
// `const`.
typedef struct Initialisation {
    const Variable *variable;
    Span span;
    int number; // in order of declaration
    const uint16_t *words;
    uint32_t count; // the rest are zeros
    bool is_table;
    bool is_computed; // statements store some of its values
} Initialisation;

typedef struct Checker {
    Arena *arena;
    const CompileOptions *options;
    Diagnostics *diagnostics;
    Program *program;
    Context context;
    Instance *top_level;

    GPtrArray *variables, *instances, *channels, *parameters;
    GPtrArray *tables; // local arrays that wait for their initial values
    GPtrArray *initialisations;
    GPtrArray *probe_requests, *probes; // see probes.c
    bool probes_array_parameter;
    GHashTable *unreachable;   // the statements that were warned of, by their text
    GHashTable *exported;      // name to Variable, once the kernel under an overlay is checked
    GHashTable *sockets;       // the same, to CheckedChannel
    GHashTable *listed;        // the names in `parameters`
    GHashTable *setting_names; // of every `param` and socket
    Variable *accumulators[ACCUMULATOR_COUNT];
    bool shares_accumulators; // some statement has `dot.state`
    const Node *teardown;

    int nodes, depth;
    bool exhausted; // a limit was passed; nothing more is checked
} Checker;

// check.c
// Brackets the checking of a node, within the limits. `leave` follows only a true `enter`.
bool enter(Checker *checker, const Node *node);
static inline void leave(Checker *checker) { checker->depth--; }
// Whether to warn about this node: once at most, and not in dead code.
bool should_warn(Checker *checker, Node *node);
// Reports that a name is not the kind of thing that is needed here. Silent if it is unknown.
void report_misuse(Checker *checker, const Node *name, const char *wanted);

// NULL at the top level.
static inline const Function *current_function(const Checker *checker) {
    const Instance *instance = checker->context.instance;
    return instance == checker->top_level ? NULL : &instance->function;
}

static inline bool is_named(const Node *node, const char *text) {
    return node && node->name && strcmp(node->name->text, text) == 0;
}

// The declaration that a lone name refers to, if it is of this kind.
static inline Declaration *declared_as(const Node *node, DeclarationKind kind) {
    bool is = node->kind == NODE_NAME && node->declaration && node->declaration->kind == kind;
    return is ? node->declaration : NULL;
}

// build.c: nodes of the checked program. Each gives NULL if an operand is NULL.
Expr *expr_new(Checker *checker, ExprKind kind, ScalarType type, Span span);
const Expr *expr_constant(Checker *checker, ScalarType type, uint32_t bits, Span span);
const Expr *expr_load(Checker *checker, const Place *place, Span span);
const Expr *expr_take(Checker *checker, const Channel *channel, ScalarType type, Span span);
const Expr *expr_unary(Checker *checker, Operator op, ScalarType type, const Expr *operand);
const Expr *expr_operation(Checker *checker, Operator op, Span span, const Expr *first,
                           const Expr *second, const Expr *third);
const Expr *expr_convert(Checker *checker, const Expr *expr, ScalarType type);
// To xp, with a fault that names `what` if an xp cannot hold the integer.
const Expr *expr_narrow(Checker *checker, const Expr *expr, const char *what);
const Expr *expr_bitcast(Checker *checker, const Expr *expr, ScalarType type);
Variable *variable_new(Checker *checker, const char *name, Span span, const Type *type);
Variable *temporary_new(Checker *checker, const char *name, Span span, ScalarType type);
Place *place_new(Checker *checker, const Variable *variable, const Type *type, uint32_t offset);
Place *place_whole(Checker *checker, const Variable *variable);
bool place_has_effects(const Place *place);
// For setting the flags that a variable's uses reveal.
Variable *mutable_variable(Checker *checker, const Variable *variable);
Stmt *emit(Checker *checker, StmtKind kind, Span span);
void emit_assign(Checker *checker, const Place *place, const Expr *value, Span span);
// Sends what is emitted to `*list`. Returns the context to restore when the list is done.
Context begin_list(Checker *checker, const Stmt **list);

// values.c: the rules of conversion
static inline bool is_number(ScalarType type) { return type != SCALAR_U64 && type != SCALAR_WV; }
RValue value_computed(const Expr *expr, Node *node);
RValue value_typed(const Constant *constant, ScalarType type, Node *node);
RValue value_untyped(const Constant *constant, Node *node);
ScalarType wider_type(ScalarType first, ScalarType second);
// The type in which two operands meet.
ScalarType common_type(RValue first, RValue second, ScalarType hint);
// Converts as an assignment does.
const Expr *value_as(Checker *checker, RValue value, ScalarType type);
RValue value_cast(Checker *checker, RValue value, ScalarType type, Node *node);
// Under `+` and `-`, a true comparison is 1; elsewhere it is -1.
RValue comparison_as_0_or_1(Checker *checker, RValue value);

// fitting.c: all of these take constants. In dead code, nothing is refused.
// Whether an integer type has the bits for an integer, whatever becomes of its sign.
bool has_room_for(ScalarType type, const Constant *constant);
bool integer_fits(RValue value, ScalarType type);
bool constant_fits(Checker *checker, RValue value, ScalarType type);
void hint_at_fit(Checker *checker, RValue value, ScalarType type);
bool require_fit(Checker *checker, RValue value, ScalarType type);
bool refuse_changed_sign(Checker *checker, RValue value);
// For a use that depends on its size, and not just on its bits.
bool require_amount(Checker *checker, RValue value);
bool require_no_overflow(Checker *checker, RValue value);
RValue value_written(const Constant *constant, const char *digits, Node *node);
RValue value_as_bits(RValue value);
RValue constant_retyped(Checker *checker, RValue value, ScalarType type, Node *node);
// For a unary operator, `left` and `right` are the same.
void inherit_notation(RValue *result, Operator op, RValue left, RValue right);

// arithmetic.c
RValue apply_unary(Checker *checker, Operator op, RValue operand, ScalarType hint, Node *node);
RValue apply_binary(Checker *checker, Operator op, RValue left, RValue right, ScalarType hint,
                    Node *node);

// expressions.c
// `hint` is the type that the result is bound for. It decides only what has no type of its own.
RValue check_value(Checker *checker, Node *node, ScalarType hint);
RValue load_value(Checker *checker, const Place *place, Node *node);
const Expr *check_as(Checker *checker, Node *node, ScalarType type);
// A VALUE_CONSTANT, or fixed bits as a computed EXPR_CONSTANT. `what` names it in messages.
RValue check_constant(Checker *checker, Node *node, ScalarType type, const char *what);
bool check_integer(Checker *checker, Node *node, const char *what, int least, int most,
                   int *result);

// warnings.c
void warn_of_grouping(Checker *checker, Node *node);
// For a division whose result is bound for a float.
void warn_of_whole_quotient(Checker *checker, RValue left, RValue right, Node *node);
// For a constant subscript that is out of range.
void warn_of_subscript(Checker *checker, const Place *array, Node *subscript, int number);
void warn_of_short_array(Checker *checker, const Place *array, const Type *wanted, Node *argument);
void warn_of_downward_range(Checker *checker, Node *range, const Expr *lower, const Expr *upper);
void warn_of_uncalled_main(Checker *checker);

// sums.c
// `total + term`, fused when the term is a product of floats.
RValue add_into(Checker *checker, RValue total, RValue term, Node *node);
RValue check_sum(Checker *checker, Node *node, ScalarType hint);

// places.c
static inline bool is_place(const Node *node) {
    return node->kind == NODE_NAME || node->kind == NODE_MEMBER ||
           (node->kind == NODE_INDEX && node->right);
}
// Whether `member` is an array's `.base`, and not a record's member of that name.
static inline bool is_base_of(const Place *whole, const Node *member) {
    return whole && whole->type->kind == TYPE_ARRAY && is_named(member, "base");
}
const Place *check_place(Checker *checker, Node *node);
const Member *find_member(Checker *checker, const Type *type, const Node *node);
const Place *select_member(Checker *checker, const Place *record, Node *node);
// Reports, and returns false, if the place may not be written.
bool require_writable(Checker *checker, const Node *place);
void mark_written(Checker *checker, const Variable *variable);
void mark_base_read(Checker *checker, const Variable *variable);
// The same place, with each subscript computed now, by a statement.
const Place *evaluate_subscripts(Checker *checker, const Place *place);

// type_syntax.c
const Type *check_type(Checker *checker, Node *node);
// Wraps `element` in the dimensions. With `may_be_open`, `[]` gives extent 0.
const Type *check_dimensions(Checker *checker, const Type *element, Node *dimensions,
                             bool may_be_open);
bool check_scalar_type(Checker *checker, Node *node, const char *what, ScalarType *type);

// declarations.c
// Gives a `const` or a `param` its value, converted to its declared type.
void define_constant(Checker *checker, Node *declarator, RValue value, ScalarType type);
// Reports dimensions, clauses, or an initial value that is not taken.
bool require_plain(Checker *checker, const Node *declarator, bool takes_value);
void check_declaration(Checker *checker, Node *node);

// initialisers.c
void check_initialiser(Checker *checker, Variable *variable, Node *declarator);
// The value of a scalar's initialiser, which may be in braces.
RValue check_scalar_initialiser(Checker *checker, Node *initialiser, ScalarType type);
// Decides, once all writes are known, how each local array gets its initial values.
void finish_tables(Checker *checker);

// overlaps.c
// Needs to know which functions are reached, and that only the source's own stores count as writes.
void check_overlaps(Checker *checker);

// flow.c
// Warns of what can never run in a function or a kernel. Says whether control can reach its end.
bool check_flow(Checker *checker, const Stmt *body);
// Whether the statements send or receive, also through calls, other than in the background.
bool makes_transfer(const Stmt *list);

// settings.c
void check_param(Checker *checker, Node *declarator, Node *type_node);
void report_unset_param(Checker *checker, Declaration *param);
const Setting *claim_setting(Checker *checker, const char *name);
void bind_color(Checker *checker, CheckedChannel *socket);
void report_unknown_settings(Checker *checker, const Source *source);

// channels.c
CheckedChannel *add_channel(Checker *checker, ChannelKind kind, Node *declarator);
void check_socket(Checker *checker, Node *declarator, Node *type_node);
void check_fifo(Checker *checker, Node *declarator, Node *type_node);
void check_filter(Checker *checker, Node *declarator);
void check_stream(Checker *checker, Node *declarator);
bool names_channel(const Node *node);
// The channel that `name` names, noted as used in this direction.
const Channel *use_channel(Checker *checker, const Node *name, Direction direction);
// Gives each socket its color and queues, and each FIFO its number.
void allocate_queues(Checker *checker);

// live_sockets.c
// Sets each socket's `live`. False if the kernel is too large for that.
bool find_live_sockets(Checker *checker);

// iterators.c
void check_iterator(Checker *checker, Node *node);

// attributes.c
void check_attributed(Checker *checker, Node *node);
void check_socket_attributes(Checker *checker, CheckedChannel *socket, Node *attributes);
bool uses_dot_state(const Node *list);

// functions.c
Instance *instance_new(Checker *checker);
void check_function(Checker *checker, Node *node);
void check_return(Checker *checker, Node *node);
// NULL after errors. The call of a function with no result has no meaningful type.
const Expr *check_call(Checker *checker, Node *node);
// Whether evaluating this changes anything: a call may not.
bool has_side_effects(const Expr *expr);
// Checks, the debugger and probes need even the outermost extent of an array parameter.
static inline bool knows_extents(const Checker *checker) {
    const CompileOptions *options = checker->options;
    return (options->check && !(options->omitted & OMIT_OPEN_EXTENTS)) || options->debug ||
           checker->probes_array_parameter;
}

// probes.c
void read_probe_requests(Checker *checker, const Node *kernel, const Node *overlay);
void note_in_scope(Checker *checker, const Variable *variable);
void emit_probes(Checker *checker, const Node *node); // those that go before it
void finish_probes(Checker *checker, const Source *kernel);

// assignments.c
void check_assignment(Checker *checker, Node *node);
// Converts and stores a value that has been checked.
void emit_store(Checker *checker, const Place *place, RValue value, Span span);
// Copies the record or array that `source` names.
void check_copy(Checker *checker, const Place *to, Node *source, Span span);

// statements.c
void check_statement(Checker *checker, Node *node);
void check_statements(Checker *checker, Node *list);
// A statement, or the contents of plain braces, as a list of its own.
const Stmt *check_body(Checker *checker, Node *node);
// Gives `*upper` NULL for `∞`.
bool check_range(Checker *checker, Node *range, const Expr **lower, const Expr **upper);
bool range_is_empty(const Expr *lower, const Expr *upper); // whatever the run may bring
Variable *declare_index(Checker *checker, Node *binder);
// Emits the loop of a binder, whose body is yet to be filled in.
Stmt *begin_loop(Checker *checker, Node *binder, Span span);
