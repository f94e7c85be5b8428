// The checked program as text, with every conversion and address spelled out.
#include "compiler/tungsten/front/front.h"

#include "lib/machine/numbers.h"

typedef struct ProgramPrinter {
    GString *out;
    Arena *arena;
    int indent;
} ProgramPrinter;

#define PRINT(...) g_string_append_printf(printer->out, __VA_ARGS__)

static void print_expr(ProgramPrinter *printer, const Expr *expr);
static void print_block(ProgramPrinter *printer, const Stmt *list);

// Names need not be unique, so a local one carries its number.
static void print_variable(ProgramPrinter *printer, const Variable *variable) {
    PRINT("%s", variable->name);
    if (!variable->file_level) PRINT("#%d", variable->id);
}

static void print_place(ProgramPrinter *printer, const Place *place) {
    print_variable(printer, place->variable);
    if (place->type == place->variable->type) return;
    PRINT("[%u", place->offset);
    for (int i = 0; i < place->subscript_count; i++) {
        PRINT(" + %u*", place->subscripts[i].stride);
        print_expr(printer, place->subscripts[i].index);
    }
    PRINT("]:%s", type_name(printer->arena, place->type));
}

static void print_bits(ProgramPrinter *printer, ScalarType type, uint32_t bits) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (scalar_info[type].is_float)
        PRINT("%s", g_ascii_formatd(text, sizeof text, "%.9g",
                                    type == SCALAR_HP ? half_to_float(bits) : bits_float(bits)));
    else if (type == SCALAR_WV)
        PRINT("0x%08x", bits);
    else if (scalar_info[type].is_signed)
        PRINT("%d", type == SCALAR_XP ? (int16_t)bits : (int32_t)bits);
    else
        PRINT("%u", bits);
    if (type != SCALAR_XP) PRINT(":%s", scalar_info[type].name);
}

static void print_operation(ProgramPrinter *printer, const Expr *expr) {
    Operator op = expr->operation.op;
    const char *spelling = operator_spelling(op);
    bool infix = operator_arity(op) == 2 && !operator_has(op, TRAIT_BUILTIN);
    if (op == OPERATOR_CONVERT)
        PRINT("%s(", scalar_info[expr->type].name);
    else if (op == OPERATOR_BITCAST)
        PRINT("bitcast(%s, ", scalar_info[expr->type].name);
    else
        PRINT("%s(", infix ? "" : spelling);
    for (int i = 0; i < operator_arity(op); i++) {
        if (i && infix) PRINT(" %s ", spelling);
        if (i && !infix) PRINT(", ");
        print_expr(printer, expr->operation.operands[i]);
    }
    PRINT(")");
}

static void print_call(ProgramPrinter *printer, const Expr *call) {
    PRINT("%s#%d(", call->call.function->name, call->call.function->id);
    for (int i = 0; i < call->call.function->parameter_count; i++) {
        const Argument *argument = &call->call.arguments[i];
        PRINT("%s%s", i ? ", " : "", argument->place ? "&" : "");
        if (argument->place)
            print_place(printer, argument->place);
        else
            print_expr(printer, argument->value);
    }
    PRINT(")");
}

static void print_expr(ProgramPrinter *printer, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_CONSTANT: print_bits(printer, expr->type, expr->bits); break;
    case EXPR_LOAD: print_place(printer, expr->place); break;
    case EXPR_OPERATION: print_operation(printer, expr); break;
    case EXPR_CALL: print_call(printer, expr); break;
    case EXPR_TAKE: PRINT("%s[]:%s", expr->channel->name, scalar_info[expr->type].name); break;
    case EXPR_DESCRIPTOR: PRINT("descriptor(%s)", expr->channel->name); break;
    case EXPR_ADDRESS:
        PRINT("&");
        print_place(printer, expr->place);
        break;
    case EXPR_SEQUENCE:
        print_block(printer, expr->sequence.statements);
        PRINT(" giving ");
        print_expr(printer, expr->sequence.value);
        break;
    }
}

static void print_declaration(ProgramPrinter *printer, const Variable *variable) {
    PRINT("%s ", type_name(printer->arena, variable->type));
    print_variable(printer, variable);
    if (variable->address != UNSET) PRINT(" address(0x%x)", variable->address);
    if (variable->overlays) PRINT(" address(&%s)", variable->overlays->name);
    if (variable->bank != UNSET) PRINT(" bank(%d)", variable->bank);
    if (variable->rebased) PRINT(" rebased");
    for (uint32_t i = 0; i < variable->initial_words; i++)
        PRINT("%s%04x", i ? " " : " = words ", variable->initial[i]);
}

static void print_control(ProgramPrinter *printer, const char *word, const Stmt *statement) {
    PRINT("%s ", word);
    print_expr(printer, statement->branch.condition);
    PRINT(" ");
    print_block(printer, statement->branch.body);
    if (!statement->branch.otherwise) return;
    PRINT(" else ");
    print_block(printer, statement->branch.otherwise);
}

static void print_loop(ProgramPrinter *printer, const Stmt *loop) {
    print_variable(printer, loop->loop.index);
    PRINT(" in [");
    print_expr(printer, loop->loop.lower);
    PRINT(", %s", loop->loop.upper ? "" : "∞");
    if (loop->loop.upper) print_expr(printer, loop->loop.upper);
    PRINT(") ");
    print_block(printer, loop->loop.body);
}

static void print_statement(ProgramPrinter *printer, const Stmt *statement) {
    static const char *const words[] = {
        [STMT_FOREVER] = "forever", [STMT_PARALLEL] = "parallel", [STMT_BACKGROUND] = "background"};
    StmtKind kind = statement->kind;
    switch (kind) {
    case STMT_BLOCK:
    case STMT_FOREVER:
    case STMT_PARALLEL:
    case STMT_BACKGROUND:
        if (words[kind] || statement->block.label)
            PRINT("%s ", words[kind] ? words[kind] : statement->block.label);
        print_block(printer, statement->block.body);
        break;
    case STMT_DECLARE: print_declaration(printer, statement->variable); break;
    case STMT_ASSIGN:
    case STMT_REBASE:
        print_place(printer, statement->assign.place);
        PRINT("%s = ", kind == STMT_REBASE ? ".base" : "");
        print_expr(printer, statement->assign.value);
        break;
    case STMT_COPY:
        print_place(printer, statement->copy.to);
        PRINT(" = ");
        print_place(printer, statement->copy.from);
        break;
    case STMT_RETURN:
    case STMT_EVALUATE:
        PRINT("%s%s", kind == STMT_RETURN ? "return" : "evaluate", statement->value ? " " : "");
        if (statement->value) print_expr(printer, statement->value);
        break;
    case STMT_IF: print_control(printer, "if", statement); break;
    case STMT_WHILE: print_control(printer, "while", statement); break;
    case STMT_LOOP: print_loop(printer, statement); break;
    case STMT_PUT:
    case STMT_BIND:
        PRINT("%s%s = %s", statement->put.channel->name, kind == STMT_PUT ? "[]" : "",
              statement->put.control ? "control " : "");
        print_expr(printer, statement->put.value);
        break;
    case STMT_PROBE: PRINT("probe %s", statement->probe.name); break;
    case STMT_FLIP: PRINT("flip %s", statement->channel->name); break;
    case STMT_RESET: PRINT("reset %s", statement->channel->name); break;
    }
}

static void print_list(ProgramPrinter *printer, const Stmt *list) {
    for (const Stmt *statement = list; statement; statement = statement->next) {
        PRINT("%*s", 4 * printer->indent, "");
        print_statement(printer, statement);
        PRINT("\n");
    }
}

static void print_block(ProgramPrinter *printer, const Stmt *list) {
    PRINT("{\n");
    printer->indent++;
    print_list(printer, list);
    PRINT("%*s}", 4 * --printer->indent, "");
}

static void print_socket(ProgramPrinter *printer, const Channel *socket) {
    const SocketFilter *filter = &socket->socket.filter;
    PRINT(" color %d", socket->socket.color);
    if (socket->socket.input_queue != UNSET) PRINT(" input %d", socket->socket.input_queue);
    if (socket->socket.output_queue != UNSET) PRINT(" output %d", socket->socket.output_queue);
    if (filter->name)
        PRINT(" filter limit %d maxpass %d start %d", filter->limit, filter->max_pass,
              filter->start);
}

static void print_walk(ProgramPrinter *printer, const Walk *walk) {
    PRINT(" from ");
    print_place(printer, walk->first);
    for (int level = 0; level < walk->rank; level++) {
        PRINT(", ");
        if (level) print_expr(printer, walk->extents[level]);
        PRINT("%s by ", level ? "" : "on");
        print_expr(printer, walk->strides[level]);
    }
}

static void print_channel(ProgramPrinter *printer, const Channel *channel) {
    static const char *const kinds[] = {"socket", "fifo", "iterator", "stream"};
    if (channel->typed) PRINT("%s ", scalar_info[channel->type].name);
    PRINT("%s %s", kinds[channel->kind], channel->name);
    if (channel->kind == CHANNEL_SOCKET) print_socket(printer, channel);
    if (channel->kind == CHANNEL_ITERATOR) print_walk(printer, &channel->walk);
    if (channel->kind == CHANNEL_FIFO)
        PRINT(" of %u in %s", channel->fifo.length, channel->fifo.store->name);
    PRINT("\n");
}

static void print_function(ProgramPrinter *printer, const Function *function) {
    PRINT("%sfunction %s#%d(", function->is_inline ? "inline " : "", function->name, function->id);
    for (int i = 0; i < function->parameter_count; i++) {
        if (i) PRINT(", ");
        print_declaration(printer, function->parameters[i]);
    }
    PRINT(") ");
    if (function->has_result) PRINT("-> %s ", scalar_info[function->result].name);
    print_block(printer, function->body);
    PRINT("\n");
}

void program_print(GString *out, const Program *program) {
    g_autoptr(Arena) arena = arena_new();
    ProgramPrinter *printer = &(ProgramPrinter){.out = out, .arena = arena};
    for (int i = 0; i < program->parameter_count; i++) {
        PRINT("param %s = ", program->parameters[i]->name);
        print_bits(printer, program->parameters[i]->type, program->parameters[i]->bits);
        PRINT("\n");
    }
    for (int i = 0; i < program->variable_count; i++) {
        if (!program->variables[i]->file_level) continue;
        print_declaration(printer, program->variables[i]);
        PRINT("\n");
    }
    for (int i = 0; i < program->channel_count; i++) print_channel(printer, program->channels[i]);
    for (int i = 0; i < program->function_count; i++)
        print_function(printer, program->functions[i]);
    print_list(printer, program->body);
    if (!program->teardown) return;
    PRINT("teardown ");
    print_block(printer, program->teardown);
    PRINT("\n");
}
