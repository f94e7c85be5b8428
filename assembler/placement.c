// Addresses. What has one keeps it; the rest is packed from address 0 in the order data,
// descriptors, code, or in any order that fits. Data may overlap other data, where both were given
// their addresses.
#include "assembler/assembly.h"

#include "lib/machine/packing.h"

#include <string.h>

enum { FREE, HOLDS_DATA, HOLDS_DESCRIPTOR, HOLDS_CODE };

typedef struct Placer {
    YetiAssembly *assembly;
    uint8_t uses[MEMORY_WORDS];
    uint32_t cursor; // packing goes on from here
    bool full;
    GHashTable *planned; // by statement: 1 + the address that a search has found for it
} Placer;

typedef struct MemoryBlock {
    Statement *statement;
    const YetiNode *address; // as written, or NULL
    uint32_t words, least_alignment;
    uint8_t use;
} MemoryBlock;

static void report_full(Placer *placer, const MemoryBlock *block) {
    const Object *object = placer->assembly->object;
    uint64_t data = 0, descriptors = 0;
    for (uint32_t i = 0; i < object->symbol_count; i++) data += object->symbols[i].words;
    for (uint32_t i = 0; i < object->descriptor_count; i++)
        descriptors += object->descriptors[i].preloaded == NO_REGISTER ? DESCRIPTOR_WORDS : 0;
    Diagnostics *diagnostics = placer->assembly->diagnostics;
    diag_error(diagnostics, block->statement->span, "there is no room in memory for %s",
               block->use == HOLDS_CODE ? "the code" : "this");
    diag_note(diagnostics, NO_SPAN,
              "a PE has %d words; data needs %" G_GUINT64_FORMAT ", descriptors %" G_GUINT64_FORMAT
              " and code %u",
              MEMORY_WORDS, data, descriptors, object->code_count * INSTRUCTION_WORDS);
    placer->full = true;
}

// The first free place at or after `from` that is `offset` past a multiple of `step`; or -1.
static int32_t first_fit(const Placer *placer, uint32_t from, uint32_t words, uint32_t step,
                         uint32_t offset) {
    for (;;) {
        uint32_t start = from + (offset + step - from % step) % step;
        if (start + words > MEMORY_WORDS) return -1;
        for (from = start + words; from > start && placer->uses[from - 1] == FREE;) from--;
        if (from == start) return (int32_t)start;
    }
}

// A block starts `offset` past a multiple of `step`.
typedef struct Alignment {
    uint32_t step, offset;
} Alignment;

static Alignment alignment_of(YetiAssembly *assembly, const MemoryBlock *block) {
    const YetiNode *attributes = block->use == HOLDS_CODE ? NULL : block->statement->attributes;
    uint32_t step = item_between(assembly, attributes, "align", 1, MEMORY_WORDS, 1);
    if (step % block->least_alignment) step *= block->least_alignment;
    uint32_t offset = item_between(assembly, attributes, "bank", 0, MEMORY_BANKS - 1, 0);
    if (!item_value(attributes, "bank")) return (Alignment){step, offset};
    if (MEMORY_BANKS % step || offset % step)
        diag_error(assembly->diagnostics, item_value(attributes, "bank")->span,
                   "this bank does not suit an alignment of %u words", step);
    return (Alignment){MEMORY_BANKS, offset};
}

// -1 if there is none.
static int32_t next_room(Placer *placer, uint32_t words, Alignment alignment) {
    int32_t start = first_fit(placer, placer->cursor, words, alignment.step, alignment.offset);
    if (start < 0) start = first_fit(placer, 0, words, alignment.step, alignment.offset);
    placer->cursor = start + words;
    return start;
}

static uint32_t find_room(Placer *placer, const MemoryBlock *block) {
    uint32_t planned = GPOINTER_TO_UINT(g_hash_table_lookup(placer->planned, block->statement));
    if (planned) return planned - 1;
    int32_t start = next_room(placer, block->words, alignment_of(placer->assembly, block));
    if (start < 0) report_full(placer, block);
    return MAX(start, 0);
}

static void check_pinned(Placer *placer, const MemoryBlock *block, uint32_t start) {
    static const char *const holders[] = {NULL, "data", "a descriptor", "the code"};
    Diagnostics *diagnostics = placer->assembly->diagnostics;
    uint32_t end = start + block->words;
    if (block->use == HOLDS_DATA && start >= MAPPED_FIRST && end <= MAPPED_END) return;
    if (block->use == HOLDS_CODE && start == CHECKED_CODE_FIRST && end <= CHECKED_CODE_END) return;
    if (end > MEMORY_WORDS) {
        diag_error(diagnostics, block->address->span, "%u words from 0x%x are not within memory",
                   block->words, start);
        diag_hint(diagnostics, "memory ends at 0x%x; the mapped registers are 0x%x to 0x%x",
                  MEMORY_WORDS - 1, MAPPED_FIRST, MAPPED_END - 1);
        placer->full = true;
        return;
    }
    for (int use = HOLDS_DATA + (block->use == HOLDS_DATA); use <= HOLDS_CODE; use++) {
        const uint8_t *clash = memchr(placer->uses + start, use, block->words);
        if (clash)
            diag_error(diagnostics, block->address->span, "this overlaps %s at 0x%tx", holders[use],
                       clash - placer->uses);
    }
}

static uint16_t place(Placer *placer, MemoryBlock block) {
    if (placer->full) return 0;
    uint32_t start = block.address
                         ? evaluate_between(placer->assembly, block.address, 0, UINT16_MAX)
                         : find_room(placer, &block);
    if (block.address) check_pinned(placer, &block, start);
    if (!placer->full && start < MEMORY_WORDS) memset(placer->uses + start, block.use, block.words);
    if (block.use != HOLDS_CODE) define(block.statement, integer_value(start));
    return start;
}

static bool mentions_data(const YetiAssembly *assembly, const YetiNode *node, int depth) {
    const Statement *declaration = declaration_of(assembly, node);
    if (declaration) return declaration->kind == STATEMENT_DATA;
    if (node->kind != NODE_OPERATION || depth > MAX_YETI_NESTING) return false;
    FOR_NODES (child, node->children)
        if (mentions_data(assembly, child, depth + 1)) return true;
    return false;
}

// An address that is given relative to data has to wait for that data's.
typedef enum PlacementStage { STAGE_PINNED, STAGE_PACKED, STAGE_RELATIVE } PlacementStage;

static PlacementStage stage_of(const YetiAssembly *assembly, const YetiNode *address) {
    return !address                              ? STAGE_PACKED
           : mentions_data(assembly, address, 0) ? STAGE_RELATIVE
                                                 : STAGE_PINNED;
}

static MemoryBlock block_of(const YetiAssembly *assembly, Statement *statement) {
    const YetiNode *address = item_value(statement->attributes, "address");
    if (statement->kind != STATEMENT_DATA)
        return (MemoryBlock){statement, address, DESCRIPTOR_WORDS, 2, HOLDS_DESCRIPTOR};
    const Symbol *symbol = &assembly->object->symbols[statement->index];
    return (MemoryBlock){statement, address, symbol->words, MIN(scalar_info[symbol->type].words, 2),
                         HOLDS_DATA};
}

static MemoryBlock code_block(const YetiAssembly *assembly, const YetiNode *origin) {
    return (MemoryBlock){assembly->instructions->pdata[0], origin,
                         assembly->object->code_count * INSTRUCTION_WORDS, INSTRUCTION_WORDS,
                         HOLDS_CODE};
}

static bool takes_memory(const YetiAssembly *assembly, const Statement *descriptor) {
    return assembly->object->descriptors[descriptor->index].preloaded == NO_REGISTER;
}

static void place_data(Placer *placer, PlacementStage stage) {
    YetiAssembly *assembly = placer->assembly;
    FOR_DECLARATIONS (statement, assembly, STATEMENT_DATA, STATEMENT_DATA) {
        MemoryBlock block = block_of(assembly, statement);
        if (stage_of(assembly, block.address) == stage)
            assembly->object->symbols[statement->index].address = place(placer, block);
    }
}

static void place_descriptors(Placer *placer, PlacementStage stage) {
    YetiAssembly *assembly = placer->assembly;
    FOR_DECLARATIONS (statement, assembly, STATEMENT_VECTOR, STATEMENT_SEND) {
        MemoryBlock block = block_of(assembly, statement);
        if (takes_memory(assembly, statement) && stage_of(assembly, block.address) == stage)
            assembly->object->descriptors[statement->index].address = place(placer, block);
    }
}

// A block with no address, in a trial placement.
typedef struct TrialBlock {
    MemoryBlock block;
    Alignment alignment;
    int32_t start;
} TrialBlock;

static void add_unpinned(YetiAssembly *assembly, GArray *all, MemoryBlock block) {
    if (block.address) return;
    TrialBlock unpinned = {block, alignment_of(assembly, &block), 0};
    g_array_append_val(all, unpinned);
}

// Places those whose step is at least `least_step`, in order, in a copy of memory.
static bool try_in_order(Placer *trial, GArray *all, uint32_t least_step) {
    for (TrialBlock *each = (TrialBlock *)all->data; each < (TrialBlock *)all->data + all->len;
         each++) {
        if (each->alignment.step < least_step) continue;
        each->start = next_room(trial, each->block.words, each->alignment);
        if (each->start < 0) return false;
        memset(trial->uses + each->start, each->block.use, each->block.words);
    }
    return true;
}

// What has a bank or an alignment of its own goes first, and a search fits the rest around it.
static void plan_another_order(Placer *placer, GArray *all) {
    enum { PLAIN_STEP = 2 };
    g_autofree Placer *trial = g_memdup2(placer, sizeof *placer);
    if (!all->len || try_in_order(trial, all, 0)) return;
    *trial = *placer;
    if (!try_in_order(trial, all, PLAIN_STEP + 1)) return;
    g_autofree bool *taken = g_new(bool, MEMORY_WORDS);
    for (int at = 0; at < MEMORY_WORDS; at++) taken[at] = trial->uses[at] != FREE;
    const TrialBlock *unpinned = (const TrialBlock *)all->data;
    g_autofree MemoryPiece *pieces = g_new0(MemoryPiece, all->len);
    for (guint i = 0; i < all->len; i++)
        if (unpinned[i].alignment.step <= PLAIN_STEP)
            pieces[i] = (MemoryPiece){unpinned[i].block.words,
                                      .even = unpinned[i].alignment.step == PLAIN_STEP};
    if (!pack_pieces(pieces, all->len, taken)) return;
    for (guint i = 0; i < all->len; i++) {
        uint32_t start = unpinned[i].alignment.step <= PLAIN_STEP ? pieces[i].address
                                                                  : (uint32_t)unpinned[i].start;
        g_hash_table_insert(placer->planned, unpinned[i].block.statement,
                            GUINT_TO_POINTER(1 + start));
    }
}

// Returns false after an error in some block's attributes.
static bool plan_packing(Placer *placer, const YetiNode *origin) {
    YetiAssembly *assembly = placer->assembly;
    int errors = assembly->diagnostics->errors;
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(TrialBlock));
    FOR_DECLARATIONS (statement, assembly, STATEMENT_DATA, STATEMENT_DATA)
        add_unpinned(assembly, all, block_of(assembly, statement));
    FOR_DECLARATIONS (statement, assembly, STATEMENT_VECTOR, STATEMENT_SEND)
        if (takes_memory(assembly, statement))
            add_unpinned(assembly, all, block_of(assembly, statement));
    add_unpinned(assembly, all, code_block(assembly, origin));
    plan_another_order(placer, all);
    return assembly->diagnostics->errors == errors;
}

static const YetiNode *find_origin(YetiAssembly *assembly) {
    const YetiNode *origin = NULL;
    FOR_DECLARATIONS (statement, assembly, STATEMENT_ORIGIN, STATEMENT_ORIGIN) {
        if (origin) diag_error(assembly->diagnostics, statement->span, "'origin' is given twice");
        origin = statement->initialiser;
    }
    return origin;
}

static void place_code(Placer *placer, const YetiNode *origin, PlacementStage stage) {
    YetiAssembly *assembly = placer->assembly;
    Object *object = assembly->object;
    if (stage_of(assembly, origin) != stage) return;
    object->origin = place(placer, code_block(assembly, origin));
    FOR_DECLARATIONS (label, assembly, STATEMENT_TASK, STATEMENT_LABEL)
        define(label, integer_value(object_address(object, label->index)));
}

bool place_in_memory(YetiAssembly *assembly) {
    Placer placer = {.assembly = assembly, .planned = arena_table(assembly->scratch, NULL, NULL)};
    const YetiNode *origin = find_origin(assembly);
    place_data(&placer, STAGE_PINNED);
    place_descriptors(&placer, STAGE_PINNED);
    place_code(&placer, origin, STAGE_PINNED);
    if (!plan_packing(&placer, origin)) return false;
    place_data(&placer, STAGE_PACKED);
    place_data(&placer, STAGE_RELATIVE);
    place_descriptors(&placer, STAGE_RELATIVE);
    place_code(&placer, origin, STAGE_RELATIVE);
    place_descriptors(&placer, STAGE_PACKED);
    place_code(&placer, origin, STAGE_PACKED);
    return !placer.full;
}
