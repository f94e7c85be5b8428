// The outline of a random kernel: arrays, functions, statements among passages that each try one
// feature, and then its scalars published.
#include "tests/oracle/generator.h"

static const char *add_parameter(Generator *generator, Routine *routine) {
    Entity parameter, model;
    bool is_array = percent(generator, 35) &&
                    pick_entity(generator, (Wish){ANY_TYPE, .whole_array = true}, &model);
    ScalarType type = is_array ? model.type : any_type(generator);
    parameter = plain_entity(fresh_name(generator, "x"), type);
    if (is_array) {
        parameter.rank = MIN(model.rank, 2);
        parameter.is_whole_array = true;
        parameter.read_only = routine->is_pure;
        for (int i = 0; i < parameter.rank; i++)
            parameter.extents[i] =
                between(generator, 1, model.extents[model.rank - parameter.rank + i]);
    }
    routine->parameters[routine->parameter_count++] = parameter;
    return TEXT("%s %s%.*s", name_of(type), parameter.prefix, 2 * parameter.rank, "[][]");
}

static void define_routine(Generator *generator) {
    Routine routine = {.name = fresh_name(generator, "f")};
    routine.is_pure = percent(generator, 40);
    routine.has_result = routine.is_pure || percent(generator, 60);
    routine.result = any_type(generator);
    const char *formals = "";
    for (int count = below(generator, percent(generator, 85) ? 4 : MOST_PARAMETERS); count--;)
        formals = TEXT("%s%s%s", formals, *formals ? ", " : "", add_parameter(generator, &routine));
    bool declares_result = routine.has_result && percent(generator, 80);
    generator->cost = generator->size = 0;
    line(generator, "%sfunction %s(%s)%s {", percent(generator, 15) ? "inline " : "", routine.name,
         formals, declares_result ? TEXT(" -> %s", name_of(routine.result)) : "");

    Scope scope = open_scope(generator);
    generator->size = MOST_LINES - 25;
    generator->here.routine = &routine;
    if (routine.is_pure) generator->here.first_writable = generator->entities->len;
    for (int i = 0; i < routine.parameter_count; i++) add_entity(generator, routine.parameters[i]);
    statements(generator, between(generator, 0, 6));
    if (routine.has_result) line(generator, "return %s;", expression(generator, routine.result, 2));
    close_scope(generator, scope);
    routine.cost = generator->cost;
    routine.size = generator->size - (MOST_LINES - 25);
    g_array_append_val(generator->routines, routine);
}

void publish_scalars(Generator *generator) {
    for (guint i = 0; i < generator->entities->len; i++) {
        const Entity *entity = &g_array_index(generator->entities, Entity, i);
        if (entity->rank == 0 && !strchr(entity->prefix, '.'))
            line(generator, "%s last_%s[1] = {%s};", name_of(entity->type), entity->prefix,
                 entity->prefix);
    }
}

typedef struct Choice {
    int weight;
    Passage *passage; // or NULL for none
} Choice;

static const Choice passages[] = {
    {12, alias},
    {3, slide_window},
    {8, records},
    {8, walk_array},
    {4, accumulated_sums},
    {3, rounding_mode},
    {6, separate_branches},
    {11, pipeline},
    {12, relay_in_parallel},
    {8, relay_in_background},
    {4, take_turns_by_polling},
    {5, feed_sink},
    {3, search_until_found},
    {2, risk_deadlock},
    {1, risk_fault},
    {3, extreme_parameter},
    {1, product_of_parameters},
    {4, wide_bounds},
    {2, overlap_pins},
    {0},
};

// Nothing can follow these.
static const Choice finales[] = {
    {6, relay_for_ever},
    {10, pipeline_for_ever},
    {2, fill_memory},
    {3, join_kernel},
    {4, race},
    {4, skirt_bounds},
    {1, skirt_unwritten},
    {70, NULL},
    {0},
};

static void add_passage(Generator *generator, const Choice *choices) {
    int total = 0;
    for (const Choice *choice = choices; choice->weight; choice++) total += choice->weight;
    for (int draw = below(generator, total); draw >= choices->weight; choices++)
        draw -= choices->weight;
    if (choices->passage) choices->passage(generator);
    generator->busy_sockets = generator->kept_sockets;
}

static void write_kernel(Generator *generator) {
    declare_sockets(generator);
    if (percent(generator, 20)) declare_mesh(generator);
    for (int count = between(generator, 3, 8); count--;) declare_array(generator);
    for (int count = below(generator, 4); count--;) declare_scalar(generator);
    for (int count = below(generator, 4); count--;) define_routine(generator);
    generator->size = 0;
    for (int count = between(generator, 2, 6); count--;) {
        if (percent(generator, 60)) add_passage(generator, passages);
        if (percent(generator, 40)) cross_mesh(generator);
        statements(generator, between(generator, 1, 3));
    }
    publish_scalars(generator);
    add_passage(generator, finales);
}

static const Choice kernels[] = {
    {96, write_kernel}, {2, crowd_pins}, {30, textbook_nests}, {2, move_into_free_memory}, {0}};

GString *generate_kernel(guint32 seed, bool only_nests) {
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) entities = g_array_new(false, false, sizeof(Entity));
    g_autoptr(GArray) routines = g_array_new(false, false, sizeof(Routine));
    Generator *generator = &(Generator){.arena = arena,
                                        .random = random,
                                        .out = g_string_new(NULL),
                                        .entities = entities,
                                        .routines = routines,
                                        .width = 1,
                                        .height = 1,
                                        .here = {.trips = 1}};
    for (int i = 0; i < PALETTE_SIZE; i++) {
        static const ScalarType usual[] = {SCALAR_XP, SCALAR_SP};
        generator->palette[i] = percent(generator, 35)
                                    ? usual[below(generator, 2)]
                                    : (ScalarType)below(generator, SCALAR_SP + 1);
    }
    line(generator, "xp zero[1]; // the compiler cannot know that it is");
    if (only_nests) line(generator, "//! nests");
    add_passage(generator, only_nests ? (Choice[]){{1, textbook_nests}, {0}} : kernels);
    return generator->out;
}
