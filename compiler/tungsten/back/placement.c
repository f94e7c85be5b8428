// Lays data low in memory in the order of its declarations, around whatever is pinned; then the
// descriptors and the code. Only a kernel that would not fit otherwise has its local arrays share
// space, since a program may count on finding zeros in them; then it gives up its choice of banks,
// and last the order.
//
// Where `.base` may move an array into memory that the source takes to be free, all that the source
// cannot locate goes with the code into one block, as high as it fits. Each such move is checked
// against that block.
#include "compiler/tungsten/back/placement.h"

#include "compiler/tungsten/back/banks.h"
#include "lib/machine/packing.h"

typedef struct Plot {
    int64_t first, end;
    uint32_t born, dies;
} Plot;

typedef struct Placer {
    Assembly *assembly;
    GPtrArray **bank_users;
    GArray *plots; // by address
    bool shares;   // local arrays whose scopes are apart share space
    bool ignores_banks;
    bool keeps_adjacent; // only a `bank` clause may leave a gap between arrays
} Placer;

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

void find_placed(const Assembly *assembly) {
    const Module *module = assembly->module;
    g_autofree bool *needed = g_new0(bool, module->storages->len);
    mark_operands(assembly, needed);
    for (int i = 0; i < module->program->channel_count; i++)
        if (module->program->channels[i]->kind == CHANNEL_FIFO)
            mark(needed, module->channels[i].storage);
    g_ptr_array_set_size(assembly->placed, 0);
    EACH (Storage, storage, module->storages) {
        if (storage == module->indirect || storage == module->anywhere) continue;
        if (needed[storage->id] || storage->exported || storage->watched ||
            (storage->kind != STORAGE_PLAIN && !is_bare_view(storage)))
            g_ptr_array_add(assembly->placed, storage);
    }
}

static Plot plot_for(const Placer *placer, const Storage *storage, int64_t address) {
    bool shares = placer->shares;
    return (Plot){address, address + storage->words, shares ? storage->born : 0,
                  shares ? storage->dies : UINT32_MAX};
}

static void claim(Placer *placer, Plot plot) {
    guint index = placer->plots->len;
    while (index && g_array_index(placer->plots, Plot, index - 1).first > plot.first) index--;
    Plot *before = index ? &g_array_index(placer->plots, Plot, index - 1) : NULL;
    if (before && before->end >= plot.first && before->born == plot.born &&
        before->dies == plot.dies)
        before->end = MAX(before->end, plot.end);
    else
        g_array_insert_val(placer->plots, index, plot);
}

// Moves a plot, which starts at `remainder`, up by steps of `modulus` until it is free.
static Plot first_fit(const Placer *placer, Plot plot, int modulus) {
    for (guint i = 0; i < placer->plots->len; i++) {
        const Plot *taken = &g_array_index(placer->plots, Plot, i);
        if (taken->first >= plot.end) break;
        if (taken->end <= plot.first || taken->dies < plot.born || plot.dies < taken->born)
            continue;
        int64_t shift = (taken->end - plot.first + modulus - 1) / modulus * modulus;
        plot.first += shift;
        plot.end += shift;
    }
    return plot;
}

static Plot best_plot(const Placer *placer, Storage *storage) {
    int alignment = (int)storage->alignment;
    int bank = storage->variable ? storage->variable->bank : UNSET;
    const GPtrArray *users = placer->bank_users[storage->id];
    if (placer->ignores_banks || (bank == UNSET && (!users || placer->keeps_adjacent)))
        return first_fit(placer, plot_for(placer, storage, 0), alignment);
    if (bank != UNSET)
        return first_fit(placer, plot_for(placer, storage, bank % MEMORY_BANKS & -alignment),
                         MEMORY_BANKS);
    Plot best = {0};
    double least = 0;
    for (bank = 0; bank < MEMORY_BANKS; bank += alignment) {
        Plot plot = first_fit(placer, plot_for(placer, storage, bank), MEMORY_BANKS);
        storage->address = (int)MIN(plot.first, MEMORY_WORDS);
        double cost = bank_cost(placer->assembly->module, storage, users);
        if (bank && (cost > least || (cost == least && plot.first > best.first))) continue;
        best = plot;
        least = cost;
    }
    return best;
}

// It takes the descriptors that have no register, and then the code, unless that is in the annex.
static Plot code_plot(const Placer *placer) {
    const Assembly *assembly = placer->assembly;
    int words = descriptor_words(assembly);
    if (!uses_annex(assembly)) words += INSTRUCTION_WORDS * (int)assembly->code_count;
    return first_fit(placer, (Plot){0, words, 0, UINT32_MAX}, INSTRUCTION_WORDS);
}

static void place_code(Assembly *assembly, int address) {
    EACH (AsmDescriptor, descriptor, assembly->descriptors.all) {
        if (descriptor->number != UNSET) continue;
        descriptor->address = address;
        address += scalar_info[SCALAR_U64].words;
    }
    assembly->origin = uses_annex(assembly) ? CHECKED_CODE_FIRST : address;
}

// What lives for ever goes first; then the largest, which are the hardest to fit.
static int compare_for_sharing(gconstpointer first, gconstpointer second) {
    bool a = (*(Storage *const *)first)->dies != UINT32_MAX;
    bool b = (*(Storage *const *)second)->dies != UINT32_MAX;
    return a && b ? larger_storage_first(first, second) : a - b;
}

static void claim_pinned(Placer *placer) {
    g_autoptr(GPtrArray) pinned = g_ptr_array_new();
    EACH (Storage, storage, placer->assembly->placed)
        if (storage->kind != STORAGE_PLAIN) g_ptr_array_add(pinned, storage);
    g_ptr_array_sort(pinned, lower_storage_first);
    g_array_set_size(placer->plots, 0);
    EACH (Storage, storage, pinned) claim(placer, plot_for(placer, storage, storage->address));
}

static bool place_data(Placer *placer, GPtrArray *storages) {
    g_autoptr(GPtrArray) order = g_ptr_array_copy(storages, NULL, NULL);
    if (placer->shares) g_ptr_array_sort(order, compare_for_sharing);
    EACH (Storage, storage, order) {
        Plot plot = best_plot(placer, storage);
        if (plot.end > MEMORY_WORDS) return false;
        storage->address = (int)plot.first;
        claim(placer, plot);
    }
    return true;
}

static void mark_taken(bool *taken, int64_t first, int64_t end) {
    for (int64_t at = MAX(first, 0); at < MIN(end, MEMORY_WORDS); at++) taken[at] = true;
}

static bool *taken_words(const Placer *placer) {
    bool *taken = g_new0(bool, MEMORY_WORDS);
    for (guint i = 0; i < placer->plots->len; i++) {
        const Plot *plot = &g_array_index(placer->plots, Plot, i);
        mark_taken(taken, plot->first, plot->end);
    }
    return taken;
}

// What is to be placed.
typedef struct Contents {
    GPtrArray *open;   // storages that lie among the source's arrays
    GPtrArray *hidden; // those that lie in the code's block
    GPtrArray *moves;  // the instructions that check a new `.base`
    int code_offset, block_words;
} Contents;

static void sort_contents(const Assembly *assembly, Contents *contents) {
    EACH (AsmRoutine, routine, assembly->routines)
        EACH (AsmBlock, block, routine->blocks)
            EACH (AsmInstruction, instruction, block->code)
                if (instruction->opcode == OP_AVOID16)
                    g_ptr_array_add(contents->moves, instruction);
    EACH (Storage, storage, assembly->placed) {
        if (storage->kind != STORAGE_PLAIN) continue;
        bool is_located =
            storage->exported || (storage->variable && storage->variable->base_is_read);
        g_ptr_array_add(contents->moves->len && !is_located ? contents->hidden : contents->open,
                        storage);
    }
}

static bool has_fixed_target(const AsmInstruction *move) {
    return move->operands[2].kind == OPERAND_IMMEDIATE;
}

// Lays out the block as if it started at address 0.
static bool fill_block(Placer *placer, Contents *contents) {
    g_array_set_size(placer->plots, 0);
    placer->keeps_adjacent = false;
    if (!place_data(placer, contents->hidden)) return false;
    Plot code = code_plot(placer);
    contents->code_offset = (int)code.first;
    // Checked code may leave it empty, and it would then seem to fit in the midst of an array.
    contents->block_words = MAX((int)code.end, 1);
    EACH (Storage, storage, contents->hidden)
        contents->block_words = MAX(contents->block_words, storage->address + (int)storage->words);
    return true;
}

static void move_block(Assembly *assembly, const Contents *contents, int first) {
    EACH (Storage, storage, contents->hidden) storage->address += first;
    place_code(assembly, first + contents->code_offset);
    EACH (AsmInstruction, move, contents->moves) {
        uint32_t *operand = &move->operands[3].value; // the array's words, until now
        *operand = MAX(first + 1 - (int)*operand, 0) | (first + contents->block_words - 1) << 16;
    }
}

static int highest_fit(const bool *taken, int words, int modulus) {
    for (int first = MEMORY_WORDS - 1, run = 0; first >= 0; first--) {
        run = taken[first] ? 0 : run + 1;
        if (run >= words && first % modulus == 0) return first;
    }
    return UNSET;
}

static bool place_block_high(Placer *placer, Contents *contents) {
    g_autofree bool *taken = taken_words(placer);
    EACH (AsmInstruction, move, contents->moves) {
        const AsmOperand *target = &move->operands[2];
        int first = (uint16_t)(target->value + (target->symbol ? target->symbol->address : 0));
        if (has_fixed_target(move)) mark_taken(taken, first, first + move->operands[3].value);
    }
    if (!fill_block(placer, contents)) return false;
    int first = highest_fit(taken, contents->block_words,
                            placer->ignores_banks ? INSTRUCTION_WORDS : MEMORY_BANKS);
    if (first != UNSET) move_block(placer->assembly, contents, first);
    return first != UNSET;
}

static bool place_in_order(Placer *placer, Contents *contents) {
    EACH (Storage, storage, placer->assembly->placed)
        if (storage->kind == STORAGE_PLAIN) storage->address = UNSET;
    // A fixed address outside any one array counts on what lies next to what.
    EACH (AsmInstruction, move, contents->moves) placer->keeps_adjacent |= has_fixed_target(move);
    claim_pinned(placer);
    if (!place_data(placer, contents->open)) return false;
    if (contents->moves->len) return place_block_high(placer, contents);
    Plot code = code_plot(placer);
    place_code(placer->assembly, (int)code.first);
    return code.end <= MEMORY_WORDS;
}

// The data is laid out as if nothing were pinned. Each run of storages that share space is then a
// piece, and so is the code's block.
static bool place_in_any_order(Placer *placer, Contents *contents) {
    claim_pinned(placer);
    g_autofree bool *taken = taken_words(placer);
    g_array_set_size(placer->plots, 0);
    if (!place_data(placer, contents->open) || !fill_block(placer, contents)) return false;
    g_ptr_array_sort(contents->open, lower_storage_first);
    g_autofree Piece *pieces = g_new0(Piece, contents->open->len + 1);
    g_autofree Piece **homes = g_new(Piece *, placer->assembly->module->storages->len);
    Piece *last = pieces;
    *last = (Piece){contents->block_words, .even = true};
    int first = 0;
    EACH (Storage, storage, contents->open) {
        if (last == pieces || storage->address >= first + (int)last->words) {
            // What shares space keeps the parity of its address.
            bool shares = placer->shares && storage->dies != UINT32_MAX;
            first = storage->address & ~(int)shares;
            *++last = (Piece){.even = shares};
        }
        storage->address -= first;
        last->words = MAX(last->words, storage->address + storage->words);
        last->even |= storage->alignment > 1;
        homes[storage->id] = last;
    }
    if (!pack_pieces(pieces, last + 1 - pieces, taken)) return false;
    EACH (Storage, storage, contents->open) storage->address += (int)homes[storage->id]->address;
    move_block(placer->assembly, contents, (int)pieces->address);
    return true;
}

bool assign_addresses(Assembly *assembly) {
    Arena *arena = assembly->module->arena;
    g_autoptr(GArray) plots = g_array_new(false, false, sizeof(Plot));
    Placer placer = {assembly, find_bank_users(assembly->module), .plots = plots};
    Contents contents = {arena_list(arena), arena_list(arena), .moves = arena_list(arena)};
    if (!has_room_for_code(assembly)) return false;
    find_placed(assembly);
    sort_contents(assembly, &contents);
    if (place_in_order(&placer, &contents)) return true;
    placer.shares = true;
    if (place_in_order(&placer, &contents)) return true;
    placer.ignores_banks = true;
    if (place_in_order(&placer, &contents) || place_in_any_order(&placer, &contents)) return true;
    placer.shares = false; // which spares words, but makes large pieces of small ones
    return place_in_any_order(&placer, &contents);
}
