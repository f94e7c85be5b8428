// The sockets and FIFOs by which the threads of a random kernel reach one another.
#include "tests/oracle/generator.h"

void declare_sockets(Generator *generator) {
    for (int i = 0; i < LOOPBACKS; i++) {
        ScalarType type = generator->socket_types[i] =
            percent(generator, 40) ? ANY_TYPE : link_type(generator);
        line(generator, "%s socket s%d;", type == ANY_TYPE ? "" : name_of(type), i);
    }
}

ScalarType link_type(Generator *generator) {
    ScalarType type = any_type(generator);
    return type == SCALAR_U1 ? SCALAR_XP : type;
}

bool has_links(const Generator *generator, int count) {
    return generator->fifos + count <= FIFO_COUNT;
}

Link link_named(Generator *generator, const char *name, ScalarType type) {
    return (Link){name, TEXT("(%s)%s[]", name_of(type), name), TEXT("%s[]", name), name[0] != 'q'};
}

Link new_link(Generator *generator, ScalarType type) {
    for (int i = percent(generator, 75) ? 0 : LOOPBACKS; i < LOOPBACKS; i++) {
        ScalarType carried = generator->socket_types[i];
        if (generator->busy_sockets >> i & 1 || (carried != type && carried != ANY_TYPE)) continue;
        generator->busy_sockets |= 1U << i;
        return link_named(generator, TEXT("s%d", i), type);
    }
    const char *name = fresh_name(generator, "q");
    int length = between(generator, 1, percent(generator, 30) ? 3 : 40);
    line(generator, "%s %s_store[%d]; %s fifo %s = {.mem=%s_store};", name_of(type), name, length,
         name_of(type), name, name);
    generator->fifos++;
    return link_named(generator, name, type);
}

void keep_links(Generator *generator) { generator->kept_sockets = generator->busy_sockets; }

const char *sending(Generator *generator, Link link, ScalarType type, const char *value) {
    return TEXT("%s <- (%s)(%s);", link.out, name_of(type), value);
}
