// Threads that share everything, and take turns. In a relay a value goes round a ring of links,
// from the leader through each station and back, and only the thread that holds it does anything.
#include "tests/oracle/generator.h"

enum { MOST_STATIONS = 2, MOST_ROUNDS = 6 };

typedef struct Relay {
    ScalarType type;
    int rounds, stations;
    Link links[MOST_STATIONS + 1]; // the first leaves the leader, and the last comes back to it
    // What the threads share beside the entities. Any may be absent.
    const char *iterator;
    Link source, sink;
    Entity view, viewed; // the first moves within the second
} Relay;

static void declare_view(Generator *generator, Relay *relay) {
    relay->viewed = declare_zeros(generator, relay->type, between(generator, 4, 12));
    relay->view = declare_zeros(generator, relay->type, between(generator, 1, 3));
    add_entity(generator, relay->viewed);
    line(generator, "%s.base = %s.base;", relay->view.prefix, relay->viewed.prefix);
}

static bool begin_relay(Generator *generator, Relay *relay) {
    *relay = (Relay){.type = link_type(generator)};
    relay->rounds = between(generator, 1, MOST_ROUNDS);
    relay->stations = percent(generator, 70) ? 1 : MOST_STATIONS;
    if (!has_links(generator, relay->stations + 3)) return false;
    if (percent(generator, 20)) relay->source = start_source(generator, relay->type);
    if (percent(generator, 20)) relay->sink = start_sink(generator, relay->type, 0);
    if (percent(generator, 15)) declare_view(generator, relay);
    Entity walked;
    if (percent(generator, 65) &&
        pick_entity(generator, (Wish){relay->type, .writable = true, .whole_array = true}, &walked))
        relay->iterator = declare_iterator(generator, &walked);
    for (int i = 0; i <= relay->stations; i++) relay->links[i] = new_link(generator, relay->type);
    return true;
}

// What a thread does in its turn

static const char *shared_value(Generator *generator, const Relay *relay) {
    if (relay->iterator && percent(generator, 55)) return TEXT("%s[]", relay->iterator);
    if (relay->source.name && percent(generator, 50)) return relay->source.in;
    if (relay->view.prefix && percent(generator, 60)) return element(generator, &relay->view, true);
    return vector_expression(generator, relay->type, below(generator, 2));
}

// Its address can be worked out before the turn comes.
static const char *shared_place(Generator *generator, const Relay *relay) {
    Entity entity;
    if (relay->iterator && percent(generator, 25)) return TEXT("%s[]", relay->iterator);
    if (relay->sink.name && percent(generator, 30)) return relay->sink.out;
    if (pick_entity(generator, (Wish){relay->type, .writable = true}, &entity))
        return element(generator, &entity, true);
    return TEXT("%s %s", name_of(relay->type), fresh_name(generator, "v"));
}

static void move_view(Generator *generator, const Relay *relay) {
    int offset = below(generator, relay->viewed.extents[0] - relay->view.extents[0] + 1);
    line(generator, "%s.base = %s.base + %d;", relay->view.prefix, relay->viewed.prefix,
         offset * scalar_info[relay->type].words);
}

static void work(Generator *generator, const Relay *relay) {
    for (int count = below(generator, 3); count--;) {
        if (relay->iterator && percent(generator, 50)) {
            use_iterator(generator, relay->iterator, relay->type);
        } else if (relay->view.prefix && percent(generator, 40)) {
            move_view(generator, relay);
        } else if (percent(generator, 40)) {
            const char *place = shared_place(generator, relay);
            line(generator, "%s = (%s)%s;", place, name_of(relay->type),
                 shared_value(generator, relay));
        } else {
            statements(generator, 1);
        }
    }
}

static void pass_on(Generator *generator, const Relay *relay, Link to) {
    work(generator, relay);
    const char *value = percent(generator, 50) ? shared_value(generator, relay)
                                               : expression(generator, relay->type, 1);
    line(generator, "%s", sending(generator, to, relay->type, value));
}

static void receive_into_local(Generator *generator, const Relay *relay, Link from) {
    Entity value = plain_entity(fresh_name(generator, "v"), relay->type);
    line(generator, "%s %s = %s;", name_of(relay->type), value.prefix, from.in);
    add_entity(generator, value);
}

// Stations

// Defines a function that does a station's work, and gives the statement that calls it.
static const char *turn_through_call(Generator *generator, const Relay *relay, Link from, Link to) {
    const char *name = fresh_name(generator, "f"), *type = name_of(relay->type);
    bool receives = percent(generator, 50), sends = percent(generator, 40);
    Entity parameter = plain_entity(fresh_name(generator, "x"), relay->type);
    Scope scope =
        open_block(generator, TEXT("function %s(%s)", name,
                                   receives ? "" : TEXT("%s %s", type, parameter.prefix)));
    generator->here.trips *= relay->rounds;
    if (receives)
        receive_into_local(generator, relay, from);
    else
        add_entity(generator, parameter);
    if (sends) {
        pass_on(generator, relay, to);
    } else {
        work(generator, relay);
        line(generator, "return %s;", expression(generator, relay->type, 1));
    }
    close_scope(generator, scope);
    const char *called = TEXT("%s(%s)", name, receives ? "" : from.in);
    return sends ? TEXT("%s;", called) : sending(generator, to, relay->type, called);
}

// A turn in one statement, with the receive in any position that comes first.
static const char *brief_turn(Generator *generator, const Relay *relay, Link from, Link to) {
    const char *value = shared_value(generator, relay), *other = shared_value(generator, relay);
    Entity table;
    switch (below(generator, 10)) {
    case 0:
        return TEXT("if (%s > 1) %s else %s", from.in, sending(generator, to, relay->type, value),
                    sending(generator, to, relay->type, other));
    case 1: value = TEXT("%s > 1 ? %s : %s", from.in, value, other); break;
    case 2: value = TEXT("∑ once in [0, 1) %s * %s", from.in, value); break;
    case 3: value = TEXT("(%s + %s) * %s", from.in, value, other); break;
    case 4:
        if (pick_entity(generator, (Wish){relay->type, .whole_array = true}, &table) &&
            table.rank == 1)
            value = TEXT("%s[(u16)%s %% %d]", table.prefix, from.in, table.extents[0]);
        else
            value = from.in;
        break;
    default: value = TEXT("%s %s %s", from.in, ONE_OF("+", "+", "-", "*"), value);
    }
    return sending(generator, to, relay->type, value);
}

// Gives a station's loop, on one line. It may define a function first.
static const char *brief_station(Generator *generator, const Relay *relay, int station,
                                 bool endless) {
    Link from = relay->links[station], to = relay->links[station + 1];
    const char *turn = !generator->here.depth && percent(generator, 25)
                           ? turn_through_call(generator, relay, from, to)
                           : NULL;
    Scope scope = open_scope(generator);
    const char *head = endless ? "k in [0, ∞)" : counting_binder(generator, relay->rounds);
    if (!turn && !endless && percent(generator, 25)) {
        const char *place = shared_place(generator, relay);
        turn = TEXT("{ %s = %s; %s }", place, from.in,
                    sending(generator, to, relay->type, shared_value(generator, relay)));
    }
    if (!turn) turn = brief_turn(generator, relay, from, to);
    leave_scope(generator, scope);
    return TEXT("%s %s", head, turn);
}

static void long_station(Generator *generator, const Relay *relay, int station, bool endless) {
    Link from = relay->links[station], to = relay->links[station + 1];
    if (endless && from.is_socket && percent(generator, 30)) {
        Scope dispatch = open_block(generator, TEXT("forever dispatch(%s)", from.name));
        Scope handler = open_block(generator, "wavelet()");
        pass_on(generator, relay, to);
        close_scope(generator, handler);
        close_scope(generator, dispatch);
        return;
    }
    Scope scope = endless ? open_block(generator, ONE_OF("forever", "k in [0, ∞)"))
                          : open_rounds(generator, relay->rounds);
    receive_into_local(generator, relay, from);
    pass_on(generator, relay, to);
    close_scope(generator, scope);
}

static void lead(Generator *generator, const Relay *relay) {
    bool in_a_loop = relay->rounds > 3 || percent(generator, 50);
    Scope scope = in_a_loop ? open_rounds(generator, relay->rounds) : open_block(generator, "");
    for (int turns = in_a_loop ? 1 : relay->rounds; turns--;) {
        pass_on(generator, relay, relay->links[0]);
        const char *place = shared_place(generator, relay);
        line(generator, "%s = %s;", place, relay->links[relay->stations].in);
    }
    close_scope(generator, scope);
}

// Passages

static void relay_among_branches(Generator *generator, bool endless) {
    Relay relay;
    if (!begin_relay(generator, &relay)) return;
    const char *brief[MOST_STATIONS] = {0};
    for (int i = 0; i < relay.stations; i++)
        if (percent(generator, 60)) brief[i] = brief_station(generator, &relay, i, endless);
    Parallel parallel = open_parallel(generator);
    int leader = between(generator, 0, relay.stations);
    for (int i = 0; i <= relay.stations; i++) {
        begin_branch(generator);
        int station = i - (i > leader);
        if (i == leader)
            lead(generator, &relay);
        else if (brief[station])
            line(generator, "%s", brief[station]);
        else
            long_station(generator, &relay, station, endless);
    }
    close_parallel(generator, parallel);
}

void relay_in_parallel(Generator *generator) { relay_among_branches(generator, false); }

void relay_for_ever(Generator *generator) { relay_among_branches(generator, true); }

static void start_stations(Generator *generator, const Relay *relay) {
    for (int i = 0; i < relay->stations; i++) {
        const char *station = brief_station(generator, relay, i, true);
        line(generator, "%s", station);
    }
    keep_links(generator);
}

// The stations outlive a scope whose variables they use.
static void start_among_locals(Generator *generator, const Relay *relay) {
    const char *function = percent(generator, 50) ? fresh_name(generator, "f") : NULL;
    Entity parameter = plain_entity(fresh_name(generator, "x"), relay->type);
    Scope scope = open_block(generator, function ? TEXT("function %s(%s %s)", function,
                                                        name_of(relay->type), parameter.prefix)
                                                 : "");
    if (function) add_entity(generator, parameter);
    Entity table = new_array(generator, "t", relay->type, between(generator, 1, 20));
    line(generator, "%s %s[%d] = %s;", name_of(table.type), table.prefix, table.extents[0],
         initial_values(generator, &table));
    add_entity(generator, table);
    statements(generator, below(generator, 3));
    start_stations(generator, relay);
    close_scope(generator, scope);
    if (function) line(generator, "%s(%s);", function, expression(generator, relay->type, 1));
    statements(generator, below(generator, 3));
}

// The stations are reached in each round of a loop. They fault if they use its index.
static void start_repeatedly(Generator *generator, const Relay *relay) {
    const char *function = percent(generator, 40) ? fresh_name(generator, "f") : NULL;
    if (function) {
        Scope body = open_block(generator, TEXT("function %s()", function));
        start_stations(generator, relay);
        close_scope(generator, body);
    }
    Scope scope = percent(generator, 40) ? open_rounds(generator, between(generator, 1, 3))
                                         : open_block(generator, "again in [0, 2)");
    if (function)
        line(generator, "%s();", function);
    else
        start_stations(generator, relay);
    lead(generator, relay);
    close_scope(generator, scope);
}

void relay_in_background(Generator *generator) {
    Relay relay;
    if (!begin_relay(generator, &relay)) return;
    if (percent(generator, 25))
        start_among_locals(generator, &relay);
    else if (percent(generator, 35))
        start_repeatedly(generator, &relay);
    else
        start_stations(generator, &relay);
    lead(generator, &relay);
}

// Here the turn is a variable, which each branch polls until it holds the branch's number.
void take_turns_by_polling(Generator *generator) {
    const char *turn = fresh_name(generator, "turn");
    if (percent(generator, 50)) {
        line(generator, "xp %s = 0;", turn);
    } else {
        line(generator, "xp %s[1];", turn);
        turn = TEXT("%s[0]", turn);
    }
    int branches = between(generator, 2, 3), rounds = between(generator, 1, 4);
    Parallel parallel = open_parallel(generator);
    for (int i = 0, first = below(generator, branches); i < branches; i++) {
        int number = (first + i) % branches;
        begin_branch(generator);
        Scope scope = open_rounds(generator, rounds);
        line(generator, "while (%s != %d) {}", turn, number);
        statements(generator, between(generator, 1, 3));
        line(generator, "%s = %d;", turn, (number + 1) % branches);
        close_scope(generator, scope);
    }
    close_parallel(generator, parallel);
}
