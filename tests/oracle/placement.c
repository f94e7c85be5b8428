// Passages that try where the compiler puts things.
#include "tests/oracle/generator.h"

// Low enough that the other variables must go round them.
enum { FIRST_PIN = 0x40, PINS_APART = 0x80 };

static Entity pin(Generator *generator, GString *text, int address, int extent, const char *form) {
    Entity array = new_array(generator, "g", SCALAR_XP, extent);
    array.read_only = g_str_equal(form, "const");
    g_string_append_printf(text, "xp %s%s[%d] address(0x%x)", array.read_only ? "const " : "",
                           array.prefix, extent, address);
    for (int i = 0; *form && i < extent; i++)
        g_string_append_printf(text, "%s%d%s", i ? ", " : " = {", 100 * generator->names + i,
                               i == extent - 1 ? "}" : "");
    g_string_append(text, "; ");
    return array;
}

// Two pins may share words, unless both give them values, or one is a table and the other written.
void overlap_pins(Generator *generator) {
    g_autoptr(GString) text = g_string_new(NULL);
    int address = FIRST_PIN + PINS_APART * generator->pins++, extent = between(generator, 2, 9);
    const char *first_form = ONE_OF("values", "values", "const"), *form = ONE_OF("", "", "values");
    int offset = between(generator, 0, extent);
    Entity first = pin(generator, text, address, extent, first_form);
    Entity second = pin(generator, text, address + offset, between(generator, 1, 9), form);
    bool clashes = offset < extent && (*form || first.read_only);
    line(generator, "%s%s[0] += 1;%s", text->str, second.prefix, clashes ? " " REFUSED_NOTE : "");
    add_entity(generator, first);
    add_entity(generator, second);
}

// A whole kernel. Its pins cut memory into gaps, and its arrays fill those, but in another order.
void crowd_pins(Generator *generator) {
    enum { MOST_GAPS = 4, MOST_PER_GAP = 2, FOR_THE_REST = 1500, SLACK = 24 };
    int sizes[MOST_GAPS * MOST_PER_GAP], count = 0, gaps = between(generator, 2, MOST_GAPS);
    int start = 0, roomy = below(generator, gaps), share = MEMORY_WORDS / gaps;
    for (int gap = 0; gap < gaps; gap++) {
        int end = MEMORY_WORDS;
        if (gap < gaps - 1) {
            end = (gap + 1) * share + between(generator, -share / 4, share / 4);
            line(generator, "xp %s[1] address(%d);", fresh_name(generator, "g"), end);
        }
        int room = end - start - SLACK - (gap == roomy ? FOR_THE_REST : 0);
        if (percent(generator, 60)) room -= sizes[count++] = between(generator, room / 5, room / 2);
        sizes[count++] = room;
        start = end + 1;
    }
    while (count) {
        int chosen = below(generator, count), words = sizes[chosen];
        sizes[chosen] = sizes[--count];
        ScalarType type = percent(generator, 50) ? SCALAR_XP : SCALAR_SP;
        Entity array = declare_zeros(generator, type, words / scalar_info[type].words);
        line(generator, "%s[0] = %d; %s[%d] = %d;", array.prefix, count + 1, array.prefix,
             array.extents[0] - 1, count + 2);
        add_entity(generator, array);
    }
    for (int loops = 3; loops--;) vector_statement(generator);
}

void fill_memory(Generator *generator) {
    line(generator, "xp param ROOM; xp filler[ROOM]; filler[ROOM - 1] = 1; //! fill ROOM");
}

// A whole kernel. It keeps values past the last of its arrays, while it runs loops that need
// buffers, local arrays and more registers than there are.
void move_into_free_memory(Generator *generator) {
    enum { ARRAYS = 3, PAST_ALL_ARRAYS = 4000 };
    ScalarType type = link_type(generator);
    int length = between(generator, 100, 500), kept = between(generator, 1, 40);
    Entity moved = declare_zeros(generator, type, kept),
           copy = declare_zeros(generator, type, kept);
    const char *names[ARRAYS];
    for (int i = 0; i < ARRAYS; i++) {
        Entity array = declare_zeros(generator, type, length);
        line(generator, "j in [0, %d) %s[j] <- j + %d;", length, names[i] = array.prefix, i);
        add_entity(generator, array);
    }
    int gap = 2 * below(generator, 200);
    bool is_absolute = percent(generator, 30);
    int offset = gap + (is_absolute ? PAST_ALL_ARRAYS : length * scalar_info[type].words);
    line(generator, "%s.base = %s(%d%s);", moved.prefix,
         is_absolute ? "" : TEXT("%s.base + ", names[ARRAYS - 1]), offset,
         ONE_OF("", "", " + zero[0]"));
    line(generator, "j in [0, %d) %s[j] <- j + 1;", kept, moved.prefix);
    Scope scope = open_block(generator, "");
    line(generator, "j in [0, %d) %s[j] <- %s[j] * %s[j] + %s[j] * (%s[j] - %s[j]);", length,
         names[0], names[0], names[1], names[2], names[1], names[0]);
    statements(generator, between(generator, 1, 5));
    close_scope(generator, scope);
    line(generator, "j in [0, %d) %s[j] <- %s[j];", kept, copy.prefix, moved.prefix);
}

// A second kernel, which has a table of the same name as one of the first's.
void join_kernel(Generator *generator) {
    bool differs = percent(generator, 40);
    for (int kernel = 0; kernel < 2; kernel++) {
        if (kernel) {
            line(generator, "//! codeunion");
            line(generator, "xp zero[1];");
            hide_entities(generator);
        }
        const char *name = fresh_name(generator, "taps");
        int last = kernel && differs ? 30 : 3;
        line(generator, "xp const taps[3] = {1, 2, %d}; xp %s[1]; %s[0] = taps[2 + zero[0]];%s",
             last, name, name, differs ? " " REFUSED_NOTE : "");
    }
    for (int count = 3; count--;) declare_array(generator);
    statements(generator, between(generator, 1, 4));
}
