// Passages after which the run may not go on. The evaluator finds out whether it does.
#include "tests/oracle/generator.h"

static const char *any_place(Generator *generator) {
    Entity entity;
    return pick_entity(generator, (Wish){ANY_TYPE, .writable = true}, &entity)
               ? element(generator, &entity, false)
               : TEXT("xp %s", fresh_name(generator, "v"));
}

static void perhaps(Generator *generator, const char *statement) {
    Scope scope =
        open_block(generator, percent(generator, 50) ? TEXT("if (%s)", condition(generator)) : "");
    line(generator, "%s", statement);
    close_scope(generator, scope);
}

static void poll_until_set(Generator *generator, const char *name) {
    line(generator, "xp %s_flag[1];", name);
    line(generator, "function %s() { forever { if (%s_flag[0] != 0) return; } }", name, name);
    Scope scope = open_block(generator, "parallel");
    line(generator, "%s();", name);
    perhaps(generator, TEXT("%s_flag[0] = %s;", name, ONE_OF("1", "1", "1", "0")));
    close_scope(generator, scope);
}

// A loop with no bound that can return is not endless: if its value never comes, the run is stuck.
void search_until_found(Generator *generator) {
    const char *name = fresh_name(generator, "f");
    if (percent(generator, 25) || !has_links(generator, 1)) {
        poll_until_set(generator, name);
        return;
    }
    Link link = new_link(generator, SCALAR_XP);
    Scope function = open_block(generator, TEXT("function %s(xp wanted) -> xp", name));
    line(generator, "xp total = 0;");
    if (percent(generator, 30)) {
        line(generator, "k in [0, ∞) if (%s == wanted) return k;", link.in);
    } else {
        Scope loop =
            open_block(generator, ONE_OF("forever", "forever", "k in [0, ∞)", "while (1)"));
        line(generator, "xp value = %s;", link.in);
        line(generator, "if (value == wanted) return total;");
        line(generator, "total += value;");
        close_scope(generator, loop);
    }
    close_scope(generator, function);
    for (int searches = between(generator, 1, 2); searches--;) {
        int count = between(generator, 1, 12);
        Entity found = declare_zeros(generator, SCALAR_XP, 1);
        line(generator, "parallel { j in [0, %d) %s %s[0] = %s(%d); }", count,
             sending(generator, link, SCALAR_XP, "j"), found.prefix, name,
             percent(generator, 75) ? count - 1 : count);
        add_entity(generator, found);
    }
}

void risk_deadlock(Generator *generator) {
    enum { MORE_THAN_ANY_QUEUE_HOLDS = 100 };
    if (!has_links(generator, 2)) return;
    ScalarType type = link_type(generator);
    Link link = new_link(generator, type), back = new_link(generator, type);
    const char *send = sending(generator, link, type, vector_expression(generator, type, 0));
    Entity own = declare_zeros(generator, type, 8);
    const char *receive = TEXT("j in [0, 8) %s[j] <- %s;", own.prefix, link.in);
    switch (below(generator, 5)) {
    case 0: perhaps(generator, TEXT("%s = %s;", any_place(generator), link.in)); break;
    case 1: perhaps(generator, TEXT("j in [0, %d) %s", MORE_THAN_ANY_QUEUE_HOLDS, send)); break;
    case 2: perhaps(generator, TEXT("parallel { j in [0, 7) %s %s }", send, receive)); break;
    case 3: // a FIFO may be too short for this
        perhaps(generator, TEXT("j in [0, 8) %s %s", send, receive));
        break;
    default: // an endless branch does not excuse one that is stuck
        perhaps(generator, TEXT("parallel { k in [0, ∞) %s %s }",
                                sending(generator, link, type, back.in), receive));
    }
}

void risk_fault(Generator *generator) {
    ScalarType type = any_integer(generator);
    const char *place = any_place(generator), *dividend = expression(generator, type, 1);
    const char *divisor = percent(generator, 50) ? TEXT("(%s)zero[0]", name_of(type))
                                                 : TEXT("(%s)(zero[0] + 2 - j)", name_of(type));
    const char *head = TEXT("j in [0, %d)", between(generator, 1, 4));
    perhaps(generator,
            TEXT("%s { %s = %s %s %s; }", head, place, dividend, ONE_OF("/", "%"), divisor));
}
