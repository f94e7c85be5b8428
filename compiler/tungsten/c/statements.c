// Statements, each as its like in C.
#include "compiler/tungsten/c/writer.h"

static void write_scope(Writer *writer, const Stmt *first) {
    guint scope = mark_names(writer);
    bool persisted = writer->body.persists;
    writer->body.persists = false;
    writer->body.depth++;
    write_list(writer, first, NULL);
    writer->body.depth--;
    writer->body.persists = persisted;
    forget_names(writer, scope);
}

static void write_block(Writer *writer, const Stmt *block) {
    if (!block->block.body) return;
    say_aside(writer, block->block.label
                          ? TEXT("{ // %s", string_literal(writer, block->block.label))
                          : "{");
    write_scope(writer, block->block.body);
    say_aside(writer, "}");
}

// Stores

static void note_value(Writer *writer, const Variable *variable, Code value) {
    if (!is_fixed(writer, variable)) return;
    writer->meanings[variable->id].bounds = wrapped(writer, value).bounds;
    writer->meanings[variable->id].holds_constant = value.constancy == CONSTANT;
}

static void write_copy(Writer *writer, const Place *to, const Place *from) {
    bool by_address = writer->meanings[to->variable->id].location.access == ACCESS_ADDRESS ||
                      writer->meanings[from->variable->id].location.access == ACCESS_ADDRESS;
    Location target = locate_words(writer, to, by_address || subscripts_disturb(writer, from));
    Location source = locate_words(writer, from, by_address);
    if (!by_address)
        return say(writer, "%s(%s, %s, %u);", need(writer, "copywords"), target.text, source.text,
                   to->type->words);
    Code word = code_of(SCALAR_XP, PRIMARY, local_name(writer, "word"), NULL, 0);
    say(writer, "for (int %s = 0; %s < %u; %s++)", word.text, word.text, to->type->words,
        word.text);
    writer->body.depth++;
    store(writer, words_after(writer, target, word),
          load(writer, words_after(writer, source, word), SCALAR_U16));
    writer->body.depth--;
}

static void write_assign(Writer *writer, const Place *place, const Expr *expr) {
    if (expr->type == SCALAR_U64 && expr->kind == EXPR_LOAD)
        return write_copy(writer, place, expr->place);
    Location location = expr->type == SCALAR_U64
                            ? locate_words(writer, place, false)
                            : locate_place(writer, place, disturbs(writer, expr));
    Code value = write_expr(writer, expr);
    store(writer, location, value);
    note_value(writer, place->variable, value);
}

static bool is_defined_at_once(const Writer *writer, const Stmt *declaration, const Stmt *end) {
    const Stmt *next = declaration->next;
    return declaration->kind == STMT_DECLARE && next != end && next->kind == STMT_ASSIGN &&
           next->assign.place->variable == declaration->variable &&
           is_c_scalar(writer, declaration->variable) &&
           is_initialiser(next, declaration->variable);
}

static void write_definition(Writer *writer, const Stmt *assign) {
    Code value = write_expr(writer, assign->assign.value);
    declare_variable(writer, assign->assign.place->variable, typed(writer, value));
    note_value(writer, assign->assign.place->variable, value);
}

static void write_rebase(Writer *writer, const Stmt *stmt) {
    const Variable *array = stmt->assign.place->variable;
    Code address = reinterpreted(writer, write_expr(writer, stmt->assign.value), SCALAR_U16);
    int first = (int)address.bounds.least;
    const char *missing =
        first == address.bounds.most && first >= MAPPED_FIRST ? missing_register(first, 1) : NULL;
    if (missing)
        refuse(writer, stmt->span, TEXT("%s ('%s', at 0x%x)", missing, array->name, first));
    store(writer, (Location){.text = writer->meanings[array->id].location.text}, address);
}

// Branches and loops

static void write_if(Writer *writer, const Stmt *stmt) {
    say(writer, "if (%s) {", write_expr(writer, stmt->branch.condition).text);
    write_scope(writer, stmt->branch.body);
    const Stmt *otherwise = stmt->branch.otherwise;
    guint first = writer->body.lines->len;
    write_scope(writer, otherwise);
    g_autoptr(GArray) rest = cut_lines(writer, first);
    Line *head = (Line *)rest->data;
    if (otherwise && otherwise->kind == STMT_IF && !otherwise->next &&
        g_str_has_prefix(head->text, "if (") && g_str_has_suffix(head->text, "{")) {
        head->text = TEXT("} else %s", head->text);
        return paste_lines(writer, rest, -1);
    }
    if (rest->len) say_aside(writer, "} else {");
    paste_lines(writer, rest, 0);
    say_aside(writer, "}");
}

static void write_rounds(Writer *writer, const Stmt *loop, const Stmt *body) {
    write_scope(writer, body);
    Turns turns = turns_of(writer, loop);
    writer->body.depth++;
    if (turns)
        await(writer, turns == TURNS_IDLE ? "CHANGE" : "TURN",
              TEXT("%s()", need(writer, "yielded")));
    writer->body.depth--;
    say_aside(writer, "}");
}

static void write_while(Writer *writer, const Stmt *stmt) {
    guint first = writer->body.lines->len;
    Code condition = write_expr(writer, stmt->branch.condition);
    g_autoptr(GArray) before = cut_lines(writer, first);
    say(writer, "while (%s) {", before->len ? "true" : condition.text);
    paste_lines(writer, before, 1);
    writer->body.depth++;
    if (before->len) say(writer, "if (!%s) break;", text_of(writer, condition, PRIMARY));
    writer->body.depth--;
    write_rounds(writer, stmt, stmt->branch.body);
}

static void write_counted(Writer *writer, const Stmt *stmt) {
    const Variable *index = stmt->loop.index;
    Code limits[2];
    write_operands(writer, (const Expr *[]){stmt->loop.lower, stmt->loop.upper},
                   stmt->loop.upper ? 2 : 1, false, limits);
    Code lower = wrapped(writer, limits[0]);
    Code upper = stmt->loop.upper ? wrapped(writer, kept(writer, limits[1])) : lower;
    guint scope = mark_names(writer);
    Body outer = writer->body;
    writer->body.persists = statement_effects(writer, stmt) & WAITS;
    bool is_plain = !writer->body.persists && !writer->facts[index->id].is_captured;
    guint first = writer->body.lines->len;
    declare_variable(writer, index, NULL);
    if (is_plain) g_array_set_size(writer->body.lines, first);
    Meaning *meaning = &writer->meanings[index->id];
    const char *name = meaning->location.text;
    if (stmt->loop.upper)
        meaning->bounds =
            (Bounds){lower.bounds.least, MAX(upper.bounds.most - 1, lower.bounds.least)};
    say(writer, "for (%s%s = %s;%s; %s++) {", is_plain ? "xp " : "", name, typed(writer, lower),
        stmt->loop.upper ? TEXT(" %s < %s", name, text_of(writer, upper, ADDITIVE)) : "", name);
    writer->body.counts_for_ever |= !stmt->loop.upper;
    write_rounds(writer, stmt, stmt->loop.body);
    if (is_plain) forget_names(writer, scope);
    writer->body.persists = outer.persists;
    writer->body.counts_for_ever = outer.counts_for_ever;
}

static void write_loop(Writer *writer, const Stmt *stmt) {
    Effects effects = statement_effects(writer, stmt);
    bool is_endless = stmt->kind == STMT_FOREVER || (stmt->kind == STMT_LOOP && !stmt->loop.upper);
    if (is_endless && effects & WAITS && !(effects & RETURNS))
        say(writer, "running->endless = true;");
    if (turns_of(writer, stmt) == TURNS_IDLE) say(writer, "progressed = true;");
    if (stmt->kind == STMT_WHILE) return write_while(writer, stmt);
    if (stmt->kind == STMT_LOOP) return write_counted(writer, stmt);
    say(writer, "for (;;) {");
    write_rounds(writer, stmt, stmt->block.body);
}

// The rest

static void write_return(Writer *writer, const Expr *expr) {
    const char *value = expr ? typed(writer, write_expr(writer, expr)) : NULL;
    if (value && writer->body.is_resumable) say(writer, "*%s = %s;", writer->body.result, value);
    if (writer->body.is_resumable) value = "true";
    say(writer, "return%s%s;", value ? " " : "", value ?: "");
}

static void write_evaluate(Writer *writer, const Expr *expr) {
    Code code = (expr->kind == EXPR_CALL ? write_call : write_take)(writer, expr);
    bool has_value = expr->kind != EXPR_CALL || expr->call.function->has_result;
    if (code.constancy == VARIES)
        say(writer, "%s%s;", has_value ? "(void)" : "", text_of(writer, code, UNARY));
}

static void write_in_turn(Writer *writer, const Stmt *parallel) {
    if (parallel->block.body) say_aside(writer, "// parallel, but no branch waits");
    for (const Stmt *branch = parallel->block.body; branch; branch = branch->next)
        write_list(writer, branch, branch->next);
}

static void write_statement(Writer *writer, const Stmt *stmt) {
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
    case STMT_FLIP: refuse(writer, stmt->span, "'.flip'"); break;
    case STMT_RESET: write_reset(writer, stmt->channel); break;
    case STMT_REBASE: write_rebase(writer, stmt); break;
    case STMT_PROBE: break;
    }
}

void write_list(Writer *writer, const Stmt *first, const Stmt *end) {
    Body outer = writer->body;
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
