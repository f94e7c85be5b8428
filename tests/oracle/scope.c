// The generator's names and scopes.
#include "tests/oracle/generator.h"

void line(Generator *generator, const char *format, ...) {
    g_string_append_printf(generator->out, "%*s", 4 * generator->here.depth, "");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(generator->out, format, arguments);
    va_end(arguments);
    g_string_append_c(generator->out, '\n');
    generator->cost += generator->here.trips;
    generator->size++;
}

const char *fresh_name(Generator *generator, const char *stem) {
    return TEXT("%s_%d", stem, generator->names++);
}

ScalarType any_type(Generator *generator) {
    return percent(generator, 85) ? generator->palette[below(generator, PALETTE_SIZE)]
                                  : (ScalarType)below(generator, SCALAR_SP + 1);
}

Entity plain_entity(const char *name, ScalarType type) {
    return (Entity){.type = type, .prefix = name, .joints = {"", "", ""}};
}

void add_entity(Generator *generator, Entity entity) {
    g_array_append_val(generator->entities, entity);
}

const char *dimensions_text(Generator *generator, const Entity *entity) {
    const char *text = "";
    for (int i = 0; i < entity->rank; i++) text = TEXT("%s[%d]", text, entity->extents[i]);
    return text;
}

static bool grants(const Generator *generator, Wish wish, guint index) {
    const Entity *entity = &g_array_index(generator->entities, Entity, index);
    bool writable = !entity->read_only && index >= generator->here.first_writable;
    return index >= generator->here.first_readable &&
           (wish.type == ANY_TYPE || wish.type == entity->type) && (writable || !wish.writable) &&
           (entity->rank ? !wish.scalar : !wish.array) &&
           (entity->is_whole_array || !wish.whole_array) && (entity->is_bounded || !wish.bounded);
}

bool pick_entity(Generator *generator, Wish wish, Entity *entity) {
    int found = 0, most = percent(generator, 40) ? 3 : G_MAXINT;
    for (guint index = generator->entities->len; index-- && found < most;)
        if (grants(generator, wish, index) && below(generator, ++found) == 0)
            *entity = g_array_index(generator->entities, Entity, index);
    return found;
}

Scope open_scope(Generator *generator) {
    Scope scope = {generator->here, generator->entities->len};
    generator->here.depth++;
    return scope;
}

Scope open_block(Generator *generator, const char *head) {
    line(generator, "%s%s{", head, *head ? " " : "");
    return open_scope(generator);
}

void hide_entities(Generator *generator) {
    generator->here.first_readable = generator->here.first_writable = generator->entities->len;
}

void leave_scope(Generator *generator, Scope scope) {
    generator->here = scope.outer;
    g_array_set_size(generator->entities, scope.entities);
}

void close_scope(Generator *generator, Scope scope) {
    leave_scope(generator, scope);
    line(generator, "}");
}

Parallel open_parallel(Generator *generator) {
    Parallel parallel = {{generator->here, generator->entities->len}, NULL};
    if (percent(generator, 15)) {
        parallel.function = fresh_name(generator, "f");
        open_block(generator, TEXT("function %s()", parallel.function));
    }
    open_block(generator, percent(generator, 75) ? "parallel" : "again in [0, 2) parallel");
    return parallel;
}

void begin_branch(Generator *generator) {
    if (percent(generator, 6)) open_block(generator, "parallel");
}

void close_parallel(Generator *generator, Parallel parallel) {
    while (--generator->here.depth > parallel.scope.outer.depth) line(generator, "}");
    close_scope(generator, parallel.scope);
    for (int calls = parallel.function ? between(generator, 1, 2) : 0; calls--;)
        line(generator, "%s();", parallel.function);
}
