// Threads in a row, each sending to the next: on one PE, or across the mesh. Each writes only an
// array of its own, and moves the same number of values, in whatever shape of loop.
#include "tests/oracle/generator.h"

enum { MOST_LINKS = 3 };

typedef struct Pipeline {
    ScalarType type;
    int rows, columns;
    const char *from, *to; // how this stage reads and writes its neighbours; NULL at the ends
    const Entity *own;
    bool endless; // each stage but the first repeats, and is left waiting at some point of its loop
} Pipeline;

static void choose_shape(Generator *generator, Pipeline *stage) {
    stage->rows = between(generator, 1, 5);
    stage->columns = between(generator, 1, 9);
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

static void stage_body(Generator *generator, const Pipeline *stage, const char *prefix) {
    Scope scope = open_scope(generator);
    const char *heads = NULL;
    int shape = below(generator, 4);
    if (shape < 2) {
        heads = counting_binder(generator, stage->rows * stage->columns);
    } else {
        heads = counting_binder(generator, shape == 2 ? stage->rows : stage->columns);
        heads = TEXT("%s %s", heads,
                     counting_binder(generator, shape == 2 ? stage->columns : stage->rows));
    }
    const char *body = transfer(generator, stage);
    leave_scope(generator, scope);
    line(generator, "%s%s %s", prefix, heads, body);
}

static void add_stage(Generator *generator, Pipeline stage) {
    bool repeats = stage.endless && stage.from;
    if (repeats) choose_shape(generator, &stage);
    if (percent(generator, repeats ? 40 : 60)) {
        stage_body(generator, &stage, repeats ? "k in [0, ∞) " : "");
        return;
    }
    Scope scope = open_block(generator, repeats ? "forever" : "");
    add_entity(generator, *stage.own);
    statements(generator, below(generator, 3));
    stage_body(generator, &stage, "");
    statements(generator, below(generator, 2));
    close_scope(generator, scope);
}

static Pipeline new_pipeline(Generator *generator, bool endless) {
    Pipeline stage = {.type = link_type(generator), .endless = endless};
    choose_shape(generator, &stage);
    return stage;
}

static Entity declare_results(Generator *generator, const Pipeline *stage) {
    return declare_zeros(generator, stage->type,
                         stage->rows * stage->columns + below(generator, 4));
}

// Until it is closed, a stage can write no array but the one that it adds.
static Parallel open_stages(Generator *generator) {
    Parallel parallel = open_parallel(generator);
    generator->here.first_writable = generator->entities->len;
    return parallel;
}

static void connect_branches(Generator *generator, Pipeline stage) {
    if (!has_links(generator, MOST_LINKS)) return;
    int count = percent(generator, 60) ? 1 : between(generator, 2, MOST_LINKS);
    Link links[MOST_LINKS];
    Entity own[MOST_LINKS + 1];
    for (int i = 0; i < count; i++) links[i] = new_link(generator, stage.type);
    for (int i = 0; i <= count; i++) own[i] = declare_results(generator, &stage);
    Parallel parallel = open_stages(generator);
    for (int i = 0; i <= count; i++) {
        stage.from = i > 0 ? links[i - 1].in : NULL;
        stage.to = i < count ? links[i].out : NULL;
        stage.own = &own[i];
        begin_branch(generator);
        add_stage(generator, stage);
    }
    close_parallel(generator, parallel);
    for (int i = 0; i <= count; i++) add_entity(generator, own[i]);
}

void pipeline(Generator *generator) { connect_branches(generator, new_pipeline(generator, false)); }

// Across the mesh

static void declare_coordinate(Generator *generator, const char *name, int address, int side) {
    line(generator, "xp %s_register[1] address(0x%x); xp %s = %s_register[0];", name, address, name,
         name);
    Entity coordinate = plain_entity(name, SCALAR_XP);
    coordinate.read_only = coordinate.is_bounded = true;
    coordinate.most = side - 1;
    add_entity(generator, coordinate);
}

void declare_mesh(Generator *generator) {
    generator->width = between(generator, 2, MOST_SIDE);
    generator->height = percent(generator, 50) ? 1 : between(generator, 2, 3);
    line(generator, "//! mesh %d %d", generator->width, generator->height);
    line(generator, "socket east;");
    line(generator, "socket west;");
    if (generator->height > 1) line(generator, "socket south;");
    declare_coordinate(generator, "column", MAPPED_COLUMN, generator->width);
    declare_coordinate(generator, "row", MAPPED_ROW, generator->height);
}

typedef struct Axis {
    const char *socket, *coordinate;
    int last;
} Axis;

static Axis axis_of(const Generator *generator, bool vertical) {
    return vertical ? (Axis){"south", "row", generator->height - 1}
                    : (Axis){"east", "column", generator->width - 1};
}

static void add_stage_if(Generator *generator, Pipeline stage, const char *test, const char *from,
                         const char *to) {
    stage.from = from ? link_named(generator, from, stage.type).in : NULL;
    stage.to = to ? link_named(generator, to, stage.type).out : NULL;
    Scope scope = open_block(generator, TEXT("if (%s)", test));
    add_stage(generator, stage);
    close_scope(generator, scope);
}

// Every PE sends to its neighbours and receives from them at once, as a stencil does.
static void exchange_halos(Generator *generator, Pipeline stage) {
    Entity own[4];
    int count = generator->height > 1 ? 4 : 2;
    for (int i = 0; i < count; i++) own[i] = declare_results(generator, &stage);
    Parallel parallel = open_stages(generator);
    for (int i = 0; i < count; i++) {
        Axis axis = axis_of(generator, i >= 2);
        stage.own = &own[i];
        begin_branch(generator);
        if (i % 2)
            add_stage_if(generator, stage, TEXT("%s > 0", axis.coordinate), axis.socket, NULL);
        else
            add_stage_if(generator, stage, TEXT("%s < %d", axis.coordinate, axis.last), NULL,
                         axis.socket);
    }
    close_parallel(generator, parallel);
    for (int i = 0; i < count; i++) add_entity(generator, own[i]);
}

// Values pass through every PE of a row or a column, and may then be sent back to all.
static void reduce_along_axis(Generator *generator, Pipeline stage) {
    bool vertical = generator->height > 1 && percent(generator, 40);
    Axis axis = axis_of(generator, vertical);
    Entity own = declare_results(generator, &stage);
    stage.own = &own;
    const char *is_last = TEXT("%s == %d", axis.coordinate, axis.last);
    add_stage_if(generator, stage, TEXT("%s == 0", axis.coordinate), NULL, axis.socket);
    add_stage_if(generator, stage, TEXT("%s > 0 && !(%s)", axis.coordinate, is_last), axis.socket,
                 axis.socket);
    add_stage_if(generator, stage, is_last, axis.socket, NULL);
    add_entity(generator, own);
    if (vertical || stage.endless || percent(generator, 40)) return;
    add_stage_if(generator, stage, is_last, NULL, "west");
    add_stage_if(generator, stage, TEXT("!(%s)", is_last), "west", NULL);
}

void cross_mesh(Generator *generator) {
    if (generator->width == 1) return;
    Pipeline stage = new_pipeline(generator, false);
    if (percent(generator, 50))
        exchange_halos(generator, stage);
    else
        reduce_along_axis(generator, stage);
}

void pipeline_for_ever(Generator *generator) {
    Pipeline stage = new_pipeline(generator, true);
    if (generator->width > 1)
        reduce_along_axis(generator, stage);
    else
        connect_branches(generator, stage);
}
