// Arrays, and the passages for overlays, views, records, iterators, sums and separate branches.
#include "tests/oracle/generator.h"

Entity new_array(Generator *generator, const char *stem, ScalarType type, int extent) {
    Entity array = plain_entity(fresh_name(generator, stem), type);
    array.rank = 1;
    array.extents[0] = extent;
    array.is_whole_array = true;
    return array;
}

Entity declare_zeros(Generator *generator, ScalarType type, int extent) {
    Entity array = new_array(generator, "p", type, extent);
    line(generator, "%s %s[%d];", name_of(type), array.prefix, extent);
    return array;
}

static int words_of(const Entity *array) {
    int words = scalar_info[array->type].words;
    for (int i = 0; i < array->rank; i++) words *= array->extents[i];
    return words;
}

void declare_array(Generator *generator) {
    static const int longest[MOST_DIMENSIONS] = {70, 12, 5};
    enum { FIRST_PINNED = 0x4000, PINNED_APART = 0x100, MOST_PINNED = 24 };
    int number = generator->names;
    Entity array = new_array(generator, "a", any_type(generator), 0);
    array.rank = percent(generator, 65) ? 1 : between(generator, 2, MOST_DIMENSIONS);
    for (int i = 0; i < array.rank; i++)
        array.extents[i] = between(generator, 2, longest[array.rank - 1]);
    const char *clause = "";
    // Rows too long for a descriptor's short stride, and loops too long to unroll.
    if (number < 2 && array.rank < MOST_DIMENSIONS && percent(generator, 15))
        array.extents[array.rank - 1] = between(generator, 128, 200);
    else if (percent(generator, 8))
        clause = TEXT(" bank(%d)", 2 * below(generator, 4));
    else if (percent(generator, 6) && number < MOST_PINNED &&
             words_of(&array) + MEMORY_BANKS <= PINNED_APART)
        clause =
            TEXT(" address(0x%x)", FIRST_PINNED + number * PINNED_APART + 2 * below(generator, 4));
    line(generator, "%s %s%s%s = %s;", name_of(array.type), array.prefix,
         dimensions_text(generator, &array), clause, initial_values(generator, &array));
    add_entity(generator, array);
}

// Any bits are a value of these types. That is not so for ep and u1.
static bool takes_any_bits(ScalarType type) { return type != SCALAR_EP && type != SCALAR_U1; }

static ScalarType punning_type(Generator *generator) {
    ScalarType type = any_type(generator);
    return takes_any_bits(type) ? type : SCALAR_U16;
}

static bool pick_array(Generator *generator, Entity *array) {
    return pick_entity(generator, (Wish){ANY_TYPE, .writable = true, .whole_array = true}, array);
}

// A second name for an array's words: fixed by `address`, or moved there by `.base`.
void alias(Generator *generator) {
    Entity under;
    if (!pick_array(generator, &under) || !takes_any_bits(under.type)) return;
    ScalarType type = percent(generator, 50) ? under.type : punning_type(generator);
    int size = scalar_info[type].words, room = words_of(&under) / size;
    bool is_fixed = percent(generator, 65) && under.prefix[0] == 'a';
    // Only an overlay makes the compiler put a 16-bit array at an even address.
    if (!room || (!is_fixed && size > scalar_info[under.type].words)) return;
    Entity array = new_array(generator, "o", type, between(generator, 1, room));
    if (is_fixed) {
        line(generator, "%s %s[%d] address(&%s);", name_of(type), array.prefix, array.extents[0],
             under.prefix);
    } else {
        line(generator, "%s %s[%d];", name_of(type), array.prefix, array.extents[0]);
        line(generator, "%s.base = %s.base + %d;", array.prefix, under.prefix,
             size * below(generator, room - array.extents[0] + 1));
    }
    add_entity(generator, array);
}

// A short array that moves along a longer one, round by round.
void slide_window(Generator *generator) {
    Entity under;
    if (!pick_array(generator, &under)) return;
    int size = scalar_info[under.type].words, room = words_of(&under) / size;
    Entity window = declare_zeros(generator, under.type, between(generator, 1, MIN(room, 8)));
    int step = between(generator, 1, 4), rounds = MIN((room - window.extents[0]) / step, 5);
    line(generator, "%s.base = %s.base;", window.prefix, under.prefix);
    add_entity(generator, window);
    Scope scope = open_rounds(generator, MAX(rounds, 1));
    vector_statement(generator);
    statements(generator, between(generator, 1, 2));
    line(generator, "%s.base += %s%d;", window.prefix, ONE_OF("", "", "zero[0] + "),
         rounds ? step * size : 0);
    close_scope(generator, scope);
}

void records(Generator *generator) {
    bool is_union = percent(generator, 35);
    const char *name = fresh_name(generator, "r"), *members = "";
    int count = percent(generator, 25) ? 0 : between(generator, 2, 12);
    for (int i = between(generator, 1, 4); i--;) {
        Entity member = plain_entity(count ? name : TEXT("%s.m%d", name, i),
                                     is_union ? punning_type(generator) : any_type(generator));
        if (count) {
            member.joints[0] = TEXT(".m%d", i);
            member.extents[member.rank++] = count;
        }
        int length = percent(generator, 40) ? between(generator, 1, 5) : 0;
        if (length) member.extents[member.rank++] = length;
        members = TEXT("%s %s m%d%s;", members, name_of(member.type), i,
                       length ? TEXT("[%d]", length) : "");
        add_entity(generator, member);
    }
    line(generator, "%s {%s } %s%s;", is_union ? "union" : "struct", members, name,
         count ? TEXT("[%d]", count) : "");
    statements(generator, 3);
    if (!count) return;
    const char *to = subscript(generator, count, false);
    line(generator, "%s[%s] = %s[%s];", name, to, name, subscript(generator, count, false));
}

const char *declare_iterator(Generator *generator, const Entity *array) {
    const char *name = fresh_name(generator, "w"), *heads = "";
    Scope scope = open_scope(generator);
    for (int loops = between(generator, 1, 3); loops--;) {
        int extent = between(generator, 1, 5);
        heads = TEXT("%s ∀%s in [0, %d)", heads, add_index(generator, 0, extent), extent);
    }
    const char *walked = element(generator, array, true);
    leave_scope(generator, scope);
    line(generator, "iterator %s = again in [0, ∞)%s %s;", name, heads, walked);
    return name;
}

void use_iterator(Generator *generator, const char *name, ScalarType type) {
    Entity array;
    if (!pick_entity(generator, (Wish){type, .writable = true}, &array)) return;
    Scope scope = open_scope(generator);
    const char *head = percent(generator, 75) ? binder(generator, between(generator, 1, 12)) : "";
    const char *place = element(generator, &array, true),
               *value = vector_expression(generator, type, 0);
    leave_scope(generator, scope);
    switch (below(generator, 6)) {
    case 0: line(generator, "reset %s;", name); break;
    case 1: line(generator, "%s %s[] <- %s;", head, name, value); break;
    case 2: line(generator, "%s %s <+- %s[] * %s;", head, place, name, value); break;
    case 3: line(generator, "%s %s[] <- %s[] + %s;", head, name, name, value); break;
    default: line(generator, "%s %s <- %s[];", head, place, name);
    }
}

static void read_through_stream(Generator *generator, const char *iterator, ScalarType type) {
    Entity array;
    if (type == SCALAR_U1 ||
        !pick_entity(generator, (Wish){type, .writable = true, .whole_array = true}, &array))
        return;
    const char *other = declare_iterator(generator, &array), *name = fresh_name(generator, "z");
    line(generator, "u64 %s_sources[2]; stream %s;", name, name);
    line(generator, "%s_sources[0] = %s; %s_sources[1] = %s;", name, iterator, name, other);
    line(generator, "if (%s) %s = %s_sources[0]; else %s = %s_sources[1];", condition(generator),
         name, name, name, name);
    Scope scope = open_scope(generator);
    const char *head = binder(generator, between(generator, 1, 12));
    const char *place = element(generator, &array, true);
    leave_scope(generator, scope);
    line(generator, "%s %s %s (%s)%s[];", head, place, ONE_OF("<-", "<+-"), name_of(type), name);
    line(generator, "reset %s;", iterator);
}

void walk_array(Generator *generator) {
    Entity array;
    if (!pick_array(generator, &array)) return;
    const char *name = declare_iterator(generator, &array);
    if (percent(generator, 30)) read_through_stream(generator, name, array.type);
    for (int uses = between(generator, 2, 5); uses--;) {
        use_iterator(generator, name, array.type);
        statements(generator, below(generator, 2));
    }
}

void accumulated_sums(Generator *generator) {
    Entity total;
    if (!pick_entity(generator, (Wish){SCALAR_SP, .writable = true}, &total)) return;
    const char *destination = element(generator, &total, true);
    for (int count = between(generator, 2, 4); count--;) {
        int id = below(generator, 2);
        const char *state = ONE_OF("on", "on", "off"), *load = ONE_OF("on", "off");
        Scope scope = open_scope(generator);
        const char *head = binder(generator, between(generator, 1, 9));
        const char *term =
            product(generator, SCALAR_SP, vector_expression(generator, SCALAR_SP, 0));
        leave_scope(generator, scope);
        line(generator, "[[dot.id(%d), dot.state(%s), dot.load(%s)]] %s %s = ∑ %s;", id, state,
             load, head, destination, term);
    }
}

// One array with a row or a column for each of several owners.
static void share_out(Generator *generator, Entity *parts, int count) {
    ScalarType type = any_type(generator);
    Entity whole = new_array(generator, "p", type, between(generator, 4, 24));
    bool by_rows = percent(generator, 50);
    line(generator, "%s %s[%d][%d];", name_of(type), whole.prefix,
         by_rows ? count : whole.extents[0], by_rows ? whole.extents[0] : count);
    whole.is_whole_array = false;
    for (int i = 0; i < count; i++) {
        parts[i] = whole;
        if (by_rows)
            parts[i].prefix = TEXT("%s[%d]", whole.prefix, i);
        else
            parts[i].joints[0] = TEXT("[%d]", i);
    }
}

// Each branch writes only words of its own, so the order in which they run cannot show.
void separate_branches(Generator *generator) {
    enum { MOST_BRANCHES = 4 };
    Entity own[MOST_BRANCHES];
    int count = between(generator, 2, MOST_BRANCHES);
    int sharers = percent(generator, 50) ? between(generator, 2, count) : 0;
    if (sharers) share_out(generator, own, sharers);
    for (int i = sharers; i < count; i++) {
        ScalarType type = any_type(generator);
        own[i] = declare_zeros(generator, type, between(generator, 4, 24));
    }
    Parallel parallel = open_parallel(generator);
    generator->here.first_writable = generator->entities->len;
    for (int i = 0; i < count; i++) {
        begin_branch(generator);
        Scope scope = open_block(generator, "");
        add_entity(generator, own[i]);
        statements(generator, between(generator, 1, 3));
        if (percent(generator, 20)) accumulated_sums(generator);
        close_scope(generator, scope);
    }
    close_parallel(generator, parallel);
    if (percent(generator, 20)) accumulated_sums(generator);
    for (int i = 0; i < count; i++) add_entity(generator, own[i]);
}

void rounding_mode(Generator *generator) {
    if (generator->has_bystanders) return;
    const char *name = fresh_name(generator, "mode");
    line(generator, "xp %s[1] address(0x7e0c);", name);
    line(generator, "%s[0] = 0x3c0 + %d;", name, below(generator, 4));
}
