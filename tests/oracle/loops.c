// Random loops: general ones, and nests of the kind that become vector instructions.
#include "tests/oracle/generator.h"

enum { MOST_TRIPS = 600 };

static int affordable(const Generator *generator, int extent) {
    return CLAMP(MOST_TRIPS / generator->here.trips, 1, extent);
}

// A run-time value from 0 to `most`.
static const char *small_value(Generator *generator, int most) {
    Entity entity;
    if (percent(generator, 50) &&
        pick_entity(generator, (Wish){SCALAR_XP, .bounded = true}, &entity) && entity.least >= 0 &&
        entity.most <= most)
        return entity.prefix;
    if (!pick_entity(generator, (Wish){.type = ANY_TYPE}, &entity)) return TEXT("%d", most);
    return TEXT("(xp)((u16)%s %% %d)", element(generator, &entity, true), most + 1);
}

const char *add_index(Generator *generator, int first, int extent) {
    Entity index = plain_entity(fresh_name(generator, "i"), SCALAR_XP);
    index.read_only = index.is_bounded = true;
    index.least = first;
    index.most = first + extent - 1;
    add_entity(generator, index);
    return index.prefix;
}

const char *binder(Generator *generator, int extent) {
    extent = affordable(generator, extent);
    int first = percent(generator, 75) ? 0 : between(generator, -3, 5);
    const char *lower = TEXT("%d", first), *upper = TEXT("%d", first + extent);
    if (percent(generator, 8)) lower = TEXT("%d + %s", first, small_value(generator, extent));
    if (percent(generator, 20)) upper = TEXT("%d + %s", first, small_value(generator, extent));
    generator->here.trips *= extent;
    return TEXT("%s in [%s, %s)", add_index(generator, first, extent), lower, upper);
}

const char *counting_binder(Generator *generator, int count) {
    const char *index = add_index(generator, 0, count);
    generator->here.trips *= count;
    return TEXT("%s in [0, %d%s)", index, count, percent(generator, 25) ? " + zero[0]" : "");
}

Scope open_rounds(Generator *generator, int rounds) {
    Scope scope = open_scope(generator);
    const char *head = counting_binder(generator, rounds);
    generator->here.depth--;
    open_block(generator, head);
    return scope;
}

void loop_statement(Generator *generator) {
    Scope scope = open_scope(generator);
    const char *head = binder(generator, between(generator, 1, percent(generator, 70) ? 6 : 24));
    generator->here.depth--;
    line(generator, "%s {", head);
    generator->here.depth++;
    statements(generator, between(generator, 1, 4));
    close_scope(generator, scope);
}

void while_statement(Generator *generator) {
    Entity counter =
        plain_entity(fresh_name(generator, "n"), percent(generator, 70) ? SCALAR_XP : SCALAR_U32);
    counter.read_only = true;
    int trips = affordable(generator, between(generator, 1, 7));
    line(generator, "%s %s = %d;", name_of(counter.type), counter.prefix, trips);
    add_entity(generator, counter);
    if (percent(generator, 50))
        line(generator, "while (%s > 0) {", counter.prefix);
    else
        line(generator, "while (%s != 0 && %s) {", counter.prefix, condition(generator));
    Scope scope = open_scope(generator);
    generator->here.trips *= trips;
    statements(generator, between(generator, 1, 3));
    line(generator, "%s = %s - 1;", counter.prefix, counter.prefix);
    close_scope(generator, scope);
}

// Binders that cover much of the array, with a loop or two more at times. Gives its element.
static const char *cover(Generator *generator, const Entity *array, const char **heads) {
    const char *text = array->prefix;
    if (percent(generator, 15)) *heads = TEXT("%s ", binder(generator, between(generator, 1, 4)));
    for (int i = 0; i < array->rank; i++) {
        int extent = array->extents[i],
            stride = percent(generator, 75) ? 1 : between(generator, 2, 4);
        int count = between(generator, 1, (extent + stride - 1) / stride);
        if (percent(generator, 50)) count = MAX(count, extent / stride - 2);
        *heads = TEXT("%s%s ", *heads, binder(generator, count));
        const Entity *index =
            &g_array_index(generator->entities, Entity, generator->entities->len - 1);
        int offset = below(generator, extent - stride * (index->most - index->least));
        const char *position =
            percent(generator, 85)
                ? TEXT("%d * %s + %d", stride, index->prefix, offset - stride * index->least)
                : TEXT("%d - %d * %s", offset + stride * index->most, stride, index->prefix);
        text = TEXT("%s[%s]%s", text, position, array->joints[i]);
    }
    if (percent(generator, 10))
        *heads = TEXT("%s%s ", *heads, binder(generator, between(generator, 1, 4)));
    return text;
}

static const char *vector_assignment(Generator *generator, const char *destination,
                                     ScalarType type) {
    const char *value = vector_expression(
        generator, type, percent(generator, 70) ? below(generator, 2) : between(generator, 2, 4));
    switch (below(generator, 8)) {
    case 0: return TEXT("%s <+- %s;", destination, value);
    case 1:
    case 2: return TEXT("%s <+- %s;", destination, product(generator, type, value));
    case 3: return TEXT("%s <- %s %s %s;", destination, destination, ONE_OF("+", "-", "*"), value);
    default: return TEXT("%s <- %s;", destination, value);
    }
}

static const char *reduction(Generator *generator, const char *total, const char *term,
                             ScalarType type) {
    switch (below(generator, 5)) {
    case 0: return TEXT("%s <+- %s;", total, term);
    case 1: return TEXT("%s <- %s(%s, %s);", total, ONE_OF("min", "max"), total, term);
    case 2:
        return TEXT("%s <- %s + %s * %s;", total, total, term,
                    vector_expression(generator, type, 0));
    case 3: return TEXT("%s <+- %s * %s;", total, term, vector_expression(generator, type, 0));
    default: return TEXT("%s <- ∑ %s * %s;", total, term, vector_expression(generator, type, 0));
    }
}

void vector_statement(Generator *generator) {
    Entity array, other;
    if (!pick_entity(generator, (Wish){ANY_TYPE, .writable = true, .array = true}, &array)) return;
    const char *total = NULL, *heads = "";
    if (percent(generator, 22) &&
        pick_entity(generator, (Wish){array.type, .writable = true}, &other))
        total = element(generator, &other, true);
    Scope scope = open_scope(generator);
    const char *covered = cover(generator, &array, &heads);
    const char *body = total ? reduction(generator, total, covered, array.type)
                             : vector_assignment(generator, covered, array.type);
    if (!total && percent(generator, 20) &&
        pick_entity(generator, (Wish){ANY_TYPE, .writable = true}, &other))
        body = TEXT("{ %s %s }", body,
                    vector_assignment(generator, element(generator, &other, true), other.type));
    generator->cost += generator->here.trips;
    leave_scope(generator, scope);
    line(generator, "%s%s", heads, body);
}
