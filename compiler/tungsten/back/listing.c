// Writes the code of a listing, each instruction with the place that it came from.
#include "compiler/tungsten/back/listing.h"

#include "assembler/assembler.h"
#include "lib/base/digits.h"

#include <string.h>

enum { SITE_COLUMN = 44, LONGEST_SHOWN = 400 /* bytes of a source line */ };

static void write_hex(GString *out, const char *prefix, uint32_t number) {
    append_digits(g_string_append(out, prefix), number, 16);
}

const char *unique_name(Listing *listing, const char *wanted) {
    Arena *arena = listing->assembly->module->arena;
    char *first = g_strdelimit(arena_strdup(arena, wanted), ".", '_'), *name = first;
    guint suffix = GPOINTER_TO_UINT(g_hash_table_lookup(listing->names, first));
    while (g_hash_table_contains(listing->names, name))
        name = arena_printf(arena, "%s_%u", first, ++suffix);
    g_hash_table_insert(listing->names, first, GUINT_TO_POINTER(suffix));
    g_hash_table_insert(listing->names, name, GUINT_TO_POINTER(1));
    return name;
}

void write_address(Listing *listing, const Storage *storage, uint32_t offset) {
    const char *name = storage ? listing->symbols[storage->id] : NULL;
    int16_t distance = (int16_t)offset;
    if (!name || storage->address + distance < 0) {
        write_hex(listing->out, "0x", (uint16_t)((storage ? storage->address : 0) + distance));
        return;
    }
    if (distance) g_string_append_c(listing->out, '(');
    yeti_name_append(listing->out, name);
    if (!distance) return;
    write_hex(listing->out, distance < 0 ? "-0x" : "+0x", ABS(distance));
    g_string_append_c(listing->out, ')');
}

static void write_place(GString *out, const Site *site) {
    ir_append_path(out, site->span.source);
    append_digits(g_string_append_c(out, ':'), site->line, 10);
}

void write_site(GString *out, const Site *site) {
    for (g_string_append(out, "//@"); site; site = site->caller) {
        write_place(out, site);
        if (site->function)
            g_string_append_c(g_string_append(g_string_append_c(out, '['), site->function), ']');
        if (site->caller) g_string_append(out, " < @");
    }
    g_string_append_c(out, '\n');
}

static void write_constant(Listing *listing, const AsmOperand *operand, const char *hex_prefix) {
    if (operand->message)
        yeti_string_append(listing->out, operand->message);
    else if (operand->label || operand->descriptor)
        yeti_name_append(listing->out,
                         operand->label ? operand->label->name : operand->descriptor->name);
    else if (operand->symbol)
        write_address(listing, operand->symbol, operand->value);
    else
        write_hex(listing->out, hex_prefix, operand->value);
}

void write_operand(Listing *listing, const AsmOperand *operand, const char *hex_prefix) {
    GString *out = listing->out;
    bool bracketed = operand->kind >= OPERAND_MEMORY && operand->kind <= OPERAND_VECTOR;
    if (bracketed) g_string_append_c(out, '[');
    switch (operand->kind) {
    case OPERAND_REGISTER: write_hex(out, "R", operand->number); break;
    case OPERAND_PAIR: write_hex(out, "D", operand->number); break;
    case OPERAND_PREDICATE: write_hex(out, "P", operand->number); break;
    case OPERAND_ACCUMULATOR: write_hex(out, "A", operand->number); break;
    case OPERAND_SP: g_string_append(out, "SP"); break;
    case OPERAND_POP: g_string_append(out, "SP++"); break;
    case OPERAND_VECTOR:
    case OPERAND_DSR: write_hex(out, operand->number < 16 ? "T0" : "T", operand->number); break;
    case OPERAND_INDEXED:
        write_hex(out, "R", operand->number);
        g_string_append_c(out, '+');
        write_constant(listing, operand, hex_prefix);
        break;
    default: write_constant(listing, operand, hex_prefix);
    }
    if (bracketed) g_string_append_c(out, ']');
}

static Opcode spelling(const AsmInstruction *instruction) {
    Opcode opcode = instruction->opcode;
    if (!asm_is_move(instruction) || !asm_addresses_memory(instruction)) return opcode;
    bool stores = asm_is_addressed(&instruction->operands[0]);
    return (stores ? OP_ST16 : OP_LD16) + (opcode == OP_IMOV32);
}

static void write_remark(Listing *listing, const Site *site) {
    if (!site->remark || !g_hash_table_add(listing->remarked, (void *)site)) return;
    write_place(g_string_append(listing->out, REMARK_MARK), site);
    g_string_append_printf(listing->out, ": %s\n", site->remark);
}

static void write_remarks_around(Listing *listing, const Site *site) {
    if (!site) return;
    write_remarks_around(listing, site->outer);
    write_remark(listing, site);
}

static void write_source_line(Listing *listing, const Site *site) {
    const Source *source = site->span.source;
    const Site *shown = listing->shown;
    if (shown && shown->span.source == source && shown->line == site->line) return;
    listing->shown = site;
    const char *text = source->text + g_array_index(source->line_starts, uint32_t, site->line - 1);
    const char *end = text;
    while (*end && *end != '\n' && end < text + LONGEST_SHOWN) end = g_utf8_next_char(end);
    while (text < end && (*text == ' ' || *text == '\t')) text++;
    g_string_append_printf(listing->out, "    // %u: %.*s\n", site->line, (int)(end - text), text);
}

static void write_instruction(Listing *listing, const AsmInstruction *instruction) {
    GString *out = listing->out;
    const CompileOptions *options = listing->assembly->module->options;
    const Site *site = instruction->site;
    if (options->interleave) write_source_line(listing, site);
    if (options->remarks) write_remarks_around(listing, site);
    size_t start = out->len;
    g_string_append(out, "    ");
    if (options->debug && site->statement && g_hash_table_add(listing->begun, site->statement))
        g_string_append(out, "statement ");
    if (instruction->routing) g_string_append(out, "routing ");
    if (instruction->guard) {
        write_hex(out, instruction->negated ? "!P" : "P", instruction->guard - 1);
        g_string_append(out, "? ");
    }
    g_string_append(out, opcode_info[spelling(instruction)].mnemonic);
    for (int i = 0; i < OPERAND_COUNT; i++) {
        if (!instruction->operands[i].kind) continue;
        g_string_append(out, i > 1 ? ", " : i && instruction->operands[0].kind ? " = " : " ");
        write_operand(listing, &instruction->operands[i],
                      yeti_hex_prefix(spelling(instruction), i, instruction->operands[i].value));
    }
    g_string_append_c(out, ';');
    do g_string_append_c(out, ' ');
    while (out->len - start < SITE_COLUMN);
    write_site(out, site);
}

static void name_blocks(Listing *listing, const AsmRoutine *routine) {
    const char *name = unique_name(listing, routine->source->name);
    g_autoptr(GString) label = g_string_new(name);
    size_t stem = g_string_append(label, "_bb")->len;
    int count = 0;
    EACH (AsmBlock, block, routine->blocks) {
        if (!block->source->id) {
            block->name = name;
        } else if (block->labelled) {
            append_digits(g_string_truncate(label, stem), ++count, 10);
            block->name = unique_name(listing, label->str);
        }
    }
}

static void write_routine(Listing *listing, const AsmRoutine *routine) {
    GString *out = listing->out;
    int task = routine->source->task;
    bool is_task = task != UNSET && !listing->assembly->entries[task];
    EACH (AsmBlock, block, routine->blocks) {
        bool opens = !block->source->id;
        if (opens) g_string_append(out, is_task ? "\ntask " : "\nhandler ");
        if (block->name) yeti_name_append(out, block->name);
        if (opens && is_task)
            g_string_append_printf(out, " id(%d)%s", task,
                                   task == MAIN_TASK ? " status(active)" : "");
        if (block->name) g_string_append(out, opens ? " {\n" : ":\n");
        EACH (AsmInstruction, instruction, block->code) write_instruction(listing, instruction);
    }
    g_string_append(out, "}\n");
}

// A task that serves several branches goes to the one whose address its parent has left for it.
static void write_shared_tasks(Listing *listing) {
    const Assembly *assembly = listing->assembly;
    uint32_t written = 0;
    EACH (Routine, routine, assembly->module->routines) {
        int task = routine->task;
        if (task == UNSET || !assembly->entries[task] || written >> task & 1) continue;
        written |= 1U << task;
        g_string_append_printf(listing->out, "\ntask %s id(%d) {\n", unique_name(listing, "worker"),
                               task);
        Site site = *routine->site;
        site.statement = NULL;
        AsmInstruction jump = {OP_JMP,
                               .site = arena_copy(assembly->module->arena, &site, sizeof site)};
        jump.operands[1] = (AsmOperand){OPERAND_MEMORY, .symbol = assembly->entries[task]};
        write_instruction(listing, &jump);
        g_string_append(listing->out, "}\n");
    }
}

void emit_listing(GString *out, Assembly *assembly) {
    const Module *module = assembly->module;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) remarked = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) begun = g_hash_table_new(NULL, NULL);
    g_autofree const char **symbols = g_new0(const char *, module->storages->len);
    Listing listing = {out, assembly, names, symbols, remarked, begun, NULL};
    write_declarations(&listing);
    EACH (AsmRoutine, routine, assembly->routines) name_blocks(&listing, routine);
    EACH (AsmRoutine, routine, assembly->routines) write_routine(&listing, routine);
    write_shared_tasks(&listing);
    EACH (Site, site, module->remarked) write_remark(&listing, site); // those that left no code
    write_variables(&listing);
}
