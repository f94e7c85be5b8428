// Addresses. What has one keeps it; the rest is packed from address 0 in the order data,
// descriptors, code, or in any order that fits. Data may overlap other data, where both were given
// their addresses.
#include "assembler/assembly.h"

#include "lib/machine/packing.h"

#include <string.h>

enum { FREE, HOLDS_DATA, HOLDS_DESCRIPTOR, HOLDS_CODE };

typedef struct Memory {
    Assembly *assembly;
    uint8_t uses[MEMORY_WORDS];
    uint32_t cursor; // packing goes on from here
    bool full;
    GHashTable *planned; // by statement: 1 + the address that a search has found for it
} Memory;

typedef struct Block {
    Statement *statement;
    const Node *address; // as written, or NULL
    uint32_t words, alignment;
    uint8_t use;
} Block;

static void report_full(Memory *memory, const Block *block) {
    const Object *object = memory->assembly->object;
    uint64_t data = 0, descriptors = 0;
    for (uint32_t i = 0; i < object->symbol_count; i++) data += object->symbols[i].words;
    for (uint32_t i = 0; i < object->descriptor_count; i++)
        descriptors += object->descriptors[i].preloaded == NO_REGISTER ? DESCRIPTOR_WORDS : 0;
    Diagnostics *diagnostics = memory->assembly->diagnostics;
    diag_error(diagnostics, block->statement->span, "there is no room in memory for %s",
               block->use == HOLDS_CODE ? "the code" : "this");
    diag_note(diagnostics, NO_SPAN,
              "a PE has %d words; data needs %" G_GUINT64_FORMAT ", descriptors %" G_GUINT64_FORMAT
              " and code %u",
              MEMORY_WORDS, data, descriptors, object->code_count * INSTRUCTION_WORDS);
    memory->full = true;
}

// The first free place at or after `from` that is `phase` past a multiple of `step`; or -1.
static int32_t first_fit(const Memory *memory, uint32_t from, uint32_t words, uint32_t step,
                         uint32_t phase) {
    for (;;) {
        uint32_t start = from + (phase + step - from % step) % step;
        if (start + words > MEMORY_WORDS) return -1;
        for (from = start + words; from > start && memory->uses[from - 1] == FREE;) from--;
        if (from == start) return (int32_t)start;
    }
}

// A block starts `phase` past a multiple of `step`.
typedef struct Grid {
    uint32_t step, phase;
} Grid;

static Grid grid_of(Assembly *assembly, const Block *block) {
    const Node *attributes = block->use == HOLDS_CODE ? NULL : block->statement->attributes;
    uint32_t step = item_between(assembly, attributes, "align", 1, MEMORY_WORDS, 1);
    if (step % block->alignment) step *= block->alignment;
    uint32_t phase = item_between(assembly, attributes, "bank", 0, MEMORY_BANKS - 1, 0);
    if (!item(attributes, "bank")) return (Grid){step, phase};
    if (MEMORY_BANKS % step || phase % step)
        diag_error(assembly->diagnostics, item(attributes, "bank")->span,
                   "this bank does not suit an alignment of %u words", step);
    return (Grid){MEMORY_BANKS, phase};
}

// -1 if there is none.
static int32_t next_room(Memory *memory, uint32_t words, Grid grid) {
    int32_t start = first_fit(memory, memory->cursor, words, grid.step, grid.phase);
    if (start < 0) start = first_fit(memory, 0, words, grid.step, grid.phase);
    memory->cursor = start + words;
    return start;
}

static uint32_t find_room(Memory *memory, const Block *block) {
    uint32_t planned = GPOINTER_TO_UINT(g_hash_table_lookup(memory->planned, block->statement));
    if (planned) return planned - 1;
    int32_t start = next_room(memory, block->words, grid_of(memory->assembly, block));
    if (start < 0) report_full(memory, block);
    return MAX(start, 0);
}

static void check_pinned(Memory *memory, const Block *block, uint32_t start) {
    static const char *const holders[] = {NULL, "data", "a descriptor", "the code"};
    Diagnostics *diagnostics = memory->assembly->diagnostics;
    uint32_t end = start + block->words;
    if (block->use == HOLDS_DATA && start >= MAPPED_FIRST && end <= MAPPED_END) return;
    if (block->use == HOLDS_CODE && start == ANNEX_FIRST && end <= ANNEX_END) return;
    if (end > MEMORY_WORDS) {
        diag_error(diagnostics, block->address->span, "%u words from 0x%x are not within memory",
                   block->words, start);
        diag_hint(diagnostics, "memory ends at 0x%x; the mapped registers are 0x%x to 0x%x",
                  MEMORY_WORDS - 1, MAPPED_FIRST, MAPPED_END - 1);
        memory->full = true;
        return;
    }
    for (int use = HOLDS_DATA + (block->use == HOLDS_DATA); use <= HOLDS_CODE; use++) {
        const uint8_t *clash = memchr(memory->uses + start, use, block->words);
        if (clash)
            diag_error(diagnostics, block->address->span, "this overlaps %s at 0x%tx", holders[use],
                       clash - memory->uses);
    }
}

static uint16_t place(Memory *memory, Block block) {
    if (memory->full) return 0;
    uint32_t start = block.address
                         ? evaluate_between(memory->assembly, block.address, 0, UINT16_MAX)
                         : find_room(memory, &block);
    if (block.address) check_pinned(memory, &block, start);
    if (!memory->full && start < MEMORY_WORDS) memset(memory->uses + start, block.use, block.words);
    if (block.use != HOLDS_CODE) define(block.statement, integer_value(start));
    return start;
}

static bool mentions_data(const Assembly *assembly, const Node *node, int depth) {
    const Statement *declaration = declaration_of(assembly, node);
    if (declaration) return declaration->kind == STATEMENT_DATA;
    if (node->kind != NODE_OPERATION || depth > MAX_NESTING) return false;
    FOR_NODES (child, node->children)
        if (mentions_data(assembly, child, depth + 1)) return true;
    return false;
}

// An address that is given relative to data has to wait for that data's.
typedef enum Turn { TURN_PINNED, TURN_PACKED, TURN_RELATIVE } Turn;

static Turn turn_of(const Assembly *assembly, const Node *address) {
    return !address                              ? TURN_PACKED
           : mentions_data(assembly, address, 0) ? TURN_RELATIVE
                                                 : TURN_PINNED;
}

static Block block_of(const Assembly *assembly, Statement *statement) {
    const Node *address = item(statement->attributes, "address");
    if (statement->kind != STATEMENT_DATA)
        return (Block){statement, address, DESCRIPTOR_WORDS, 2, HOLDS_DESCRIPTOR};
    const Symbol *symbol = &assembly->object->symbols[statement->index];
    return (Block){statement, address, symbol->words, MIN(scalar_info[symbol->type].words, 2),
                   HOLDS_DATA};
}

static Block code_block(const Assembly *assembly, const Node *origin) {
    return (Block){assembly->instructions->pdata[0], origin,
                   assembly->object->code_count * INSTRUCTION_WORDS, INSTRUCTION_WORDS, HOLDS_CODE};
}

static bool takes_memory(const Assembly *assembly, const Statement *descriptor) {
    return assembly->object->descriptors[descriptor->index].preloaded == NO_REGISTER;
}

static void place_data(Memory *memory, Turn turn) {
    Assembly *assembly = memory->assembly;
    FOR_DECLARATIONS (statement, assembly, STATEMENT_DATA, STATEMENT_DATA) {
        Block block = block_of(assembly, statement);
        if (turn_of(assembly, block.address) == turn)
            assembly->object->symbols[statement->index].address = place(memory, block);
    }
}

static void place_descriptors(Memory *memory, Turn turn) {
    Assembly *assembly = memory->assembly;
    FOR_DECLARATIONS (statement, assembly, STATEMENT_VECTOR, STATEMENT_SEND) {
        Block block = block_of(assembly, statement);
        if (takes_memory(assembly, statement) && turn_of(assembly, block.address) == turn)
            assembly->object->descriptors[statement->index].address = place(memory, block);
    }
}

// A block with no address, in a trial placement.
typedef struct Loose {
    Block block;
    Grid grid;
    int32_t start;
} Loose;

static void add_loose(Assembly *assembly, GArray *all, Block block) {
    if (block.address) return;
    Loose loose = {block, grid_of(assembly, &block), 0};
    g_array_append_val(all, loose);
}

// Places those whose step is at least `least_step`, in order, in a copy of memory.
static bool try_in_order(Memory *trial, GArray *all, uint32_t least_step) {
    for (Loose *each = (Loose *)all->data; each < (Loose *)all->data + all->len; each++) {
        if (each->grid.step < least_step) continue;
        each->start = next_room(trial, each->block.words, each->grid);
        if (each->start < 0) return false;
        memset(trial->uses + each->start, each->block.use, each->block.words);
    }
    return true;
}

// What has a bank or an alignment of its own goes first, and a search fits the rest around it.
static void plan_another_order(Memory *memory, GArray *all) {
    enum { PLAIN_STEP = 2 };
    g_autofree Memory *trial = g_memdup2(memory, sizeof *memory);
    if (!all->len || try_in_order(trial, all, 0)) return;
    *trial = *memory;
    if (!try_in_order(trial, all, PLAIN_STEP + 1)) return;
    g_autofree bool *taken = g_new(bool, MEMORY_WORDS);
    for (int at = 0; at < MEMORY_WORDS; at++) taken[at] = trial->uses[at] != FREE;
    const Loose *loose = (const Loose *)all->data;
    g_autofree Piece *pieces = g_new0(Piece, all->len);
    for (guint i = 0; i < all->len; i++)
        if (loose[i].grid.step <= PLAIN_STEP)
            pieces[i] = (Piece){loose[i].block.words, .even = loose[i].grid.step == PLAIN_STEP};
    if (!pack_pieces(pieces, all->len, taken)) return;
    for (guint i = 0; i < all->len; i++) {
        uint32_t start =
            loose[i].grid.step <= PLAIN_STEP ? pieces[i].address : (uint32_t)loose[i].start;
        g_hash_table_insert(memory->planned, loose[i].block.statement, GUINT_TO_POINTER(1 + start));
    }
}

// Returns false after an error in some block's attributes.
static bool plan_packing(Memory *memory, const Node *origin) {
    Assembly *assembly = memory->assembly;
    int errors = assembly->diagnostics->errors;
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(Loose));
    FOR_DECLARATIONS (statement, assembly, STATEMENT_DATA, STATEMENT_DATA)
        add_loose(assembly, all, block_of(assembly, statement));
    FOR_DECLARATIONS (statement, assembly, STATEMENT_VECTOR, STATEMENT_SEND)
        if (takes_memory(assembly, statement))
            add_loose(assembly, all, block_of(assembly, statement));
    add_loose(assembly, all, code_block(assembly, origin));
    plan_another_order(memory, all);
    return assembly->diagnostics->errors == errors;
}

static const Node *find_origin(Assembly *assembly) {
    const Node *origin = NULL;
    FOR_DECLARATIONS (statement, assembly, STATEMENT_ORIGIN, STATEMENT_ORIGIN) {
        if (origin) diag_error(assembly->diagnostics, statement->span, "'origin' is given twice");
        origin = statement->initialiser;
    }
    return origin;
}

static void place_code(Memory *memory, const Node *origin, Turn turn) {
    Assembly *assembly = memory->assembly;
    Object *object = assembly->object;
    if (turn_of(assembly, origin) != turn) return;
    object->origin = place(memory, code_block(assembly, origin));
    FOR_DECLARATIONS (label, assembly, STATEMENT_TASK, STATEMENT_LABEL)
        define(label, integer_value(object_address(object, label->index)));
}

bool place_in_memory(Assembly *assembly) {
    Memory memory = {.assembly = assembly, .planned = arena_table(assembly->scratch, NULL, NULL)};
    const Node *origin = find_origin(assembly);
    place_data(&memory, TURN_PINNED);
    place_descriptors(&memory, TURN_PINNED);
    place_code(&memory, origin, TURN_PINNED);
    if (!plan_packing(&memory, origin)) return false;
    place_data(&memory, TURN_PACKED);
    place_data(&memory, TURN_RELATIVE);
    place_descriptors(&memory, TURN_RELATIVE);
    place_code(&memory, origin, TURN_RELATIVE);
    place_descriptors(&memory, TURN_PACKED);
    place_code(&memory, origin, TURN_PACKED);
    return !memory.full;
}
