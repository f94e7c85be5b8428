// The evaluator's variables and words.
#include "tests/oracle/evaluator.h"

// Variables that are not pinned go above the machine's addresses, where nothing can be pinned.
enum { FIRST_FREE_ADDRESS = MAPPED_END };

static bool is_static(const Variable *variable) {
    return (variable->file_level && variable->accumulator == UNSET) || variable->initial ||
           variable->address != UNSET;
}

static uint16_t allocate(Thread *thread, uint32_t words) {
    uint32_t first = thread->pe->free;
    thread->pe->free += (words + 1) / 2 * 2;
    if (thread->pe->free >= ADDRESSES) object(thread, "its variables do not fit");
    return first;
}

static Binding *add_binding(Thread *thread, const Variable *variable) {
    if (!variable->type->words && !variable->by_reference) object(thread, "an array is empty");
    Binding *binding = ARENA_NEW(thread->run->arena, Binding, 1);
    binding->home = binding->base =
        variable->overlays           ? binding_of(thread, variable->overlays)->home
        : variable->address != UNSET ? (uint16_t)variable->address
        : variable->by_reference     ? 0
                                     : allocate(thread, variable->type->words);
    binding->first = binding->home;
    binding->words = variable->type->words;
    return thread->bindings[variable->id] = binding;
}

Binding *binding_of(Thread *thread, const Variable *variable) {
    for (const Thread *owner = thread; owner; owner = owner->parent)
        if (owner->bindings[variable->id]) return owner->bindings[variable->id];
    return add_binding(thread, variable);
}

Binding *own_binding(Thread *thread, const Variable *variable) {
    if (is_static(variable)) return binding_of(thread, variable);
    return thread->bindings[variable->id] ?: add_binding(thread, variable);
}

void prepare_memory(Thread *main) {
    const Program *program = main->run->program;
    Pe *pe = main->pe;
    pe->memory = arena_own(main->run->arena, g_new0(Word, ADDRESSES), g_free);
    pe->free = FIRST_FREE_ADDRESS;
    pe->memory[MAPPED_COLUMN].bits = pe->number % main->run->bench->width;
    pe->memory[MAPPED_ROW].bits = pe->number / main->run->bench->width;
    for (int id = 0; id < program->variable_count; id++) {
        const Variable *variable = program->variables[id];
        if (!variable->file_level && !is_static(variable)) continue;
        uint16_t home = add_binding(main, variable)->home;
        for (uint32_t i = 0; i < variable->initial_words; i++)
            pe->memory[(uint16_t)(home + i)].bits = variable->initial[i];
    }
}

void begin_life(Thread *thread, const Variable *variable) {
    Binding *binding = own_binding(thread, variable);
    binding->base = binding->home;
    if (is_static(variable) || variable->overlays) return;
    for (uint32_t i = 0; i < variable->type->words; i++) {
        Word *word = &thread->pe->memory[binding->home + i];
        note_writing(thread, &word->history);
        *word = (Word){.certainty = CERTAINTY_NONE, .unset = true, .history = word->history};
    }
}

// A subscript out of range is harmless if its statement then waits for ever, as the last round of
// `k in [0, ∞) a[k] <- s[]` does. So it is only noted here.
uint16_t locate(Thread *thread, const Place *place) {
    uint32_t offset = place->offset;
    for (int i = 0; i < place->subscript_count; i++) {
        const Subscript *subscript = &place->subscripts[i];
        uint32_t index = decide(thread, subscript->index);
        thread->strays += index >= subscript->extent;
        offset += index * subscript->stride;
    }
    Binding *binding = binding_of(thread, place->variable);
    if (place->variable->rebased) note_reading(thread, &binding->history);
    return binding->base + offset;
}

void require_in_range(Thread *thread) {
    if (thread->strays) predict_finding(thread, "a subscript is out of range");
}

static Word read_word(Thread *thread, uint16_t address) {
    note_reading(thread, &thread->pe->memory[address].history);
    return thread->pe->memory[address];
}

static void write_word(Thread *thread, uint16_t address, Word word) {
    require_in_range(thread);
    Word *old = &thread->pe->memory[address];
    note_writing(thread, &old->history);
    word.history = old->history;
    word.tentative = thread->run->stretched;
    *old = word;
    thread->pe->stores++;
}

Datum load_datum(Thread *thread, uint16_t address, ScalarType type) {
    Datum datum = {0, thread->pe->memory[address].certainty};
    for (int i = 0; i < scalar_info[type].words; i++) {
        Word word = read_word(thread, address + i);
        if (word.unset) predict_finding(thread, "a variable is read before it is written");
        datum.bits |= (uint64_t)word.bits << 16 * i;
        if (word.certainty != datum.certainty || (word.certainty && word.type != type))
            datum.certainty = CERTAINTY_NONE;
    }
    return datum;
}

void store_datum(Thread *thread, uint16_t address, ScalarType type, Datum datum) {
    for (int i = 0; i < scalar_info[type].words; i++)
        write_word(
            thread, address + i,
            (Word){.bits = datum.bits >> 16 * i, .certainty = datum.certainty, .type = type});
}

void copy_data(Thread *thread, uint16_t to, uint16_t from, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) write_word(thread, to + i, read_word(thread, from + i));
}

// Moving arrays

static void set_base(Thread *thread, const Variable *array, uint16_t address, uint16_t first,
                     uint16_t words) {
    Binding *binding = binding_of(thread, array);
    note_writing(thread, &binding->history);
    *binding = (Binding){binding->home, address, first, words, binding->history};
}

// Where nothing is pinned, the host's arrays lie from address 0 in order, each perhaps after a gap
// to suit the banks. Gives the last of them, and an address that it cannot reach.
static const Variable *last_array(Thread *thread, uint32_t *end) {
    const Program *program = thread->run->program;
    const Variable *last = NULL;
    *end = 0;
    for (int id = 0; id < program->variable_count; id++) {
        const Variable *variable = program->variables[id];
        if (variable->address != UNSET) object(thread, "it moves an array out among pins");
        if (!variable->exported || variable->overlays) continue;
        last = variable;
        *end += variable->type->words + MEMORY_BANKS;
    }
    return last;
}

// The top of memory is left to the code.
void move_to_address(Thread *thread, const Variable *array, uint16_t address) {
    uint32_t end = 0;
    last_array(thread, &end);
    if (address < end || address + array->type->words > MEMORY_WORDS / 2)
        object(thread, "it moves an array to memory that may not be free");
    set_base(thread, array, address, address, array->type->words);
}

void move_onto_array(Thread *thread, const Variable *array, uint16_t address) {
    const Program *program = thread->run->program;
    for (int id = 0; id < program->variable_count; id++) {
        const Variable *under = program->variables[id];
        if (!under->file_level) continue;
        uint16_t home = binding_of(thread, under)->home;
        if (address < home || address + array->type->words > home + under->type->words) continue;
        set_base(thread, array, address, home, under->type->words);
        return;
    }
    object(thread, "it moves an array to a kept address that is no file-level array's");
}

void move_near(Thread *thread, const Variable *array, const Variable *other, uint16_t address) {
    const Binding *near = binding_of(thread, other);
    uint32_t offset = (uint16_t)(address - near->first), end = 0;
    if (offset + array->type->words <= near->words)
        set_base(thread, array, address, near->first, near->words);
    else if (other == last_array(thread, &end) && !other->rebased && offset >= other->type->words)
        move_to_address(thread, array, end + offset - other->type->words);
    else
        object(thread, "it moves an array to words that may be anything's");
}

// Comparing with a machine

// A NaN is judged at its last word, which holds its exponent and its quiet bit.
static bool word_matches(const Word *expected, uint16_t word, uint32_t address) {
    if (expected->certainty >= CERTAINTY_NONE || expected->tentative) return true;
    if (expected->certainty == CERTAINTY_EXACT) return word == expected->bits;
    if (expected->type == SCALAR_HP) return is_nan(SCALAR_HP, word);
    return address % 2 == 0 || is_nan(SCALAR_SP, (uint32_t)word << 16);
}

bool evaluation_matches(const Evaluation *evaluation, int pe, const Variable *variable,
                        const uint16_t *words, GString *report) {
    uint32_t home = evaluation->threads[pe]->bindings[variable->id]->home;
    for (uint32_t i = 0; i < variable->type->words; i++) {
        const Word *expected = &evaluation->pes[pe].memory[(uint16_t)(home + i)];
        if (word_matches(expected, words[i], home + i)) continue;
        g_string_append_printf(report, "word %u of '%s' on PE %d is 0x%04x, not 0x%04x", i,
                               variable->name, pe, words[i], expected->bits);
        return false;
    }
    return true;
}
