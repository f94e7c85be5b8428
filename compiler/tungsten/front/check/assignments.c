// Assignments of every kind: stores, copies, sends, and what binds a stream or moves an array.
#include "compiler/tungsten/front/check/checker.h"

static bool is_sum(RValue value) {
    return value.kind == VALUE_COMPUTED && value.expr->kind == EXPR_SEQUENCE;
}

// A sum that is a whole right side becomes statements of their own. Gives false if its result is to
// be left in the accumulator.
static bool unfold_sum(Checker *checker, RValue *value) {
    if (!is_sum(*value)) return true;
    *checker->context.tail = value->expr->sequence.statements;
    while (*checker->context.tail) checker->context.tail = &((Stmt *)*checker->context.tail)->next;
    value->expr = value->expr->sequence.value;
    return !checker->context.dot.discards_sum;
}

void emit_store(Checker *checker, const Place *place, RValue value, Span span) {
    if (is_sum(value)) place = evaluate_subscripts(checker, place);
    if (unfold_sum(checker, &value))
        emit_assign(checker, place, value_as(checker, value, place->type->scalar), span);
}

void check_copy(Checker *checker, const Place *to, Node *source, Span span) {
    const char *wanted = type_name(checker->arena, to->type);
    if (source->kind == NODE_BINARY || source->kind == NODE_UNARY) {
        diag_error(checker->diagnostics, source->span, "cannot compute a whole %s at once", wanted);
        diag_hint(checker->diagnostics,
                  "operators take single values: 'i in [0, N) a[i] <- b[i] + c[i];'");
        return;
    }
    if (!is_place(source)) {
        diag_error(checker->diagnostics, source->span, "cannot assign a single value to a whole %s",
                   wanted);
        if (to->type->kind == TYPE_ARRAY)
            diag_hint(checker->diagnostics, "give the array a subscript, or fill it with a loop");
        return;
    }
    const Place *from = check_place(checker, source);
    if (!from) return;
    if (!type_equal(to->type, from->type)) {
        diag_error(checker->diagnostics, source->span, "cannot assign %s to %s",
                   type_name(checker->arena, from->type), wanted);
    } else if (to->type->words == 0 && to->variable->by_reference) {
        diag_error(checker->diagnostics, span, "the length of this array is not known here");
    } else {
        Stmt *copy = emit(checker, STMT_COPY, span);
        copy->copy.to = to;
        copy->copy.from = from;
    }
}

static void check_store(Checker *checker, const Place *place, Node *node) {
    mark_written(checker, place->variable);
    if (place->type->kind != TYPE_SCALAR && node->op == UNSET) {
        check_copy(checker, place, node->right, node->span);
        return;
    }
    if (node->op != UNSET && place_has_effects(place)) place = evaluate_subscripts(checker, place);
    RValue old = node->op == UNSET ? ERROR_VALUE : load_value(checker, place, node->left);
    if (place->type->kind != TYPE_SCALAR) return;
    ScalarType type = computing_type(place->type->scalar);
    RValue value = check_value(checker, node->right, type);
    if (node->op == OPERATOR_ADD) value = add_into(checker, old, value, node);
    if (node->op == OPERATOR_SUBTRACT)
        value = apply_binary(checker, node->op, old, value, type, node);
    emit_store(checker, place, value, node->span);
}

static void check_rebase(Checker *checker, const Place *array, Node *node) {
    if (node->left->operand->kind != NODE_NAME || array->variable->by_reference) {
        diag_error(checker->diagnostics, node->left->span,
                   "only a whole array can be given a base");
        diag_hint(checker->diagnostics, "declare an array of this shape, and assign its '.base'");
        return;
    }
    mutable_variable(checker, array->variable)->rebased = true;
    mark_written(checker, array->variable);
    RValue address = check_value(checker, node->right, SCALAR_XP);
    if (node->op != UNSET)
        address = apply_binary(checker, node->op, check_value(checker, node->left, SCALAR_XP),
                               address, SCALAR_XP, node);
    bool is_long = address.kind == VALUE_COMPUTED &&
                   (address.type == SCALAR_S32 || address.type == SCALAR_U32);
    const Expr *value = is_long ? expr_narrow(checker, address.expr, "the address")
                                : value_as(checker, address, SCALAR_XP);
    Stmt *rebase = emit(checker, STMT_REBASE, node->span);
    rebase->assign.place = array;
    rebase->assign.value = value;
}

static Stmt *emit_put(Checker *checker, StmtKind kind, const Channel *channel, const Expr *value,
                      Span span) {
    Stmt *put = emit(checker, kind, span);
    put->put.channel = channel;
    put->put.value = value;
    return put;
}

static void check_control(Checker *checker, const Channel *socket, Node *node) {
    Node *call = node->right;
    if (node_count(call->items) != 1) {
        diag_error(checker->diagnostics, call->span, "'control' takes 1 argument, not %d",
                   node_count(call->items));
        return;
    }
    RValue wavelet = check_value(checker, call->items, SCALAR_WV);
    wavelet = value_cast(checker, wavelet, SCALAR_WV, call->items);
    const Expr *value = value_as(checker, wavelet, SCALAR_WV);
    emit_put(checker, STMT_PUT, socket, value, node->span)->put.control = true;
}

// With no type to convert to, a value goes as what it is. A literal is then sent as 32 bits, which
// reads rightly at either width.
static const Expr *unconverted(Checker *checker, RValue value) {
    if (value.kind == VALUE_ERROR) return NULL;
    if (value.type == SCALAR_U64) return value_as(checker, value, SCALAR_WV);
    return value_as(checker, value, wider_type(value.type, value.untyped ? SCALAR_S32 : SCALAR_XP));
}

static void check_put(Checker *checker, Node *node) {
    const Channel *channel = use_channel(checker, node->left->left, DIRECTION_OUT);
    if (!channel) return;
    bool is_socket = channel->kind == CHANNEL_SOCKET;
    if (node->sent_as && !is_socket) {
        diag_error(checker->diagnostics, node->sent_as->span, "only a send takes a type prefix");
    } else if (is_socket && node->right->kind == NODE_CALL && !node->right->declaration &&
               is_named(node->right, CONTROL_BUILTIN)) {
        check_control(checker, channel, node);
    } else {
        ScalarType type = node->sent_as ? (ScalarType)node->sent_as->scalar : channel->type;
        bool converts = node->sent_as ? is_number(type) : channel->typed;
        RValue value = check_value(checker, node->right, converts ? type : NO_HINT);
        if (!unfold_sum(checker, &value)) return;
        if (is_socket && (value.type == SCALAR_WV || type == SCALAR_WV)) converts = false;
        const Expr *sent = converts ? value_as(checker, value, type) : unconverted(checker, value);
        if (is_socket && sent && sent->type == SCALAR_U1)
            sent = expr_convert(checker, sent, SCALAR_XP);
        emit_put(checker, STMT_PUT, channel, sent, node->span);
    }
}

static void check_channel_assignment(Checker *checker, Node *node, const Node *name) {
    if (node->op != UNSET && names_channel(name)) {
        diag_error(checker->diagnostics, node->span, "cannot add into '%s': each use moves it on",
                   name->name->text);
    } else if (node->left->kind == NODE_INDEX) {
        check_put(checker, node);
    } else if (node->left->kind == NODE_MEMBER) {
        // How many elements one instruction takes is for the compiler to work out, so only the
        // effects of the value matter.
        const Expr *length = check_as(checker, node->right, SCALAR_XP);
        if (length && length->has_effects) {
            Variable *unused = temporary_new(checker, "length.", node->span, SCALAR_XP);
            emit_assign(checker, place_whole(checker, unused), length, node->span);
        }
    } else {
        const Channel *stream = use_channel(checker, name, DIRECTION_IN);
        emit_put(checker, STMT_BIND, stream, check_as(checker, node->right, SCALAR_U64),
                 node->span);
    }
}

// The name in `s[] = ...`, `iterator.len = ...` or `stream = ...`; else NULL.
static const Node *assigned_channel(const Node *left) {
    if (left->kind == NODE_INDEX && !left->right) return left->left;
    if (left->kind == NODE_MEMBER && is_named(left, "len") &&
        declared_as(left->operand, DECLARED_ITERATOR))
        return left->operand;
    return declared_as(left, DECLARED_STREAM) ? left : NULL;
}

void check_assignment(Checker *checker, Node *node) {
    Node *left = node->left;
    const Node *channel = assigned_channel(left);
    if (channel) {
        check_channel_assignment(checker, node, channel);
        return;
    }
    if (node->sent_as)
        diag_error(checker->diagnostics, node->sent_as->span, "only a send takes a type prefix");
    if (!require_writable(checker, left)) return;
    const Place *place = check_place(checker, left->kind == NODE_MEMBER ? left->operand : left);
    if (left->kind == NODE_MEMBER && is_base_of(place, left)) {
        check_rebase(checker, place, node);
        return;
    }
    if (left->kind == NODE_MEMBER) place = select_member(checker, place, left);
    if (place) check_store(checker, place, node);
}
