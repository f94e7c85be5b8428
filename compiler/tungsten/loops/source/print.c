#include "compiler/tungsten/loops/source/print.h"

#include "compiler/tungsten/loops/tree.h"
#include "lib/machine/numbers.h"
#include "lib/machine/values.h"

typedef struct Name {
    const Variable *variable; // NULL for a name that is only taken
    const char *text;
} Name;

typedef struct Printer {
    const Surroundings *surroundings;
    Arena *arena;
    GString *out;  // complete lines
    GArray *names; // of Name: those in scope
    int depth;
    const Stmt *nest;
    bool failed;
} Printer;

typedef enum Precedence {
    CHOICE,
    LOGICAL_OR,
    LOGICAL_AND,
    COMPARISON,
    BITWISE, // always in parentheses under another operator, as people like to see it
    ADDITIVE,
    MULTIPLICATIVE,
    UNARY,
    PRIMARY,
} Precedence;

#define TEXT(...) arena_printf(printer->arena, __VA_ARGS__)

static void print_line(Printer *printer, const char *text) {
    g_string_append_printf(printer->out, "%s%*s%s\n", printer->surroundings->indent,
                           4 * printer->depth, "", text);
}

// Names

static const Name *find_name(const Printer *printer, const Variable *variable, const char *text) {
    for (guint i = printer->names->len; i--;) {
        const Name *name = &g_array_index(printer->names, Name, i);
        if (text ? strcmp(name->text, text) == 0 : name->variable == variable) return name;
    }
    return NULL;
}

// A name that was made up holds a dot.
static const char *introduce(Printer *printer, const Variable *variable, const char *wanted) {
    const char *stem = arena_strndup(printer->arena, wanted, strcspn(wanted, ".")), *text = stem;
    bool is_users = !strchr(wanted, '.');
    for (int number = 2;
         find_name(printer, NULL, text) ||
         (!(is_users && text == stem) && g_hash_table_contains(printer->surroundings->words, text));
         number++)
        text = TEXT("%s_%d", stem, number);
    g_array_append_val(printer->names, ((Name){variable, text}));
    return text;
}

static const char *outer_name(Printer *printer, const char *name) {
    printer->failed |= !g_hash_table_contains(printer->surroundings->named, name);
    return name;
}

static const char *name_of(Printer *printer, const Variable *variable) {
    const Name *name = find_name(printer, variable, NULL);
    return name ? name->text : outer_name(printer, variable->name);
}

static bool reserve_outer_name(const Expr *expr, void *context) {
    Printer *printer = context;
    Name name = {0};
    if (expr->kind == EXPR_CALL) name.text = expr->call.function->name;
    if ((expr->kind == EXPR_LOAD || expr->kind == EXPR_ADDRESS) &&
        !is_declared_in(printer->nest, expr->place->variable))
        name.text = expr->place->variable->name;
    if (name.text && !find_name(printer, NULL, name.text)) g_array_append_val(printer->names, name);
    return false;
}

// Expressions

void print_literal(GString *out, ScalarType type, uint32_t bits, bool with_suffix) {
    const ScalarInfo *info = &scalar_info[type];
    float value = type == SCALAR_HP ? half_to_float(bits) : bits_float(bits);
    enum { BEYOND_EP = (1 << 13) - 1 };
    if (info->is_float && (!isfinite(value) || (type == SCALAR_EP && bits & BEYOND_EP))) {
        g_string_append_printf(out, "bitcast(%s, 0x%x:%s)", info->name, bits,
                               info->words > 1 ? "u32" : "u16");
        return;
    }
    size_t start = out->len;
    value_append(out, type, (uint16_t[]){bits, bits >> 16});
    if (info->is_float && !strchr(out->str + start, '.')) {
        const char *exponent = strchr(out->str + start, 'e');
        g_string_insert(out, exponent ? exponent - out->str : -1, ".0");
    }
    if (with_suffix && type != SCALAR_U1) g_string_append_printf(out, ":%s", info->name);
}

static const char *literal_text(Printer *printer, const Expr *constant, bool with_suffix) {
    g_autoptr(GString) text = g_string_new(NULL);
    print_literal(text, constant->type, constant->bits, with_suffix);
    return arena_strdup(printer->arena, text->str);
}

static const char *expr_text(Printer *printer, const Expr *expr, Precedence least);

// Declares a scalar on a line of its own, before the statement at hand.
static const char *keep(Printer *printer, const char *stem, const Expr *value) {
    const char *text = expr_text(printer, value, CHOICE), *name = introduce(printer, NULL, stem);
    print_line(printer, TEXT("%s %s = %s;", scalar_info[value->type].name, name, text));
    return name;
}

// The path from `type` to the place; NULL if it has none.
static const char *path_text(Printer *printer, const Type *type, Place place) {
    if (type->kind == TYPE_SCALAR) {
        bool arrived = !place.offset && !place.subscript_count && type_equal(type, place.type);
        return arrived ? "" : NULL;
    }
    for (int i = 0; type->kind == TYPE_RECORD && i < type->record.member_count; i++) {
        const Member *member = &type->record.members[i];
        if (place.offset - member->offset >= member->type->words) continue;
        Place inner = place;
        inner.offset -= member->offset;
        const char *rest = path_text(printer, member->type, inner);
        if (rest) return TEXT(".%s%s", member->name, rest);
    }
    if (type->kind != TYPE_ARRAY || !type->array.element->words) return NULL;
    uint32_t stride = type->array.element->words, fixed = place.offset / stride;
    place.offset %= stride;
    const Expr *index = NULL;
    if (place.subscript_count && place.subscripts->stride == stride) {
        index = place.subscripts++->index;
        place.subscript_count--;
    }
    const char *rest = path_text(printer, type->array.element, place);
    if (!rest || !index) return rest ? TEXT("[%u]%s", fixed, rest) : NULL;
    const char *text = expr_text(printer, index, fixed ? ADDITIVE : CHOICE);
    return fixed ? TEXT("[%s + %u]%s", text, fixed, rest) : TEXT("[%s]%s", text, rest);
}

static const char *place_text(Printer *printer, const Place *place) {
    const char *path = path_text(printer, place->variable->type, *place);
    printer->failed |= !path;
    return TEXT("%s%s", name_of(printer, place->variable), path ? path : "");
}

// On constants alone an operator follows C's rules, so one of them is put in a variable.
static const char *first_text(Printer *printer, const Expr *first, const Expr *second,
                              Precedence least) {
    return is_constant(first) && (!second || is_constant(second))
               ? keep(printer, "constant.", first)
               : expr_text(printer, first, least);
}

static const char *binary_text(Printer *printer, const Expr *a, const char *spelling, const Expr *b,
                               Precedence left, Precedence right) {
    const char *first = first_text(printer, a, b, left);
    return TEXT("%s %s %s", first, spelling, expr_text(printer, b, right));
}

static const char *choice_text(Printer *printer, const char *condition, const Expr *yes,
                               const Expr *no) {
    bool needs_type = is_constant(yes) && is_constant(no);
    const char *first =
        needs_type ? literal_text(printer, yes, true) : expr_text(printer, yes, LOGICAL_OR);
    return TEXT("%s ? %s : %s", condition, first, expr_text(printer, no, CHOICE));
}

// The vendor's `min` and `max` have been seen only on floats, so bounds are written as choices.
static bool is_written_as_choice(const Printer *printer, const Expr *expr) {
    const char *name = operator_spelling(expr->operation.op);
    return !reads_data(expr) || !g_hash_table_contains(printer->surroundings->named, name);
}

static const char *extreme_text(Printer *printer, const Expr *expr, Precedence *precedence) {
    const Expr *a = operand(expr, 0), *b = operand(expr, 1);
    if (!is_written_as_choice(printer, expr)) {
        const char *first = first_text(printer, a, b, CHOICE);
        return TEXT("%s(%s, %s)", operator_spelling(expr->operation.op), first,
                    expr_text(printer, b, CHOICE));
    }
    *precedence = CHOICE;
    const char *first = first_text(printer, a, b, ADDITIVE),
               *second = expr_text(printer, b, ADDITIVE);
    return TEXT("%s %s %s ? %s : %s", second, is_operation(expr, OPERATOR_MIN) ? "<" : ">", first,
                second, first);
}

static const char *truth_text(Printer *printer, const Expr *expr, Precedence *precedence) {
    const Expr *a = operand(expr, 0), *b = operand(expr, 1);
    switch (expr->operation.op) {
    case OPERATOR_NOT: *precedence = UNARY; return TEXT("!%s", expr_text(printer, a, UNARY));
    case OPERATOR_AND:
        *precedence = LOGICAL_AND;
        return binary_text(printer, a, "&&", b, LOGICAL_AND, COMPARISON);
    case OPERATOR_OR:
        *precedence = LOGICAL_OR;
        return binary_text(printer, a, "||", b,
                           is_operation(a, OPERATOR_OR) ? LOGICAL_OR : COMPARISON, COMPARISON);
    case OPERATOR_XOR:
        *precedence = COMPARISON;
        return TEXT("!%s != !%s", expr_text(printer, a, UNARY), expr_text(printer, b, UNARY));
    default:
        *precedence = COMPARISON;
        return binary_text(printer, a, operator_spelling(expr->operation.op), b, ADDITIVE,
                           ADDITIVE);
    }
}

static const char *product_text(Printer *printer, const Expr *fused) {
    return binary_text(printer, operand(fused, 1), "*", operand(fused, 2), UNARY, UNARY);
}

static const char *operation_text(Printer *printer, const Expr *expr, Precedence *precedence) {
    Operator op = expr->operation.op;
    const Expr *a = operand(expr, 0), *b = operand(expr, 1);
    const char *type = scalar_info[expr->type].name, *spelling = operator_spelling(op);
    if (expr->type == SCALAR_U1 && op != OPERATOR_SELECT)
        return truth_text(printer, expr, precedence);
    switch (op) {
    case OPERATOR_NEGATE:
        *precedence = UNARY;
        return TEXT("-%s", first_text(printer, a, NULL, PRIMARY));
    case OPERATOR_NOT:
        *precedence = BITWISE;
        return TEXT("%s ^ %s", first_text(printer, a, NULL, UNARY),
                    expr->type == SCALAR_U16   ? "0xffff"
                    : expr->type == SCALAR_U32 ? "0xffffffff"
                                               : "-1");
    case OPERATOR_CONVERT:
        *precedence = UNARY;
        if (a->type == SCALAR_U1)
            return TEXT("(xp)(%s ? 1 : 0)", first_text(printer, a, NULL, LOGICAL_OR));
        return TEXT("(%s)%s", type, first_text(printer, a, NULL, UNARY));
    case OPERATOR_BITCAST:
        return TEXT("bitcast(%s, %s)", type, first_text(printer, a, NULL, CHOICE));
    case OPERATOR_ADD:
    case OPERATOR_SUBTRACT:
        *precedence = ADDITIVE;
        return binary_text(printer, a, spelling, b, ADDITIVE, MULTIPLICATIVE);
    case OPERATOR_MULTIPLY:
    case OPERATOR_DIVIDE:
    case OPERATOR_REMAINDER:
        *precedence = MULTIPLICATIVE;
        return binary_text(printer, a, spelling, b, MULTIPLICATIVE, UNARY);
    case OPERATOR_MIN:
    case OPERATOR_MAX: return extreme_text(printer, expr, precedence);
    case OPERATOR_MULTIPLY_ADD: { // only adding into a variable rounds once
        const char *name = keep(printer, "fused.", a);
        print_line(printer, TEXT("%s <+- %s;", name, product_text(printer, expr)));
        return name;
    }
    case OPERATOR_SELECT:
        *precedence = CHOICE;
        return choice_text(printer, expr_text(printer, a, LOGICAL_OR), b, operand(expr, 2));
    case OPERATOR_AND:
    case OPERATOR_OR:
    case OPERATOR_XOR:
    case OPERATOR_SHIFT_LEFT:
    case OPERATOR_SHIFT_RIGHT:
    case OPERATOR_SHIFT_ARITHMETIC:
        *precedence = BITWISE;
        if (!operator_shifts(op) || !is_constant(a) || is_constant(b))
            return binary_text(printer, a, spelling, b, UNARY, UNARY);
        return TEXT("%s %s %s", literal_text(printer, a, true), spelling,
                    expr_text(printer, b, UNARY));
    case OPERATOR_EQUAL:
    case OPERATOR_NOT_EQUAL:
    case OPERATOR_LESS:
    case OPERATOR_LESS_EQUAL:
    case OPERATOR_GREATER:
    case OPERATOR_GREATER_EQUAL: break; // these give a u1
    }
    g_assert_not_reached();
}

static const char *call_text(Printer *printer, const Expr *call) {
    const char *text = TEXT("%s(", outer_name(printer, call->call.function->name));
    for (int i = 0; i < call->call.function->parameter_count; i++)
        text = TEXT("%s%s%s", text, i ? ", " : "",
                    expr_text(printer, call->call.arguments[i].value, CHOICE));
    return TEXT("%s)", text);
}

// A constant goes without its suffix, so what is beside it must have its type.
static const char *expr_text(Printer *printer, const Expr *expr, Precedence least) {
    Precedence precedence = PRIMARY;
    const char *text;
    switch (expr->kind) {
    case EXPR_CONSTANT:
        text = literal_text(printer, expr, false);
        if (*text == '-') precedence = UNARY;
        break;
    case EXPR_LOAD: text = place_text(printer, expr->place); break;
    case EXPR_ADDRESS: text = TEXT("%s.base", name_of(printer, expr->place->variable)); break;
    case EXPR_CALL: text = call_text(printer, expr); break;
    default: text = operation_text(printer, expr, &precedence);
    }
    return precedence < least ? TEXT("(%s)", text) : text;
}

// Statements

static void print_list(Printer *printer, const Stmt *list);

static bool is_load_at(const Expr *expr, const Place *place) {
    return expr->kind == EXPR_LOAD && same_place(expr->place, place) &&
           type_equal(expr->place->type, place->type);
}

static const char *assignment_text(Printer *printer, const Stmt *stmt) {
    const Expr *value = stmt->assign.value;
    const char *place = place_text(printer, stmt->assign.place);
    bool renews =
        value->kind == EXPR_OPERATION && is_load_at(operand(value, 0), stmt->assign.place);
    if (renews && is_operation(value, OPERATOR_MULTIPLY_ADD))
        return TEXT("%s <+- %s;", place, product_text(printer, value));
    if (renews && is_operation(value, OPERATOR_ADD) &&
        !is_operation(operand(value, 1), OPERATOR_MULTIPLY))
        return TEXT("%s <+- %s;", place, expr_text(printer, operand(value, 1), CHOICE));
    return TEXT("%s <- %s;", place, expr_text(printer, value, CHOICE));
}

static const char *declaration_text(Printer *printer, const Variable *variable) {
    const Type *type = variable->type;
    const char *text = TEXT("%s %s", type_name(printer->arena, type_innermost(type)),
                            introduce(printer, variable, variable->name));
    for (; type->kind == TYPE_ARRAY; type = type->array.element)
        text = TEXT("%s[%u]", text, type->array.extent);
    printer->failed |= type->kind != TYPE_SCALAR;
    return text;
}

// The head of a loop, whose index the caller takes out of scope again.
static const char *head_text(Printer *printer, const Stmt *loop) {
    const char *lower = expr_text(printer, loop->loop.lower, CHOICE);
    const char *upper = expr_text(printer, loop->loop.upper, CHOICE);
    return TEXT("%s in [%s, %s)", introduce(printer, loop->loop.index, loop->loop.index->name),
                lower, upper);
}

// Puts a body after its head: on the same line if it is one short statement, and else in braces.
static void print_body(Printer *printer, const char *head, const Stmt *body, bool in_braces) {
    enum { WIDEST_LINE = 100 };
    GString *out = printer->out;
    g_autoptr(GString) lines = printer->out = g_string_new(NULL);
    printer->depth++;
    print_list(printer, body);
    printer->depth--;
    printer->out = out;
    bool is_one_line = lines->len && !strchr(lines->str, '\n')[1] && body->kind != STMT_DECLARE;
    if (!in_braces && is_one_line && strlen(head) + lines->len <= WIDEST_LINE) {
        print_line(printer, TEXT("%s %s", head, g_strstrip(lines->str)));
        return;
    }
    print_line(printer, TEXT("%s {", head));
    g_string_append(out, lines->str);
    print_line(printer, "}");
}

// `total = 0` and a loop of `total <+- a * b` are a dot product, as the vendor's compiler knows it.
static const char *dot_product_text(Printer *printer, const Stmt *start) {
    const Stmt *loop = start->next,
               *step = loop && loop->kind == STMT_LOOP ? loop->loop.body : NULL;
    const Variable *total = start->assign.place->variable;
    GHashTable *words = printer->surroundings->words;
    if (!is_lone(step, STMT_ASSIGN) || !is_constant(start->assign.value) ||
        start->assign.value->bits || total->type != type_scalar(SCALAR_SP) ||
        count_mentions(loop, total) != 2 || step->assign.place->variable != total ||
        !is_plain_scalar(total) || g_hash_table_contains(words, "dot.state") ||
        g_hash_table_contains(words, "dot.load"))
        return NULL;
    const Expr *value = step->assign.value;
    if (!is_operation(value, OPERATOR_MULTIPLY_ADD) || !is_load_of(operand(value, 0), total) ||
        operand(value, 1)->kind != EXPR_LOAD || operand(value, 2)->kind != EXPR_LOAD)
        return NULL;
    guint names = printer->names->len;
    const char *head = head_text(printer, loop);
    const char *text = TEXT("∑ %s %s", head, product_text(printer, value));
    g_array_remove_index(printer->names, names);
    return text;
}

// Gives the last of the statements that it has printed.
static const Stmt *print_statement(Printer *printer, const Stmt *stmt) {
    const Stmt *next = stmt->next;
    bool starts = stmt->kind == STMT_DECLARE && stmt->variable->type->kind == TYPE_SCALAR && next &&
                  next->kind == STMT_ASSIGN && count_mentions(next, stmt->variable) == 1 &&
                  next->assign.place->variable == stmt->variable;
    const Stmt *setter = starts ? next : stmt;
    const char *dot = setter->kind == STMT_ASSIGN ? dot_product_text(printer, setter) : NULL;
    if (starts || dot) {
        const char *value = dot ? dot : expr_text(printer, setter->assign.value, CHOICE);
        if (starts && !dot) {
            print_line(printer, TEXT("%s = %s;", declaration_text(printer, stmt->variable), value));
            return setter;
        }
        if (starts) print_line(printer, TEXT("%s;", declaration_text(printer, stmt->variable)));
        print_line(printer, TEXT("%s <- %s;", place_text(printer, setter->assign.place), value));
        return setter->next;
    }
    if (stmt->kind == STMT_DECLARE) {
        print_line(printer, TEXT("%s;", declaration_text(printer, stmt->variable)));
    } else if (stmt->kind == STMT_ASSIGN) {
        print_line(printer, assignment_text(printer, stmt));
    } else if (stmt->kind == STMT_LOOP) {
        const char *head = head_text(printer, stmt);
        guint index = printer->names->len - 1;
        print_body(printer, head, stmt->loop.body, false);
        g_array_remove_index(printer->names, index);
    } else if (stmt->kind == STMT_IF) {
        const char *head = TEXT("if (%s)", expr_text(printer, stmt->branch.condition, CHOICE));
        print_body(printer, head, stmt->branch.body, true);
        if (!stmt->branch.otherwise) return stmt;
        g_string_truncate(printer->out, strrchr(printer->out->str, '}') - printer->out->str -
                                            4 * printer->depth -
                                            strlen(printer->surroundings->indent));
        print_body(printer, "} else", stmt->branch.otherwise, true);
    } else {
        print_line(printer, printer->surroundings->original);
    }
    return stmt;
}

static void print_list(Printer *printer, const Stmt *list) {
    guint names = printer->names->len;
    for (; list; list = list->next) list = print_statement(printer, list);
    g_array_set_size(printer->names, names);
}

bool print_nest(GString *out, const Stmt *list, const Surroundings *surroundings) {
    g_autoptr(Arena) arena = arena_new();
    Printer printer = {surroundings, arena, out, arena_array(arena, sizeof(Name)), .depth = 1};
    printer.nest = AS_BLOCK(list);
    any_expr(printer.nest, reserve_outer_name, &printer);
    print_list(&printer, list);
    return !printer.failed;
}
