// Declarations and uses of sockets, FIFOs, filters and streams.
#include "compiler/tungsten/front/check/checker.h"

// What `.state` is set to, to start a filter at the first wavelet that it drops.
enum { FILTER_STATE_DROPPING = 64 };

CheckedChannel *add_channel(Checker *checker, ChannelKind kind, Node *declarator) {
    CheckedChannel *checked = ARENA_NEW(checker->arena, CheckedChannel, 1);
    *checked = (CheckedChannel){.channel = {.kind = kind,
                                            .name = declarator->name->text,
                                            .span = declarator->span,
                                            .owner = current_function(checker)},
                                .allows = {true, kind != CHANNEL_STREAM},
                                .pinned = {UNSET, UNSET}};
    g_ptr_array_add(checker->channels, checked);
    return declarator->declaration->channel = checked;
}

static bool check_element_type(Checker *checker, Node *node, const char *what, ScalarType *type) {
    if (!check_scalar_type(checker, node, what, type)) return false;
    return *type != SCALAR_U64 ||
           diag_error(checker->diagnostics, node->span, "%s cannot carry a u64", what);
}

// Those of the second kernel that declares it.
static void add_socket_attributes(Checker *checker, CheckedChannel *socket, Node *declarator) {
    CheckedChannel second = {.allows = {true, true}, .pinned = {UNSET, UNSET}};
    check_socket_attributes(checker, &second, declarator->clauses);
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        int *queue = &socket->pinned[direction], wanted = second.pinned[direction];
        if (*queue == UNSET) *queue = wanted;
        if (wanted == UNSET || wanted == *queue) continue;
        diag_error(checker->diagnostics, declarator->span,
                   "'%s' has another queue in the kernel that shares this PE",
                   socket->channel.name);
        diag_note(checker->diagnostics, socket->channel.span, "it is declared here");
    }
}

void check_socket(Checker *checker, Node *declarator, Node *type_node) {
    const char *name = declarator->name->text;
    const Setting *setting = claim_setting(checker, name);
    ScalarType type = SCALAR_U32;
    if (type_node && !check_element_type(checker, type_node, "a socket", &type)) return;
    if (current_function(checker)) {
        diag_error(checker->diagnostics, declarator->span, "a socket belongs outside functions");
        return;
    }
    // An overlay that declares a socket of the kernel under it means that same socket.
    CheckedChannel *socket = declarator->declaration->channel =
        g_hash_table_lookup(checker->sockets, name);
    if (socket && (socket->channel.typed != !!type_node || socket->channel.type != type)) {
        diag_error(checker->diagnostics, declarator->span,
                   "'%s' has another type in the kernel that shares this PE", name);
        diag_note(checker->diagnostics, socket->channel.span, "it is declared here");
    }
    if (socket) {
        add_socket_attributes(checker, socket, declarator);
        return;
    }
    socket = add_channel(checker, CHANNEL_SOCKET, declarator);
    socket->setting = setting;
    socket->channel.typed = type_node;
    socket->channel.type = type;
    socket->channel.socket.input_queue = socket->channel.socket.output_queue = UNSET;
    check_socket_attributes(checker, socket, declarator->clauses);
}

// Sorts `{.name = value, ...}` into `values`, in the order of the NULL-terminated `names`. The
// first `required` of them must be there.
static bool read_fields(Checker *checker, Node *declarator, const char *const *names, int required,
                        Node **values) {
    Diagnostics *diagnostics = checker->diagnostics;
    const char *what = declaration_kind_name(declarator->declaration->kind);
    Node *list = declarator->initialiser;
    int errors = diagnostics->errors;
    EACH_NODE (field, list && list->kind == NODE_LIST ? list->items : NULL) {
        if (!field->name)
            return diag_error(diagnostics, field->span, "name the field: '.%s = ...'", names[0]);
        Suggestion suggestion = {.wanted = field->name->text};
        int index = 0;
        for (; names[index] && !is_named(field, names[index]); index++)
            suggestion_offer(&suggestion, names[index]);
        if (!names[index]) {
            diag_error(diagnostics, field->span, "%s has no field '%s'", what, field->name->text);
            diag_suggest(diagnostics, &suggestion);
        } else if (values[index]) {
            diag_error(diagnostics, field->span, "'.%s' is given twice", names[index]);
        } else {
            values[index] = field->operand;
        }
    }
    for (int i = 0; i < required && diagnostics->errors == errors; i++)
        if (!values[i])
            diag_error(diagnostics, declarator->span, "%s needs '= {.%s = ...}'", what, names[i]);
    return diagnostics->errors == errors;
}

void check_fifo(Checker *checker, Node *declarator, Node *type_node) {
    static const char *const names[] = {"mem", NULL};
    Node *memory = NULL;
    ScalarType type = SCALAR_XP;
    if (!check_element_type(checker, type_node, "a FIFO", &type) ||
        !require_plain(checker, declarator, true) ||
        !read_fields(checker, declarator, names, 1, &memory) || !require_writable(checker, memory))
        return;
    const Place *place = check_place(checker, memory);
    if (!place) return;
    uint32_t length = place->type->words / scalar_info[type].words;
    if (memory->kind != NODE_NAME || place->type->kind != TYPE_ARRAY ||
        place->variable->by_reference || !length ||
        place->type->alignment < type_scalar(type)->alignment) {
        diag_error(checker->diagnostics, memory->span,
                   "a FIFO's memory must be a whole array that can hold %s values",
                   scalar_info[type].name);
        return;
    }
    Variable *store = mutable_variable(checker, place->variable);
    store->written = store->address_taken = true;
    Channel *fifo = &add_channel(checker, CHANNEL_FIFO, declarator)->channel;
    fifo->typed = true;
    fifo->type = type;
    fifo->fifo.store = store;
    fifo->fifo.length = length;
}

static bool is_word(const Node *node, const char *word) {
    return node && node->kind == NODE_NAME && is_named(node, word);
}

static bool require_counter(Checker *checker, const Node *declarator, const Node *tick) {
    const Node *kind = declarator->dimensions;
    if (!kind || kind->next || declarator->clauses || !is_word(kind->operand, "counter"))
        return diag_error(checker->diagnostics, kind ? kind->span : declarator->span,
                          "only '[counter]' filters are supported");
    return !tick || is_word(tick, "wavelet") ||
           diag_error(checker->diagnostics, tick->span, "only '.tick = wavelet' is supported");
}

static bool check_filter_start(Checker *checker, Node *node, SocketFilter *filter) {
    int state = 0;
    if (node && !check_integer(checker, node, "a filter's state", 0, UINT16_MAX, &state))
        return false;
    if (node && state != 0 && state != FILTER_STATE_DROPPING)
        return diag_error(checker->diagnostics, node->span,
                          "only the states 0 (passing) and %d (dropping) are supported",
                          FILTER_STATE_DROPPING);
    filter->start = state && filter->max_pass < filter->limit ? filter->max_pass + 1 : 0;
    return true;
}

static int filtered_sockets(const Checker *checker) {
    int count = 0;
    for (guint i = 0; i < checker->channels->len; i++) {
        const Channel *channel = &((CheckedChannel *)checker->channels->pdata[i])->channel;
        count += channel->kind == CHANNEL_SOCKET && channel->socket.filter.name;
    }
    return count;
}

void check_filter(Checker *checker, Node *declarator) {
    enum { SOCKET, LIMIT, MAX_PASS, TICK, STATE, FIELDS };
    static const char *const names[] = {"socket", "limit", "maxpass", "tick", "state", NULL};
    Node *fields[FIELDS] = {0};
    int limit = 0, max_pass = 0;
    if (!read_fields(checker, declarator, names, TICK, fields) ||
        !require_counter(checker, declarator, fields[TICK]) ||
        !check_integer(checker, fields[LIMIT], "a filter's limit", 0, UINT16_MAX, &limit) ||
        !check_integer(checker, fields[MAX_PASS], "a filter's maxpass", 0, UINT16_MAX, &max_pass))
        return;
    SocketFilter filter = {.name = declarator->name->text,
                           .span = declarator->span,
                           .limit = limit,
                           .max_pass = max_pass};
    if (!declared_as(fields[SOCKET], DECLARED_SOCKET)) {
        report_misuse(checker, fields[SOCKET], "a socket");
    } else if (check_filter_start(checker, fields[STATE], &filter) &&
               use_channel(checker, fields[SOCKET], DIRECTION_IN)) {
        Channel *socket = &fields[SOCKET]->declaration->channel->channel;
        if (socket->socket.filter.name)
            diag_error(checker->diagnostics, fields[SOCKET]->span,
                       "'%s' already has the filter '%s'", socket->name,
                       socket->socket.filter.name);
        socket->socket.filter = filter;
        if (filtered_sockets(checker) > FILTER_COUNT)
            diag_error(checker->diagnostics, declarator->span, "too many filters: a PE has %d",
                       FILTER_COUNT);
    }
}

void check_stream(Checker *checker, Node *declarator) {
    if (require_plain(checker, declarator, false)) add_channel(checker, CHANNEL_STREAM, declarator);
}

bool names_channel(const Node *node) {
    return declared_as(node, DECLARED_SOCKET) || declared_as(node, DECLARED_FIFO) ||
           declared_as(node, DECLARED_ITERATOR) || declared_as(node, DECLARED_STREAM);
}

const Channel *use_channel(Checker *checker, const Node *name, Direction direction) {
    if (!names_channel(name)) {
        report_misuse(checker, name, "a socket, FIFO, iterator or stream");
        return NULL;
    }
    CheckedChannel *checked = name->declaration->channel;
    if (!checked) return NULL;
    const Channel *channel = &checked->channel;
    if (!checked->allows[direction]) {
        diag_error(checker->diagnostics, name->span, "'%s' can only be %s", channel->name,
                   direction == DIRECTION_IN ? "written" : "read");
        diag_note(checker->diagnostics, channel->span, "it is declared here");
        return NULL;
    }
    Instance *instance = checker->context.instance;
    instance->function.has_side_effects = true;
    if (channel->kind == CHANNEL_SOCKET) g_ptr_array_add(instance->sockets[direction], checked);
    if (channel->kind == CHANNEL_ITERATOR && direction == DIRECTION_OUT)
        mark_written(checker, channel->walk.first->variable);
    return channel;
}

// Which hardware queue each socket gets. Programs rewrite a queue's color by its number, so the
// order is part of the language: pinned queues first, then the lowest free one, by declaration.

static void mark_used_sockets(const Instance *instance) {
    for (int direction = 0; instance->reached && direction < DIRECTIONS; direction++)
        EACH (CheckedChannel, socket, instance->sockets[direction]) socket->used[direction] = true;
}

// A socket that is declared for one direction has that queue even if it is never used.
static bool needs_queue(const CheckedChannel *socket, Direction direction) {
    return socket->channel.kind == CHANNEL_SOCKET &&
           (socket->used[direction] || (socket->setting && !socket->allows[!direction]));
}

static bool is_short_of_queues(const Checker *checker, Direction direction) {
    int needed = 0;
    EACH (CheckedChannel, socket, checker->channels) needed += needs_queue(socket, direction);
    return needed > FABRIC_QUEUES;
}

static bool is_standard(const CheckedChannel *socket) {
    return socket->channel.span.source->is_standard;
}

// A socket whose every use is ruled out by constants needs no queue. The kernel's own keep theirs
// while there are enough, so that their numbers can be told from its text.
static void spare_idle_sockets(Checker *checker) {
    bool is_short = false, uses_modules = false;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        EACH (CheckedChannel, socket, checker->channels)
            uses_modules |= is_standard(socket) && socket->used[direction];
        is_short |= is_short_of_queues(checker, direction);
    }
    if (!(is_short || uses_modules) || checker->diagnostics->errors || !find_live_sockets(checker))
        return;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        EACH (CheckedChannel, socket, checker->channels)
            if (is_standard(socket)) socket->used[direction] = socket->live[direction];
        if (!is_short_of_queues(checker, direction)) continue;
        EACH (CheckedChannel, socket, checker->channels)
            socket->used[direction] = socket->live[direction];
    }
}

static int *queue_of(CheckedChannel *socket, Direction direction) {
    return direction == DIRECTION_IN ? &socket->channel.socket.input_queue
                                     : &socket->channel.socket.output_queue;
}

static void allocate_direction(Checker *checker, Direction direction) {
    const char *side = direction == DIRECTION_IN ? "input" : "output";
    const Channel *holders[FABRIC_QUEUES] = {0};
    EACH (CheckedChannel, socket, checker->channels) {
        int queue = socket->pinned[direction];
        if (!needs_queue(socket, direction) || queue == UNSET) continue;
        if (holders[queue]) {
            diag_error(checker->diagnostics, socket->channel.span,
                       "%s queue %d already belongs to '%s'", side, queue, holders[queue]->name);
            diag_note(checker->diagnostics, holders[queue]->span, "it is declared here");
        }
        holders[queue] = &socket->channel;
        *queue_of(socket, direction) = queue;
    }
    int queue = 0;
    EACH (CheckedChannel, socket, checker->channels) {
        if (!needs_queue(socket, direction) || socket->pinned[direction] != UNSET) continue;
        while (queue < FABRIC_QUEUES && holders[queue]) queue++;
        if (queue == FABRIC_QUEUES) {
            diag_error(checker->diagnostics, socket->channel.span,
                       "no %s queue is left for '%s': a PE has %d", side, socket->channel.name,
                       FABRIC_QUEUES);
            return;
        }
        *queue_of(socket, direction) = queue++;
    }
}

void allocate_queues(Checker *checker) {
    mark_used_sockets(checker->top_level);
    EACH (Instance, instance, checker->instances) mark_used_sockets(instance);
    spare_idle_sockets(checker);
    int fifos = 0;
    EACH (CheckedChannel, checked, checker->channels) {
        Channel *channel = &checked->channel;
        bool is_used = checked->used[DIRECTION_IN] || checked->used[DIRECTION_OUT];
        if (checked->setting || (is_used && checker->options->emits != EMIT_C))
            bind_color(checker, checked);
        if (channel->kind != CHANNEL_FIFO || !is_reached(channel->owner)) continue;
        if (channel->fifo.store->rebased)
            diag_error(checker->diagnostics, channel->span,
                       "'%s' lies in '%s', which therefore cannot be given a '.base'",
                       channel->name, channel->fifo.store->name);
        if (fifos == FIFO_COUNT)
            diag_error(checker->diagnostics, channel->span,
                       "'%s' is one FIFO too many: a PE has %d", channel->name, FIFO_COUNT);
        channel->fifo.number = fifos++;
    }
    allocate_direction(checker, DIRECTION_IN);
    allocate_direction(checker, DIRECTION_OUT);
}
