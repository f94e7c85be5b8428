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

typedef struct ValuePrinter {
    GString *out;
    bool hex;
    int room, depth;
} ValuePrinter;

static void show(ValuePrinter *printer, const DataType *type, int subscripts,
                 const uint16_t *words);

static void show_scalar(ValuePrinter *printer, ScalarType type, const uint16_t *words) {
    if (!printer->hex) {
        value_append(printer->out, type, words);
        return;
    }
    g_string_append(printer->out, "0x");
    for (int i = scalar_info[type].words; i--;)
        g_string_append_printf(printer->out, "%04x", words[i]);
}

static void show_record(ValuePrinter *printer, const Record *record, const uint16_t *words) {
    g_string_append_c(printer->out, '{');
    for (uint32_t i = 0; i < record->member_count && printer->room >= 0; i++) {
        const RecordMember *member = &record->members[i];
        g_string_append_printf(printer->out, "%s%s = ", i ? ", " : "", member->name);
        show(printer, &member->type, 0, words + member->offset);
    }
    g_string_append_c(printer->out, '}');
}

// The outermost dimension has no braces, as with `tungsten run --print`.
static void show_array(ValuePrinter *printer, const DataType *type, int subscripts,
                       const uint16_t *words) {
    uint32_t extent = type->dimensions[subscripts].extent,
             step = data_type_words(type, subscripts + 1);
    if (subscripts || !extent) g_string_append_c(printer->out, '{');
    for (uint32_t i = 0; i < extent && printer->room >= 0; i++) {
        if (i) g_string_append_c(printer->out, ' ');
        show(printer, type, subscripts + 1, words + (size_t)i * step);
    }
    if (subscripts || !extent) g_string_append_c(printer->out, '}');
}

static void show(ValuePrinter *printer, const DataType *type, int subscripts,
                 const uint16_t *words) {
    if (++printer->depth > DEEPEST_SHOWN || printer->room-- <= 0)
        g_string_append(printer->out, "...");
    else if (subscripts < type->rank)
        show_array(printer, type, subscripts, words);
    else if (type->record)
        show_record(printer, type->record, words);
    else
        show_scalar(printer, type->scalar, words);
    printer->depth--;
}

void datum_append(GString *out, const DataType *type, const uint16_t *words, bool hex) {
    show(&(ValuePrinter){out, hex, MOST_SHOWN + 1, 0}, type, 0, words);
}
