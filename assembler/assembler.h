// Yeti text to objects and back.
#pragma once

#include "lib/formats/object.h"

// `settings` is a NULL-terminated list of "NAME=VALUE" for the source's `param`s, as Paint gives
// them: a number, or `{.color=N,.bus=0}`. Returns NULL after errors.
Object *assemble(const Source *source, const char *const *settings, Diagnostics *diagnostics);

enum { MAX_DISASSEMBLY_BYTES = 64 << 20 };

// Text that assembles to the same object; or NULL if it would be too long.
GString *disassemble(const Object *object, const char *name, Diagnostics *diagnostics);

// One instruction as Yeti, without its ';'.
void instruction_append(GString *out, const Object *object, uint32_t index);

// Parts of Yeti. An address is written from the symbol or descriptor that is there, if one is.
void operand_append(GString *out, const Object *object, Operand operand);
void address_append(GString *out, const Object *object, uint32_t address);
void descriptor_fields_append(GString *out, const Object *object, const Descriptor *descriptor);

// What goes before the hex digits of an immediate: zeros keep a float's from looking short.
const char *yeti_hex_prefix(Opcode opcode, int position, uint32_t bits);

// A name, in backquotes if it needs them; and text, as a string literal.
void yeti_name_append(GString *out, const char *name);
void yeti_string_append(GString *out, const char *text);

// An instruction's mnemonic and the classes of its operands, as in `sar16 s16 = s16, u16`.
void instruction_form_append(GString *out, Opcode opcode);

// Its form, then its meaning and its cost on indented lines.
void instruction_entry_append(GString *out, Opcode opcode);

// Describes each instruction whose name or meaning holds the word. Reports when there is none.
bool isa_look_up(GString *out, const char *word, Diagnostics *diagnostics);

// The whole table, as the page docs/instructions.md.
void isa_reference_append(GString *out);

// False if `name` is not spelled like a register. That the register exists is not checked.
bool yeti_register(const char *name, Operand *operand);
