// Passages with a mistake that `check` has to find, or that just avoid it.
#include "tests/oracle/generator.h"

static void checked_line(Generator *generator, const char *text) {
    line(generator, "%s //! checked", text);
}

// Two statements that use one thing. Neither signals the other afterwards, so nothing orders them.
void race(Generator *generator) {
    if (!has_links(generator, 1)) return;
    ScalarType type = link_type(generator);
    int length = between(generator, 2, percent(generator, 70) ? 20 : 1500);
    Entity shared = declare_zeros(generator, type, length), own = declare_zeros(generator, type, 2);
    Link link = new_link(generator, type);
    const char *word = TEXT("%s[%d]", shared.prefix, below(generator, length));
    const char *first = TEXT("%s[0]", own.prefix), *second = TEXT("%s[1]", own.prefix);
    const char *send = sending(generator, link, type, "1"), *walk = NULL, *text = NULL;
    const char *use =
        percent(generator, 50) ? TEXT("%s = 2;", word) : TEXT("%s = %s;", second, word);
    switch (below(generator, 6)) {
    case 0:
        text = TEXT("parallel { j in [0, %d) %s[j] <- 1; %s }", length, shared.prefix, use);
        break;
    case 1:
        walk = fresh_name(generator, "w");
        line(generator, "iterator %s = ∀j in [0, %d) %s[j];", walk, length, shared.prefix);
        text = TEXT("parallel { j in [0, %d) %s[] <- 1; %s }", length, walk, use);
        break;
    case 2:
        walk = declare_iterator(generator, &shared);
        text = TEXT("parallel { %s = %s[]; %s = %s[]; }", first, walk, second, walk);
        break;
    case 3: text = TEXT("k in [0, ∞) %s <- %s; %s %s", word, link.in, send, use); break;
    case 4:
        if (!link.is_socket) return;
        text = TEXT("parallel { %s = %s; %s = %s; j in [0, 2) %s }", first, link.in, second,
                    link.in, send);
        break;
    default:
        if (!link.is_socket) return;
        text = TEXT("parallel { %s %s j in [0, 2) %s[j] = %s; }", send, send, own.prefix, link.in);
    }
    checked_line(generator, text);
}

// A loop whose subscript starts or ends at the edge of a dimension, or one step past it.
void skirt_bounds(Generator *generator) {
    ScalarType type = link_type(generator);
    int count = between(generator, 1, percent(generator, 80) ? 12 : 400);
    int stride = between(generator, 1, 3), extent = stride * (count - 1) + 1;
    int shift = percent(generator, 35) ? 0 : percent(generator, 50) ? 1 : -1;
    const char *unknown = ONE_OF("", " + zero[0]");
    const char *index = percent(generator, 70)
                            ? TEXT("%d * j + %d%s", stride, shift, unknown)
                            : TEXT("%d%s - %d * j", extent - 1 + shift, unknown, stride);
    const char *name = fresh_name(generator, "p"), *place = NULL;
    int shape = below(generator, 3);
    line(generator, "%s %s%s[%d]%s;", name_of(type), name, shape == 1 ? "[3]" : "", extent,
         shape == 2 ? "[2]" : "");
    place = TEXT("%s%s[%s]%s", name, shape == 1 ? "[1]" : "", index, shape == 2 ? "[i]" : "");
    const char *other = TEXT("%s[j]", declare_zeros(generator, type, count).prefix);
    const char *loop = TEXT("j in [0, %d%s)", count, ONE_OF("", " + zero[0]"));
    if (shape == 2) loop = TEXT(percent(generator, 50) ? "%s i in [0, 2)" : "i in [0, 2) %s", loop);
    const char *body = NULL;
    switch (below(generator, 5)) {
    case 0: body = TEXT("%s <- %s + 1;", place, other); break;
    case 1: body = TEXT("%s <+- %s;", other, place); break;
    case 2: body = TEXT("%s <- %s * 3 + %s * %s;", other, other, place, other); break;
    case 3: body = TEXT("if (j != zero[0]) %s <- 1;", place); break;
    default: body = TEXT("%s <- j;", place);
    }
    checked_line(generator, TEXT("%s %s", loop, body));
}

void skirt_unwritten(Generator *generator) {
    ScalarType type = link_type(generator);
    Entity result = declare_zeros(generator, type, 1);
    const char *guard = percent(generator, 50)
                            ? TEXT("if (%s)", condition(generator))
                            : TEXT("j in [0, zero[0] + %d)", below(generator, 2));
    checked_line(generator, TEXT("{ %s late; %s late = 1; %s[0] = late; }", name_of(type), guard,
                                 result.prefix));
}
