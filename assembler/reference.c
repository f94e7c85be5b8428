// The instruction table, for people.
#include "assembler/assembler.h"

#include <string.h>

static bool is_ours(const OpcodeInfo *info) { return g_str_has_suffix(info->meaning, "*"); }

static int meaning_length(const OpcodeInfo *info) {
    return (int)strlen(info->meaning) - is_ours(info);
}

void instruction_entry_append(GString *out, Opcode opcode) {
    const OpcodeInfo *info = &opcode_info[opcode];
    instruction_form_append(out, opcode);
    g_string_append_printf(out, "\n    %.*s\n    %d cycle%s", meaning_length(info), info->meaning,
                           info->cycles, info->cycles == 1 ? "" : "s");
    if (info->lanes)
        g_string_append_printf(out, "; as a vector, up to %d element%s a cycle", info->lanes,
                               info->lanes == 1 ? "" : "s");
    if (is_ours(info)) g_string_append(out, "; not one of the vendor's instructions");
    g_string_append_c(out, '\n');
}

bool isa_look_up(GString *out, const char *word, Diagnostics *diagnostics) {
    size_t length = out->len;
    Suggestion suggestion = {.wanted = word};
    for (int opcode = 0; opcode < OPCODE_COUNT; opcode++) {
        const OpcodeInfo *info = &opcode_info[opcode];
        if (strcasestr(info->mnemonic, word) || strcasestr(info->meaning, word))
            instruction_entry_append(out, opcode);
        suggestion_offer(&suggestion, info->mnemonic);
    }
    if (out->len > length) return true;
    diag_error(diagnostics, NO_SPAN, "no instruction's name or meaning holds '%s'", word);
    diag_suggest(diagnostics, &suggestion);
    return false;
}

static void append_row(GString *out, Opcode opcode) {
    const OpcodeInfo *info = &opcode_info[opcode];
    g_autoptr(GString) meaning = g_string_new_len(info->meaning, meaning_length(info));
    g_string_replace(meaning, "*", "\\*", 0);
    g_string_append(out, "| `");
    instruction_form_append(out, opcode);
    g_string_append_printf(out, "` | %s%s | %d |", meaning->str, is_ours(info) ? " †" : "",
                           info->cycles);
    if (info->lanes) g_string_append_printf(out, " %d", info->lanes);
    g_string_append(out, " |\n");
}

void isa_reference_append(GString *out) {
    g_string_append(
        out,
        "# Instructions\n\n"
        "This page is made from `lib/machine/isa.def` by `yetias reference "
        "out=docs/instructions.md`.\n"
        "`tungsten isa WORD` searches the same table, and [Yeti](yeti.md) explains the "
        "operands.\n\n"
        "In a meaning, the sources are a, b and c. *Cycles* is the cost with scalar operands,\n"
        "before stalls. *Lanes* is the most elements that the vector form takes in a cycle; with\n"
        "none, it costs what a stepped loop would. The names are the vendor's and the behaviour\n"
        "is inferred from them, except that † marks an instruction of our own. Such a one costs\n"
        "what the vendor's instructions that it stands for would.\n\n"
        "| Form | Meaning | Cycles | Lanes |\n|---|---|---|---|\n");
    for (int opcode = 0; opcode < OPCODE_COUNT; opcode++) append_row(out, opcode);
}
