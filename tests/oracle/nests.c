// Kernels for the loop-nest optimiser: nests as textbooks write them, over a few arrays that their
// statements keep meeting in. Every subscript stays within its dimension by construction.
#include "tests/oracle/generator.h"

enum { MOST_TRIPS = 400, MOST_DEPTH = 4, COUNTED_ELEMENTS = 3 * MOST_TRIPS };

typedef struct Nests {
    Generator *generator;
    ScalarType type;     // of most of the data
    int side;            // of most of the arrays
    int loops;           // around the statement at hand
    const char *counter; // steps through `flat`, once in this nest; or NULL
    bool has_stepped;
    bool has_helpers;
} Nests;

static void nest_statements(Nests *nests, int count);

// An xp expression, and the range that it keeps to.
typedef struct Bounded {
    const char *text;
    int least, most;
} Bounded;

static Bounded any_bounded(Generator *generator) {
    Entity index;
    if (!pick_entity(generator, (Wish){SCALAR_XP, .bounded = true}, &index))
        return (Bounded){"0", 0, 0};
    return (Bounded){index.prefix, index.least, index.most};
}

static Bounded shifted(Generator *generator, Bounded value, int by) {
    if (!by) return value;
    return (Bounded){TEXT("%s %c %d", value.text, by < 0 ? '-' : '+', abs(by)), value.least + by,
                     value.most + by};
}

static Bounded affine(Generator *generator) {
    Bounded a = any_bounded(generator), b = any_bounded(generator);
    switch (below(generator, 12)) {
    case 0: return (Bounded){TEXT("%s + %s", a.text, b.text), a.least + b.least, a.most + b.most};
    case 1: return (Bounded){TEXT("%s - %s", a.text, b.text), a.least - b.most, a.most - b.least};
    case 2: return (Bounded){TEXT("2 * %s", a.text), 2 * a.least, 2 * a.most};
    case 3: return (Bounded){TEXT("%d - %s", a.most, a.text), 0, a.most - a.least};
    default: return a;
    }
}

static const char *wrapped(Generator *generator, Bounded value, int extent) {
    const char *text = value.text;
    switch (below(generator, 7)) {
    case 0:
    case 1: return TEXT("min(max(%s, 0), %d)", text, extent - 1);
    case 2:
        return TEXT("(%s < 0 || %s >= %d ? %d : %s)", text, text, extent, below(generator, extent),
                    text);
    case 3: return TEXT("((%s) / %d) %% %d", text, between(generator, 2, 5), extent);
    case 4: return TEXT("(%s) & %d", text, (1 << g_bit_nth_msf(extent, -1)) - 1);
    default: return TEXT("(%s + %d) %% %d", text, extent * below(generator, 2), extent);
    }
}

static const char *nest_subscript(Generator *generator, int extent) {
    Bounded value = affine(generator);
    int room = extent - 1 - (value.most - value.least);
    if (is_constant_text(value.text) || percent(generator, 5))
        return TEXT("%d", below(generator, extent));
    if (percent(generator, 2)) return TEXT("given[(%s) & 3] %% %d", value.text, extent);
    if (room < 0 || percent(generator, 12))
        return wrapped(generator, shifted(generator, value, between(generator, -2, 2)), extent);
    int by = percent(generator, 60) ? 0 : between(generator, -2, 2);
    return shifted(generator, value, CLAMP(by, -value.least, room - value.least)).text;
}

// NULL if there is none.
static const char *nest_place(Nests *nests, Wish wish) {
    Generator *generator = nests->generator;
    Entity entity;
    if (!pick_entity(generator, wish, &entity)) return NULL;
    const char *text = entity.prefix;
    for (int i = 0; i < entity.rank; i++)
        text = TEXT("%s[%s]", text, nest_subscript(generator, entity.extents[i]));
    return text;
}

static const char *nest_element(Nests *nests, bool writable) {
    if (nests->counter && percent(nests->generator, 25))
        return arena_printf(nests->generator->arena, "flat[%s]", nests->counter);
    return nest_place(nests, (Wish){nests->type, writable, .array = true});
}

static const char *nest_value(Nests *nests, int operators);

static const char *nest_condition(Nests *nests) {
    Generator *generator = nests->generator;
    const char *relation = ONE_OF("<", "<=", ">", ">=", "==", "!=", "<", ">");
    Bounded value = affine(generator);
    const char *first = NULL;
    switch (below(generator, 10)) {
    case 0: return TEXT("given[%d] %s 2", below(generator, 4), relation);
    case 1: return TEXT("((%s + given[4]) & 1) == %d", value.text, below(generator, 2));
    case 2: return TEXT("(%s + zero[0] * 0) %% %d == 0", value.text, between(generator, 2, 4));
    case 3: return TEXT("%s %s %s", value.text, relation, affine(generator).text);
    case 4:
        first = nest_condition(nests);
        first = TEXT("(%s) %s", first, ONE_OF("&&", "||"));
        return TEXT("%s (%s)", first, nest_condition(nests));
    case 5:
    case 6:
        return TEXT("%s %s %d", value.text, relation, between(generator, value.least, value.most));
    default:
        first = nest_element(nests, false);
        return TEXT("%s %s %s", first, relation,
                    percent(generator, 60) ? literal(generator, nests->type)
                                           : nest_value(nests, 0));
    }
}

// As a rectifier chooses, or nearly so.
static const char *two_slopes(Nests *nests, const char *x) {
    Generator *generator = nests->generator;
    const char *lines[2];
    for (int i = 0; i < 2; i++)
        lines[i] = percent(generator, 40) ? x : TEXT("%s * %s", x, literal(generator, nests->type));
    const char *relation = ONE_OF("<", "<=", ">", ">=");
    return percent(generator, 70) ? TEXT("(%s %s 0 ? %s : %s)", x, relation, lines[0], lines[1])
                                  : TEXT("(0 %s %s ? %s : %s)", relation, x, lines[0], lines[1]);
}

static const char *nest_value(Nests *nests, int operators) {
    Generator *generator = nests->generator;
    const char *type = name_of(nests->type);
    if (!operators) {
        if (percent(generator, 6) && nests->loops)
            return TEXT("(%s)(%s)", type, any_bounded(generator).text);
        const char *scalar =
            percent(generator, 25) ? nest_place(nests, (Wish){nests->type, .scalar = true}) : NULL;
        return scalar ? scalar : nest_element(nests, false);
    }
    int left = below(generator, operators);
    const char *a = nest_value(nests, left);
    const char *b = percent(generator, 20) ? literal(generator, nests->type)
                                           : nest_value(nests, operators - 1 - left);
    if (is_constant_text(a) && !strchr(a, '[')) a = nest_element(nests, false);
    switch (below(generator, 17)) {
    case 4: return two_slopes(nests, nest_element(nests, false));
    case 0: return TEXT("%s(%s, %s)", ONE_OF("min", "max"), a, b);
    case 1: return TEXT("(%s ? %s : %s)", nest_condition(nests), a, b);
    case 2:
        return nests->has_helpers && !generator->here.in_condition
                   ? TEXT("%s(%s, %s)", ONE_OF("limit", "mix"), a, b)
                   : a;
    case 3: return TEXT("(%s %s %s)", a, is_float(nests->type) ? "*" : ONE_OF("&", "^", "|"), b);
    default: return TEXT("(%s %s %s)", a, ONE_OF("+", "+", "-", "*"), b);
    }
}

static const char *small_value(Nests *nests) {
    return nest_value(nests, below(nests->generator, 3));
}

static void assign(Nests *nests, const char *place) {
    Generator *generator = nests->generator;
    const char *value = small_value(nests);
    switch (below(generator, 8)) {
    case 0: line(generator, "%s <+- %s;", place, value); break;
    case 1: line(generator, "%s <+- %s * %s;", place, nest_element(nests, false), value); break;
    case 2: line(generator, "%s <- %s(%s, %s);", place, ONE_OF("min", "max"), place, value); break;
    case 3: line(generator, "%s <- %s %s %s;", place, place, ONE_OF("+", "-", "*"), value); break;
    default: line(generator, "%s <- %s;", place, value);
    }
}

static void branch(Nests *nests) {
    Generator *generator = nests->generator;
    generator->here.in_condition = true;
    const char *test = nest_condition(nests);
    generator->here.in_condition = false;
    const char *place = percent(generator, 50) ? nest_element(nests, true) : NULL;
    for (int arm = 0, arms = between(generator, 1, 2); arm < arms; arm++) {
        Scope scope = open_block(generator, arm ? "else" : TEXT("if (%s)", test));
        if (!place || percent(generator, 15)) nest_statements(nests, between(generator, 1, 2));
        if (place) assign(nests, place);
        close_scope(generator, scope);
    }
}

static void choose_extreme(Nests *nests) {
    Generator *generator = nests->generator;
    const char *place = nest_place(nests, (Wish){nests->type, .writable = true});
    const char *other =
        percent(generator, 50) ? literal(generator, nests->type) : nest_element(nests, false);
    const char *relation = ONE_OF("<", ">", "<=", ">=");
    line(generator, "if (%s %s %s) %s <- %s;", place, relation, other, place,
         percent(generator, 85) ? other : TEXT("-%s", place));
}

static void declare_local(Nests *nests) {
    Generator *generator = nests->generator;
    Entity local = plain_entity(fresh_name(generator, "t"), nests->type);
    const char *type = name_of(nests->type), *name = local.prefix;
    if (percent(generator, 25)) {
        int extent = between(generator, 2, 12);
        local = plain_entity(name, SCALAR_XP);
        local.read_only = local.is_bounded = true;
        local.most = extent - 1;
        Bounded value = shifted(generator, affine(generator), between(generator, -1, 1));
        line(generator, "xp %s = %s;", name, is_constant_text(value.text) ? "0" : value.text);
        line(generator, "if (%s < 0) %s = %d;", name, name, below(generator, extent));
        line(generator, "if (%s >= %d) %s = %d;", name, extent, name, below(generator, extent));
    } else if (percent(generator, 15)) {
        local = new_array(generator, "u", nests->type, between(generator, 2, 4));
        local.is_whole_array = false;
        line(generator, "%s %s[%d];", type, local.prefix, local.extents[0]);
        Scope scope = open_block(generator, "");
        const char *index = add_index(generator, 0, local.extents[0]);
        line(generator, "%s in [0, %d) %s[%s] <- %s;", index, local.extents[0], local.prefix, index,
             small_value(nests));
        close_scope(generator, scope);
    } else {
        line(generator, "%s %s = %s;", type, name, small_value(nests));
    }
    add_entity(generator, local);
}

static void exchange(Nests *nests) {
    Generator *generator = nests->generator;
    const char *a = nest_element(nests, true), *b = nest_element(nests, true);
    const char *held = fresh_name(generator, "t");
    line(generator, "{ %s %s = %s; %s <- %s; %s <- %s; }", name_of(nests->type), held, a, a, b, b,
         held);
}

// Declares the index, and gives the bounds.
static const char *nest_range(Nests *nests, const char **index) {
    Generator *generator = nests->generator;
    int most =
        CLAMP(MOST_TRIPS / generator->here.trips, 1, nests->loops ? nests->side : 3 * nests->side);
    int end = percent(generator, 25)   ? between(generator, 1, MIN(most, 4))
              : percent(generator, 75) ? MIN(most, nests->side - below(generator, 2))
                                       : between(generator, 1, most);
    int first = percent(generator, 30) && end > 1;
    const char *lower = TEXT("%d", first), *upper = TEXT("%d", end);
    Bounded outer = shifted(generator, any_bounded(generator), between(generator, -2, 2));
    bool is_used = !is_constant_text(outer.text);
    if (is_used && percent(generator, 15))
        lower = outer.least >= first ? outer.text : TEXT("max(%s, %d)", outer.text, first);
    else if (is_used && percent(generator, 20))
        upper = outer.most <= end ? outer.text : TEXT("min(%s, %d)", outer.text, end);
    generator->here.trips *= end - first;
    *index = add_index(generator, first, end - first);
    return TEXT("%s, %s", lower, upper);
}

static void sum(Nests *nests) {
    Generator *generator = nests->generator;
    const char *place = nest_element(nests, true), *factor = nest_element(nests, false), *index;
    Scope scope = open_scope(generator);
    const char *range = nest_range(nests, &index), *first = nest_element(nests, false);
    const char *total =
        TEXT("∑ %s in [%s) %s * %s", index, range, first, nest_element(nests, false));
    leave_scope(generator, scope);
    line(generator, "%s <- %s;", place,
         percent(generator, 50) ? total : TEXT("%s * (%s)", factor, total));
}

// A total over a triangle or a window, and then a statement that uses it.
static void gather_total(Nests *nests) {
    Generator *generator = nests->generator;
    const char *place = nest_element(nests, true), *total = place, *index;
    Bounded outer = any_bounded(generator);
    if (percent(generator, 60)) {
        total = fresh_name(generator, "t");
        line(generator, "%s %s = %s;", name_of(nests->type), total,
             percent(generator, 50) ? "0" : nest_element(nests, false));
    }
    bool grows =
        outer.most > 0 && outer.least >= 0 && outer.most <= nests->side && percent(generator, 60);
    int end = grows ? outer.most : between(generator, 2, 5);
    Scope scope = open_scope(generator);
    generator->here.trips *= end;
    index = add_index(generator, 0, end);
    generator->here.depth--;
    line(generator, "%s in [0, %s) {", index, grows ? outer.text : TEXT("%d", end));
    generator->here.depth++;
    assign(nests, total);
    close_scope(generator, scope);
    line(generator, "%s <- %s%s;", place, total,
         percent(generator, 50) ? "" : TEXT(" * %s", nest_element(nests, false)));
}

// Bodies that random statements seldom come to.
static void whole_body(Nests *nests) {
    Generator *generator = nests->generator;
    const char *scalar = nest_place(nests, (Wish){nests->type, .writable = true, .scalar = true});
    const char *place = nest_element(nests, true), *value = small_value(nests), *name;
    switch (below(generator, 5)) {
    case 0: // a scan that leaves out the element itself
        line(generator, "%s <- %s;", place, scalar);
        assign(nests, scalar);
        break;
    case 1: // a diagonal
        name = affine(generator).text;
        name = TEXT("%s %s %s", name, ONE_OF("==", "!="), any_bounded(generator).text);
        line(generator, "%s <- (%s ? %s : %s);", place, name, value, small_value(nests));
        break;
    case 2: // a norm
        name = fresh_name(generator, "t");
        line(generator, "%s %s = %s; if (%s < 0) %s = -%s;", name_of(nests->type), name, value,
             name, name, name);
        line(generator, "%s <- %s(%s, %s);", scalar, ONE_OF("max", "max", "min"), scalar, name);
        break;
    default: gather_total(nests);
    }
}

// Opens a `while` over the range, in one of several ways. Gives the step that is to end its body.
static const char *open_while(Generator *generator, const char *index, const char *range) {
    const char *lower = TEXT("%.*s", (int)strcspn(range, ","), range);
    const char *upper = strchr(range, ',') + 2;
    bool is_fixed = is_constant_text(lower) && is_constant_text(upper);
    switch (below(generator, 6)) {
    case 0:
        line(generator, "xp %s = %s; while (%s <= %s - 1) {", index, lower, index, upper);
        break;
    case 1:
        line(generator, "xp %s = %s - 1; while (%s >= %s) {", index, upper, index, lower);
        return TEXT("%s -= 1;", index);
    case 2:
        line(generator, "xp %s = %s; while (%s %s %s) { %s -= 1;", index, upper, lower,
             is_fixed ? "!=" : "<", index, index);
        return NULL;
    default:
        line(generator, "xp %s = %s; while (%s %s %s) {", index, lower, index,
             is_fixed ? ONE_OF("<", "!=") : "<", upper);
    }
    return TEXT("%s += 1;", index);
}

static void nest_loop(Nests *nests) {
    Generator *generator = nests->generator;
    Scope scope = open_scope(generator);
    const char *index, *range = nest_range(nests, &index), *step = NULL;
    generator->here.depth--;
    if (percent(generator, 8) && !strchr(range, '('))
        step = open_while(generator, index, range);
    else
        line(generator, "%s in [%s) {", index, range);
    generator->here.depth++;
    nests->loops++;
    if (nests->loops < 3 && percent(generator, 40))
        nest_loop(nests);
    else if (nests->loops < 3 && percent(generator, 20))
        whole_body(nests);
    else
        nest_statements(nests, percent(generator, 45) ? 1 : between(generator, 2, 4));
    nests->loops--;
    if (step) line(generator, "%s", step);
    close_scope(generator, scope);
}

static void nest_statements(Nests *nests, int count) {
    Generator *generator = nests->generator;
    while (count--) {
        bool may_nest = generator->here.depth < MOST_DEPTH;
        int draw = below(generator, 100);
        const char *scalar =
            nest_place(nests, (Wish){nests->type, .writable = true, .scalar = true});
        if (draw < 15 && may_nest)
            nest_loop(nests);
        else if (draw < 30 && may_nest)
            branch(nests);
        else if (draw < 45 && count)
            declare_local(nests);
        else if (draw < 57)
            assign(nests, scalar);
        else if (draw < 61)
            choose_extreme(nests);
        else if (draw < 64)
            exchange(nests);
        else if (draw < 67)
            sum(nests);
        else
            assign(nests, nest_element(nests, true));
        if (!nests->counter || nests->has_stepped || percent(generator, 50)) continue;
        line(generator, "%s += %d;", nests->counter, between(generator, 1, 2));
        nests->has_stepped = true;
    }
}

static void whole_nest(Nests *nests) {
    Generator *generator = nests->generator;
    nests->counter = percent(generator, 12) ? fresh_name(generator, "k") : NULL;
    nests->has_stepped = false;
    if (nests->counter)
        line(generator, "xp %s = %s;", nests->counter, ONE_OF("0", "3", "given[1]"));
    nest_loop(nests);
    if (nests->counter) line(generator, "given[5] = given[5] + %s;", nests->counter);
    nests->counter = NULL;
}

static Entity nest_array(Nests *nests, const char *stem, int rank) {
    Generator *generator = nests->generator;
    Entity array =
        new_array(generator, stem, nests->type, rank == 1 ? 3 * nests->side : nests->side);
    array.rank = rank;
    array.extents[1] = nests->side;
    return array;
}

static const char *any_array(Nests *nests, int rank, bool writable) {
    Entity array;
    do pick_entity(nests->generator, (Wish){nests->type, writable, .whole_array = true}, &array);
    while (array.rank != rank);
    return array.prefix;
}

// The arguments of one call may be one array.
static void nest_in_function(Nests *nests) {
    Generator *generator = nests->generator;
    const char *name = fresh_name(generator, "f"), *type = name_of(nests->type);
    int rank = between(generator, 1, 2);
    Entity a = nest_array(nests, "x", rank), b = nest_array(nests, "x", rank);
    const char *shape = percent(generator, 50) ? dimensions_text(generator, &a)
                        : rank == 1            ? "[]"
                                               : "[][]";
    Entity bound = plain_entity(fresh_name(generator, "n"), SCALAR_XP);
    bound.read_only = bound.is_bounded = true;
    bound.most = nests->side - 1;
    Scope scope = open_block(generator, TEXT("function %s(%s %s%s, %s %s%s, xp %s)", name, type,
                                             a.prefix, shape, type, b.prefix, shape, bound.prefix));
    add_entity(generator, bound);
    add_entity(generator, a);
    add_entity(generator, b);
    whole_nest(nests);
    close_scope(generator, scope);
    for (int calls = between(generator, 1, percent(generator, 70) ? 2 : 12); calls--;) {
        const char *first = any_array(nests, rank, false), *second = any_array(nests, rank, false);
        line(generator, "%s(%s, %s, %s);", name, first, second,
             percent(generator, 50) ? TEXT("%d", bound.most) : "given[2]");
    }
}

static void nest_between_moves(Nests *nests) {
    Generator *generator = nests->generator;
    int rank = between(generator, 1, 2);
    const char *a = any_array(nests, rank, false), *b = any_array(nests, rank, false);
    Scope scope = open_block(generator, "again in [0, 2)");
    whole_nest(nests);
    if (percent(generator, 65))
        line(generator, "xp held = %s.base; %s.base = %s.base; %s.base = held;", a, a, b, b);
    else
        line(generator, "%s.base = flat.base + 2 * given[again];\n%s.base = flat.base + %d;", a, b,
             2 * below(generator, 3 * nests->side));
    close_scope(generator, scope);
}

// Shortest paths, and what is nearly that.
static void closure(Nests *nests) {
    Generator *generator = nests->generator;
    const char *a = any_array(nests, 2, true), *type = name_of(nests->type);
    const char *end = percent(generator, 70) ? TEXT("%d", nests->side) : "given[3]";
    if (percent(generator, 60))
        line(generator, "i in [0, %d) %s[i][i] <- %s;", nests->side, a, ONE_OF("0", "0", "1"));
    const char *old = TEXT("%s[i][j]", a);
    const char *first = TEXT("%s[%s]", a, percent(generator, 85) ? "i][k" : ONE_OF("k][i", "k][k"));
    const char *second =
        TEXT("%s[%s]", a, percent(generator, 85) ? "k][j" : ONE_OF("j][k", "j][j"));
    bool is_bitwise = !is_float(nests->type) && percent(generator, 40);
    const char *via = is_bitwise ? TEXT("%s %s %s", first, ONE_OF("&", "|"), second)
                      : percent(generator, 70)
                          ? TEXT("%s + %s", first, second)
                          : TEXT("%s(%s, %s)", ONE_OF("min", "max"), second, first);
    const char *step = is_bitwise ? TEXT("%s <- %s %s via;", old, old, ONE_OF("&", "|"))
                       : percent(generator, 50)
                           ? TEXT("if (via %s %s) %s <- via;", ONE_OF("<", ">", "<="), old, old)
                       : percent(generator, 70)
                           ? TEXT("%s <- %s(%s, via);", old, ONE_OF("min", "max"), old)
                           : TEXT("%s <- %s(via, %s);", old, ONE_OF("min", "max"), old);
    line(generator, "k in [0, min(%s, 4)) i in [0, %s) j in [%d, %s) { %s via = %s; %s }", end, end,
         percent(generator, 15), end, type, via, step);
}

// A long search for where an extreme lies, among values that repeat.
static void find_extreme(Nests *nests) {
    Generator *generator = nests->generator;
    const char *type = name_of(nests->type), *relation = ONE_OF("<", ">", "<", ">", ">=");
    int length = between(generator, 60, MOST_TRIPS);
    line(generator, "i in [%d, %d) flat[i] <- (%s)(i * %d %% %d - 2);", below(generator, 60),
         length, type, between(generator, 1, 40), between(generator, 3, 500));
    const char *range = percent(generator, 70) ? TEXT("%d, %d", below(generator, 3), length)
                                               : TEXT("given[1], 20 * given[2]");
    Scope scope = open_block(generator, "");
    line(generator, "xp at = %d; %s best = %s;", below(generator, 9), type,
         nest_element(nests, false));
    if (percent(generator, 30))
        line(generator, "i in [%s) { if (flat[i] %s flat[at]) at = i; }", range, relation);
    else
        line(generator, "i in [%s) { %s x = flat[i]%s; if (x %s best) { %s } }", range, type,
             ONE_OF("", " - flat[i + 1]"), relation,
             ONE_OF("best = x; at = i;", "at = 2 * i; best = x;", "at += i; best = x;",
                    "best = x; at = i; flat[0] <- x;", "flat[999] <- best; best = x;"));
    line(generator, "given[5] = given[5] + at; flat[1] <- best;");
    close_scope(generator, scope);
}

static const char *flat_cell(Generator *generator) {
    return TEXT("flat[%s * n + %s]", ONE_OF("i", "i", "i", "k", "j", "(i + 1)"),
                ONE_OF("j", "j", "j", "k", "i", "j + 1"));
}

// A matrix in one dimension, whose rows have a length that is known only at run time.
static void flat_matrix(Nests *nests) {
    Generator *generator = nests->generator;
    Scope scope = open_block(generator, "");
    line(generator, "xp n = given[3];");
    const char *loops[] = {
        TEXT("i in [%s, %s)", ONE_OF("0", "k + 1"), ONE_OF("n", "given[4]")),
        TEXT("j in [%s, %s)", ONE_OF("0", "k", "k + 1"), ONE_OF("n", "n - 1", "n + 1"))};
    int outer = below(generator, 2);
    const char *target = flat_cell(generator), *first = flat_cell(generator);
    line(generator, "k in [0, min(n, 3)) %s %s %s <- %s - %s * %s;", loops[outer], loops[!outer],
         target, target, first, flat_cell(generator));
    close_scope(generator, scope);
}

static void declare_data(Nests *nests) {
    Generator *generator = nests->generator;
    const char *type = name_of(nests->type);
    const char *numbers = "";
    for (int i = 0; i < 5; i++) numbers = TEXT("%s%d, ", numbers, below(generator, nests->side));
    line(generator, "xp given[6] = {%s0};", numbers);
    Entity flat = new_array(generator, "flat", nests->type, 3 * nests->side);
    line(generator, "%s flat[%d] = %s;", type, COUNTED_ELEMENTS, initial_values(generator, &flat));
    for (int i = 0, count = between(generator, 4, 7); i < count; i++) {
        Entity array = nest_array(nests, "a", 1 + i % 2);
        array.read_only = i >= 4;
        line(generator, "%s %s%s = %s;", type, array.prefix, dimensions_text(generator, &array),
             initial_values(generator, &array));
        add_entity(generator, array);
    }
    for (int i = 0; i < 2; i++) {
        Entity scalar = plain_entity(fresh_name(generator, "v"), nests->type);
        line(generator, "%s %s = flat[%d];", type, scalar.prefix, i);
        add_entity(generator, scalar);
        Entity bound = plain_entity(fresh_name(generator, "b"), SCALAR_XP);
        bound.read_only = bound.is_bounded = true;
        bound.most = nests->side - 1;
        line(generator, "xp %s = given[%d];", bound.prefix, i);
        if (percent(generator, 40)) add_entity(generator, bound);
    }
    line(generator,
         "function limit(%s x, %s y) -> %s { if (x > y) return y; if (x < 1) return 1; return x; }",
         type, type, type);
    line(generator, "function mix(%s x, %s y) -> %s { x <+- y * y; return x - y; }", type, type,
         type);
    nests->has_helpers = true;
}

void textbook_nests(Generator *generator) {
    static const ScalarType types[] = {SCALAR_SP, SCALAR_SP, SCALAR_SP,  SCALAR_XP,  SCALAR_XP,
                                       SCALAR_XP, SCALAR_HP, SCALAR_U16, SCALAR_S32, SCALAR_EP};
    Nests nests = {generator, .type = types[below(generator, G_N_ELEMENTS(types))]};
    nests.side = between(generator, 6, 18);
    declare_data(&nests);
    if (percent(generator, 8)) // scratch arrays then go in strips, or find no room
        line(generator, "sp ballast[%d];", between(generator, 8600, 9200));
    for (int count = between(generator, 1, 3); count--;) {
        int draw = below(generator, 100);
        if (draw < 12)
            nest_in_function(&nests);
        else if (draw < 20)
            nest_between_moves(&nests);
        else if (draw < 24)
            closure(&nests);
        else if (draw < 28)
            find_extreme(&nests);
        else if (draw < 32)
            flat_matrix(&nests);
        else
            whole_nest(&nests);
    }
    if (percent(generator, 60)) publish_scalars(generator);
}
