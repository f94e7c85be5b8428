// The .tables section: a sequence of LEB128 numbers. Each function here both writes and reads its
// part, so the two cannot disagree. Reading checks each number against its range.
#include "lib/formats/object_file.h"

typedef struct TableCodec {
    Object *object; // never changed while writing

    GByteArray *out; // NULL while reading
    StringTable *strings;
    GHashTable *location_numbers;

    Cursor in, text;
    GPtrArray *locations;
    bool failed;
} TableCodec;

// A number out of range reads as `least`, so that reading can go on safely to the end.
static uint32_t read_number(TableCodec *codec, int64_t least, int64_t most) {
    uint64_t above = cursor_leb128(&codec->in);
    if (least <= most && above <= (uint64_t)(most - least)) return least + (int64_t)above;
    codec->failed = true;
    codec->in.left = 0;
    return least;
}

#define RANGE(field, least, most)                                                                  \
    (codec->out ? bytes_put_leb128(codec->out, (uint32_t)(field) - (uint32_t)(least))              \
                : (void)((field) = (__typeof__(field))read_number(codec, least, most)))
#define NUMBER(field, most) RANGE(field, 0, most)
#define FLAG(field) NUMBER(field, 1)

// A count, and room for that many. Each takes a byte or more, which bounds the room.
#define ARRAY(items, count, most)                                                                  \
    (NUMBER(count, MIN((int64_t)(most), (int64_t)codec->in.left)),                                 \
     codec->out ? NULL : ((items) = arena_alloc(codec->object->arena, sizeof *(items) * (count))))

static void optional_string(TableCodec *codec, const char **text) {
    uint32_t offset = codec->out ? strings_add(codec->strings, *text) : 0;
    NUMBER(offset, codec->text.left - 1);
    if (codec->out || !offset) return;
    *text = (const char *)codec->text.at + offset;
    codec->failed |= (**text & 0xc0) == 0x80; // the middle of a character
}

static void string(TableCodec *codec, const char **text) {
    optional_string(codec, text);
    codec->failed |= !*text;
}

static int location_depth(const Location *location) {
    int depth = 0;
    for (; location; location = location->caller) depth++;
    return depth;
}

// Locations are numbered as they first appear: 0 is none, 1 is a new one, and 2 on are earlier
// ones.
static void location(TableCodec *codec, const Location **place, int depth) {
    enum { NONE, NEW, EARLIER };
    uint32_t number = NONE;
    if (codec->out && *place)
        number = MAX(GPOINTER_TO_UINT(g_hash_table_lookup(codec->location_numbers, *place)), NEW);
    NUMBER(number, codec->locations->len + NEW);
    if (number >= EARLIER && !codec->out) *place = codec->locations->pdata[number - EARLIER];
    codec->failed |= depth ? depth > MAX_INLINE_DEPTH : number == NONE;
    if (number != NEW || codec->failed) return;

    if (!codec->out) *place = ARENA_NEW(codec->object->arena, Location, 1);
    Location *fresh = (Location *)*place;
    string(codec, &fresh->file);
    optional_string(codec, &fresh->function);
    NUMBER(fresh->line, UINT32_MAX);
    location(codec, &fresh->caller, depth + 1);
    // A chain can also grow through earlier locations.
    codec->failed |= depth == 0 && location_depth(fresh) > MAX_INLINE_DEPTH;
    if (codec->out)
        g_hash_table_insert(codec->location_numbers, fresh,
                            GUINT_TO_POINTER(codec->locations->len + EARLIER));
    g_ptr_array_add(codec->locations, fresh);
}

static void shape(TableCodec *codec, int *rank, const Dimension **dimensions) {
    ARRAY(*dimensions, *rank, MAX_DIMENSIONS);
    for (int i = 0; i < *rank; i++) {
        Dimension *dimension = (Dimension *)&(*dimensions)[i];
        optional_string(codec, &dimension->name);
        NUMBER(dimension->extent, UINT16_MAX);
    }
}

static void symbol(TableCodec *codec, Symbol *symbol) {
    string(codec, &symbol->name);
    NUMBER(symbol->type, SCALAR_TYPE_COUNT - 1);
    NUMBER(symbol->address, UINT16_MAX);
    NUMBER(symbol->words, MEMORY_WORDS);
    FLAG(symbol->local);
    shape(codec, &symbol->rank, &symbol->dimensions);
    ARRAY(symbol->initial, symbol->initial_words, MEMORY_WORDS);
    uint16_t *initial = (uint16_t *)symbol->initial;
    for (uint32_t i = 0; i < symbol->initial_words; i++) NUMBER(initial[i], UINT16_MAX);
}

static void vector(TableCodec *codec, Descriptor *vector) {
    NUMBER(vector->base, UINT16_MAX);
    RANGE(vector->rank, 1, MAX_RANK);
    for (int i = 0; i < vector->rank; i++) {
        NUMBER(vector->extents[i], UINT16_MAX);
        RANGE(vector->strides[i], INT16_MIN, INT16_MAX);
    }
    FLAG(vector->save);
    FLAG(vector->step);
    FLAG(vector->wave);
    FLAG(vector->exits_loop);
}

static void descriptor(TableCodec *codec, Descriptor *descriptor) {
    string(codec, &descriptor->name);
    NUMBER(descriptor->kind, DESCRIPTOR_SEND);
    RANGE(descriptor->preloaded, NO_REGISTER, DSR_COUNT - 1);
    NUMBER(descriptor->address, UINT16_MAX);
    NUMBER(descriptor->length, ENDLESS_LENGTH);
    bool is_vector = descriptor->kind == DESCRIPTOR_VECTOR;
    RANGE(descriptor->microthread, NO_MICROTHREAD,
          is_vector ? NO_MICROTHREAD : MICROTHREAD_COUNT - 1);
    if (is_vector) {
        vector(codec, descriptor);
    } else {
        NUMBER(descriptor->queue, QUEUE_COUNT - 1);
        NUMBER(descriptor->control, descriptor->kind == DESCRIPTOR_SEND);
    }
}

static void queue(TableCodec *codec, Queue *queue, bool is_input) {
    optional_string(codec, &queue->name);
    if (!queue->name) return;
    NUMBER(queue->color, COLOR_COUNT - 1);
    if (is_input) optional_string(codec, &queue->filter.name);
    if (!queue->filter.name) return;
    NUMBER(queue->filter.limit, UINT16_MAX);
    NUMBER(queue->filter.max_pass, UINT16_MAX);
    NUMBER(queue->filter.start, UINT16_MAX);
}

static void fifo(TableCodec *codec, Fifo *fifo) {
    optional_string(codec, &fifo->name);
    if (!fifo->name) return;
    NUMBER(fifo->base, UINT16_MAX);
    RANGE(fifo->length, 1, MEMORY_WORDS);
    RANGE(fifo->words, 1, 2);
}

static void task(TableCodec *codec, Task *task) {
    optional_string(codec, &task->name);
    if (!task->name) return;
    NUMBER(task->entry, codec->object->code_count - 1);
    FLAG(task->active);
    FLAG(task->blocked);
}

static void label(TableCodec *codec, Label *label) {
    string(codec, &label->name);
    NUMBER(label->instruction, codec->object->code_count - 1);
    FLAG(label->opens_block);
}

// It may refer to the first `records` records.
static void data_type(TableCodec *codec, DataType *type, uint32_t records) {
    uint32_t record = type->record ? type->record - codec->object->records + 1 : 0;
    NUMBER(record, records);
    if (record && !codec->out) type->record = &codec->object->records[record - 1];
    NUMBER(type->scalar, SCALAR_TYPE_COUNT - 1);
    shape(codec, &type->rank, &type->dimensions);
}

static void record(TableCodec *codec, Record *record) {
    string(codec, &record->name);
    NUMBER(record->words, UINT16_MAX);
    ARRAY(record->members, record->member_count, MAX_DECLARATIONS);
    for (RecordMember *member = record->members; member < record->members + record->member_count;
         member++) {
        string(codec, &member->name);
        data_type(codec, &member->type, record - codec->object->records);
        NUMBER(member->offset, record->words);
        codec->failed |= member->offset + data_type_words(&member->type, 0) > record->words;
    }
}

static void variable(TableCodec *codec, DebugVariable *variable) {
    string(codec, &variable->name);
    data_type(codec, &variable->type, codec->object->record_count);
    location(codec, &variable->declared, 0);
    NUMBER(variable->first, codec->object->code_count);
    RANGE(variable->end, variable->first, codec->object->code_count);
    NUMBER(variable->place.kind, OPERAND_KIND_COUNT - 1);
    NUMBER(variable->place.number, UINT8_MAX);
    NUMBER(variable->place.value, UINT32_MAX);
    FLAG(variable->indirect);
}

#define TABLE(items, count, part)                                                                  \
    ARRAY(items, count, MAX_DECLARATIONS);                                                         \
    for (uint32_t i = 0; i < (count); i++) part(codec, &(items)[i])

static void tables(TableCodec *codec) {
    Object *object = codec->object;
    NUMBER(object->origin, MEMORY_WORDS);
    FLAG(object->independent);
    for (uint32_t i = 0; i < object->code_count; i++) {
        location(codec, &object->locations[i], 0);
        FLAG(object->statements[i]);
    }
    for (int i = 0; i < FABRIC_QUEUES; i++) queue(codec, &object->inputs[i], true);
    for (int i = 0; i < FABRIC_QUEUES; i++) queue(codec, &object->outputs[i], false);
    for (int i = 0; i < FIFO_COUNT; i++) fifo(codec, &object->fifos[i]);
    for (int i = MAIN_TASK; i < THREAD_COUNT; i++) task(codec, &object->tasks[i]);
    TABLE(object->symbols, object->symbol_count, symbol);
    TABLE(object->descriptors, object->descriptor_count, descriptor);
    TABLE(object->labels, object->label_count, label);
    TABLE(object->messages, object->message_count, string);
    TABLE(object->records, object->record_count, record);
    TABLE(object->variables, object->variable_count, variable);
}

void tables_write(const Object *object, GByteArray *out, StringTable *strings) {
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) locations = g_ptr_array_new();
    tables(&(TableCodec){(Object *)object, out, strings, numbers, .locations = locations});
}

static bool is_string_table(Cursor strings) {
    if (!strings.left || strings.at[strings.left - 1]) return false;
    const char *at = (const char *)strings.at, *end = at + strings.left;
    while (at < end)
        if (!g_utf8_validate(at, -1, &at) || *at++) return false;
    return true;
}

bool tables_read(Object *object, Cursor in, Cursor strings) {
    if (!is_string_table(strings)) return false;
    strings.at = arena_copy(object->arena, strings.at, strings.left);
    object->locations = ARENA_NEW(object->arena, const Location *, object->code_count);
    object->statements = ARENA_NEW(object->arena, bool, object->code_count);
    g_autoptr(GPtrArray) locations = g_ptr_array_new();
    TableCodec codec = {object, .in = in, .text = strings, .locations = locations};
    tables(&codec);
    return !codec.failed && cursor_at_end(&codec.in);
}
