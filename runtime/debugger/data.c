// Reading values and writing them out.
#include "lib/machine/values.h"
#include "runtime/debugger/state.h"

enum { MOST_SHOWN = 1000, DEEPEST_SHOWN = 100 };

uint16_t *read_datum(Debugger *debugger, const ThreadPlace *place, const Datum *datum) {
    uint32_t count = data_type_words(&datum->type, 0), bits = datum->place.value;
    if (datum->place.kind == OPERAND_MEMORY && !words_exist(datum->place.value, count)) return NULL;
    uint16_t *words = g_new0(uint16_t, MAX(count, 2));
    if (datum->place.kind == OPERAND_MEMORY) {
        machine_read(debugger->machine, place->x, place->y, datum->place.value, count, words);
        return words;
    }
    if (datum->place.kind != OPERAND_IMMEDIATE)
        bits = machine_register(debugger->machine, place->x, place->y, place->thread, datum->place);
    words[0] = bits;
    words[1] = bits >> 16;
    return words;
}

typedef struct Shower {
    GString *out;
    bool hex;
    int room, depth;
} Shower;

static void show(Shower *shower, const DataType *type, int subscripts, const uint16_t *words);

static void show_scalar(Shower *shower, ScalarType type, const uint16_t *words) {
    if (!shower->hex) {
        value_append(shower->out, type, words);
        return;
    }
    g_string_append(shower->out, "0x");
    for (int i = scalar_info[type].words; i--;)
        g_string_append_printf(shower->out, "%04x", words[i]);
}

static void show_record(Shower *shower, const Record *record, const uint16_t *words) {
    g_string_append_c(shower->out, '{');
    for (uint32_t i = 0; i < record->member_count && shower->room >= 0; i++) {
        const RecordMember *member = &record->members[i];
        g_string_append_printf(shower->out, "%s%s = ", i ? ", " : "", member->name);
        show(shower, &member->type, 0, words + member->offset);
    }
    g_string_append_c(shower->out, '}');
}

// The outermost dimension has no braces, as with `tungsten run --print`.
static void show_array(Shower *shower, const DataType *type, int subscripts,
                       const uint16_t *words) {
    uint32_t extent = type->dimensions[subscripts].extent,
             step = data_type_words(type, subscripts + 1);
    if (subscripts || !extent) g_string_append_c(shower->out, '{');
    for (uint32_t i = 0; i < extent && shower->room >= 0; i++) {
        if (i) g_string_append_c(shower->out, ' ');
        show(shower, type, subscripts + 1, words + (size_t)i * step);
    }
    if (subscripts || !extent) g_string_append_c(shower->out, '}');
}

static void show(Shower *shower, const DataType *type, int subscripts, const uint16_t *words) {
    if (++shower->depth > DEEPEST_SHOWN || shower->room-- <= 0)
        g_string_append(shower->out, "...");
    else if (subscripts < type->rank)
        show_array(shower, type, subscripts, words);
    else if (type->record)
        show_record(shower, type->record, words);
    else
        show_scalar(shower, type->scalar, words);
    shower->depth--;
}

void datum_append(GString *out, const DataType *type, const uint16_t *words, bool hex) {
    show(&(Shower){out, hex, MOST_SHOWN + 1, 0}, type, 0, words);
}
