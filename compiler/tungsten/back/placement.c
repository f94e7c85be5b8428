// Lays data low in memory in the order of its declarations, around whatever is pinned; then the
// descriptors and the code. Only a kernel that would not fit otherwise has its local arrays share
// space, since a program may count on finding zeros in them; then it gives up its choice of banks,
// and last the order.
//
// Where `.base` may move an array into memory that the source takes to be free, all that the source
// cannot locate goes with the code into one block, as high as it fits. Each such move is checked
// against that block.

#include "compiler/tungsten/back/assembly.h"
#include "compiler/tungsten/back/banks.h"
#include "lib/machine/packing.h"

typedef struct MemorySpan {
    int64_t first, end;
    uint32_t live_from, live_until;
} MemorySpan;

typedef struct DataPlacer {
    Assembly *assembly;
    GPtrArray **bank_users;
    GArray *spans; // by address
    bool shares;   // local arrays whose scopes are apart share space
    bool ignores_banks;
    bool keeps_adjacent; // only a `bank` clause may leave a gap between arrays
} DataPlacer;

int descriptor_words(const Assembly *assembly) {
    int count = 0;
    EACH (AsmDescriptor, descriptor, assembly->descriptors.all)
        count += descriptor->number == UNSET;
    return count * scalar_info[SCALAR_U64].words;
}

static void mark(bool *needed, const Storage *storage) {
    if (storage) needed[storage->id] = true;
}

static void mark_operands(const Assembly *assembly, bool *needed) {
    EACH (AsmRoutine, routine, assembly->routines)
        EACH (AsmBlock, block, routine->blocks)
            EACH (AsmInstruction, instruction, block->code)
                for (int i = 0; i < OPERAND_COUNT; i++)
                    mark(needed, instruction->operands[i].symbol);
    EACH (AsmDescriptor, descriptor, assembly->descriptors.all) {
        const Value *index = descriptor->shape.fields[FIELD_BASE];
        mark(needed, descriptor->shape.storage);
        if (index && index->op == IR_ADDRESS) mark(needed, index->memory.storage);
    }
}

// It takes no room and sets nothing. Yet a kernel that names a router's registers is simulated as
// one that rewrites its routes, which is many times slower.
static bool is_bare_view(const Storage *storage) {
    return storage->kind == STORAGE_REGISTERS && !storage->initial_words && storage->variable &&
           storage->variable->span.source->is_standard;
}

// Fills in the assembly's `placed`.
static void find_placed(const Assembly *assembly) {
    const Module *module = assembly->module;
    g_autofree bool *needed = g_new0(bool, module->storages->len);
    mark_operands(assembly, needed);
    for (int i = 0; i < module->program->channel_count; i++)
        if (module->program->channels[i]->kind == CHANNEL_FIFO)
            mark(needed, module->channels[i].storage);
    g_ptr_array_set_size(assembly->placed, 0);
    EACH (Storage, storage, module->storages) {
        if (storage_is_pointee(storage)) continue;
        if (needed[storage->id] || storage->exported || storage->debugged ||
            (storage->kind != STORAGE_PLAIN && !is_bare_view(storage)))
            g_ptr_array_add(assembly->placed, storage);
    }
}

static MemorySpan span_for(const DataPlacer *placer, const Storage *storage, int64_t address) {
    bool shares = placer->shares;
    return (MemorySpan){address, address + storage->words, shares ? storage->live_from : 0,
                        shares ? storage->live_until : UINT32_MAX};
}

static void claim(DataPlacer *placer, MemorySpan span) {
    guint index = placer->spans->len;
    while (index && g_array_index(placer->spans, MemorySpan, index - 1).first > span.first) index--;
    MemorySpan *before = index ? &g_array_index(placer->spans, MemorySpan, index - 1) : NULL;
    if (before && before->end >= span.first && before->live_from == span.live_from &&
        before->live_until == span.live_until)
        before->end = MAX(before->end, span.end);
    else
        g_array_insert_val(placer->spans, index, span);
}

// Moves a span, which starts at `remainder`, up by steps of `modulus` until it is free.
static MemorySpan first_fit(const DataPlacer *placer, MemorySpan span, int modulus) {
    for (guint i = 0; i < placer->spans->len; i++) {
        const MemorySpan *taken = &g_array_index(placer->spans, MemorySpan, i);
        if (taken->first >= span.end) break;
        if (taken->end <= span.first || taken->live_until < span.live_from ||
            span.live_until < taken->live_from)
            continue;
        int64_t shift = (taken->end - span.first + modulus - 1) / modulus * modulus;
        span.first += shift;
        span.end += shift;
    }
    return span;
}

static MemorySpan best_span(const DataPlacer *placer, Storage *storage) {
    int alignment = (int)storage->alignment;
    int bank = storage->variable ? storage->variable->bank : UNSET;
    const GPtrArray *users = placer->bank_users[storage->id];
    if (placer->ignores_banks || (bank == UNSET && (!users || placer->keeps_adjacent)))
        return first_fit(placer, span_for(placer, storage, 0), alignment);
    if (bank != UNSET)
        return first_fit(placer, span_for(placer, storage, bank % MEMORY_BANKS & -alignment),
                         MEMORY_BANKS);
    MemorySpan best = {0};
    double least = 0;
    for (bank = 0; bank < MEMORY_BANKS; bank += alignment) {
        MemorySpan span = first_fit(placer, span_for(placer, storage, bank), MEMORY_BANKS);
        storage->address = (int)MIN(span.first, MEMORY_WORDS);
        double cost = bank_cost(placer->assembly->module, storage, users);
        if (bank && (cost > least || (cost == least && span.first > best.first))) continue;
        best = span;
        least = cost;
    }
    return best;
}

// It takes the descriptors that have no register, and then the code, unless that lies past memory.
static MemorySpan code_span(const DataPlacer *placer) {
    const Assembly *assembly = placer->assembly;
    int words = descriptor_words(assembly);
    if (!code_is_past_memory(assembly)) words += INSTRUCTION_WORDS * (int)assembly->code_count;
    return first_fit(placer, (MemorySpan){0, words, 0, UINT32_MAX}, INSTRUCTION_WORDS);
}

static void place_code(Assembly *assembly, int address) {
    EACH (AsmDescriptor, descriptor, assembly->descriptors.all) {
        if (descriptor->number != UNSET) continue;
        descriptor->address = address;
        address += scalar_info[SCALAR_U64].words;
    }
    assembly->origin = code_is_past_memory(assembly) ? CHECKED_CODE_FIRST : address;
}

// What lives for ever goes first; then the largest, which are the hardest to fit.
static int compare_for_sharing(gconstpointer first, gconstpointer second) {
    bool a = (*(Storage *const *)first)->live_until != UINT32_MAX;
    bool b = (*(Storage *const *)second)->live_until != UINT32_MAX;
    return a && b ? larger_storage_first(first, second) : a - b;
}

static void claim_pinned(DataPlacer *placer) {
    g_autoptr(GPtrArray) pinned = g_ptr_array_new();
    EACH (Storage, storage, placer->assembly->placed)
        if (storage->kind != STORAGE_PLAIN) g_ptr_array_add(pinned, storage);
    g_ptr_array_sort(pinned, lower_storage_first);
    g_array_set_size(placer->spans, 0);
    EACH (Storage, storage, pinned) claim(placer, span_for(placer, storage, storage->address));
}

static bool place_data(DataPlacer *placer, GPtrArray *storages) {
    g_autoptr(GPtrArray) order = g_ptr_array_copy(storages, NULL, NULL);
    if (placer->shares) g_ptr_array_sort(order, compare_for_sharing);
    EACH (Storage, storage, order) {
        MemorySpan span = best_span(placer, storage);
        if (span.end > MEMORY_WORDS) return false;
        storage->address = (int)span.first;
        claim(placer, span);
    }
    return true;
}

static void mark_taken(bool *taken, int64_t first, int64_t end) {
    for (int64_t at = MAX(first, 0); at < MIN(end, MEMORY_WORDS); at++) taken[at] = true;
}

static bool *taken_words(const DataPlacer *placer) {
    bool *taken = g_new0(bool, MEMORY_WORDS);
    for (guint i = 0; i < placer->spans->len; i++) {
        const MemorySpan *span = &g_array_index(placer->spans, MemorySpan, i);
        mark_taken(taken, span->first, span->end);
    }
    return taken;
}

// What is to be placed.
typedef struct Unplaced {
    GPtrArray *open;   // storages that lie among the source's arrays
    GPtrArray *hidden; // those that lie in the code's block
    GPtrArray *moves;  // the instructions that check a new `.base`
    int code_offset, block_words;
} Unplaced;

static void list_unplaced(const Assembly *assembly, Unplaced *unplaced) {
    EACH (AsmRoutine, routine, assembly->routines)
        EACH (AsmBlock, block, routine->blocks)
            EACH (AsmInstruction, instruction, block->code)
                if (instruction->opcode == OP_AVOID16)
                    g_ptr_array_add(unplaced->moves, instruction);
    EACH (Storage, storage, assembly->placed) {
        if (storage->kind != STORAGE_PLAIN) continue;
        bool is_located =
            storage->exported || (storage->variable && storage->variable->base_is_read);
        g_ptr_array_add(unplaced->moves->len && !is_located ? unplaced->hidden : unplaced->open,
                        storage);
    }
}

static bool has_fixed_target(const AsmInstruction *move) {
    return move->operands[2].kind == OPERAND_IMMEDIATE;
}

// Lays out the block as if it started at address 0.
static bool fill_block(DataPlacer *placer, Unplaced *unplaced) {
    g_array_set_size(placer->spans, 0);
    placer->keeps_adjacent = false;
    if (!place_data(placer, unplaced->hidden)) return false;
    MemorySpan code = code_span(placer);
    unplaced->code_offset = (int)code.first;
    // Checked code may leave it empty, and it would then seem to fit in the midst of an array.
    unplaced->block_words = MAX((int)code.end, 1);
    EACH (Storage, storage, unplaced->hidden)
        unplaced->block_words = MAX(unplaced->block_words, storage->address + (int)storage->words);
    return true;
}

static void move_block(Assembly *assembly, const Unplaced *unplaced, int first) {
    EACH (Storage, storage, unplaced->hidden) storage->address += first;
    place_code(assembly, first + unplaced->code_offset);
    EACH (AsmInstruction, move, unplaced->moves) {
        uint32_t *operand = &move->operands[3].value; // the array's words, until now
        *operand = MAX(first + 1 - (int)*operand, 0) | (first + unplaced->block_words - 1) << 16;
    }
}

static int highest_fit(const bool *taken, int words, int modulus) {
    for (int first = MEMORY_WORDS - 1, run = 0; first >= 0; first--) {
        run = taken[first] ? 0 : run + 1;
        if (run >= words && first % modulus == 0) return first;
    }
    return UNSET;
}

static bool place_block_high(DataPlacer *placer, Unplaced *unplaced) {
    g_autofree bool *taken = taken_words(placer);
    EACH (AsmInstruction, move, unplaced->moves) {
        const AsmOperand *target = &move->operands[2];
        int first = (uint16_t)(target->value + (target->symbol ? target->symbol->address : 0));
        if (has_fixed_target(move)) mark_taken(taken, first, first + move->operands[3].value);
    }
    if (!fill_block(placer, unplaced)) return false;
    int first = highest_fit(taken, unplaced->block_words,
                            placer->ignores_banks ? INSTRUCTION_WORDS : MEMORY_BANKS);
    if (first != UNSET) move_block(placer->assembly, unplaced, first);
    return first != UNSET;
}

static bool place_in_order(DataPlacer *placer, Unplaced *unplaced) {
    EACH (Storage, storage, placer->assembly->placed)
        if (storage->kind == STORAGE_PLAIN) storage->address = UNSET;
    // A fixed address outside any one array counts on what lies next to what.
    EACH (AsmInstruction, move, unplaced->moves) placer->keeps_adjacent |= has_fixed_target(move);
    claim_pinned(placer);
    if (!place_data(placer, unplaced->open)) return false;
    if (unplaced->moves->len) return place_block_high(placer, unplaced);
    MemorySpan code = code_span(placer);
    place_code(placer->assembly, (int)code.first);
    return code.end <= MEMORY_WORDS;
}

// The data is laid out as if nothing were pinned. Each run of storages that share space is then a
// piece, and so is the code's block.
static bool place_in_any_order(DataPlacer *placer, Unplaced *unplaced) {
    claim_pinned(placer);
    g_autofree bool *taken = taken_words(placer);
    g_array_set_size(placer->spans, 0);
    if (!place_data(placer, unplaced->open) || !fill_block(placer, unplaced)) return false;
    g_ptr_array_sort(unplaced->open, lower_storage_first);
    g_autofree MemoryPiece *pieces = g_new0(MemoryPiece, unplaced->open->len + 1);
    g_autofree MemoryPiece **homes = g_new(MemoryPiece *, placer->assembly->module->storages->len);
    MemoryPiece *last = pieces;
    *last = (MemoryPiece){unplaced->block_words, .even = true};
    int first = 0;
    EACH (Storage, storage, unplaced->open) {
        if (last == pieces || storage->address >= first + (int)last->words) {
            // What shares space keeps the parity of its address.
            bool shares = placer->shares && storage->live_until != UINT32_MAX;
            first = storage->address & ~(int)shares;
            *++last = (MemoryPiece){.even = shares};
        }
        storage->address -= first;
        last->words = MAX(last->words, storage->address + storage->words);
        last->even |= storage->alignment > 1;
        homes[storage->id] = last;
    }
    if (!pack_pieces(pieces, last + 1 - pieces, taken)) return false;
    EACH (Storage, storage, unplaced->open) storage->address += (int)homes[storage->id]->address;
    move_block(placer->assembly, unplaced, (int)pieces->address);
    return true;
}

bool assign_addresses(Assembly *assembly) {
    Arena *arena = assembly->module->arena;
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(MemorySpan));
    DataPlacer placer = {assembly, find_bank_users(assembly->module), .spans = spans};
    Unplaced unplaced = {arena_list(arena), arena_list(arena), .moves = arena_list(arena)};
    if (!has_room_for_code(assembly)) return false;
    find_placed(assembly);
    list_unplaced(assembly, &unplaced);
    if (place_in_order(&placer, &unplaced)) return true;
    placer.shares = true;
    if (place_in_order(&placer, &unplaced)) return true;
    placer.ignores_banks = true;
    if (place_in_order(&placer, &unplaced) || place_in_any_order(&placer, &unplaced)) return true;
    placer.shares = false; // which spares words, but makes large pieces of small ones
    return place_in_any_order(&placer, &unplaced);
}

// Tells the user what fills the memory of a kernel that does not fit.

static void add_row(GString *table, uint64_t words, const char *what, Span span) {
    g_string_append_printf(table, "\n%10" G_GUINT64_FORMAT "  %s", words, what);
    if (span.source) g_string_append_printf(table, " (%s:%u)", span.source->path, span_line(span));
}

void report_memory(const Assembly *assembly) {
    enum { MOST_ROWS = 10 };
    const Module *module = assembly->module;
    find_placed(assembly);
    g_ptr_array_sort(assembly->placed, larger_storage_first);
    g_autoptr(GString) table = g_string_new(NULL);
    uint64_t code = (uint64_t)INSTRUCTION_WORDS * assembly->code_count, data = 0, rest = 0;
    Span blamed = ((Routine *)module->routines->pdata[0])->site->span;
    int rows = 0;
    EACH (Storage, storage, assembly->placed) {
        if (storage->kind != STORAGE_PLAIN && storage->address >= MEMORY_WORDS) continue;
        Span span = storage->variable ? storage->variable->span : NO_SPAN;
        if (!rows && span.source && storage->words >= code) blamed = span;
        data += storage->words;
        if (rows++ < MOST_ROWS)
            add_row(table, storage->words, storage->name, span);
        else
            rest += storage->words;
    }
    uint64_t descriptors = descriptor_words(assembly), total = data + descriptors + code;
    if (rest) add_row(table, rest, "other data", NO_SPAN);
    if (descriptors) add_row(table, descriptors, "descriptors", NO_SPAN);
    add_row(table, code, "code", NO_SPAN);
    diag_error(module->diagnostics, blamed,
               "the kernel does not fit in memory: it needs %" G_GUINT64_FORMAT
               " words, and a PE has %d",
               total, MEMORY_WORDS);
    diag_note(module->diagnostics, NO_SPAN, "what fills memory, in words:%s", table->str);
    if (total <= MEMORY_WORDS)
        diag_hint(module->diagnostics,
                  "no gap between the arrays that `address` pins is wide enough");
}
