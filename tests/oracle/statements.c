// Random statements and local declarations.
#include "tests/oracle/generator.h"

enum { DEEPEST = 4 };

const char *initial_values(Generator *generator, const Entity *entity) {
    int count = 1;
    for (int i = 0; i < entity->rank; i++) count *= entity->extents[i];
    if (percent(generator, 10)) count = between(generator, 1, count);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", literal(generator, entity->type));
    return TEXT("{%s}", text->str);
}

void declare_scalar(Generator *generator) {
    ScalarType type = any_type(generator);
    const char *value = percent(generator, 20) ? literal(generator, type)
                                               : expression(generator, type, below(generator, 3));
    Entity scalar = plain_entity(fresh_name(generator, "v"), type);
    bool starts_as_zero = generator->here.depth == 0 && percent(generator, 8);
    line(generator, "%s %s%s;", name_of(type), scalar.prefix,
         starts_as_zero ? "" : TEXT(" = %s", value));
    add_entity(generator, scalar);
}

// A run-time value that subscripts and bounds can use, as its range is known.
static void declare_bounded(Generator *generator) {
    const char *value = expression(generator, SCALAR_XP, 1);
    Entity scalar = plain_entity(fresh_name(generator, "b"), SCALAR_XP);
    scalar.read_only = scalar.is_bounded = true;
    scalar.most = (2 << below(generator, 3)) - 1;
    line(generator, "xp %s = %s & %d;", scalar.prefix, value, scalar.most);
    add_entity(generator, scalar);
}

static void declare_local_array(Generator *generator) {
    ScalarType type = any_type(generator);
    Entity array = plain_entity(fresh_name(generator, "t"), type);
    array.rank = 1;
    array.extents[0] = between(generator, 1, 20);
    array.is_whole_array = true;
    array.read_only = percent(generator, 20);
    const char *values = percent(generator, 70) ? initial_values(generator, &array)
                                                : TEXT("{%s}", expression(generator, type, 1));
    line(generator, "%s %s[%d] = %s;", name_of(type), array.prefix, array.extents[0], values);
    add_entity(generator, array);
}

static void assignment(Generator *generator) {
    Entity entity;
    Wish wish = {ANY_TYPE, .writable = true, .scalar = percent(generator, 40)};
    if (!pick_entity(generator, wish, &entity)) return;
    ScalarType type = percent(generator, 90) ? entity.type : any_type(generator);
    const char *destination = element(generator, &entity, false);
    const char *value = expression(generator, type, between(generator, 0, 3));
    if (type != entity.type && is_constant_text(value)) value = literal(generator, entity.type);
    line(generator, "%s %s %s;", destination, ONE_OF("=", "=", "<-", "<+-", "<+-", "-="), value);
}

static void branch(Generator *generator) {
    line(generator, "if (%s) {", condition(generator));
    Scope scope = open_scope(generator);
    statements(generator, between(generator, 1, 3));
    const Routine *routine = generator->here.routine;
    if (routine && percent(generator, 25))
        line(generator, "return %s;",
             routine->has_result ? expression(generator, routine->result, 2) : "");
    close_scope(generator, scope);
    if (percent(generator, 55)) return;
    line(generator, "else {");
    scope = open_scope(generator);
    statements(generator, between(generator, 1, 3));
    close_scope(generator, scope);
}

static void call_statement(Generator *generator) {
    const char *text = call(generator, false);
    if (text) line(generator, "%s;", text);
}

// More values than there are registers, all live across whatever comes between.
static void crowd(Generator *generator) {
    guint first = generator->entities->len;
    for (int count = between(generator, 8, 20); count--;) declare_scalar(generator);
    guint last = generator->entities->len;
    call_statement(generator);
    statements(generator, 2);
    for (guint i = first; i < last; i++) {
        Entity destination;
        if (pick_entity(generator, (Wish){ANY_TYPE, .writable = true, .array = true}, &destination))
            line(generator, "%s <+- %s;", element(generator, &destination, true),
                 g_array_index(generator->entities, Entity, i).prefix);
    }
}

void statements(Generator *generator, int count) {
    static const struct {
        int weight;
        bool nests;
        void (*generate)(Generator *generator);
    } kinds[] = {
        {26, false, assignment},
        {22, false, vector_statement},
        {14, false, declare_scalar},
        {4, false, declare_bounded},
        {3, false, declare_local_array},
        {6, false, call_statement},
        {11, true, branch},
        {9, true, loop_statement},
        {4, true, while_statement},
        {1, true, crowd},
    };
    while (count--) {
        int kind = 0;
        for (int draw = below(generator, 100); draw >= kinds[kind].weight; kind++)
            draw -= kinds[kind].weight;
        bool has_room = generator->here.depth < DEEPEST && generator->size < MOST_LINES;
        if (kinds[kind].nests && !has_room)
            assignment(generator);
        else
            kinds[kind].generate(generator);
    }
}
