// Statements, each as its like in C.
#include "compiler/tungsten/c/writer.h"

static void write_scope(CWriter *writer, const Stmt *first) {
    guint scope = mark_names(writer);
    bool persisted = writer->body.persists;
    writer->body.persists = false;
    writer->body.depth++;
    write_list(writer, first, NULL);
    writer->body.depth--;
    writer->body.persists = persisted;
    forget_names(writer, scope);
}

static void write_block(CWriter *writer, const Stmt *block) {
    if (!block->block.body) return;
    emit_spanless_line(writer, block->block.label
                                   ? TEXT("{ // %s", string_literal(writer, block->block.label))
                                   : "{");
    write_scope(writer, block->block.body);
    emit_spanless_line(writer, "}");
}

// Stores

static void note_value(CWriter *writer, const Variable *variable, CExpr value) {
    if (!is_fixed(writer, variable)) return;
    writer->c_variables[variable->id].bounds = wrapped(writer, value).bounds;
    writer->c_variables[variable->id].holds_constant = value.constancy == CONSTANT;
}

static void write_copy(CWriter *writer, const Place *to, const Place *from) {
    bool by_address = writer->c_variables[to->variable->id].location.access == ACCESS_ADDRESS ||
                      writer->c_variables[from->variable->id].location.access == ACCESS_ADDRESS;
    CLocation target =
        locate_words(writer, to, by_address || subscripts_are_sequenced(writer, from));
    CLocation source = locate_words(writer, from, by_address);
    if (!by_address)
        return emit_line(writer, "%s(%s, %s, %u);", use_prelude(writer, "copywords"), target.text,
                         source.text, to->type->words);
    CExpr word = c_expr(SCALAR_XP, PRIMARY, local_name(writer, "word"), NULL, 0);
    emit_line(writer, "for (int %s = 0; %s < %u; %s++)", word.text, word.text, to->type->words,
              word.text);
    writer->body.depth++;
    write_store(writer, words_after(writer, target, word),
                write_load(writer, words_after(writer, source, word), SCALAR_U16));
    writer->body.depth--;
}

static void write_assign(CWriter *writer, const Place *place, const Expr *expr) {
    if (expr->type == SCALAR_U64 && expr->kind == EXPR_LOAD)
        return write_copy(writer, place, expr->place);
    CLocation location = expr->type == SCALAR_U64
                             ? locate_words(writer, place, false)
                             : locate_place(writer, place, is_sequenced(writer, expr));
    CExpr value = write_expr(writer, expr);
    write_store(writer, location, value);
    note_value(writer, place->variable, value);
}

static bool is_defined_at_once(const CWriter *writer, const Stmt *declaration, const Stmt *end) {
    const Stmt *next = declaration->next;
    return declaration->kind == STMT_DECLARE && next != end && next->kind == STMT_ASSIGN &&
           next->assign.place->variable == declaration->variable &&
           is_c_scalar(writer, declaration->variable) &&
           is_initialiser(next, declaration->variable);
}

static void write_definition(CWriter *writer, const Stmt *assign) {
    CExpr value = write_expr(writer, assign->assign.value);
    declare_variable(writer, assign->assign.place->variable, typed(writer, value));
    note_value(writer, assign->assign.place->variable, value);
}

static void write_rebase(CWriter *writer, const Stmt *stmt) {
    const Variable *array = stmt->assign.place->variable;
    CExpr address = reinterpreted(writer, write_expr(writer, stmt->assign.value), SCALAR_U16);
    int first = (int)address.bounds.least;
    const char *missing =
        first == address.bounds.most && first >= MAPPED_FIRST ? missing_register(first, 1) : NULL;
    if (missing)
        refuse_in_c(writer, stmt->span, TEXT("%s ('%s', at 0x%x)", missing, array->name, first));
    write_store(writer, (CLocation){.text = writer->c_variables[array->id].location.text}, address);
}

// Branches and loops

static void write_if(CWriter *writer, const Stmt *stmt) {
    emit_line(writer, "if (%s) {", write_expr(writer, stmt->branch.condition).text);
    write_scope(writer, stmt->branch.body);
    const Stmt *otherwise = stmt->branch.otherwise;
    guint first = writer->body.lines->len;
    write_scope(writer, otherwise);
    g_autoptr(GArray) rest = cut_lines(writer, first);
    CLine *head = (CLine *)rest->data;
    if (otherwise && otherwise->kind == STMT_IF && !otherwise->next &&
        g_str_has_prefix(head->text, "if (") && g_str_has_suffix(head->text, "{")) {
        head->text = TEXT("} else %s", head->text);
        return paste_lines(writer, rest, -1);
    }
    if (rest->len) emit_spanless_line(writer, "} else {");
    paste_lines(writer, rest, 0);
    emit_spanless_line(writer, "}");
}

static void write_rounds(CWriter *writer, const Stmt *loop, const Stmt *body) {
    write_scope(writer, body);
    Yielding yielding = loop_yielding(writer, loop);
    writer->body.depth++;
    if (yielding)
        await(writer, yielding == YIELD_IDLE ? "CHANGE" : "TURN",
              TEXT("%s()", use_prelude(writer, "yielded")));
    writer->body.depth--;
    emit_spanless_line(writer, "}");
}

static void write_while(CWriter *writer, const Stmt *stmt) {
    guint first = writer->body.lines->len;
    CExpr condition = write_expr(writer, stmt->branch.condition);
    g_autoptr(GArray) before = cut_lines(writer, first);
    emit_line(writer, "while (%s) {", before->len ? "true" : condition.text);
    paste_lines(writer, before, 1);
    writer->body.depth++;
    if (before->len) emit_line(writer, "if (!%s) break;", text_of(writer, condition, PRIMARY));
    writer->body.depth--;
    write_rounds(writer, stmt, stmt->branch.body);
}

static void write_counted(CWriter *writer, const Stmt *stmt) {
    const Variable *index = stmt->loop.index;
    CExpr limits[2];
    write_operands(writer, (const Expr *[]){stmt->loop.lower, stmt->loop.upper},
                   stmt->loop.upper ? 2 : 1, false, limits);
    CExpr lower = wrapped(writer, limits[0]);
    CExpr upper = stmt->loop.upper ? wrapped(writer, stabilised(writer, limits[1])) : lower;
    guint scope = mark_names(writer);
    CFunction outer = writer->body;
    writer->body.persists = statement_effects(writer, stmt) & WAITS;
    bool is_plain = !writer->body.persists && !writer->facts[index->id].is_captured;
    guint first = writer->body.lines->len;
    declare_variable(writer, index, NULL);
    if (is_plain) g_array_set_size(writer->body.lines, first);
    CVariable *c_variable = &writer->c_variables[index->id];
    const char *name = c_variable->location.text;
    if (stmt->loop.upper)
        c_variable->bounds =
            (CBounds){lower.bounds.least, MAX(upper.bounds.most - 1, lower.bounds.least)};
    emit_line(
        writer, "for (%s%s = %s;%s; %s++) {", is_plain ? "xp " : "", name, typed(writer, lower),
        stmt->loop.upper ? TEXT(" %s < %s", name, text_of(writer, upper, ADDITIVE)) : "", name);
    writer->body.counts_for_ever |= !stmt->loop.upper;
    write_rounds(writer, stmt, stmt->loop.body);
    if (is_plain) forget_names(writer, scope);
    writer->body.persists = outer.persists;
    writer->body.counts_for_ever = outer.counts_for_ever;
}

static void write_loop(CWriter *writer, const Stmt *stmt) {
    Effects effects = statement_effects(writer, stmt);
    bool is_endless = stmt->kind == STMT_FOREVER || (stmt->kind == STMT_LOOP && !stmt->loop.upper);
    if (is_endless && effects & WAITS && !(effects & RETURNS))
        emit_line(writer, "running->endless = true;");
    if (loop_yielding(writer, stmt) == YIELD_IDLE) emit_line(writer, "progressed = true;");
    if (stmt->kind == STMT_WHILE) return write_while(writer, stmt);
    if (stmt->kind == STMT_LOOP) return write_counted(writer, stmt);
    emit_line(writer, "for (;;) {");
    write_rounds(writer, stmt, stmt->block.body);
}

// The rest

static void write_return(CWriter *writer, const Expr *expr) {
    const char *value = expr ? typed(writer, write_expr(writer, expr)) : NULL;
    if (value && writer->body.is_resumable)
        emit_line(writer, "*%s = %s;", writer->body.result, value);
    if (writer->body.is_resumable) value = "true";
    emit_line(writer, "return%s%s;", value ? " " : "", value ?: "");
}

static void write_evaluate(CWriter *writer, const Expr *expr) {
    CExpr code = (expr->kind == EXPR_CALL ? write_call : write_take)(writer, expr);
    bool has_value = expr->kind != EXPR_CALL || expr->call.function->has_result;
    if (code.constancy == VARIES)
        emit_line(writer, "%s%s;", has_value ? "(void)" : "", text_of(writer, code, UNARY));
}

static void write_in_turn(CWriter *writer, const Stmt *parallel) {
    if (parallel->block.body) emit_spanless_line(writer, "// parallel, but no branch waits");
    for (const Stmt *branch = parallel->block.body; branch; branch = branch->next)
        write_list(writer, branch, branch->next);
}

static void write_statement(CWriter *writer, const Stmt *stmt) {
    switch (stmt->kind) {
    case STMT_BLOCK: write_block(writer, stmt); break;
    case STMT_DECLARE: declare_variable(writer, stmt->variable, NULL); break;
    case STMT_ASSIGN: write_assign(writer, stmt->assign.place, stmt->assign.value); break;
    case STMT_COPY: write_copy(writer, stmt->copy.to, stmt->copy.from); break;
    case STMT_EVALUATE: write_evaluate(writer, stmt->value); break;
    case STMT_IF: write_if(writer, stmt); break;
    case STMT_WHILE:
    case STMT_LOOP:
    case STMT_FOREVER: write_loop(writer, stmt); break;
    case STMT_PARALLEL:
        (needs_threads(writer, stmt) ? write_parallel : write_in_turn)(writer, stmt);
        break;
    case STMT_BACKGROUND: write_background(writer, stmt->block.body); break;
    case STMT_RETURN: write_return(writer, stmt->value); break;
    case STMT_PUT:
    case STMT_BIND: write_put(writer, stmt); break;
    case STMT_FLIP: refuse_in_c(writer, stmt->span, "'.flip'"); break;
    case STMT_RESET: write_reset(writer, stmt->channel); break;
    case STMT_REBASE: write_rebase(writer, stmt); break;
    case STMT_PROBE: break;
    }
}

void write_list(CWriter *writer, const Stmt *first, const Stmt *end) {
    CFunction outer = writer->body;
    int waits_to_come = 0;
    for (const Stmt *stmt = first; stmt != end; stmt = stmt->next)
        waits_to_come += (statement_effects(writer, stmt) & WAITS) != 0;
    for (const Stmt *stmt = first; stmt != end; stmt = stmt->next) {
        bool defines = is_defined_at_once(writer, stmt, end);
        if (defines) stmt = stmt->next;
        writer->body.span = stmt->span;
        writer->body.persists = waits_to_come || outer.persists;
        (defines ? write_definition : write_statement)(writer, stmt);
        waits_to_come -= (statement_effects(writer, stmt) & WAITS) != 0;
    }
    writer->body.span = outer.span;
    writer->body.persists = outer.persists;
}
