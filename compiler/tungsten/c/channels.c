// Sockets, FIFOs, iterators and streams.
#include "compiler/tungsten/c/writer.h"

static const char *name_of(const CWriter *writer, const Channel *channel) {
    return writer->channel_names[channel->id];
}

static const char *walk_fields(CWriter *writer, const char *name, const Expr *const *exprs,
                               int rank) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (int level = 0; level < rank; level++) {
        CExpr code =
            exprs[level] ? write_expr(writer, exprs[level]) : c_constant(writer, SCALAR_XP, 0);
        if (!lies_within(code.bounds, type_bounds(SCALAR_U16)) || code.precedence != PRIMARY ||
            (exprs[level] && exprs[level]->kind != EXPR_CONSTANT))
            code = cast(writer, code, SCALAR_U16);
        g_string_append_printf(text, "%s%s", level ? ", " : "", code.text);
    }
    return TEXT(".%s = {%s}", name, text->str);
}

static const char *rewinding(CWriter *writer, const Channel *iterator) {
    const Walk *walk = &iterator->walk;
    CLocation start = whole_words(writer, walk->first->variable);
    const char *origin =
        start.access == ACCESS_ADDRESS
            ? TEXT(".finds = %s, .first = %s", use_prelude(writer, "locate"),
                   locate_words(writer, walk->first, false).text)
            : TEXT(".origin = %s, .first = %s", start.text,
                   cast(writer, place_offset(writer, walk->first), SCALAR_U16).text);
    const char *extents = walk_fields(writer, "extents", walk->extents, walk->rank);
    return TEXT("%s = (Walk){%s, .rank = %d, %s, %s};", name_of(writer, iterator), origin,
                walk->rank, extents, walk_fields(writer, "strides", walk->strides, walk->rank));
}

void write_reset(CWriter *writer, const Channel *iterator) {
    emit_line(writer, "%s", rewinding(writer, iterator));
}

static void declare_channel(CWriter *writer, const Channel *channel) {
    const char *name = writer->channel_names[channel->id] = global_name(writer, channel->name);
    writer->body.span = channel->span;
    if (channel->kind == CHANNEL_SOCKET) {
        const SocketFilter *filter = &channel->socket.filter;
        if (filter->name) refuse_in_c(writer, filter->span, TEXT("the filter '%s'", filter->name));
        g_string_append_printf(writer->sockets, "%s%s = %d", writer->sockets->len ? ", " : "", name,
                               writer->socket_count++);
        return;
    }
    bool is_fifo = channel->kind == CHANNEL_FIFO;
    g_string_append_printf(writer->statics, "static %s %s;\n",
                           use_prelude(writer, is_fifo ? "Fifo" : "Walk"), name);
    if (is_fifo) {
        require_registers(writer, channel->fifo.store, channel->span);
        g_string_append_printf(writer->preparation,
                               "    %s = (Fifo){.store = %s, .length = %u, .words = %d};\n", name,
                               whole_words(writer, channel->fifo.store).text, channel->fifo.length,
                               scalar_info[channel->type].words);
    } else if (channel->kind == CHANNEL_ITERATOR && channel->walk.preset) {
        g_string_append_printf(writer->preparation, "    %s\n", rewinding(writer, channel));
    }
}

// Each copy of a function has its own iterators and streams, but a FIFO exists once.
void name_channels(CWriter *writer, const Function *owner) {
    for (int id = 0; id < writer->program->channel_count; id++) {
        const Channel *channel = writer->program->channels[id];
        if ((channel_is_cursor(channel) ? channel->owner : NULL) == owner)
            declare_channel(writer, channel);
    }
}

static const char *receiving(CWriter *writer, const char *socket, const char *bits) {
    writer->receives = true;
    return TEXT("%s_receive_wavelet(%s, &%s)", writer->prefix, socket, bits);
}

CExpr write_take(CWriter *writer, const Expr *take) {
    const Channel *channel = take->channel;
    const char *name = name_of(writer, channel), *step = NULL;
    if (channel_is_cursor(channel))
        step = TEXT("%s(&%s, %d, %s)", use_prelude(writer, "take"), name,
                    scalar_info[take->type].words, use_prelude(writer, "HERE"));
    CExpr code = c_expr(SCALAR_U32, PRIMARY, step, NULL, 0);
    if (!(expr_effects(writer, take) & WAITS)) {
        code.has_effects = true;
        code.constancy = VARIES;
        return reinterpreted(writer, code, take->type);
    }
    const char *bits = code.text = declare_c_scalar(writer, "u32", "bits", false, NULL);
    if (channel->kind == CHANNEL_FIFO)
        await(writer, "FIFO", TEXT("%s(&%s, &%s)", use_prelude(writer, "pop"), name, bits));
    else if (channel->kind == CHANNEL_SOCKET)
        await(writer, "SOCKET", receiving(writer, name, bits));
    else
        await(writer, "SOCKET",
              TEXT("%s.receives ? %s : (%s = %s, true)", name,
                   receiving(writer, TEXT("%s.socket", name), bits), bits, step));
    code.constancy = STABLE;
    return reinterpreted(writer, code, take->type);
}

// It is the low half of a u64.
CExpr write_descriptor(CWriter *writer, const Expr *expr) {
    if (expr->kind == EXPR_LOAD)
        return write_load(writer, locate_words(writer, expr->place, false), SCALAR_U32);
    const char *walk = name_of(writer, expr->channel);
    if (expr->channel->kind == CHANNEL_SOCKET)
        walk = TEXT("(Walk){.receives = true, .socket = %s}", walk);
    CExpr code = prelude_call(writer, SCALAR_U32, "describe", NULL, 0,
                              TEXT("%s, %s", walk, use_prelude(writer, "HERE")));
    code.constancy = VARIES;
    return code;
}

void write_put(CWriter *writer, const Stmt *put) {
    const Channel *channel = put->put.channel;
    const char *name = name_of(writer, channel);
    if (put->put.control) return refuse_in_c(writer, put->span, "a control wavelet");
    if (channel->kind == CHANNEL_STREAM)
        return emit_line(writer, "%s = %s(%s);", name, use_prelude(writer, "described"),
                         write_descriptor(writer, put->put.value).text);
    CExpr value = write_expr(writer, put->put.value);
    if (channel->kind != CHANNEL_ITERATOR) value = stabilised(writer, value);
    const char *bits = reinterpreted(writer, value, SCALAR_U32).text;
    if (channel->kind == CHANNEL_ITERATOR) {
        emit_line(writer, "%s(&%s, %d, %s, %s);", use_prelude(writer, "put"), name,
                  scalar_info[channel->type].words, use_prelude(writer, "HERE"), bits);
    } else if (channel->kind == CHANNEL_FIFO) {
        await(writer, "FIFO", TEXT("%s(&%s, %s)", use_prelude(writer, "push"), name, bits));
    } else {
        writer->sends = true;
        await(writer, "SOCKET", TEXT("%s_send_wavelet(%s, %s)", writer->prefix, name, bits));
    }
}
