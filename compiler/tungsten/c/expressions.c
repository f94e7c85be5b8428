// Expressions, in the order of their evaluation.
#include "compiler/tungsten/c/writer.h"

// Deeper ones are hard to read, and C compilers need not take them.
enum { DEEPEST_EXPRESSION = 24 };

// The last trip of `k in [0, ∞) a[k] <+- s[];` is past the array, and waits for ever. So in such a
// loop, memory is read once the wavelet has come.
bool is_sequenced(CWriter *writer, const Expr *expr) {
    Effects relevant =
        writer->body.counts_for_ever ? WRITES_OUTSIDE : WRITES_OUTSIDE | TAKES | WAITS;
    return expr->has_effects && expr_effects(writer, expr) & relevant;
}

void write_operands(CWriter *writer, const Expr *const *exprs, int count, bool must_be_stable,
                    CExpr *codes) {
    int last_sequenced = count - 1;
    while (last_sequenced > 0 && !is_sequenced(writer, exprs[last_sequenced])) last_sequenced--;
    for (int i = 0; i < count; i++) {
        codes[i] = write_expr(writer, exprs[i]);
        if (must_be_stable || i < last_sequenced || codes[i].has_effects)
            codes[i] = stabilised(writer, codes[i]);
    }
}

// An arm that needs statements makes an `if` of it.
static CExpr write_select(CWriter *writer, const Expr *expr) {
    const Expr *const *operands = expr->operation.operands;
    CExpr codes[3] = {write_expr(writer, operands[0])};
    guint first = writer->body.lines->len;
    codes[1] = write_expr(writer, operands[1]);
    g_autoptr(GArray) yes = cut_lines(writer, first);
    codes[2] = write_expr(writer, operands[2]);
    g_autoptr(GArray) no = cut_lines(writer, first);
    if (!yes->len && !no->len) {
        CExpr code = c_expr(expr->type, CHOICE,
                            TEXT("%s ? %s : %s", text_of(writer, codes[0], LOGICAL_OR),
                                 text_of(writer, codes[1], LOGICAL_OR), codes[2].text),
                            codes, 3);
        code.bounds = (CBounds){MIN(codes[1].bounds.least, codes[2].bounds.least),
                                MAX(codes[1].bounds.most, codes[2].bounds.most)};
        code.is_int = scalar_info[expr->type].words == 1;
        return code;
    }
    CLocation chosen = {
        .text = declare_c_scalar(writer, name_of_type(expr->type), "chosen", false, NULL)};
    emit_line(writer, "if (%s) {", codes[0].text);
    for (int arm = 1; arm <= 2; arm++) {
        paste_lines(writer, arm == 1 ? yes : no, 1);
        writer->body.depth++;
        write_store(writer, chosen, codes[arm]);
        writer->body.depth--;
        emit_spanless_line(writer, arm == 1 ? "} else {" : "}");
    }
    CExpr code = write_load(writer, chosen, expr->type);
    code.constancy = STABLE;
    return code;
}

static CExpr write_operation(CWriter *writer, const Expr *expr) {
    Operator op = expr->operation.op;
    const Expr *const *operands = expr->operation.operands;
    if (op == OPERATOR_SELECT) return write_select(writer, expr);
    CExpr codes[3];
    if (operator_arity(op) == 1)
        codes[0] = write_expr(writer, operands[0]);
    else
        write_operands(writer, operands, operator_arity(op), false, codes);
    // C may skip the right side of `&&` only where that cannot show.
    if (expr->type == SCALAR_U1 && (op == OPERATOR_AND || op == OPERATOR_OR) &&
        expr_effects(writer, operands[1]) & FAULTS) {
        codes[1].constancy = VARIES;
        codes[1] = stabilised(writer, codes[1]);
    }
    return write_operator(writer, expr, codes);
}

static CExpr write_load_expr(CWriter *writer, const Expr *expr) {
    const Variable *variable = expr->place->variable;
    CExpr code = write_load(writer, locate_place(writer, expr->place, false), expr->type);
    if (!is_fixed(writer, variable)) return code;
    const CVariable *c_variable = &writer->c_variables[variable->id];
    code.bounds = c_variable->bounds;
    code.constancy = c_variable->holds_constant ? CONSTANT : STABLE;
    return code;
}

// Its variables stay in scope, for its value to use.
static CExpr write_sequence(CWriter *writer, const Expr *expr) {
    write_list(writer, expr->sequence.statements, NULL);
    return write_expr(writer, expr->sequence.value);
}

static CExpr write_kind(CWriter *writer, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_CONSTANT: return c_constant(writer, expr->type, expr->bits);
    case EXPR_LOAD: return write_load_expr(writer, expr);
    case EXPR_OPERATION: return write_operation(writer, expr);
    case EXPR_CALL: return write_call(writer, expr);
    case EXPR_TAKE: return write_take(writer, expr);
    case EXPR_ADDRESS: return place_address(writer, expr->place);
    case EXPR_DESCRIPTOR: return write_descriptor(writer, expr);
    case EXPR_SEQUENCE: return write_sequence(writer, expr);
    }
    g_assert_not_reached();
}

CExpr write_expr(CWriter *writer, const Expr *expr) {
    CExpr code = write_kind(writer, expr);
    return code.depth > DEEPEST_EXPRESSION ? stabilised(writer, code) : code;
}
