// Threads in a row, each sending to the next through a socket or a FIFO. Each writes only an array
// of its own, and moves the same number of values, in whatever shape of loop.
#include "tests/oracle/generator.h"

enum { MOST_LINKS = 3 };

typedef struct Pipeline {
    ScalarType type;
    int rows, columns;
    const char *from, *to; // how this stage reads and writes its neighbours; NULL at the ends
    const Entity *own;
} Pipeline;

void declare_sockets(Generator *generator) {
    line(generator, "xp zero[1]; // the compiler cannot know that it is");
    for (int i = 0; i < LOOPBACKS; i++) {
        ScalarType type = generator->socket_types[i] =
            percent(generator, 40) ? ANY_TYPE : any_type(generator);
        if (type == SCALAR_U1) type = generator->socket_types[i] = ANY_TYPE;
        line(generator, "%s socket s%d;", type == ANY_TYPE ? "" : name_of(type), i);
    }
}

// The next value that the stage has to pass on or keep.
static const char *passing_value(Generator *generator, const Pipeline *stage) {
    if (!stage->from) return vector_expression(generator, stage->type, below(generator, 3));
    if (percent(generator, 45)) return stage->from;
    const char *other = vector_expression(generator, stage->type, below(generator, 2));
    const char *op = ONE_OF("+", "+", "-", "*");
    return percent(generator, 60) ? TEXT("%s %s %s", stage->from, op, other)
                                  : TEXT("%s %s %s", other, op, stage->from);
}

static const char *transfer(Generator *generator, const Pipeline *stage) {
    const char *value = passing_value(generator, stage);
    const char *place = element(generator, stage->own, true), *type = name_of(stage->type);
    if (!stage->to) return TEXT("%s %s %s;", place, ONE_OF("<-", "<-", "<+-"), value);
    if (percent(generator, 75)) return TEXT("%s <- (%s)(%s);", stage->to, type, value);
    return TEXT("{ %s v = %s; %s <+- v; %s <- v; }", type, value, place, stage->to);
}

static const char *loop_head(Generator *generator, int count) {
    const char *index = add_index(generator, 0, count);
    generator->here.trips *= count;
    return percent(generator, 25) ? TEXT("%s in [0, %d + zero[0])", index, count)
                                  : TEXT("%s in [0, %d)", index, count);
}

static void stage_body(Generator *generator, const Pipeline *stage) {
    Scope scope = open_scope(generator);
    const char *heads = NULL;
    int shape = below(generator, 4);
    if (shape < 2) {
        heads = loop_head(generator, stage->rows * stage->columns);
    } else {
        heads = loop_head(generator, shape == 2 ? stage->rows : stage->columns);
        heads =
            TEXT("%s %s", heads, loop_head(generator, shape == 2 ? stage->columns : stage->rows));
    }
    const char *body = transfer(generator, stage);
    leave_scope(generator, scope);
    line(generator, "%s %s", heads, body);
}

static void add_stage(Generator *generator, const Pipeline *stage) {
    if (percent(generator, 60)) {
        stage_body(generator, stage);
        return;
    }
    line(generator, "{");
    Scope scope = open_scope(generator);
    add_entity(generator, *stage->own);
    statements(generator, below(generator, 3));
    stage_body(generator, stage);
    statements(generator, below(generator, 2));
    close_scope(generator, scope);
}

// Gives the name of a socket that can carry the type, or else of a new FIFO.
static const char *add_link(Generator *generator, int position, ScalarType type) {
    if (position < LOOPBACKS && percent(generator, 80) &&
        (generator->socket_types[position] == type ||
         generator->socket_types[position] == ANY_TYPE))
        return TEXT("s%d", position);
    const char *name = fresh_name(generator, "q");
    line(generator, "%s %s_store[%d];", name_of(type), name, between(generator, 1, 40));
    line(generator, "%s fifo %s = {.mem=%s_store};", name_of(type), name, name);
    generator->fifos++;
    return name;
}

void pipeline(Generator *generator) {
    if (generator->fifos + MOST_LINKS > FIFO_COUNT) return;
    Pipeline stage = {.type = any_type(generator)};
    if (stage.type == SCALAR_U1) stage.type = SCALAR_XP;
    stage.rows = between(generator, 1, 5);
    stage.columns = between(generator, 1, 9);
    int count = percent(generator, 60) ? 1 : between(generator, 2, MOST_LINKS);
    const char *links[MOST_LINKS];
    Entity own[MOST_LINKS + 1];
    for (int i = 0; i < count; i++) links[i] = add_link(generator, i, stage.type);
    for (int i = 0; i <= count; i++) {
        own[i] =
            new_array(generator, "p", stage.type, stage.rows * stage.columns + below(generator, 4));
        line(generator, "%s %s[%d];", name_of(stage.type), own[i].prefix, own[i].extents[0]);
    }
    line(generator, "%s parallel {", ONE_OF("", "", "again in [0, 3)"));
    Scope scope = open_scope(generator);
    generator->here.first_writable = generator->entities->len;
    for (int i = 0; i <= count; i++) {
        stage.from = i > 0 ? TEXT("(%s)%s[]", name_of(stage.type), links[i - 1]) : NULL;
        stage.to = i < count ? TEXT("%s[]", links[i]) : NULL;
        stage.own = &own[i];
        add_stage(generator, &stage);
    }
    close_scope(generator, scope);
    for (int i = 0; i <= count; i++) add_entity(generator, own[i]);
}
