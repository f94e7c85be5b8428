// Endless loops that only send or only receive. Nothing tells the other threads how far one has
// got, so it has its arrays to itself, and only the host reads them.
#include "tests/oracle/generator.h"

// Gives the name of an array of random values, which is the only entity until the scope ends.
static Entity declare_private(Generator *generator, ScalarType type, int extent) {
    Entity array = new_array(generator, "e", type, extent);
    line(generator, "%s %s[%d] = %s;", name_of(type), array.prefix, extent,
         initial_values(generator, &array));
    generator->has_bystanders = true;
    return array;
}

// A scope at file level, in which nothing that was declared before can be used.
static Scope open_private_scope(Generator *generator) {
    Scope scope = open_scope(generator);
    generator->here.depth--;
    hide_entities(generator);
    return scope;
}

static void start_endless(Generator *generator, const char *body) {
    line(generator, "k in [0, ∞) %s", body);
    keep_links(generator);
}

Link start_source(Generator *generator, ScalarType type) {
    Link link = new_link(generator, type);
    Scope scope = open_private_scope(generator);
    Entity table = declare_private(generator, type, between(generator, 1, 12));
    const char *heads = "", *value = NULL;
    switch (below(generator, 5)) {
    case 0: value = "k"; break;
    case 1: value = element(generator, &table, true); break;
    case 2: value = TEXT("%s[]", declare_iterator(generator, &table)); break;
    case 3: value = TEXT("%s[(u16)k %% %d]", table.prefix, table.extents[0]); break;
    default:
        heads = TEXT("%s ", counting_binder(generator, between(generator, 1, table.extents[0])));
        add_entity(generator, table);
        value = vector_expression(generator, type, below(generator, 3));
    }
    leave_scope(generator, scope);
    start_endless(generator, TEXT("%s%s", heads, sending(generator, link, type, value)));
    return link;
}

// A statement that receives once, with the receive in any position.
static const char *receiving(Generator *generator, Link link, const Entity *own) {
    const char *place = element(generator, own, true), *type = name_of(own->type);
    const char *function = fresh_name(generator, "f");
    const char *slot = TEXT("%s[(u16)%s %% %d]", own->prefix, link.in, own->extents[0]);
    switch (below(generator, 12)) {
    case 0: return TEXT("%s <- %s;", place, link.in);
    case 1: return TEXT("%s <+- %s;", place, link.in);
    case 2: return TEXT("%s <- %s * 3 + %s;", place, place, link.in);
    case 3: return TEXT("%s[] <- %s;", declare_iterator(generator, own), link.in);
    case 4: return TEXT("%s[];", link.name);
    case 5: return TEXT("%s <+- 1;", slot);
    case 6: return TEXT("%s <+- %s;", place, slot);
    case 7: return TEXT("if (%s > 1) %s <+- 1;", link.in, place);
    case 8:
        line(generator, "function %s(%s x) -> %s { return 3 * x; }", function, type, type);
        return TEXT("%s <+- %s(%s);", place, function, link.in);
    case 9:
        line(generator, "function %s(%s x) { %s -= x; }", function, type, place);
        return TEXT("%s(%s);", function, link.in);
    case 10:
        line(generator, "function %s() -> %s { return %s; }", function, type, link.in);
        return TEXT("%s <+- %s();", place, function);
    default: return TEXT("%s <+- ∑ j in [0, 2) %s;", place, link.in);
    }
}

Link start_sink(Generator *generator, ScalarType type, int most_values) {
    Link link = new_link(generator, type);
    Scope scope = open_private_scope(generator);
    bool keeps_all = most_values && percent(generator, 35);
    Entity own =
        declare_private(generator, type, keeps_all ? most_values : between(generator, 1, 12));
    const char *heads = "", *index = "k", *body = NULL;
    if (keeps_all || percent(generator, 25)) {
        if (!keeps_all) heads = TEXT("%s in [0, %d) ", index = "j", own.extents[0]);
        const char *op = ONE_OF("<-", "<+-");
        body = TEXT("%s%s[%s] %s %s%s;", heads, own.prefix, index, op, link.in,
                    ONE_OF("", "", " * 3", " * 3 + 1"));
    } else {
        body = receiving(generator, link, &own);
    }
    leave_scope(generator, scope);
    start_endless(generator, body);
    return link;
}

void feed_sink(Generator *generator) {
    if (!has_links(generator, 1)) return;
    ScalarType type = link_type(generator);
    int count = between(generator, 1, 30);
    Link link = start_sink(generator, type, count);
    Scope scope = open_scope(generator);
    const char *head = counting_binder(generator, count);
    const char *value = vector_expression(generator, type, below(generator, 3));
    leave_scope(generator, scope);
    line(generator, "%s %s", head, sending(generator, link, type, value));
}
